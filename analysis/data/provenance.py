"""The sentences under every table that say where its numbers come from."""

from collections.abc import Collection
from typing import Any

from tlscost.metrics import BOARD, METRICS, PAPI, QEMU
from tlscost.store.load import load_labels, load_sentences
from tlscost.store.manifest import (
    VOUCHED_FOR,
    Manifest,
    configuration_of,
    is_from_port,
    is_imported,
    optimisation_of,
    stand_in_chains,
    target_of,
)
from tlscost.store.measurements import Measurement
from tlscost.store.record_options import LinkSettings
from tlscost.targets import HOST, shares_sha_unit
from tlscost.text.formatting import board_text


def describe(manifest: Manifest, entries: Collection[Measurement], metrics: tuple[str, ...]) -> str:
    if target_of(manifest) == HOST:
        source = _on_host(manifest, entries, metrics)
    elif BOARD in manifest["engines"]:
        source = _on_board(manifest)
    else:
        source = _emulated(manifest) + " Instructions are not time." * bool(metrics)
    return " ".join([source, *conditions(manifest, entries)])


def build_text(manifest: Manifest) -> str:
    build, library = manifest["build"], manifest["library"].get("version")
    kind = "firmware" if is_from_port(manifest) else "preset"
    text = f"mbedTLS {library} at {optimisation_of(manifest)}, {kind} {build.get(kind)}"
    return text + configuration_of(manifest)


def board_labels(manifest: Manifest) -> dict[str, Any]:
    """Columns without which rows of two builds or loads on one chip would look alike."""
    load, build = load_labels(manifest), manifest["build"]
    if BOARD not in manifest["engines"]:
        return load
    units = " ".join(map(str, build["accelerators"])) or "none"
    return {"clock_hz": build["clock_hz"], "accelerators": units, **load}


def conditions(manifest: Manifest, entries: Collection[Measurement] = ()) -> list[str]:
    link, server = LinkSettings.of(manifest).words, manifest.get("server")
    whose = {"server": "The", "client": "The client's"}
    measured = [m for m in entries if server and m.status == "ok"]
    return [
        *[f"Against the server at {server}."] * bool(server),
        *sorted({f"In {m.cell.variant.words}, {m.reason}." for m in measured if m.reason}),
        *(
            f"{whose[peer]} chain is a stand-in, with the real one's key types and sizes."
            for peer in stand_in_chains(manifest)
        ),
        *[f"With {link}."] * bool(link),
        *load_sentences(manifest),
    ]


def _on_host(manifest: Manifest, entries: Collection[Measurement], metrics: tuple[str, ...]) -> str:
    present = {each.engine for each in entries}
    engines = [next((e for e in METRICS[metric] if e in present), "") for metric in metrics]
    origin, target, library, engine = (
        " and ".join(dict.fromkeys(filter(None, map(str, labels))))
        for labels in (
            [each.origin for each in entries],
            [each.cell.target for each in entries],
            [each.cell.library for each in entries],
            engines,
        )
    )
    how = origin.capitalize() + f" by {engine}" * bool(engine)
    if is_imported(manifest):
        return f"{how} elsewhere, and imported: mbedTLS {library}."
    how += ", as each cell's median sample," * (PAPI in engines)
    architecture = manifest["build"].get("architecture")
    return f"{how} on the {target} ({architecture}): {build_text(manifest)}."


def _emulated(manifest: Manifest) -> str:
    how = "by QEMU" if QEMU in manifest["engines"] else "at a serial port"
    core = f"{target_of(manifest)} ({manifest['build'].get('architecture')})"
    return f"Emulated {how}, for the {core}: {build_text(manifest)}."


def _on_board(manifest: Manifest) -> str:
    build, target = manifest["build"], target_of(manifest)
    chip = board_text(target, build["clock_hz"], build["accelerators"])
    vouched = ", by its user's word" * (VOUCHED_FOR in manifest["machines"])
    shared = " The client holds its SHA unit, so the server hashes in software."
    is_shared = shares_sha_unit(target, build["accelerators"])
    return f"Measured on an {chip}{vouched}: {build_text(manifest)}.{shared * is_shared}"
