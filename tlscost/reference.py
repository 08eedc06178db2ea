"""The reference sweeps that come with tlscost."""

from pathlib import Path

from tlscost.targets import HOST


def reference_folder(target: str = HOST) -> Path:
    """A wheel holds `results/` inside this package, and a checkout beside it."""
    name = "mbedtls-2.28-exact" if target == HOST else f"mbedtls-2.28-{target}"
    package = Path(__file__).parent
    inside = package / "results" / name
    return inside if inside.is_dir() else package.parent / "results" / name
