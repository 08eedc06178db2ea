"""The view that sets callgrind's counts against PAPI's times."""

from tlscost.analysis.data.query import Query, without_labels
from tlscost.analysis.data.sections import Section
from tlscost.analysis.views import agreement
from tlscost.errors import InputError
from tlscost.metrics import METRICS


def agreement_tables(query: Query) -> list[Section]:
    data = query.data
    if not data.target.is_host:
        raise InputError(
            f"the two engines are the host's, and {data.folder} is of the {data.target}. "
            "`tlscost crosscheck` sets a device against the host."
        )
    counted, timed = agreement.compared_metrics(query.metric)
    for metric in (data.choose_metric(counted), data.choose_metric(timed)):
        data.require_measured(metric)
    cells = agreement.paired_cells(data, counted, timed)
    if cells.empty:
        raise InputError(f"no cell of {data.folder} has both engines. Repeat `tlscost run`.")
    timed_unit = "nanoseconds of CPU time" if timed == "cpu_ns" else METRICS[timed].short_unit
    parts = {
        "fit": (
            f"Fit of {timed_unit} (timed) to {METRICS[counted].short_unit} (counted)",
            agreement.fits(cells),
            "Over the mean of each key exchange at each level, and over single cells.\n"
            "timed = scale x counted; the errors are of that. exponent and r_squared are of a "
            "free line through the logarithms.",
        ),
        "worst_cells": (
            "The cells furthest from the fit",
            agreement.worst_cells(cells),
            "fitted is the time predicted from the count; samples is how often PAPI ran the cell.",
        ),
        "ratios": (
            "Cost of the first operation over that of the second, under each engine",
            agreement.operation_ratios(data, counted, timed),
            data.provenance(counted, timed),
        ),
    }
    return [
        Section(
            frame.assign(counted_metric=counted, timed_metric=timed),
            without_labels(frame),
            caption,
            title,
            name,
        )
        for name, (title, frame, caption) in parts.items()
    ]
