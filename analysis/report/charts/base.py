"""What a chart is made of, and the colours and axes that charts share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tlscost.analysis.data.sections import Row
from tlscost.metrics import METRICS
from tlscost.tls.levels import LEVELS
from tlscost.tls.soundness import Risks, labels

# The palette of Okabe and Ito, which stays distinct under the common kinds of colour blindness.
BLACK, ORANGE, SKY, GREEN, BLUE, VERMILLION, PURPLE, GREY = PALETTE = (
    *("#000000", "#e69f00", "#56b4e9", "#009e73", "#0072b2", "#d55e00", "#cc79a7", "#8c8c8c"),
)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")

Style = Mapping[str, Any]  # keywords of matplotlib's Line2D


@dataclass(frozen=True)
class Bar:
    parts: Mapping[str, float]  # lengths, end to end, by their name in the legend
    text: str
    span: tuple[float, float] | None = None  # a range, drawn as a line

    @property
    def end(self) -> float:
        return max(sum(self.parts.values()), self.span[1] if self.span else 0)

    @property
    def segments(self) -> list[tuple[str, float, float]]:
        """The name, start and length of each part that has a length."""
        segments, start = [], 0.0
        for name, length in self.parts.items():
            if length > 0:
                segments.append((name, start, length))
                start += length
        return segments


@dataclass(frozen=True)
class Column:
    title: str
    unit: str
    bars: Mapping[str, Sequence[Bar]]  # by the name of their row
    metric: str = ""


@dataclass(frozen=True)
class Bars:
    """Named rows of labelled bars. A page shows them as a table, which takes no drawing."""

    columns: Sequence[Column]
    colours: Mapping[str, str]  # by the name of a part. One without a name is in no legend
    shares_scale: bool = False
    is_predicted: bool = False  # hatched, to set it apart from what was measured

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for column in self.columns for name in column.bars))

    @property
    def legend(self) -> dict[str, str]:
        used = {part for column in self.columns for bar in _bars(column) for part in bar.parts}
        return {name: colour for name, colour in self.colours.items() if name and name in used}

    @property
    def scales(self) -> list[tuple[float, int]]:
        """For each column, the longest bar on its scale and the characters of the longest text."""
        return [
            (max(bar.end for bar in bars) or 1, max(len(bar.text) for bar in bars))
            for bars in map(self.on_scale_of, self.columns)
        ]

    def on_scale_of(self, column: Column) -> list[Bar]:
        return [bar for c in (self.columns if self.shares_scale else [column]) for bar in _bars(c)]


def _bars(column: Column) -> list[Bar]:
    return [bar for row in column.bars.values() for bar in row]


@dataclass(frozen=True)
class AxisScale:
    label: str
    metric: str = ""  # ticks read `4.5 M`, or for a time `4.5 ms`
    is_log: bool = False
    names: Sequence[str] = ()  # of the places 0, 1, 2 and so on, instead of numbers
    is_binary: bool = False  # ticks at powers of four


@dataclass(frozen=True)
class Series:
    label: str
    points: Sequence[tuple[float, float]]
    style: Style


@dataclass(frozen=True)
class Panel:
    title: str
    x: AxisScale
    y: AxisScale
    series: Sequence[Series]
    notes: Mapping[tuple[float, float], str] = field(default_factory=dict)  # by their point
    limit: float | None = None  # on x


@dataclass(frozen=True)
class Plot:
    """Points and lines. Panels with the same `y` share that axis."""

    panels: Sequence[Panel]
    panel_inches: float = 3.3  # high
    across: int = 2
    has_legend_in_panels: bool = False


@dataclass(frozen=True)
class Chart:
    name: str  # of its files
    title: str
    source: str  # where its numbers come from; it travels with a saved chart
    content: Bars | Plot
    level: str = ""
    key_exchange: str = ""
    is_shown: bool = True  # on the page
    is_saved: bool = True  # by --charts

    @property
    def bars(self) -> Bars | None:
        return self.content if isinstance(self.content, Bars) else None

    def render(self, *formats: str) -> dict[str, bytes]:
        # matplotlib takes longer to import than a page without plots takes to write.
        from tlscost.analysis.report.charts.drawing import render

        return render(self, formats)


def grouped(rows: Iterable[Row], column: str) -> dict[Any, list[Row]]:
    """In the order in which the values first appear."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups


def marked(name: str, risks: Risks) -> str:
    """For a ranking, whose first row might be taken for advice."""
    return f"{name}\nnot sound: {labels(risks)}" if risks else name


def cost_unit(metric: str, per: str = "") -> str:
    return f"{METRICS[metric].short_unit} {per}".strip()


def cost_scale(metric: str, per: str = "") -> AxisScale:
    return AxisScale(cost_unit(metric, per), metric, is_log=True)


def key_exchange_style(key_exchange: str) -> Style:
    """Colour tells the key agreement; marker and dashes tell the authentication."""
    agreement, _, authentication = key_exchange.partition("-")
    colour = {"PSK": BLACK, "RSA": ORANGE, "ECDH": SKY, "ECDHE": BLUE, "DHE": VERMILLION}
    marker, dashes = {"PSK": ("o", ":"), "RSA": ("s", "-"), "ECDSA": ("^", "--")}[
        authentication or agreement
    ]
    return {"color": colour[agreement], "marker": marker, "linestyle": dashes, "fillstyle": "none"}


class LevelAxis:
    """The levels that some rows have, as the x of a plot."""

    def __init__(self, rows: Iterable[Row]) -> None:
        present = {row["level"] for row in rows}
        self.levels = [level for level in LEVELS if level in present]
        names = [f"{n}\n{LEVELS[n].modulus_bits} / {LEVELS[n].curve_bits}" for n in self.levels]
        self.scale = AxisScale("level: RSA and DH bits / curve bits", names=names)

    def points(self, rows: Iterable[Row], column: str) -> list[tuple[float, float]]:
        """The first value at each level."""
        values: dict[float, float] = {}
        for row in rows:
            if row[column] is not None:
                values.setdefault(self.levels.index(row["level"]), row[column])
        return sorted(values.items())

    def charts(self, plot: Chart, at_one_level: Bars) -> list[Chart]:
        """With one level there are no lines, and the page shows bars instead of single points."""
        if len(self.levels) > 1:
            return [plot]
        title = f"{plot.title}, at level {self.levels[0]}"
        bars = replace(plot, title=title, content=at_one_level, is_saved=False)
        return [replace(plot, is_shown=False), bars]
