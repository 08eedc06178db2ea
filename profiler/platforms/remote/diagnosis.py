"""Words what went wrong with a user's server, from the facts that the client reports."""

import errno
import os

from tlscost.errors import InputError, MeasurementError
from tlscost.profiler.platforms.remote.endpoint import Endpoint
from tlscost.profiler.platforms.remote.offers import Offer
from tlscost.profiler.sweep.confirmation import UnsupportedError
from tlscost.profiler.sweep.result_lines import Fields, Lines

_HELLO_STEPS = ("client_hello", "server_hello", "hello_verify_request")
_RECORD_TYPES = range(20, 24)
_ALERTS = {
    10: "unexpected_message",
    20: "bad_record_mac",
    22: "record_overflow",
    40: "handshake_failure",
    42: "bad_certificate",
    43: "unsupported_certificate",
    44: "certificate_revoked",
    45: "certificate_expired",
    46: "certificate_unknown",
    47: "illegal_parameter",
    48: "unknown_ca",
    49: "access_denied",
    51: "decrypt_error",
    70: "protocol_version",
    71: "insufficient_security",
    80: "internal_error",
    109: "missing_extension",
    112: "unrecognized_name",
    115: "unknown_psk_identity",
    116: "certificate_required",
    120: "no_application_protocol",
}
_REFUSALS = (40, 47, 70, 71, 109)
_OF_CLIENTS = (40, *range(42, 47), 48, 49, 51, 116)
_OF_KEYS = (20, 40, 47, 51)
_CHECK_KEY = "Check the key in --psk-file, and --psk-identity"
# mbedTLS's MBEDTLS_X509_BADCERT_ flags.
_EXPIRED, _WRONG_NAME, _NOT_TRUSTED, _FUTURE = 0x01, 0x04, 0x08, 0x200
_NOT_RESUMED = {
    "no_ticket": "the server gave no session ticket, so every connection is a full handshake",
    "declined": "the server did not resume the session: it silently made a full handshake again",
}


class UnreachableError(MeasurementError):
    """No further connection would fare better."""


class NoConnectionError(UnreachableError):
    """Another address of the same name may do."""


def explain(
    lines: Lines, server: Endpoint, name: str, patience_s: float, offer: Offer
) -> InputError | MeasurementError | None:
    """None if the connection went well."""
    if lines.all("lacks"):
        return _lacking(lines.one("lacks"))
    if lines.all("unsupported"):
        return UnsupportedError(lines.one("unsupported")["message"])
    if not lines.all("failed"):
        return None
    message = lines.all("failed")[0]["message"]
    if not lines.all("trouble"):
        return MeasurementError(message)
    facts, opening = lines.one("trouble"), joined_bytes(lines, "opening").get(0, b"")
    error, alert, step = int(facts["errno"]), int(facts["alert"]), facts["step"]
    if facts["resumption"]:
        return UnsupportedError(_NOT_RESUMED[facts["resumption"]])
    if error and (step == "connect" or error == errno.ECONNREFUSED):
        return NoConnectionError(
            f"cannot connect to {server}: {os.strerror(error)}. "
            "Check the address and the port, and that the server runs."
        )
    if opening and opening[0] not in _RECORD_TYPES:
        return InputError(
            f"{server} does not speak TLS: it answered {glimpse(opening)}. "
            "Pass the port on which TLS starts at once, as 8883 for MQTT or 443 for HTTPS."
        )
    if flags := int(facts["verify"]):
        return InputError(_distrust(flags, server, name, message))
    doubts_key = offer.needs_psk and step not in _HELLO_STEPS
    # Only in TLS 1.3 do the key and its identity show in the hello already.
    has_psk = doubts_key or (offer.needs_psk and offer.asked.is_tls13)
    if alert:
        return _alerted(alert, step, has_psk=has_psk)
    if error == errno.ETIMEDOUT:
        # DTLS drops a record that it cannot decrypt, without a word.
        hint = _CHECK_KEY if doubts_key else "Check that this port speaks that protocol"
        return UnreachableError(
            f"{server} was silent for {patience_s:g} s, in {step}. {hint}; --timeout waits longer."
        )
    if error or facts["closed"] == "1":
        hint = "Check that this port speaks TLS, and takes that protocol and suite"
        if step not in _HELLO_STEPS:
            hint = "It may want a client's certificate (--client-chain), or an --alpn"
        if doubts_key:
            hint = _CHECK_KEY
        return MeasurementError(f"{server} closed the connection in {step}. {hint}.")
    return MeasurementError(f"{message}. {_CHECK_KEY}." if has_psk else message)


def joined_bytes(lines: Lines, kind: str) -> dict[int, bytes]:
    """The harness spreads bytes over as many lines as they take."""
    found: dict[int, bytes] = {}
    for line in lines.all(kind):
        index = int(line["index"])
        found[index] = found.get(index, b"") + bytes.fromhex(line["data"])
    return found


def glimpse(data: bytes) -> str:
    """Safe on a terminal: quoted text with escapes, or else hexadecimal."""
    is_text = all(32 <= byte < 127 or byte in b"\t\r\n" for byte in data)
    return repr(data.decode()) if is_text else data[:24].hex(" ")


def _lacking(facts: Fields) -> InputError:
    option = facts["option"]
    if option.endswith("_LEN"):
        size = facts["psk_bytes"]
        return InputError(
            f"the pre-shared key has {size} bytes, more than this build's {option}. "
            f"Pass --define {option}={size}, and set that in your firmware too."
        )
    return InputError(
        f"this build lacks {option}, which the offer needs. "
        f"Pass --define {option}, and set that in your firmware too."
    )


def _alerted(alert: int, step: str, *, has_psk: bool) -> MeasurementError:
    name = _ALERTS.get(alert, f"number {alert}")
    doubts_key = has_psk and alert in _OF_KEYS and (alert != 40 or step not in _HELLO_STEPS)
    if step in _HELLO_STEPS and alert in _REFUSALS and not doubts_key:
        identity = ", or does not know the --psk-identity" if has_psk and alert in (40, 109) else ""
        return UnsupportedError(f"the server refused the offer (alert {name}){identity}")
    hint = ""
    if doubts_key or name == "unknown_psk_identity":
        hint = f" {_CHECK_KEY}."
    elif name == "no_application_protocol":
        hint = " Pass a protocol that it serves on this port as --alpn."
    elif alert in _OF_CLIENTS:
        hint = " It seems to want a client's certificate that it trusts: see --client-chain."
    elif name == "unrecognized_name":
        hint = " Pass a name that it serves as --server-name."
    return MeasurementError(f"the server sent the alert {name}, in {step}.{hint}")


def _distrust(flags: int, server: Endpoint, name: str, message: str) -> str:
    faults = {
        _NOT_TRUSTED: "leads to no trusted root; pass its CA as --ca",
        _WRONG_NAME: f"is not for '{name}'; pass a DNS name that it holds as --server-name",
        _EXPIRED | _FUTURE: (
            "is expired or not yet valid; check this machine's clock, or cost it with --chain"
        ),
    }
    found = ". It also ".join(text for bits, text in faults.items() if flags & bits)
    found = found or f"is refused: {message.rstrip('.')}"
    return f"the certificate of {server} {found}."
