"""The reference sweep that comes with tlscost."""

from pathlib import Path

_NAME = "mbedtls-2.28-exact"


def reference_folder() -> Path:
    """A wheel holds `results/` inside this package, and a checkout beside it."""
    package = Path(__file__).parent
    inside = package / "results" / _NAME
    return inside if inside.is_dir() else package.parent / "results" / _NAME
