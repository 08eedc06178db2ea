"""Reads certificates and keys as people keep them.

Every part of a file is used, named in a note, or the cause of an error. No message quotes more of
a file than a block's label.
"""

import base64
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.hazmat.primitives.serialization import pkcs7

from tlscost.errors import InputError
from tlscost.profiler.progress import Progress
from tlscost.text.files import read_bytes
from tlscost.text.formatting import some

MOST_BYTES = 2**20

# Word processors and chat programs turn the hyphens into other dashes, so a known label needs none.
_MARKER = re.compile(
    r"(?i:-{3,5} ?(BEGIN|END) ([A-Z0-9 #]{1,40}?) ?-{3,5})"
    r"|(BEGIN|END) ((?:[A-Z0-9]{1,12} ){0,2}(?:CERTIFICATE(?: REQUEST)?|KEY|PKCS7))"
)
# Firmware keeps PEM in C strings, and cloud consoles hand it out in JSON.
_PACKAGING = re.compile(r"\\[rn]|[^A-Za-z0-9+/=]")
_WORDS = re.compile(r"(?<!\\)[A-Za-z0-9]")
# How a certificate or a key begins: in base64, and in DER without its NULs.
_STRAY_OBJECT = re.compile(r"MI[A-Za-z0-9+/]{58}|0\x82(?s:.{1,2})0[\x81\x82]")
_SEQUENCE = b"\x30"
_CERTIFICATE_LABELS = ("CERTIFICATE", "PKCS7")
_UNREADABLE = (
    ValueError,
    TypeError,
    KeyError,
    UnsupportedAlgorithm,
    x509.InvalidVersion,
    x509.DuplicateExtension,
    x509.UnsupportedGeneralNameType,
)
_FROM_PKCS12 = "`openssl pkcs12 -in FILE -nodes` turns a .p12 or .pfx file into PEM."


class _Block(NamedTuple):
    label: str
    body: str
    line: int

    def __str__(self) -> str:
        return f"the {self.label} at line {self.line}"

    @property
    def is_key(self) -> bool:
        return self.label.endswith("PRIVATE KEY")

    @property
    def der(self) -> bytes:
        try:
            return base64.b64decode(_PACKAGING.sub("", self.body), validate=True)
        except ValueError:
            return b""


def read_certificates(
    path: Path, progress: Progress, *, is_bundle: bool = False, has_key: bool = False
) -> list[x509.Certificate]:
    """Each one once, in the file's order. A bundle may hold some that cannot be read.

    If the file `has_key` that is read too, that is not left out.
    """
    data = read_bytes(path, MOST_BYTES)
    found, rest = _leading_certificates(data)
    if found and rest.strip(b"\0\r\n\t "):
        raise InputError(
            f"what follows byte {len(data) - len(rest):,} of {path} is no certificate in DER. Turn "
            "each into PEM with `openssl x509 -in FILE`, and join those."
        )
    blocks, left_out = ([], []) if found else _blocks(path, data)
    damaged = []
    for block in blocks:
        read, rest = _leading_certificates(block.der)
        is_trust = block.label == "TRUSTED CERTIFICATE"
        if read and (is_trust or not rest):
            found += read
            left_out += [f"OpenSSL's trust settings in {block}"] if rest else []
        elif read or block.label.endswith(_CERTIFICATE_LABELS):
            damaged.append(block)
            left_out.append(f"{block}, which is damaged")
        elif not (has_key and block.is_key):
            left_out.append(str(block))
    if damaged and not (is_bundle and found):
        raise InputError(f"{damaged[0]} of {path} is damaged. Save the file again.")
    if not found:
        raise InputError(f"{path} holds no certificate in PEM, DER or PKCS #7. {_FROM_PKCS12}")
    unique: dict[x509.Certificate, int] = {}
    for number, each in enumerate(found, start=1):
        if (first := unique.setdefault(each, number)) != number:
            left_out.append(f"certificate {number}, which repeats certificate {first}")
    _name(left_out, path, progress)
    return list(unique)


def parse_certificates(der: bytes) -> list[x509.Certificate]:
    """One certificate, or those of a PKCS #7 bundle. Empty if the bytes are neither."""
    with suppress(*_UNREADABLE), _quietly():
        return [_whole(x509.load_der_x509_certificate(der))]
    with suppress(*_UNREADABLE), _quietly():
        return [_whole(each) for each in pkcs7.load_der_pkcs7_certificates(der)]
    return []


def read_key(path: Path, progress: Progress) -> PrivateKeyTypes:
    data = read_bytes(path, MOST_BYTES)
    blocks, left_out = _blocks(path, data) if _MARKER.search(_as_text(data)) else ([], [])
    keys = [block for block in blocks if block.is_key]
    if len(keys) > 1:
        raise InputError(f"{path} holds {len(keys)} private keys. Keep only the leaf's.")
    encrypted = InputError(
        f"the key in {path} is encrypted. Leave it out, and a surrogate of the same size is "
        "measured; or decrypt a copy with `openssl pkey`."
    )
    if keys and "Proc-Type:" in keys[0].body:
        raise encrypted
    try:
        key = serialization.load_der_private_key(keys[0].der if keys else data, None)
    except TypeError:
        raise encrypted from None
    except (ValueError, UnsupportedAlgorithm):
        raise InputError(
            f"{path} holds no usable private key in PEM or DER. {_FROM_PKCS12}"
        ) from None
    _name(left_out + [str(block) for block in blocks if not block.is_key], path, progress)
    return key


def _name(left_out: list[str], path: Path, progress: Progress) -> None:
    if left_out:
        progress.note(f"Left out of {path}: {some(left_out, 5, '; ')}.")


def _leading_certificates(data: bytes) -> tuple[list[x509.Certificate], bytes]:
    """Those that stand one after the other in DER, and the bytes after them."""
    found, start = [], 0
    while data.startswith(_SEQUENCE, start) and start + 1 < len(data):
        first = data[start + 1]
        width = max(first - 0x80, 0)
        length = int.from_bytes(data[start + 2 : start + 2 + width], "big") if width else first
        # PKCS #7 may leave its length open, and then runs to the end.
        end = len(data) if first == 0x80 else start + 2 + width + length
        if not (read := parse_certificates(data[start:end])):
            break
        found += read
        start = end
    return found, data[start:]


def _as_text(data: bytes) -> str:
    """Only ASCII matters, so this serves for UTF-16 too, and for files joined from both."""
    return data.replace(b"\0", b"").decode("latin-1")


def _blocks(path: Path, data: bytes) -> tuple[list[_Block], list[str]]:
    """The PEM blocks, and words for any text around them."""
    blocks: list[_Block] = []
    text, text_lines = _as_text(data), []
    markers, position, line = _MARKER.finditer(text), 0, 1
    while True:
        begin = next(markers, None)
        gap = text[position : begin.start() if begin else None]
        stray = _STRAY_OBJECT.search(gap)
        if first := stray or _WORDS.search(gap):
            text_lines.append(line + gap.count("\n", 0, first.start()))
        if stray and (begin or blocks):
            raise InputError(
                f"line {text_lines[-1]} of {path} seems to start a certificate or key that has no "
                "BEGIN line, or is in DER. Save each in PEM, and join those."
            )
        if begin is None:
            break
        end, line = next(markers, None), line + gap.count("\n")
        word, label = (part.upper() for part in begin.groups() if part)
        block = _Block(label, text[begin.end() : end.start()] if end else "", line)
        if word != "BEGIN" or end is None or (end[1] or end[3]).upper() != "END":
            raise InputError(
                f"{path} is cut short: {block} lacks its BEGIN or END line. Save it again."
            )
        blocks.append(block)
        position, line = end.end(), line + block.body.count("\n")
    return blocks, [f"text outside the PEM blocks, from line {n}" for n in text_lines[:1]]


def _whole(certificate: x509.Certificate) -> x509.Certificate:
    """These parts are parsed on first use, and a fault in one should show now."""
    _ = certificate.subject, certificate.issuer, certificate.extensions
    _ = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    return certificate


@contextmanager
def _quietly() -> Iterator[None]:
    """Well-known roots break rules that mbedTLS does not check, such as on serial numbers."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
