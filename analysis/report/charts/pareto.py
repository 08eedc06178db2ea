"""The chart of a search: each candidate's cost against its flash and its heap."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import SubFigure

from tlscost.analysis.report.charts import base
from tlscost.store.tuning import Candidate, Findings

_SIZE_NAMES = ("flash, bytes", "peak heap, bytes")


def front_chart(
    findings: Findings, front: Sequence[Candidate], metric: str, title: str, source: str
) -> base.Chart:
    best = "winner" if findings.fits(findings.best) else "nearest miss"
    others = [each for each in findings.candidates if each not in front]
    conditional = [each for each in front if each.peer_must]
    series: list[tuple[str, Sequence[Candidate], dict[str, Any]]] = [
        ("other candidates", others, {"c": base.GREY, "s": 12}),
        ("Pareto front", [each for each in front if not each.peer_must], {"c": base.BLUE}),
        ("Pareto front, if the peer agrees", conditional, {"c": base.ORANGE, "marker": "^"}),
        ("start", [findings.start], {"c": base.BLACK, "marker": "s"}),
        (best, [findings.best], {"c": base.VERMILLION, "marker": "*", "s": 170}),
    ]
    has_flash = findings.best.figures and findings.best.figures.flash_bytes
    places = (0, 1) if has_flash else (1,)

    def draw(figure: SubFigure) -> None:
        panels = base.panels(figure, 1, len(places), sharey=True)
        for panel, place in zip(panels, places, strict=True):
            for label, candidates, style in series:
                if built := [each.figures for each in candidates if each.figures]:
                    sizes = [each.sizes[place] for each in built]
                    panel.scatter(sizes, [each.cost for each in built], label=label, **style)
            if (limit := findings.limits[place]) is not None:
                panel.axvline(limit, color=base.BLACK, linestyle=":", label="limit")
            panel.set_yscale("log")
            base.label_axis(panel.xaxis, _SIZE_NAMES[place])
            panel.yaxis.grid(visible=True)
        base.label_cost(panels[0].yaxis, metric, "per connection", is_log=True)
        base.add_legend(figure, panels)

    return base.Chart("front", title, source, 4.6, draw)
