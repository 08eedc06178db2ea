"""What a leaf certificate may be used for, and under which name."""

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from tlscost.errors import InputError
from tlscost.profiler.credentials import certificate as one
from tlscost.text.formatting import printable

_PURPOSES = {"client": ExtendedKeyUsageOID.CLIENT_AUTH, "server": ExtendedKeyUsageOID.SERVER_AUTH}
_MOST_NAMES_SHOWN = 5


def require_purpose(leaf: x509.Certificate, peer: str) -> None:
    purposes = one.extension(leaf, x509.ExtendedKeyUsage)
    if purposes and not {_PURPOSES[peer], ExtendedKeyUsageOID.ANY_EXTENDED_KEY_USAGE} & {*purposes}:
        raise InputError(
            f"{one.title(leaf)} is not for a TLS {peer}, by its extended key usage. "
            "A server's chain goes to --chain, and a client's to --client-chain."
        )


def key_exchanges(leaf: x509.Certificate) -> list[str]:
    """Those that its key's type and its key usage allow."""
    usage = one.extension(leaf, x509.KeyUsage)
    signs = not usage or usage.digital_signature
    if isinstance(one.public_key(leaf), ec.EllipticCurvePublicKey):
        signer = "ECDSA" if isinstance(one.signature_scheme(leaf)[0], ec.ECDSA) else "RSA"
        served = ["ECDHE-ECDSA"] * signs + [f"ECDH-{signer}"] * (not usage or usage.key_agreement)
    else:
        decrypts = not usage or usage.key_encipherment
        served = ["ECDHE-RSA", "DHE-RSA"] * signs + ["RSA", "RSA-PSK"] * decrypts
    if not served:
        raise InputError(
            f"the key usage of {one.title(leaf)} allows no key exchange. "
            "Pass a chain whose leaf is a TLS server's, with digitalSignature."
        )
    return served


def server_name(leaf: x509.Certificate, asked: str | None) -> str:
    """`asked` if the leaf holds it; by default, the first name that it holds."""
    alternatives = one.extension(leaf, x509.SubjectAlternativeName)
    if alternatives:
        names = alternatives.get_values_for_type(x509.DNSName)
        names += map(str, alternatives.get_values_for_type(x509.IPAddress))
    else:
        names = [one.common_name(leaf.subject)]
    names = [name for name in names if name and name.isprintable() and len(name.encode()) < 254]
    if not names:
        raise InputError(
            f"{one.title(leaf)} holds no host name for a client to check. "
            "Pass a chain whose leaf is a TLS server's."
        )
    if asked is None:
        return "www" + names[0][1:] if names[0].startswith("*.") else names[0]
    wildcard = "*." + asked.partition(".")[2]
    if not {asked.lower(), wildcard.lower()} & {name.lower() for name in names}:
        raise InputError(
            f"{one.title(leaf)} is not for '{printable(asked)[:100]}'. Leave out --server-name, "
            f"or pass one that it holds: {', '.join(names[:_MOST_NAMES_SHOWN])}."
        )
    return asked
