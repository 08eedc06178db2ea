"""What all charts share: colours, axes with units, and saving as SVG and PNG."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from tlscost.metrics import METRICS
from tlscost.text.formatting import brief, printable
from tlscost.tls.levels import LEVELS

# The palette of Okabe and Ito, which stays distinct under the common kinds of colour blindness.
BLACK, ORANGE, SKY, GREEN, BLUE, VERMILLION, PURPLE, GREY = PALETTE = (
    *("#000000", "#e69f00", "#56b4e9", "#009e73", "#0072b2", "#d55e00", "#cc79a7", "#8c8c8c"),
)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")

_WIDTH_INCHES = 10.5
_PNG_DPI = 150
_CAPTION_COLUMNS = 165
_STYLE: Any = {
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e2e2e2",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "text.parse_math": False,
}
_UNUSED_ID = re.compile(r'<g id="[\w.]+_\d+"')


@dataclass(frozen=True)
class Chart:
    name: str  # of its files
    title: str
    source: str  # where its numbers come from; it travels with a saved chart
    height_inches: float
    draw: Callable[[SubFigure], None]
    level: str = ""
    key_exchange: str = ""

    def render(self, *formats: str) -> dict[str, bytes]:
        # The user's matplotlibrc must not reach the report. The salt keeps ids apart on one page.
        style: list[Any] = ["default", {**_STYLE, "svg.hashsalt": self.name}]
        with matplotlib.style.context(style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure(figsize=(_WIDTH_INCHES, self.height_inches), layout="constrained")
            grid = figure.add_gridspec(2, height_ratios=[self.height_inches - 0.35, 0.35])
            body, foot = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
            body.suptitle(self.title, x=0.005, ha="left", fontweight="bold")
            self.draw(body)
            source = fill(printable(self.source), _CAPTION_COLUMNS, max_lines=3)
            foot.text(0.005, 0.1, source, color="#555555", fontsize=8)
            return {kind: _save(figure, kind) for kind in formats}


def _save(figure: Figure, kind: str) -> bytes:
    output = io.BytesIO()
    fields = ("Creator", "Date", "Format", "Type") if kind == "svg" else ("Software",)
    figure.savefig(output, format=kind, dpi=_PNG_DPI, metadata=dict.fromkeys(fields))
    return output.getvalue()


def inline(svg: bytes) -> str:
    """An SVG file as an element of a page that holds many."""
    text = svg.decode()
    return _UNUSED_ID.sub("<g", text[text.index("<svg") :])


def panels(figure: SubFigure, rows: int, columns: int, **options: Any) -> list[Axes]:
    return list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def label_axis(axis: Axis, text: str, metric: str = "", *, is_log: bool = False) -> None:
    """Ticks read `4.5 M` or `4.5 ms`. Call it once the data is drawn."""
    if is_log:
        low, high = axis.get_data_interval()
        is_narrow = low > 0 and high / low < 30
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_narrow else (1,)))
        if low > 0 and high / low < 3:
            axis.set_major_locator(MaxNLocator(5))
        axis.set_minor_formatter(NullFormatter())
    else:
        axis.set_major_locator(MaxNLocator(6))
    axis.set_major_formatter(FuncFormatter(lambda value, _: brief(value, metric)))
    axis.set_label_text(f"{text}, log scale" if is_log else text)
    axis.grid(visible=True)


def label_cost(axis: Axis, metric: str, per: str = "", *, is_log: bool = False) -> None:
    label_axis(axis, f"{METRICS[metric].short_unit} {per}".strip(), metric, is_log=is_log)


def add_legend(figure: SubFigure, axes: list[Axes]) -> None:
    entries = {
        label: handle
        for each in axes
        for handle, label in zip(*each.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries.keys(), loc="outside right center", handlelength=2.6)


def name_rows(panel: Axes, names: Sequence[str], **style: Any) -> None:
    """From the top down."""
    panel.set_yticks(range(len(names)), list(map(printable, names)), **style)
    panel.set_ylim(len(names) - 0.4, -0.6)


def key_exchange_style(key_exchange: str) -> dict[str, Any]:
    """Colour tells the key agreement; marker and dashes tell the authentication."""
    agreement, _, authentication = key_exchange.partition("-")
    colour = {"PSK": BLACK, "RSA": ORANGE, "ECDH": SKY, "ECDHE": BLUE, "DHE": VERMILLION}
    marker, dashes = {"PSK": ("o", ":"), "RSA": ("s", "-"), "ECDSA": ("^", "--")}[
        authentication or agreement
    ]
    return {"color": colour[agreement], "marker": marker, "linestyle": dashes, "fillstyle": "none"}


def levels_in(frame: pd.DataFrame) -> list[str]:
    return [level for level in LEVELS if (frame["level"] == level).any()]


def label_levels(panel: Axes, levels: list[str]) -> None:
    sizes = [f"{name}\n{LEVELS[name].modulus_bits} / {LEVELS[name].curve_bits}" for name in levels]
    panel.set_xticks(range(len(levels)), sizes)
    panel.set(xlim=(-0.3, len(levels) - 0.7), xlabel="level: RSA and DH bits / curve bits")
