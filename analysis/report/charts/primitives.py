"""Charts of single algorithms."""

import re
from collections.abc import Iterator, Sequence

from tlscost.analysis.data.sections import Row
from tlscost.analysis.report.charts import base
from tlscost.analysis.report.charts.base import AxisScale, Chart, Panel, Plot, Series, cost_scale
from tlscost.text.formatting import brief
from tlscost.tls.primitives import catalogue

Lines = dict[str, list[Row]]

_REVERSE = re.compile(r"_(decrypt|verify)$")
_FORWARD = re.compile(r"_encrypt$")


def size_charts(rows: Sequence[Row], metric: str, source: str, library: str) -> Iterator[Chart]:
    """For each group of algorithms, cost and cost per byte against size."""
    groups: dict[str, Lines] = {}
    for row in rows:
        if row["size_bytes"] and row[metric]:
            lines = groups.setdefault(_group(row["operation"], library), {})
            lines.setdefault(row["operation"], []).append(row)
    for group, lines in groups.items():
        stems = list(dict.fromkeys(map(_stem, lines)))
        # A chart has as many algorithms as there are colours.
        for start in range(0, len(stems), len(base.PALETTE)):
            chosen = stems[start : start + len(base.PALETTE)]
            name = "-".join(["sizes", *group.lower().split()]) + (f"-{chosen[0]}" if start else "")
            plot = _size_plot(lines, chosen, metric)
            yield Chart(name, f"{group}: cost against size", source, plot)


def _group(name: str, library: str) -> str:
    known = catalogue().get(name)
    if known is None:
        return f"Outside {library}"
    if known.kind in ("hash", "mac"):
        return "Hashes" if known.kind == "hash" else "MACs"
    return "Authenticated ciphers" if known.kind == "aead" else "Ciphers"


def _stem(name: str) -> str:
    return _FORWARD.sub("", _REVERSE.sub("", name))


def _size_plot(lines: Lines, stems: list[str], metric: str) -> Plot:
    """The two directions of an algorithm share a colour and a marker."""
    styles = {
        name: {"color": colour, "marker": marker, "ms": 4, "lw": 1}
        | ({"linestyle": "--", "fillstyle": "none"} if _REVERSE.search(name) else {})
        for stem, colour, marker in zip(stems, base.PALETTE, base.MARKERS, strict=False)
        for name in lines
        if _stem(name) == stem
    }
    x, panels = AxisScale("bytes", is_log=True, is_binary=True), []
    for column, per in ((metric, "per call"), (f"{metric}_per_byte", "per byte")):
        series = [
            Series(name, [(row["size_bytes"], row[column]) for row in lines[name]], style)
            for name, style in styles.items()
        ]
        panels.append(Panel("", x, cost_scale(metric, per), series))
    return Plot(panels)


def fixed_charts(rows: Sequence[Row], metric: str, source: str) -> Iterator[Chart]:
    """Work that has no size."""
    fixed = [row for row in rows if row["size_bytes"] is None and row[metric]]
    for name, title, is_set_up in (
        ("public-key", "Public-key operations, and other work of one size", False),
        ("set-up", "Setting a key up", True),
    ):
        own = [row for row in fixed if ("setkey" in row["operation"]) == is_set_up]
        if costs := {row["operation"]: row[metric] for row in own}:
            yield Chart(name, title, source, _cost_plot(costs, metric))


def _cost_plot(costs: dict[str, float], metric: str) -> Plot:
    notes = {(cost, float(place)): brief(cost, metric) for place, cost in enumerate(costs.values())}
    dots = Series("", list(notes), {"color": base.BLUE, "marker": "o", "ms": 4.5, "linestyle": ""})
    panel = Panel(
        "", cost_scale(metric, "per call"), AxisScale("", names=list(costs)), [dots], notes
    )
    return Plot([panel], panel_inches=0.2 + 0.17 * len(costs))
