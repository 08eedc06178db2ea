"""`tlscost tree`."""

from enum import Enum
from typing import Annotated

import typer

from tlscost.cli import options, reading
from tlscost.cli.options import axes as axis_options
from tlscost.cli.output import Format, print_sections
from tlscost.errors import InputError
from tlscost.text.quantities import parse_percent


class TreeFormat(str, Enum):
    TABLE = "table"
    TEXT = "text"
    CSV = "csv"
    JSON = "json"
    MARKDOWN = "markdown"
    DOT = "dot"
    SVG = "svg"
    MERMAID = "mermaid"


def tree(
    *,
    folder: options.Folder = None,
    target: options.ReferenceTarget = None,
    library: options.ReferenceLibrary = None,
    levels: options.Levels = None,
    optimize_for: Annotated[
        options.Side | None,
        typer.Option(case_sensitive=False, help="Show this branch alone. Default: all three."),
    ] = None,
    selection: options.ChosenSuites,
    axes: axis_options.ChosenAxes,
    metric: options.ChosenMetric = None,
    tolerance: options.Tolerance = options.DEFAULT_TOLERANCE,
    output_format: Annotated[
        TreeFormat,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="csv, json and markdown give rows; the others draw. svg needs Graphviz.",
        ),
    ] = TreeFormat.TEXT,
) -> None:
    """Draw decision trees that lead to the cheapest key exchange.

    There is one for each level and variant (protocol, resumption, client authentication). It asks
    which side to optimise for, whether the server authenticates with a certificate, and whether
    there is forward secrecy. Groups compete within a leaf.
    """
    tolerance_percent = parse_percent("--tolerance", tolerance)
    data = reading.narrow(
        reading.open_results(folder, target, library), selection, levels, axes=axes
    )
    from tlscost.analysis.views import tree as tree_drawing
    from tlscost.analysis.views.tree import grow_forest

    name = reading.choose_metric(data, metric)
    sides = (optimize_for.value,) if optimize_for else ()
    forest = grow_forest(data, name, tolerance_percent, sides)
    if not forest.trees:
        raise InputError(
            "these groups are all weaker than their level's. Widen --groups or --levels."
        )
    if forest.section.frame.empty:
        raise InputError(f"{data.folder} holds no cell for that side. Change --optimize-for.")
    reading.remark_on_failures(data, name)
    draw = {
        TreeFormat.TABLE: tree_drawing.as_text,
        TreeFormat.TEXT: tree_drawing.as_text,
        TreeFormat.DOT: tree_drawing.as_dot,
        TreeFormat.SVG: tree_drawing.as_svg,
        TreeFormat.MERMAID: tree_drawing.as_mermaid,
    }.get(output_format)
    if draw is None:
        print_sections(data.labelled([forest.section]), Format(output_format.value))
    else:
        print(draw(forest), end="", flush=True)
