"""Opens the results that a command was pointed at, and says what they lack."""

from __future__ import annotations

import gc
from pathlib import Path
from typing import TYPE_CHECKING

from tlscost.cli import options
from tlscost.cli.output import say, some
from tlscost.errors import InputError
from tlscost.manifest import read_manifest, target_of
from tlscost.reference import reference_folder
from tlscost.selection import Selection
from tlscost.suites import catalogue
from tlscost.targets import EMULATED, HOST, TARGETS, parse_target

if TYPE_CHECKING:
    from tlscost.analysis.dataset import Dataset


def target_in(folder: Path) -> str:
    return target_of(read_manifest(folder))


def open_results(
    folder: Path | None, target: str | None = None, *, otherwise: str = HOST
) -> Dataset:
    """Without a folder, the reference results of `target`, or else those of `otherwise`."""
    asked = None if target is None else parse_target(target)
    if folder is None:
        chosen = asked or otherwise
        if chosen not in (HOST, *EMULATED):
            raise InputError(
                f"no {chosen} has run tlscost here, so there are no reference results for it. "
                "Pass a folder that `tlscost run --port` wrote, or --target esp32c3."
            )
        whose = f" for the emulated {chosen}" * (chosen != HOST)
        say(
            f"From the reference results{whose}. "
            "For your own, pass a folder that `tlscost run` wrote."
        )
        if not asked and chosen != HOST:
            say(f"This needs a device; --target chooses among {', '.join(EMULATED)}.")
        folder = reference_folder(chosen)
    elif not folder.exists() and str(folder) in TARGETS:
        raise InputError(
            f"{folder} does not exist. For that target's reference results, pass --target {folder}."
        )
    elif asked and target_in(folder) != asked:
        raise InputError(
            f"{folder} is of the {target_in(folder)}, not the {asked}. "
            "Leave out --target, or the folder."
        )
    # A full sweep is very many small lists without cycles; scanning them doubles the time.
    gc.disable()
    # pandas takes a while to import, and help need not wait for it.
    from tlscost.analysis.dataset import Dataset

    data = Dataset.read(folder, lazily=True)
    if not data.measurements:
        raise InputError(f"{folder} holds no finished cell. Repeat `tlscost run` to resume it.")
    return data


def narrow(
    data: Dataset,
    selection: Selection | None,
    levels: list[str] | None,
    peer: options.Peer | None = None,
) -> Dataset:
    level_names = [level.name for level in options.chosen_levels(levels)]
    chosen = data.only(
        levels=level_names,
        suite_ids=selection.ids if selection else None,
        peers=(peer.value,) if peer else None,
    )
    if all(
        m.peers and m.peers.keys().isdisjoint(chosen.peers) for m in chosen.measurements.values()
    ):
        raise InputError(
            f"{data.folder} holds no such cell. Widen --suites, --levels and --peer, or run them."
        )
    remark_on_absent(chosen, selection, levels)
    return chosen


def remark_on_absent(data: Dataset, selection: Selection | None, levels: list[str] | None) -> None:
    named = selection.named if selection else frozenset()
    suites = [catalogue()[suite_id] for suite_id in sorted(named - data.suite_ids)]
    if tls13 := [suite.name for suite in suites if suite.is_tls13]:
        say(f"Of TLS 1.3, which tlscost does not cover: {some(tls13)}.")
    absent = [suite.name for suite in suites if not suite.is_tls13]
    absent += [name for name in options.named_levels(levels) if name not in data.levels]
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
