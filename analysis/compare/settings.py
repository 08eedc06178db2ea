"""The settings in which two results folders differ, with those that explain most first."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import NamedTuple

from tlscost.analysis.compare.build_differences import differing_macros, macros_of, words_of
from tlscost.metrics import PAPI
from tlscost.store.load import LoadCase
from tlscost.store.manifest import Manifest, is_imported
from tlscost.store.record_options import LinkSettings

# A macro is `chosen` if a user's flag named it, `tuning` if it is known to move a handshake's
# cost or memory, and otherwise just a `macro`.
CHOSEN, CELL, LOAD, LINK, LIBRARY, BUILD, TUNING, RUN, MACRO = KINDS = (
    *("chosen", "cell", "load", "link", "library"),
    *("build", "tuning", "run", "macro"),
)
KEYS, SEED = "keys", "seed"

_TUNING = re.compile(
    r"MBEDTLS_(\w+_(OPTIM|WINDOW_SIZE|SMALLER|TABLES|CONTENT_LEN|ALT)|HAVE_(ASM|INT\d+|SSE2)"
    r"|AESNI_C|AESCE_C|USE_PSA_CRYPTO|ECP_(RESTARTABLE|WITH_MPI_UINT)|ECDSA_DETERMINISTIC"
    r"|ECDH_VARIANT_EVEREST_ENABLED|PSA_P256M_DRIVER_ENABLED|RSA_NO_CRT|DEBUG_C|THREADING_C"
    r"|SSL_(PROTO_\w+|KEEP_PEER_CERTIFICATE|VARIABLE_BUFFER_LENGTH|ENCRYPT_THEN_MAC))"
)
# The harness needs these to give mbedTLS its clock.
_OF_THE_HARNESS = re.compile(r"MBEDTLS_PLATFORM_\w*TIME_ALT")
_TOLD_BY_MACROS = (
    *("configuration", "configuration_covers", "changed_for_target"),
    *("defines", "undefines", "not_as_asked", "overridden", "not_reproduced", "limits"),
)
_NO_PLAIN_SETTINGS = (*_TOLD_BY_MACROS, "flags", "stand_in", "chip_heap_bytes")
_HASH = re.compile(r"[0-9a-f]{64}")
_LONGEST_VALUE = 80
_MOST_NAMED = 3
_CLOCKED = ("cpu_ns", "cycles")


class Setting(NamedTuple):
    kind: str
    setting: str
    old_value: str
    new_value: str


def differing_settings(
    old: Manifest,
    new: Manifest,
    across: Mapping[str, tuple[str, str]],
    engines: tuple[str, str],
    levels: Collection[tuple[str, str]],
) -> list[Setting]:
    """`across` are the axes that pairing set aside, and `levels` those of the pairs."""
    found = [Setting(CELL, axis, *values) for axis, values in across.items()]
    before_load, after_load = (LoadCase.of(each).words or "none" for each in (old, new))
    found += [Setting(LOAD, "load", before_load, after_load)] * (before_load != after_load)
    found += _differences(LINK, "", *(asdict(LinkSettings.of(each)) for each in (old, new)))
    if old["library"].get("version") != new["library"].get("version"):
        found += _differences(
            LIBRARY, "mbedTLS", *(m["library"].get("version") for m in (old, new))
        )
    elif not (is_imported(old) or is_imported(new)):
        found += _differences(LIBRARY, "", old["library"], new["library"])
    if not (is_imported(old) or is_imported(new)):
        found += [*_of_builds(old, new), *_of_macros(old, new)]
        found += _differences(RUN, SEED, old["seed"], new["seed"])
        for level in dict.fromkeys(before for before, after in levels if before == after):
            keys = (each["credentials"].get(level) for each in (old, new))
            found += _differences(RUN, f"{KEYS} ({level})", *keys)
    if engines[0] == engines[1]:
        found += _differences(RUN, engines[0], *(m["engines"].get(engines[0]) for m in (old, new)))
    else:
        found.append(Setting(RUN, "engine", *engines))
    found += _differences(RUN, "server", old.get("server"), new.get("server"))
    return sorted(found, key=lambda each: KINDS.index(each.kind))


def setting_sentences(settings: Sequence[Setting]) -> list[str]:
    """What a user changed."""
    lines = []
    kinds = {each.kind for each in settings}
    # Within one release, any macro that differs is a user's doing.
    of_a_file = () if kinds & {CHOSEN, LIBRARY} else (TUNING, MACRO)
    for wanted, opening in (
        ((CHOSEN,), "Set by a flag"),
        (of_a_file, "Options that differ"),
        ((LOAD,), "These runs bore different loads"),
        ((LINK,), "Link settings"),
        ((CELL,), "These cells are not alike, and are paired across"),
    ):
        named = [
            f"{each.setting} ({each.old_value} to {each.new_value})"
            for each in settings
            if each.kind in wanted
        ]
        more = f" and {len(named) - _MOST_NAMED} more" * (len(named) > _MOST_NAMED)
        lines += [f"{opening}: {', '.join(named[:_MOST_NAMED])}{more}."] * bool(named)
    return lines


def setting_warnings(settings: Sequence[Setting], metric: str, engines: Sequence[str]) -> list[str]:
    found = []
    names = [each.setting for each in settings]
    if any(name == SEED or name.startswith(f"{KEYS} ") for name in names):
        found.append(
            "the keys or seeds differ, which by itself moves a public-key operation; "
            "give both runs the same --credentials and --seed"
        )
    if LOAD in names:
        found.append("the loads differ, and their cost is in the counts")
    if metric in _CLOCKED and PAPI in engines:
        found.append(
            f"{metric} drifts with the machine and its load, often by more than a "
            "budget; a run with --engines callgrind gives cest, which repeats"
        )
    return found


def source_sentences(old: str, new: str) -> list[str]:
    return [f"Both: {old}"] if old == new else [f"OLD: {old}", f"NEW: {new}"]


def _of_builds(*manifests: Manifest) -> Iterator[Setting]:
    old, new = (words_of(each["build"], "flags") for each in manifests)
    only = ([flag for flag in a if flag not in b] for a, b in ((old, new), (new, old)))
    yield from _differences(BUILD, "flags", *(" ".join(each) or None for each in only))
    rest = (
        {name: v for name, v in each["build"].items() if name not in _NO_PLAIN_SETTINGS}
        for each in manifests
    )
    yield from _differences(BUILD, "", *rest)
    stand_ins = (each["build"].get("stand_in") for each in manifests)
    peers = (each.get("peer") if isinstance(each, dict) else None for each in stand_ins)
    yield from _differences(BUILD, "peer built from the default", *peers)


def _of_macros(*manifests: Manifest) -> Iterator[Setting]:
    builds = [each["build"] for each in manifests]
    chosen = {
        name
        for build in builds
        for name in (*words_of(build, "defines"), *words_of(build, "undefines"))
    }
    if not all(map(macros_of, builds)):
        return
    for name, values in differing_macros(*builds).items():
        is_tuning = _TUNING.fullmatch(name) and not _OF_THE_HARNESS.fullmatch(name)
        yield Setting(CHOSEN if name in chosen else TUNING if is_tuning else MACRO, name, *values)


def _differences(kind: str, name: str, old: object, new: object) -> Iterator[Setting]:
    if old == new:
        return
    if isinstance(old or {}, dict) and isinstance(new or {}, dict) and (old or new):
        before, after = (each if isinstance(each, dict) else {} for each in (old, new))
        for key in dict.fromkeys([*before, *after]):
            yield from _differences(kind, f"{name} {key}".strip(), before.get(key), after.get(key))
    else:
        yield Setting(kind, name, _text(old), _text(new))


def _text(value: object) -> str:
    text = "none" if value is None else value if isinstance(value, str) else json.dumps(value)
    text = _HASH.sub(lambda found: found[0][:12], text)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."
