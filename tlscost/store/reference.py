"""The reference sweeps that come with tlscost."""

from pathlib import Path

from tlscost.targets import HOST

LIBRARIES = ("3.6", "2.28")  # newest first

ROOT = (Path(__file__).parent.parent / "results").resolve()


def reference_folder(target: str = HOST, library: str = "2.28") -> Path:
    host = "-exact" if library == "2.28" else ""
    return ROOT / f"mbedtls-{library}{host if target == HOST else f'-{target}'}"


def primitives_folder(target: str, library: str) -> Path:
    return ROOT / f"primitives-{library}-{target}"


def libraries_with(*targets: str) -> list[str]:
    """Those that have reference results for all the targets, newest first."""
    return [each for each in LIBRARIES if all(reference_folder(t, each).is_dir() for t in targets)]


def is_reference(folder: Path) -> bool:
    return folder.resolve().parent == ROOT


def series_of(version: object) -> str:
    """`3.6` for `3.6.6`."""
    return ".".join(str(version).strip().split(".")[:2])
