"""`tlscost merge`."""

from pathlib import Path
from typing import Annotated

import typer

from tlscost.cli import options
from tlscost.cli.output import say
from tlscost.store.merge import merge_folders
from tlscost.text.formatting import some
from tlscost.workflows.results import note_unfinished


def merge(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Results folders.")],
    out: options.Out,
) -> None:
    """Join shards or runs that were made with the same settings and keys."""
    cell_count, redundant = merge_folders(folders, out)
    for folder in folders:
        note_unfinished(folder, say)
    if redundant:
        say(f"Nothing new came from {some(redundant)}.")
    say(f"Test cases in {out}: {cell_count}.")
