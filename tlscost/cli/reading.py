"""Opens the results that a command was pointed at, and says what they lack."""

from __future__ import annotations

import atexit
import gc
from pathlib import Path
from typing import TYPE_CHECKING

from tlscost.cli import options
from tlscost.cli.output import say
from tlscost.errors import InputError
from tlscost.store import reference
from tlscost.store.cell import ANY_CELL, CellFilter
from tlscost.store.manifest import read_manifest
from tlscost.targets import DEFAULT_DEVICE, HOST, TARGETS, Target, parse_target
from tlscost.text.formatting import some
from tlscost.tls.libraries import series_of
from tlscost.tls.selection import Selection
from tlscost.tls.suites import catalogue

if TYPE_CHECKING:
    from tlscost.analysis.data.dataset import Dataset


def target_in(folder: Path) -> Target:
    return read_manifest(folder).target


def library_in(folder: Path) -> str:
    return series_of(read_manifest(folder).library.version)


def reference_library(asked: str | None, *targets: Target, like: Path | None = None) -> str:
    """The one asked for, or that of the folder `like`, or the newest that has all the targets."""
    if lacking := [target for target in targets if not reference.libraries_with(target)]:
        target = lacking[0]
        command = f"run --target {target}" if target.core else "run --port"
        raise InputError(
            f"there are no reference results for the {target}. "
            f"Pass a folder that `tlscost {command}` wrote, or --target {DEFAULT_DEVICE}."
        )
    libraries = reference.libraries_with(*targets)
    wanted = series_of(asked) if asked is not None else like and library_in(like)
    if wanted in libraries:
        return wanted
    if asked is None and libraries:
        return libraries[0]
    raise InputError(
        f"the {targets[-1]} has no reference results for --library '{(asked or '')[:40]}'. "
        f"Choose from {', '.join(libraries)}, or pass a folder that `tlscost run` wrote."
    )


def check_folder(folder: Path, target: str | None, library: str | None) -> None:
    """That it is of the target and library that were named beside it."""
    asked = None if target is None else parse_target(target)
    if not folder.exists() and str(folder) in TARGETS:
        raise InputError(
            f"{folder} does not exist. For that target's reference results, pass --target {folder}."
        )
    if asked and target_in(folder) != asked:
        raise InputError(
            f"{folder} is of the {target_in(folder)}, not the {asked}. "
            "Leave out --target, or the folder."
        )
    if library is not None and library_in(folder) != series_of(library):
        raise InputError(
            f"{folder} is of mbedTLS {library_in(folder)}, not '{library[:40]}'. "
            "Leave out --library, or the folder."
        )


def open_results(
    folder: Path | None,
    target: str | None = None,
    library: str | None = None,
    *,
    otherwise: Target = HOST,
) -> Dataset:
    """Without a folder, the reference results of `target`, or else those of `otherwise`."""
    asked = None if target is None else parse_target(target)
    if folder is None:
        chosen = asked or otherwise
        series = reference_library(library, chosen)
        whose = f" for the emulated {chosen}" * (not chosen.is_host)
        others = [each for each in reference.libraries_with(chosen) if each != series]
        hint = f"--library {others[0]} chooses those of {others[0]}; for" if others else "For"
        say(
            f"From the reference results of mbedTLS {series}{whose}. "
            f"{hint} your own, pass a folder that `tlscost run` wrote."
        )
        if not asked and not chosen.is_host:
            cores = (each.name for each in reference.reference_targets() if each.core)
            say(f"This needs a device; --target chooses among {', '.join(cores)}.")
        folder = reference.reference_folder(chosen, series)
    else:
        check_folder(folder, target, library)
    # A full sweep is very many small lists without cycles; scanning them doubles the time.
    gc.disable()
    atexit.register(gc.freeze)  # or the interpreter scans them all once more as it ends
    # pandas takes a while to import, and help need not wait for it.
    from tlscost.analysis.data.dataset import Dataset

    data = Dataset.read(folder, lazily=True)
    if not data.measurements:
        raise InputError(f"{folder} holds no finished cell. Repeat `tlscost run` to resume it.")
    return data


def narrow(
    data: Dataset,
    selection: Selection | None,
    levels: list[str] | None,
    peer: options.Peer | None = None,
    axes: CellFilter = ANY_CELL,
) -> Dataset:
    chosen = data.only(
        levels=options.levels_to_read(levels),
        suites=selection,
        axes=axes,
        peers=(peer.value,) if peer else None,
    )
    if all(
        m.peers and m.peers.keys().isdisjoint(chosen.peers) for m in chosen.measurements.values()
    ):
        raise data.no_such_cell(axes)
    remark_on_absent(chosen, selection, levels, axes)
    return chosen


def remark_on_absent(
    data: Dataset,
    selection: Selection | None,
    levels: list[str] | None,
    axes: CellFilter = ANY_CELL,
) -> None:
    named = selection.named if selection else frozenset()
    absent = [catalogue()[suite_id].name for suite_id in sorted(named - data.suite_ids)]
    absent += [name for name in options.named_levels(levels) if name not in data.levels]
    absent += axes.absent_from(data.cells)
    if absent:
        say(f"Not measured, and so not shown: {some(absent)}.")


def choose_metric(data: Dataset, asked: options.Metric | None) -> str:
    metric = data.choose_metric(asked.value if asked else None)
    for remark in data.unmeasured(metric):
        say(remark)
    return metric


def remark_on_failures(data: Dataset, metric: str) -> None:
    """For output that has no row of its own for a cell without numbers."""
    for remark in data.failures(metric):
        say(remark)
