"""Charts of the record phase."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

from tlscost.analysis.data.sections import Row
from tlscost.analysis.report.charts import base
from tlscost.analysis.report.charts.base import (
    AxisScale,
    Bar,
    Bars,
    Chart,
    Column,
    Panel,
    Plot,
    Series,
    cost_scale,
    cost_unit,
    grouped,
)
from tlscost.metrics import RECEIVE, SEND
from tlscost.text.formatting import brief
from tlscost.tls.soundness import suite_risks
from tlscost.tls.suites import typical_suite

_DIRECTION_COLOURS = {SEND: base.BLUE, RECEIVE: base.ORANGE}
# A cipher is in the first family that has a part of its name.
_FAMILIES = {
    "integrity alone (NULL)": ("NULL",),
    "RC4, DES and 3DES": ("RC4", "DES"),
    "Camellia": ("CAMELLIA",),
    "ARIA": ("ARIA",),
    "AES-CBC": ("CBC",),
    "AES-GCM, AES-CCM and ChaCha20": ("",),
}


def record_charts(
    fits: Iterable[Row], sent: Sequence[Row], metric: str, source: str
) -> Iterator[Chart]:
    """The lines through each size that was `sent` repeat the fits, so they are only saved."""
    if fitted := [row for row in fits if row["status"] == "ok"]:
        title = "Cost of application data, fitted for each cipher"
        yield Chart("records", title, source, _fit_bars(fitted, metric))
        title = "Cost of sending, at each size that was run"
        yield Chart("record-sizes", title, source, _size_plot(sent, metric), is_shown=False)


def _family(cipher: str) -> str:
    return next(name for name, parts in _FAMILIES.items() if any(p in cipher for p in parts))


def _fit_bars(fits: Sequence[Row], metric: str) -> Bars:
    by_cipher = grouped(fits, "cipher")
    ranked = sorted((row for row in fits if row["direction"] == SEND), key=itemgetter("per_byte"))

    # This key exchange adds no risk to the cipher's own.
    suite = typical_suite("ECDHE-ECDSA")
    names = {
        cipher: base.marked(cipher, suite_risks(replace(suite, cipher=cipher)))
        for cipher in (row["cipher"] for row in ranked)
    }

    def bars(cipher: str, column: str) -> list[Bar]:
        rows = by_cipher[cipher]
        return [Bar({row["direction"]: row[column]}, brief(row[column], metric)) for row in rows]

    columns = [
        Column(per, cost_unit(metric), {name: bars(c, key) for c, name in names.items()}, metric)
        for key, per in (("per_byte", "per byte"), ("per_record", "per record"))
    ]
    return Bars(columns, _DIRECTION_COLOURS)


def _size_plot(sent: Sequence[Row], metric: str) -> Plot:
    families: dict[str, list[Series]] = {name: [] for name in reversed(_FAMILIES)}
    for cipher, rows in sorted(grouped(sent, "cipher").items()):
        family = families[_family(cipher)]
        turn, place = divmod(len(family), len(base.PALETTE))
        style = {"color": base.PALETTE[place], "marker": base.MARKERS[place], "ms": 3.5, "lw": 1}
        points = [(row["size_bytes"], row["cost"]) for row in rows]
        family.append(Series(cipher, points, {**style, "linestyle": "--" if turn else "-"}))
    x, y = AxisScale("bytes", is_log=True), cost_scale(metric)
    panels = [Panel(name, x, y, series) for name, series in families.items() if series]
    return Plot(panels, panel_inches=2.6, has_legend_in_panels=True)
