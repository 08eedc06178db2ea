"""Reads a user's pre-shared key. No message quotes the file, or a path that may be the key."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler.progress import Progress
from tlscost.text.files import decode, read_bytes
from tlscost.text.formatting import counted

MOST_KEY_BYTES = 512  # OpenSSL's limit, and far above mbedTLS's usual one

_MOST_FILE_BYTES = 2**20
_SEPARATOR = re.compile(r"""[\s,;:{}\[\]"'-]+""")
_DIGITS = re.compile(r"(?:0x)?((?:[0-9a-f]{2})+)", re.IGNORECASE)
# Chance puts no such run into a binary key.
_RUN_OF_DIGITS = re.compile(r"[0-9a-fA-F]{16}")
_FROM_TEXT = '`printf %s "$(cat FILE)" | od -An -vtx1 >key.hex`'


@dataclass(frozen=True)
class PreSharedKey:
    identity: str
    secret: bytes = field(repr=False)


def read_psk(path: Path, identity: str, progress: Progress) -> PreSharedKey:
    """Binary, hexadecimal, or lines of IDENTITY:HEX as Mosquitto and stunnel keep them."""
    try:
        data = read_bytes(path, _MOST_FILE_BYTES)
    except InputError as error:
        cause = getattr(error.__cause__, "strerror", "it is larger than 1 MiB")
        raise InputError(
            f"cannot read the --psk-file: {cause}. Pass the path of a file that holds the key."
        ) from None
    text = decode(data)
    is_text = "\N{REPLACEMENT CHARACTER}" not in text and "".join(text.split()).isprintable()
    if is_text or _RUN_OF_DIGITS.search(text):
        secret, form = _from_text(path, text, identity), "in hexadecimal"
    else:
        secret, form = data, "in binary"
    if not 0 < len(secret) <= MOST_KEY_BYTES:
        raise InputError(
            f"{path} holds a key of {counted(len(secret), 'byte')} {form}, and one has from 1 to "
            f"{MOST_KEY_BYTES}. Check that it is the right file."
        )
    if identity.encode() == secret or _hexadecimal(identity) == secret:
        raise InputError(
            "--psk-identity is the key itself, and an identity is sent and stored in the clear. "
            "Pass the name by which the server knows the key."
        )
    progress.note(f"Read {path} as a key of {counted(len(secret), 'byte')}, {form}.")
    return PreSharedKey(identity, secret)


def _from_text(path: Path, text: str, identity: str) -> bytes:
    lines = [line.strip() for line in text.splitlines() if not line.lstrip().startswith("#")]
    pairs = [line.rpartition(":") for line in lines if ":" in line]
    own = {digits.strip() for name, _, digits in pairs if name.strip() == identity}
    if len(own) > 1:
        raise InputError(f"{path} has {len(own)} keys for that --psk-identity. Keep one.")
    # A colon between single bytes is how OpenSSL prints them.
    if not own and any(len(digits.strip()) > 2 for _, _, digits in pairs):
        raise InputError(
            f"{path} has no line IDENTITY:HEX for that --psk-identity. "
            "Check its spelling, or save the key's digits alone."
        )
    secret = _hexadecimal(own.pop() if own else "\n".join(lines))
    if secret is None:
        raise InputError(
            f"the key in {path} is text, but not pairs of hexadecimal digits. If the text itself "
            f"is the key, convert it with {_FROM_TEXT}; if it is base64, with `base64 -d`."
        )
    return secret


def _hexadecimal(text: str) -> bytes | None:
    groups = [_DIGITS.fullmatch(word) for word in _SEPARATOR.split(text) if word]
    return bytes.fromhex("".join(each[1] for each in groups if each)) if all(groups) else None
