"""The sentences under every table that say where its numbers come from."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from tlscost.analysis.data.sections import Section, with_last_columns
from tlscost.metrics import METRICS, Engine
from tlscost.store.manifest import Manifest
from tlscost.store.measurements import Measurement


def describe(manifest: Manifest, entries: Collection[Measurement], metrics: tuple[str, ...]) -> str:
    if manifest.target.is_host:
        sentences = [_on_host(manifest, entries, metrics)]
    else:
        sentences = [device_source(manifest, has_costs=bool(metrics))]
    if manifest.is_from_board and manifest.target.locks_sha_unit(manifest.accelerators):
        sentences.append("The client holds its SHA unit, so the server hashes in software.")
    return " ".join([*sentences, *conditions(manifest, entries)])


def board_labels(manifest: Manifest) -> dict[str, Any]:
    """Columns without which rows of two builds or loads on one chip would look alike."""
    if not manifest.is_from_board:
        return manifest.load.labels
    units = " ".join(manifest.accelerators) or "none"
    return {"clock_hz": manifest.clock_hz, "accelerators": units, **manifest.load.labels}


def labelled(manifest: Manifest, sections: Iterable[Section]) -> list[Section]:
    """With the columns that hold for a whole folder."""
    labels = board_labels(manifest)
    sections = [replace(each, frame=each.frame.assign(**labels)) for each in sections]
    return with_last_columns(sections, library_name=manifest.library_name)


def conditions(manifest: Manifest, entries: Collection[Measurement] = ()) -> list[str]:
    sentences = []
    if manifest.server:
        sentences.append(f"Against the server at {manifest.server}.")
        remarked = (each for each in entries if each.status == "ok" and each.reason)
        sentences += sorted({f"In {each.cell.variant.words}, {each.reason}." for each in remarked})
    whose = {"server": "The", "client": "The client's"}
    for peer in manifest.certificates.surrogate_peers:
        sentences.append(
            f"{whose[peer]} chain is a stand-in, with the real one's key types and sizes."
        )
    if manifest.record_options:
        sentences.append(f"With {manifest.record_options.words}.")
    return sentences + manifest.load.sentences


def device_source(manifest: Manifest, *, has_costs: bool) -> str:
    if manifest.is_from_board:
        return f"Measured on an {manifest.board_text}: {manifest.build_text}."
    how = "by QEMU" if Engine.QEMU in manifest.engines else "at a serial port"
    core = f"{manifest.target} ({manifest.build.architecture})"
    source = f"Emulated {how}, for the {core}: {manifest.build_text}."
    return f"{source} Instructions are not time." if has_costs else source


def _on_host(manifest: Manifest, entries: Collection[Measurement], metrics: tuple[str, ...]) -> str:
    present = {each.engine for each in entries}
    preferred = (next((e for e in METRICS[m].engines if e in present), None) for m in metrics)
    engines = [engine for engine in dict.fromkeys(preferred) if engine]
    how = " and ".join(sorted({engine.origin for engine in present})).capitalize()
    if engines:
        how += f" by {' and '.join(engines)}"
    if manifest.build.imported:
        return f"{how} elsewhere, and imported: {manifest.library_text}."
    if Engine.PAPI in engines:
        how += ", as each cell's median sample,"
    return f"{how} on the {manifest.target} ({manifest.build.architecture}): {manifest.build_text}."
