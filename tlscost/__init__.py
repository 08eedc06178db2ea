"""What each TLS configuration costs with mbedTLS, and where the cost goes.

The public API is `load`, the `Results` it returns, and `TlscostError`. All else is internal.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from tlscost.errors import TlscostError

if TYPE_CHECKING:
    from os import PathLike

    from tlscost.analysis.data.results import Results

__version__ = "0.2.0"
__all__ = ["TlscostError", "load"]


def load(folder: str | PathLike[str]) -> Results:
    """Read a results folder into pandas frames."""
    # pandas takes a while to import, and most commands do without it.
    from tlscost.analysis.data.results import Results

    return Results(Path(folder))
