"""Saved charts are laid out without a layout engine, so every label's place is checked here."""

from itertools import combinations

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from tlscost.analysis.report.charts import drawing
from tlscost.analysis.report.charts.base import (
    BLUE,
    AxisScale,
    Bar,
    Bars,
    Chart,
    Column,
    LevelAxis,
    Panel,
    Plot,
    Series,
    cost_scale,
)
from tlscost.tls.levels import LEVELS

LONG = (
    "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256 (DTLS 1.2, resumed by ticket, level very-high)"
)
ROWS = {
    LONG: [Bar({"a part": 1700}, "1,700 (1,100-2,300)", (1100, 2300))],
    "two lines\nnot sound: CBC": [Bar({"a part": 3}, "3"), Bar({LONG: 2000}, "2,000")],
    "none": [Bar({}, "not predicted")],
}
LINES = [Series(f"{LONG} {n}", [(0, 1 + n), (3, 5e9)], {}) for n in range(20)]
BY_LEVEL = LevelAxis({"level": level} for level in LEVELS).scale
SIZES = AxisScale("bytes", is_log=True, is_binary=True)
CONTENTS = {
    "bars": Bars([Column("peak heap", "bytes", ROWS)] * 3, {"a part": BLUE, LONG: BLUE}),
    "four columns": Bars([Column("latency", "ms", ROWS)] * 4, {"a part": BLUE, LONG: BLUE}),
    "levels": Plot([Panel("client", BY_LEVEL, cost_scale("cpu_ns"), LINES)] * 2),
    "two scales": Plot(
        [
            Panel("", SIZES, cost_scale("cest", per), [Series("a", [(16, 125e6), (4096, 2e8)], {})])
            for per in ("per call", "per byte")
        ]
    ),
}


@pytest.mark.parametrize("name", CONTENTS)
def test_no_label_is_clipped_or_overlaps_another(name, monkeypatch):
    boxes, draw_text = [], Text.draw

    def watched(text, renderer):
        if text.get_visible() and text.get_text():
            boxes.append((text.get_text(), text.get_window_extent(renderer)))
        draw_text(text, renderer)

    def save(figure, _):
        FigureCanvasAgg(figure).draw()
        return figure.bbox

    monkeypatch.setattr(Text, "draw", watched)
    monkeypatch.setattr(drawing, "_save", save)
    chart = Chart("name", f"{LONG} {LONG}\n{'W' * 200}", f"{LONG} " * 9, CONTENTS[name])
    page = chart.render("png")["png"]
    assert len(boxes) > 10
    assert [text for text, box in boxes if page.count_contains(box.corners()) < 4] == []
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []
