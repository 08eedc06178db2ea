"""The flags that choose among primitives."""

import re
from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.errors import InputError
from tlscost.text.quantities import parse_size
from tlscost.tls.primitives import MOST_BYTES, patterns_of
from tlscost.workflows.results import PrimitiveChoice

Operations = Annotated[
    list[str] | None,
    typer.Option(
        "--operations",
        metavar="O",
        help="Primitives: names such as aes128_cbc_encrypt, parts of names such as gcm, families, "
        "globs, or all; comma-separated.",
    ),
]
Sizes = Annotated[
    list[str] | None,
    typer.Option(
        "--sizes", metavar="SIZES", help="The sizes of a primitive's message, as 16,256,4KiB."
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


def chosen_patterns(operations: list[str] | None) -> list[str]:
    """Empty if the flag was not given."""
    patterns = patterns_of(operations or [])
    if operations and not patterns:
        raise InputError("--operations names nothing. Pass a name such as sha256, or all.")
    return patterns


def chosen_sizes(sizes: list[str] | None, most: int = MOST_BYTES) -> list[int]:
    """Ascending. Empty if the flag was not given."""
    text = ",".join(sizes or [])
    # 1,600 would be read as two sizes.
    if grouped := re.search(r"(?<!\d)\d,\d{3}(?!\d)|\d+,0\d+", text):
        raise InputError(
            f"--sizes '{grouped[0][:40]}' may be one size or two. Write sizes without a "
            "thousands separator, or put a space after the comma between two."
        )
    words = [word for word in re.split(r"[,;]|\s+(?=\d)", text) if word.strip()]
    if sizes and not words:
        raise InputError("--sizes names nothing. Pass bytes such as 16,256,4096.")
    return sorted({parse_size("--sizes", word, least=1, most=most) for word in words})


def _gather(*, operations: Operations = None, sizes: Sizes = None) -> PrimitiveChoice:
    return PrimitiveChoice(chosen_patterns(operations), chosen_sizes(sizes))


ChosenPrimitives = Annotated[PrimitiveChoice, FlagGroup(_gather)]
