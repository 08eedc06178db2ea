"""How well callgrind's counts predict PAPI's timings."""

from collections.abc import Iterator

import pandas as pd

from tlscost.analysis.data import scale_fit
from tlscost.analysis.data.axes import SCENARIO, SETTING
from tlscost.analysis.data.dataframes import frame_of, scenarios, to_frame, to_table
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.means import operation_pairs
from tlscost.analysis.data.sections import Row, Section
from tlscost.analysis.views.query import Query, without_labels
from tlscost.errors import InputError
from tlscost.metrics import METRICS

_WORST_SHOWN = 10
_CELL = ["suite_id", "suite", "key_exchange", "level", "peer", *SETTING]
_FIT = ("counted", "timed")


def compared_metrics(metric: str) -> tuple[str, str]:
    """What callgrind counts and what PAPI times; `metric` replaces the one of its kind."""
    counted = "instructions" if metric == "instructions" else "cest"
    return counted, "cycles" if metric == "cycles" else "cpu_ns"


def paired_cells(data: Dataset, counted: str, timed: str) -> pd.DataFrame:
    """Each peer that both engines measured, with the time that its scenario's factor predicts."""
    left, right = (to_frame(data.measured("handshakes", metric)) for metric in (counted, timed))
    frame = (
        left[[*_CELL, "origin", "total"]]
        .rename(columns={"total": "counted"})
        .merge(right[[*_CELL, "total", "samples"]].rename(columns={"total": "timed"}), on=_CELL)
    )
    return scale_fit.with_fit_by_scenario(frame, *_FIT)


def fits(cells: pd.DataFrame) -> pd.DataFrame:
    rows = [{**labels, **row} for labels, part in scenarios(cells) for row in _fits(part)]
    frame = frame_of(rows, ["over", "peer", *scale_fit.STATISTICS, *SCENARIO])
    return frame.assign(origin=cells["origin"].iloc[0])


def _fits(cells: pd.DataFrame) -> Iterator[Row]:
    means = cells.groupby(["key_exchange", "level", "peer"])[["counted", "timed"]].mean()
    for over, frame in (("key-exchange", means.reset_index()), ("cell", cells)):
        sides = {str(peer): part for peer, part in frame.groupby("peer")}
        if len(sides) > 1:
            sides = {"both": frame, **sides}
        for peer, part in sides.items():
            yield {"over": over, "peer": peer, **scale_fit.statistics(part, *_FIT)}


def operation_ratios(data: Dataset, counted: str, timed: str) -> pd.DataFrame:
    keys = ["first", "second", "level", *SCENARIO]
    left, right = (
        to_frame(operation_pairs(data.measured("operations", m))) for m in (counted, timed)
    )
    left = left[[*keys, "origin", "ratio"]].rename(columns={"ratio": "counted_ratio"})
    right = right[[*keys, "ratio"]].rename(columns={"ratio": "timed_ratio"})
    frame = left.astype(dict.fromkeys(keys, "string")).merge(
        right.astype(dict.fromkeys(keys, "string")), on=keys
    )
    ratio = frame["counted_ratio"] / frame["timed_ratio"].where(frame["timed_ratio"] > 0)
    return frame.assign(difference_percent=100 * (ratio - 1))


def agreement_tables(query: Query) -> list[Section]:
    data = query.data
    if not data.target.is_host:
        raise InputError(
            f"the two engines are the host's, and {data.folder} is of the {data.target}. "
            "`tlscost crosscheck` sets a device against the host."
        )
    counted, timed = compared_metrics(query.metric)
    for metric in (data.choose_metric(counted), data.choose_metric(timed)):
        data.require_measured(metric)
    cells = paired_cells(data, counted, timed)
    if cells.empty:
        raise InputError(f"nothing in {data.folder} ran under both engines. Repeat `tlscost run`.")
    timed_unit = "nanoseconds of CPU time" if timed == "cpu_ns" else METRICS[timed].short_unit
    parts = {
        "fit": (
            f"Fit of {timed_unit} (timed) to {METRICS[counted].short_unit} (counted)",
            fits(cells),
            "Over the mean of each key exchange at each level, and over single configurations.\n"
            "Timed = scale x counted, and the errors are of that. The exponent and R² are of a "
            "free line through the logarithms.",
        ),
        "worst_cells": (
            "The configurations furthest from the fit",
            scale_fit.worst_first(cells, "timed").iloc[:_WORST_SHOWN],
            "Fitted is the time predicted from the count. Samples is how often PAPI ran it.",
        ),
        "ratios": (
            "Cost of the first operation over that of the second, under each engine",
            operation_ratios(data, counted, timed),
            data.provenance(counted, timed),
        ),
    }
    labels = {"counted_metric": counted, "timed_metric": timed}
    return [
        Section(table.assign(**labels), without_labels(table), caption, title, name)
        for name, (title, frame, caption) in parts.items()
        for table in [to_table(frame)]
    ]
