"""`tlscost model`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli import options
from tlscost.cli.options import primitives as primitive_options
from tlscost.cli.output import Format, print_sections, say
from tlscost.errors import InputError
from tlscost.text.quantities import parse_frequency
from tlscost.workflows import results


class ModelView(str, Enum):
    PARAMETERS = "parameters"
    POINTS = "points"
    PLATFORMS = "platforms"


class Terms(str, Enum):
    ALL = "all"
    MULTIPLY = "multiply"
    ISA = "isa"
    NONE = "none"


class Multiply(str, Enum):
    YES = "yes"
    NO = "no"


class Isa(str, Enum):
    RISC = "risc"
    CISC = "cisc"


_PREDICTED_SIZES = (16, 64)


def model(
    *,
    sources: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE | DIR...]",
            help="A CSV file of timings, or folders that `tlscost primitives` wrote. "
            "Default: the reference primitives.",
        ),
    ] = None,
    view: Annotated[
        ModelView | None,
        typer.Option(
            "--view", case_sensitive=False, help="One of the views above. Default: parameters."
        ),
    ] = None,
    terms: Annotated[
        Terms,
        typer.Option(
            case_sensitive=False,
            help="Extra terms to fit: for a missing multiplier, and for a CISC.",
        ),
    ] = Terms.ALL,
    word_bits: Annotated[
        int | None,
        typer.Option(min=1, max=1024, metavar="N", help="Predict for a processor of this width."),
    ] = None,
    clock: Annotated[
        str | None, typer.Option(metavar="FREQUENCY", help="That processor's clock, as 48MHz.")
    ] = None,
    multiply: Annotated[
        Multiply | None,
        typer.Option(case_sensitive=False, help="Whether it has a multiplier. Default: yes."),
    ] = None,
    isa: Annotated[
        Isa | None,
        typer.Option(case_sensitive=False, help="Its kind of instruction set. Default: risc."),
    ] = None,
    operations: primitive_options.Operations = None,
    sizes: primitive_options.Sizes = None,
    library: options.ReferenceLibrary = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Fit the cross-processor model of Venugopalan et al., and predict for another processor.

    \b
    time = (a + b * blocks) / (clock * word bits)

    \b
    A CSV file has the columns algorithm, size_bytes, action, platform,
    word_bits, mhz, multiply (yes or no), isa (RISC or CISC) and time_us.

    With --word-bits it predicts instead, for messages of 16 and 64 bytes or of --sizes.

    \b
    Views:
      parameters  a and b of each algorithm, and how far off the fit is
      points      each observation, beside the fit and a fit without its platform
      platforms   those errors by platform
    """
    if word_bits is None and (clock or multiply or isa):
        raise InputError("a prediction needs the processor's width. Pass --word-bits too.")
    if word_bits is None and sizes:
        raise InputError("here --sizes are those of a prediction. Pass --word-bits too.")
    if word_bits and view:
        raise InputError("--word-bits prints a prediction, and --view the fit. Leave one out.")
    clock_hz = None if clock is None else parse_frequency("--clock", clock)
    predicted_sizes = primitive_options.chosen_sizes(sizes, 10**9) or _PREDICTED_SIZES
    from tlscost.analysis.studies.cross_processor import tables
    from tlscost.analysis.studies.cross_processor.model import TERMS, Processor

    patterns = primitive_options.chosen_patterns(operations)
    sample = results.open_sample(sources or [], library, say).only(patterns)
    for remark in sample.remarks:
        say(remark)
    chosen = tuple(term for term in TERMS if terms.value in (term, Terms.ALL.value))
    if word_bits:
        processor = Processor("", word_bits, clock_hz, multiply != Multiply.NO, isa == Isa.CISC)
        sections = tables.predictions(sample, chosen, processor, predicted_sizes)
    else:
        views = {ModelView.POINTS: tables.points, ModelView.PLATFORMS: tables.platforms}
        sections = views.get(view or ModelView.PARAMETERS, tables.parameters)(sample, chosen)
    print_sections(sections, output_format)
