"""Charts of single algorithms."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from matplotlib.figure import SubFigure
from matplotlib.ticker import LogLocator

from tlscost.analysis.data.sections import Row
from tlscost.analysis.report.charts import base
from tlscost.analysis.report.charts.base import Chart, label_axis, label_cost, panels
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
            draw = partial(_draw_sizes, lines, chosen, metric)
            yield Chart(name, f"{group}: cost against size", source, 4.2, draw)


def _group(name: str, library: str) -> str:
    known = catalogue().get(name)
    if known is None:
        return f"Outside {library}"
    if known.kind in ("hash", "mac"):
        return "Hashes" if known.kind == "hash" else "MACs"
    return "Authenticated ciphers" if known.kind == "aead" else "Ciphers"


def _stem(name: str) -> str:
    return _FORWARD.sub("", _REVERSE.sub("", name))


def _draw_sizes(lines: Lines, stems: list[str], metric: str, figure: SubFigure) -> None:
    """The two directions of an algorithm share a colour and a marker."""
    axes = panels(figure, 1, 2)
    for stem, colour, marker in zip(stems, base.PALETTE, base.MARKERS, strict=False):
        for name, rows in lines.items():
            if _stem(name) != stem:
                continue
            sizes = [row["size_bytes"] for row in rows]
            dashes, fill = ("--", "none") if _REVERSE.search(name) else ("-", "full")
            for panel, column in zip(axes, (metric, f"{metric}_per_byte"), strict=True):
                (line,) = panel.plot(sizes, [row[column] for row in rows], label=name, lw=1)
                line.set(color=colour, marker=marker, ms=4, linestyle=dashes, fillstyle=fill)
    for panel, per in zip(axes, ("per call", "per byte"), strict=True):
        panel.set(xscale="log", yscale="log")
        label_axis(panel.xaxis, "bytes", is_log=True)
        panel.xaxis.set_major_locator(LogLocator(base=4))
        panel.xaxis.set_major_formatter("{x:,g}")
        panel.tick_params(axis="x", which="minor", bottom=False)
        label_cost(panel.yaxis, metric, per, is_log=True)
    base.add_legend(figure, axes)


def fixed_charts(rows: Sequence[Row], metric: str, source: str) -> Iterator[Chart]:
    """Work that has no size."""
    fixed = [row for row in rows if row["size_bytes"] is None and row[metric]]
    for name, title, is_set_up in (
        ("public-key", "Public-key operations, and other work of one size", False),
        ("set-up", "Setting a key up", True),
    ):
        own = [row for row in fixed if ("setkey" in row["operation"]) == is_set_up]
        if costs := {row["operation"]: row[metric] for row in own}:
            draw = partial(_draw_costs, costs, metric)
            yield Chart(name, title, source, 1.7 + 0.17 * len(costs), draw)


def _draw_costs(costs: dict[str, int], metric: str, figure: SubFigure) -> None:
    (panel,) = panels(figure, 1, 1)
    places = range(len(costs))
    panel.plot(list(costs.values()), places, "o", color=base.BLUE, ms=4.5)
    for place, cost in enumerate(costs.values()):
        text = brief(cost, metric)
        panel.annotate(text, (cost, place), (6, 0), textcoords="offset points", va="center", size=8)
    base.name_rows(panel, list(costs), fontsize=8.5)
    panel.set_xscale("log")
    panel.margins(x=0.1)
    panel.grid(visible=True, axis="y")
    label_cost(panel.xaxis, metric, "per call", is_log=True)
