"""The settings for OpenSSL as the other side: a cipher string, and the flags that go with it."""

import re
from collections.abc import Iterator

from tlscost.emit.prose import Emitted, cautions, key_of, stalls_without_id
from tlscost.emit.settings import Settings
from tlscost.text.formatting import printable
from tlscost.tls.groups import is_hybrid
from tlscost.tls.protocols import DTLS13, TLS13

_ANY_STRENGTH = "@SECLEVEL=0"


def openssl_string(settings: Settings) -> Emitted:
    """The string is empty if OpenSSL lacks the protocol, or all of the suites."""
    if settings.cell.protocol == DTLS13:
        return Emitted("", ["OpenSSL has no DTLS 1.3, up to 4.0. Choose another --protocol."])
    names = [suite.openssl_name for suite in settings.suites if suite.in_openssl_3]
    warnings = [*_instructions(settings), *cautions(settings)] if names else []
    if lacking := [suite.name for suite in settings.suites if not suite.in_openssl_3]:
        remedy = "" if names else " Name others with --suites."
        warnings.append(f"OpenSSL 3 does not have {', '.join(lacking)}.{remedy}")
    if names and _is_too_weak(settings) and settings.cell.protocol != TLS13:
        names.append(_ANY_STRENGTH)
    return Emitted(":".join(names), warnings)


def _is_too_weak(settings: Settings) -> bool:
    """For OpenSSL's default level of security."""
    return settings.cell.level == "low" or "NULL" in settings.cipher_words


def _flags(settings: Settings, program: str) -> Iterator[str]:
    """Words in capitals are the user's to fill in. The last flag takes the string."""
    cell, peer = settings.cell, program.removeprefix("s_")
    yield "-" + cell.protocol.replace(".", "_")
    if curves := settings.curves:
        names = (re.sub(r"^secp(\d+)r1", r"P-\1", re.sub("^x", "X", curve)) for curve in curves)
        yield f"-groups {':'.join(names)}"
    if settings.shows_certificate(peer):
        yield "-cert CERT -key KEY"
    elif peer == "server":
        yield "-nocert"
    if settings.verifies_certificate(peer):
        yield "-Verify 9" if peer == "server" else "-verify_hostname NAME"
        yield "-CAfile CA -verify_return_error"
    if cell.suite.has_psk:
        yield "-psk HEX -psk_identity IDENTITY"
    if peer == "server" and cell.suite.agreement == "DH":
        yield "-dhparam GROUP"
    if cell.resume == "id":
        yield "-no_ticket"
    if settings.mtu_bytes:
        yield f"-mtu {settings.mtu_bytes}"
    if peer == "client" and settings.max_fragment_bytes:
        yield f"-maxfraglen {settings.max_fragment_bytes}"
    if settings.tls13_modes == ["PSK"]:
        yield "-allow_no_dhe_kex"
    if cell.protocol == TLS13 and _is_too_weak(settings):
        yield f"-cipher DEFAULT:{_ANY_STRENGTH}"
    yield "-ciphersuites" if cell.protocol == TLS13 else "-cipher"


def _instructions(settings: Settings) -> Iterator[str]:
    cell = settings.cell
    for side in settings.sides:
        program = "s_server" if side == "client" else "s_client"
        yield f"Use it as: openssl {program} {' '.join(_flags(settings, program))} STRING"
    call = "SSL_CTX_set_ciphersuites" if cell.protocol == TLS13 else "SSL_CTX_set_cipher_list"
    yield f"In a program, it goes to {call}()."
    if is_hybrid(cell.group):
        yield f"{cell.group} needs OpenSSL 3.5 or later."
    if settings.shows_certificate("server"):
        yield f"The server's certificate must hold {key_of(settings, 'server')}."
    if settings.guesses_curve:
        yield "The results do not name the curve of that key, and -groups must hold it."
    if cell.suite.agreement == "DH":
        yield f"The server chooses the DH group, which was {printable(cell.group)} here."
    if cell.protocol == TLS13 and cell.suite.has_psk and "SHA384" in settings.cipher_words:
        yield "In TLS 1.3, a key from -psk works with the SHA-256 suites alone."
    if "8" in settings.cipher_words and not _is_too_weak(settings):
        yield f"From 3.2 on, OpenSSL takes CCM8 only at {_ANY_STRENGTH}, for its short tag."
    if stalls_without_id(settings):
        yield "OpenSSL 3 has no connection id, so leave out choose_dtls_settings() to reach it."
    elif settings.connection_id_bytes:
        yield "OpenSSL 3 has no connection id: it connects, and the connection goes without one."
