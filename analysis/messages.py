"""Names the handshake message that each of mbedTLS's steps works on."""

from tlscost.suites import Suite

# mbedTLS steps through every message of TLS 1.2, sent or not, and some of those steps do a
# neighbour's work: the client derives its keys in the step for CertificateVerify.
_ABSENT_MESSAGES = {
    "hello_request": "client_hello",
    "certificate_request": "server_hello_done",
    "client_certificate": "client_key_exchange",
    "certificate_verify": "client_key_exchange",
    "flush": "wrapup",
}


def message_of(step: str, suite: Suite) -> str:
    if step == "server_certificate" and not suite.has_certificate:
        return "server_hello"
    if step == "server_key_exchange" and not suite.forward_secrecy:
        # A static ECDH key is loaded here, from the certificate.
        return "server_certificate" if suite.agreement else "server_hello_done"
    return _ABSENT_MESSAGES.get(step, step)
