"""`manifest.json`: all that a folder's numbers depend on."""

import json
from pathlib import Path
from typing import Any

from tlscost import __version__
from tlscost.errors import InputError
from tlscost.metrics import BOARD
from tlscost.targets import HOST
from tlscost.text.files import decode, read_bytes
from tlscost.text.formatting import printable

FORMAT_VERSION = 1
FILE_NAME = "manifest.json"

# In `machines`, where only the user could tell that the device was no emulator.
VOUCHED_FOR = "a real board, by its user's word"
STAND_IN = "a stand-in, built from the default configuration"

Manifest = dict[str, Any]

OF_PRIMITIVES = {"contents": "primitives"}

# Two runs may each have levels or engines that the other lacks.
_ADDITIVE = ("credentials", "engines")
# These describe a run, and no number depends on them. A timing's CPU is in its engine's entry.
# So it is with `certificates`, which puts into words what `credentials` has the fingerprint of.
_DESCRIPTIVE = ("tlscost_version", "machines", "certificates")
_SECTIONS: dict[str, Any] = {"library": dict, "build": dict, "seed": int | None, "machines": list}
_MOST_DIFFERENCES_SHOWN = 4


def new_manifest(**sections: object) -> Manifest:
    return {"format_version": FORMAT_VERSION, "tlscost_version": __version__, **sections}


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILE_NAME
    if not path.is_file():
        problem = f"has no {FILE_NAME}" if folder.exists() else "does not exist"
        inside = "".join(f", such as {each.parent}" for each in folder.glob(f"winner/{FILE_NAME}"))
        raise InputError(
            f"{folder} {problem}. Pass a folder that `tlscost run --out` wrote{inside}."
        )
    restore = "Restore it from a copy, or measure again into a new folder."
    try:
        manifest: Manifest = json.loads(decode(read_bytes(path, 4 * 2**20)))
        version = manifest["format_version"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({error}). {restore}") from error
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version!r}, and this tlscost reads {FORMAT_VERSION}. "
            "Upgrade tlscost."
        )
    for name, kind in {**_SECTIONS, **dict.fromkeys(_ADDITIVE, dict)}.items():
        if not isinstance(manifest.get(name), kind):
            raise InputError(f"{path} is damaged (no usable '{name}'). {restore}")
    for name in ("link", "load"):
        numbers = manifest.get(name, {})
        if not isinstance(numbers, dict) or not all(type(n) is int for n in numbers.values()):
            raise InputError(f"{path} is damaged (no usable '{name}'). {restore}")
    certificates = manifest.get("certificates", {})
    if not isinstance(certificates, dict) or not isinstance(certificates.get("chains", {}), dict):
        raise InputError(f"{path} is damaged (no usable 'certificates'). {restore}")
    build = manifest["build"]
    if BOARD in manifest["engines"] and not (
        isinstance(build.get("clock_hz"), int) and isinstance(build.get("accelerators"), list)
    ):
        raise InputError(f"{path} is damaged (the board's clock is missing). {restore}")
    return manifest


def is_imported(manifest: Manifest) -> bool:
    return manifest["build"].get("imported") is True


def is_of_primitives(manifest: Manifest) -> bool:
    return manifest.get("contents") == OF_PRIMITIVES["contents"]


def is_from_port(manifest: Manifest) -> bool:
    """Or from a log: all that is known of the build is what the device stated."""
    return "firmware" in manifest["build"]


def optimisation_of(manifest: Manifest) -> str:
    flags = manifest["build"].get("flags")
    levels = (
        [flag for flag in map(str, flags) if flag.startswith("-O")]
        if isinstance(flags, list)
        else []
    )
    return levels[0] if levels else "an unknown optimisation"


def stand_in_of(manifest: Manifest) -> str | None:
    """The peer that the user's configuration lacks, and that was built from the default one."""
    stand_in = manifest["build"].get("stand_in")
    return str(stand_in.get("peer")) if isinstance(stand_in, dict) else None


def configuration_of(manifest: Manifest) -> str:
    """What the user asked of the build, to follow its preset's name. Empty for the default."""
    build = manifest["build"]
    defines, undefines = (build.get(name) for name in ("defines", "undefines"))
    flags = (
        [f"{n}={v}" if v else n for n, v in defines.items()] if isinstance(defines, dict) else []
    )
    flags += [f"no {name}" for name in undefines] if isinstance(undefines, list) else []
    parts = [f", configured by {build.get('config')}" * ("config" in build)]
    parts += [f", with {', '.join(flags)}"] * bool(flags)
    if "not_reproduced" in build or "overridden" in build:
        parts.append(" (the manifest lists what differs from that)")
    if peer := stand_in_of(manifest):
        parts.append(f"; the {peer} is {STAND_IN}")
    return printable("".join(parts))


def target_of(manifest: Manifest) -> str:
    """A folder holds one build, and so one target."""
    return str(manifest["build"].get("target", HOST))


def differences(first: Manifest, second: Manifest) -> str:
    """The settings that forbid mixing two runs, in words. Empty if there are none."""
    if is_of_primitives(first) != is_of_primitives(second):
        return "one holds primitives, and the other handshakes"
    if target_of(first) != target_of(second):
        return f"the target is {target_of(first)}, not {target_of(second)}"
    if is_from_port(first) != is_from_port(second):
        return "one is from a serial port, and the other from tlscost's own QEMU"
    found = []
    for section in dict.fromkeys([*first, *second]):
        if section in _ADDITIVE:
            left, right = first[section], second[section]
            for name in sorted(left.keys() & right.keys()):
                found += _differences(f"{section}.{name}", left[name], right[name])
        elif section not in _DESCRIPTIVE:
            found += _differences(section, first.get(section), second.get(section))
    more = len(found) - _MOST_DIFFERENCES_SHOWN
    return "; ".join(found[:_MOST_DIFFERENCES_SHOWN] + [f"and {more} more"] * (more > 0))


def combine(first: Manifest, second: Manifest) -> Manifest:
    """The manifest of a folder that holds both runs, which must have no differences."""
    machines = first["machines"] + [m for m in second["machines"] if m not in first["machines"]]
    sections = {section: {**first[section], **second[section]} for section in _ADDITIVE}
    old, new = (each.get("certificates", {}) for each in (first, second))
    if old or new:
        chains = {**new.get("chains", {}), **old.get("chains", {})}
        sections["certificates"] = {**new, **old, **({"chains": chains} if chains else {})}
    return {**first, **sections, "machines": machines}


def _differences(name: str, left: object, right: object) -> list[str]:
    if isinstance(left, dict) and isinstance(right, dict):
        return [
            difference
            for key in dict.fromkeys([*left, *right])
            for difference in _differences(f"{name}.{key}", left.get(key), right.get(key))
        ]
    return [] if left == right else [f"{name} is {_brief(left)}, not {_brief(right)}"]


def _brief(value: object) -> str:
    text = "absent" if value is None else json.dumps(value)
    return text if len(text) <= 48 else text[:45] + "..."


def stand_in_chains(manifest: Manifest) -> list[str]:
    """The peers whose chain at level `own` has new keys."""
    server = manifest.get("certificates")
    client = server.get("client") if isinstance(server, dict) else None
    return [
        peer
        for peer, chain in (("server", server), ("client", client))
        if isinstance(chain, dict) and chain.get("stand_in") is True
    ]
