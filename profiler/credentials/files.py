"""Reads certificates and keys as people keep them. No message quotes a file's content."""

import base64
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.hazmat.primitives.serialization import pkcs7

from tlscost.errors import InputError
from tlscost.text.files import decode, read_bytes

MOST_BYTES = 2**20

_MARKER = re.compile(r"-{3,5} ?(BEGIN|END) ([A-Z0-9 #]{1,40}?) ?-{3,5}", re.IGNORECASE)
# Firmware keeps PEM in C strings, and cloud consoles hand it out in JSON.
_PACKAGING = re.compile(r"""\\[rn]|[\s"'\\,;>]""")
_CERTIFICATE_LABELS = ("CERTIFICATE", "X509 CERTIFICATE", "PKCS7")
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


def read_certificates(path: Path, *, is_bundle: bool = False) -> list[x509.Certificate]:
    """Each one once, in the file's order. A bundle may hold some that cannot be read."""
    data = read_bytes(path, MOST_BYTES)
    blocks = [body for label, body in _blocks(path, data) if label in _CERTIFICATE_LABELS]
    found = [parse_certificates(_unpacked(body)) for body in blocks] or [parse_certificates(data)]
    if blocks and not all(found) and not (is_bundle and any(found)):
        raise InputError(
            f"certificate {found.index([]) + 1} of {path} is damaged. Save the file again."
        )
    if not any(found):
        raise InputError(f"{path} holds no certificate in PEM, DER or PKCS #7. {_FROM_PKCS12}")
    return list(dict.fromkeys(each for block in found for each in block))


def parse_certificates(der: bytes) -> list[x509.Certificate]:
    """One certificate, or those of a PKCS #7 bundle. Empty if the bytes are neither."""
    with suppress(*_UNREADABLE), _quietly():
        return [_whole(x509.load_der_x509_certificate(der))]
    with suppress(*_UNREADABLE), _quietly():
        return [_whole(each) for each in pkcs7.load_der_pkcs7_certificates(der)]
    return []


def read_key(path: Path) -> PrivateKeyTypes:
    data = read_bytes(path, MOST_BYTES)
    blocks = [body for label, body in _blocks(path, data) if label.endswith("PRIVATE KEY")]
    if len(blocks) > 1:
        raise InputError(f"{path} holds {len(blocks)} private keys. Keep only the leaf's.")
    encrypted = InputError(
        f"the key in {path} is encrypted. Leave it out, and a surrogate of the same size is "
        "measured; or decrypt a copy with `openssl pkey`."
    )
    if blocks and "Proc-Type:" in blocks[0]:
        raise encrypted
    try:
        return serialization.load_der_private_key(_unpacked(blocks[0]) if blocks else data, None)
    except TypeError:
        raise encrypted from None
    except (ValueError, UnsupportedAlgorithm):
        raise InputError(
            f"{path} holds no usable private key in PEM or DER. {_FROM_PKCS12}"
        ) from None


def _blocks(path: Path, data: bytes) -> Iterator[tuple[str, str]]:
    text = decode(data)
    markers = _MARKER.finditer(text)
    for begin in markers:
        end, label = next(markers, None), begin[2].upper()
        if begin[1].upper() != "BEGIN" or end is None or end[1].upper() != "END":
            raise InputError(
                f"{path} is cut short: a PEM block lacks its BEGIN or END line. Save it again."
            )
        yield label, text[begin.end() : end.start()]


def _unpacked(body: str) -> bytes:
    try:
        return base64.b64decode(_PACKAGING.sub("", body), validate=True)
    except ValueError:
        return b""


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
