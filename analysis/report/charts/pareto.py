"""The chart of a search: each candidate's cost against its flash and its heap."""

from collections.abc import Sequence

from tlscost.analysis.report.charts import base
from tlscost.analysis.report.charts.base import AxisScale, Chart, Panel, Plot, Series, cost_scale
from tlscost.store.tuning import Candidate, Findings

_SIZE_NAMES = ("flash, bytes", "peak heap, bytes")


def front_chart(
    findings: Findings, front: Sequence[Candidate], metric: str, title: str, source: str
) -> Chart:
    best = "winner" if findings.fits(findings.best) else "nearest miss"
    others = [each for each in findings.candidates if each not in front]
    conditional = [each for each in front if each.peer_must]
    kinds: list[tuple[str, Sequence[Candidate], base.Style]] = [
        ("other candidates", others, {"c": base.GREY, "ms": 3.5}),
        ("Pareto front", [each for each in front if not each.peer_must], {"c": base.BLUE}),
        ("Pareto front, if the peer agrees", conditional, {"c": base.ORANGE, "marker": "^"}),
        ("start", [findings.start], {"c": base.BLACK, "marker": "s"}),
        (best, [findings.best], {"c": base.VERMILLION, "marker": "*", "ms": 13}),
    ]
    has_flash = findings.best.figures and findings.best.figures.flash_bytes
    panels = []
    for place in (0, 1) if has_flash else (1,):
        series = []
        for label, candidates, style in kinds:
            if built := [each.figures for each in candidates if each.figures]:
                points = [(each.sizes[place], each.cost) for each in built]
                series.append(Series(label, points, {"marker": "o", "linestyle": "", **style}))
        x, y = AxisScale(_SIZE_NAMES[place]), cost_scale(metric, "per connection")
        panels.append(Panel("", x, y, series, limit=findings.limits[place]))
    return Chart("front", title, source, Plot(panels))
