"""Finds a profile: one that comes with tlscost, by its name, or a user's file."""

from dataclasses import replace
from pathlib import Path

from tlscost.analysis.predict.devices.profile import Profile
from tlscost.analysis.predict.devices.profile_file import parse_profile
from tlscost.errors import InputError
from tlscost.text.files import decode, read_bytes
from tlscost.text.formatting import printable

_FOLDER = Path(__file__).parent
_LIMIT_BYTES = 2**20


def shipped_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def profile_path(name: str) -> Path:
    """`ESP32-C3` is understood. A shipped name wins over a file, which `./` then reaches."""
    bare = name.strip().lower().replace("-", "").replace("_", "").replace(" ", "")
    if bare in shipped_names():
        return _FOLDER / f"{bare}.toml"
    if name.lower().endswith(".toml") or "/" in name or (name and Path(name[:255]).is_file()):
        return Path(name)
    raise InputError(
        f"unknown device '{name[:40]}'. Choose from {', '.join(shipped_names())}, or pass the "
        "path of a profile; `tlscost devices NAME` prints one to copy."
    )


def profile_text(name: str) -> str:
    return decode(read_bytes(profile_path(name), _LIMIT_BYTES))


def load_profile(name: str) -> Profile:
    path = profile_path(name)
    profile = parse_profile(profile_text(name), str(path))
    return profile if path.parent == _FOLDER else replace(profile, file_name=printable(path.name))
