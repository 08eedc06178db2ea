"""The flags that choose among primitives."""

from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli.completion import several_of
from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.options.idle import TypedFlags
from tlscost.tls.primitives import known_operations
from tlscost.workflows.inputs import chosen_patterns as chosen_patterns
from tlscost.workflows.inputs import chosen_sizes as chosen_sizes
from tlscost.workflows.inputs import primitive_choice
from tlscost.workflows.results import PrimitiveChoice

Operations = Annotated[
    list[str] | None,
    typer.Option(
        "--operations",
        metavar="NAMES",
        help="Single algorithms, comma-separated: names such as aes128_cbc_encrypt, parts of names "
        "such as gcm, families, patterns, or all. `tlscost primitives --list` shows them.",
        autocompletion=several_of(known_operations),
    ),
]
Sizes = Annotated[
    list[str] | None,
    typer.Option(
        "--sizes", metavar="SIZES", help="The message sizes for those algorithms, as 16,256,4KiB."
    ),
]
AlgorithmFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--algorithm",
        metavar="FILE",
        help="Your own algorithm: a C file written against algorithm.h. Repeat it for each file.",
    ),
]
AlgorithmIncludes = Annotated[
    list[Path] | None,
    typer.Option("--algorithm-include", metavar="DIR", help="A folder of that file's headers."),
]


def _gather(
    *, flags: TypedFlags, operations: Operations = None, sizes: Sizes = None
) -> PrimitiveChoice:
    return primitive_choice(flags)


ChosenPrimitives = Annotated[PrimitiveChoice, FlagGroup(_gather)]
