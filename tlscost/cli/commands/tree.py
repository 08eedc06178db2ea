"""`tlscost tree`."""

from enum import Enum
from typing import Annotated

import typer

from tlscost.cli import options, reading
from tlscost.cli.options import axes as axis_options
from tlscost.cli.output import Format, print_sections, say
from tlscost.errors import InputError
from tlscost.text.quantities import parse_percent
from tlscost.workflows import results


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
    optimize_for: Annotated[
        options.Side | None,
        typer.Option(case_sensitive=False, help="Show this branch alone. Default: all three."),
    ] = None,
    choice: axis_options.ChosenHandshakes,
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
    reading.stop_collecting_garbage()
    data = results.narrow(results.open_handshakes(folder, target, library, note=say), choice, say)
    from tlscost.analysis.views import tree as trees

    name = reading.choose_metric(data, metric)
    sides = (optimize_for.value,) if optimize_for else ()
    forest = trees.grow_forest(data, name, tolerance_percent, sides)
    if not forest.trees:
        raise InputError(
            "these groups are all weaker than their level's. Widen --groups or --levels."
        )
    if not forest.section.table:
        raise InputError(
            f"{data.folder} holds no configuration for that side. Change --optimize-for."
        )
    reading.remark_on_failures(data, name)
    if draw := trees.DRAWINGS.get(output_format.value):
        print(draw(forest), end="", flush=True)
    else:
        print_sections(data.labelled([forest.section]), Format(output_format.value))
