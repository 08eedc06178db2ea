"""Reading text as people save it, and writing files whole or not at all."""

import codecs
import os
from pathlib import Path

from tlscost.errors import InputError

_PIECE_BYTES = 2**20


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit_bytes
            data = bytearray()
            # One read of the limit would reserve that much, and a pipe tells no size.
            while not too_large and (piece := file.read(_PIECE_BYTES)):
                data += piece
                too_large = len(data) > limit_bytes
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from error
    if too_large:
        raise InputError(
            f"{path} is larger than the limit of {limit_bytes // 2**20} MiB. "
            "Check that it is the right file."
        )
    return bytes(data)


def decode(data: bytes) -> str:
    """UTF-8 or UTF-16. Only labels can be outside ASCII, so any other byte may be replaced."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return data.decode("utf-8-sig", "replace")


def write_atomically(path: Path, content: str | bytes) -> None:
    draft = path.with_name(f".{path.name}.draft")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    except OSError as error:
        # A write that fails names no file, and the draft's name means nothing to a user.
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
