"""`tlscost merge`."""

from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli import options
from tlscost.cli.output import say
from tlscost.merge import merge_folders


def merge(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Results folders.")],
    out: options.Out,
) -> None:
    """Join shards or runs that were made with the same settings and keys."""
    say(f"Cells in {out}: {merge_folders(folders, out)}.")
