"""The reference sweeps that come with tlscost."""

from pathlib import Path

from tlscost.targets import HOST, TARGETS, Target

LIBRARIES = ("3.6", "2.28")  # newest first

ROOT = (Path(__file__).parent.parent / "results").resolve()


def reference_folder(target: Target = HOST, library: str = "2.28") -> Path:
    if not target.is_host:
        return ROOT / f"mbedtls-{library}-{target}"
    return ROOT / ("mbedtls-2.28-exact" if library == "2.28" else f"mbedtls-{library}")


def primitives_folder(target: Target, library: str) -> Path:
    return ROOT / f"primitives-{library}-{target}"


def libraries_with(*targets: Target) -> list[str]:
    """Those that have reference results for all the targets, newest first."""
    return [each for each in LIBRARIES if all(reference_folder(t, each).is_dir() for t in targets)]


def reference_targets() -> list[Target]:
    return [target for target in TARGETS.values() if libraries_with(target)]


def is_reference(folder: Path) -> bool:
    return folder.resolve().parent == ROOT
