"""Names the handshake message that each of mbedTLS's steps works on."""

from tlscost.metrics import REPEAT
from tlscost.store.cell import Cell

_ALWAYS_ABSENT = {"hello_request": "client_hello", "flush": "wrapup"}
# mbedTLS steps through every message, sent or not, and some of those steps do a neighbour's
# work: the client of TLS 1.2 derives its keys in the step for CertificateVerify.
_WITHOUT_CLIENT_CERTIFICATE = {
    "certificate_request": "server_hello_done",
    "client_certificate": "client_key_exchange",
    "certificate_verify": "client_key_exchange",
}
_TLS13_WITHOUT_CLIENT_CERTIFICATE = {
    "certificate_request": "server_certificate",
    "client_certificate": "client_finished",
    "client_certificate_verify": "client_finished",
}


def message_of(step: str, cell: Cell) -> str:
    """The pieces of a step that ran in several are one message."""
    (step, is_repeat, _), suite = step.partition(REPEAT), cell.suite
    step = _ALWAYS_ABSENT.get(step, step)
    if step == "client_hello" and is_repeat and cell.is_dtls:
        return "client_hello_with_cookie"
    is_mutual = cell.client_auth == "yes" and cell.resume == "none"
    if cell.is_tls13:
        if step == "new_session_ticket":  # the server passes through it, and issues none
            return "wrapup"
        return step if is_mutual else _TLS13_WITHOUT_CLIENT_CERTIFICATE.get(step, step)
    if step == "server_certificate" and not suite.has_certificate:
        return "server_hello"
    if step == "server_key_exchange" and not suite.forward_secrecy:
        # A static ECDH key is loaded here, from the certificate.
        if suite.agreement:
            return "server_certificate"
        return "certificate_request" if is_mutual else "server_hello_done"
    return step if is_mutual else _WITHOUT_CLIENT_CERTIFICATE.get(step, step)
