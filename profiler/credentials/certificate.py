"""One certificate: its key, its signature, and whether mbedTLS can use them."""

import warnings
from typing import TypeVar

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID, PublicKeyAlgorithmOID

from tlscost.errors import InputError
from tlscost.store.conditions import Certificate
from tlscost.text.formatting import printable
from tlscost.tls.groups import GROUPS

PublicKey = rsa.RSAPublicKey | ec.EllipticCurvePublicKey
PrivateKey = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey
Scheme = ec.ECDSA | padding.PKCS1v15 | padding.PSS
_Extension = TypeVar("_Extension", bound=x509.ExtensionType)

RSA_BITS = range(1024, 8192 + 1)
_HASHES = (hashes.SHA224, hashes.SHA256, hashes.SHA384, hashes.SHA512)
_NS_CERT_TYPE = x509.ObjectIdentifier("2.16.840.1.113730.1.1")
_UNDERSTOOD = (
    x509.BasicConstraints,
    x509.KeyUsage,
    x509.ExtendedKeyUsage,
    x509.SubjectAlternativeName,
    x509.CertificatePolicies,
)
_ALTERNATIVES = "Use a chain of RSA keys of 1024 to 8192 bits, or of ECDSA keys on named curves."


def der(certificate: x509.Certificate) -> bytes:
    return certificate.public_bytes(Encoding.DER)


def pem(certificates: list[x509.Certificate]) -> bytes:
    return b"".join(each.public_bytes(Encoding.PEM) for each in certificates)


def common_name(name: x509.Name) -> str:
    names = name.get_attributes_for_oid(NameOID.COMMON_NAME)
    return str(names[0].value) if names else ""


def name_text(name: x509.Name) -> str:
    return printable(common_name(name) or name.rfc4514_string())[:100]


def title(certificate: x509.Certificate) -> str:
    return f"'{name_text(certificate.subject)}'"


def extension(certificate: x509.Certificate, kind: type[_Extension]) -> _Extension | None:
    return next((e.value for e in certificate.extensions if isinstance(e.value, kind)), None)


def public_key(certificate: x509.Certificate) -> PublicKey:
    """Raises InputError for a key that mbedTLS cannot use."""
    kind = certificate.public_key_algorithm_oid
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            key = certificate.public_key()
    except (ValueError, UnsupportedAlgorithm):
        what = f"a damaged or unusual key ({_oid_text(kind)})"
    else:
        if isinstance(key, rsa.RSAPublicKey) and kind == PublicKeyAlgorithmOID.RSAES_PKCS1_v1_5:
            if key.key_size in RSA_BITS:
                return key
            what = f"an RSA key of {key.key_size} bits"
        elif isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name in GROUPS:
            return key
        else:
            what = f"a key of type {_oid_text(kind)}"
    raise InputError(f"{title(certificate)} has {what}, which mbedTLS cannot use. {_ALTERNATIVES}")


def signature_scheme(certificate: x509.Certificate) -> tuple[Scheme, hashes.HashAlgorithm]:
    try:
        scheme = certificate.signature_algorithm_parameters
        digest = certificate.signature_hash_algorithm
    except (ValueError, UnsupportedAlgorithm):
        scheme, digest = None, None
    if scheme is None or digest is None:
        raise InputError(
            f"{title(certificate)} is signed with {_oid_text(certificate.signature_algorithm_oid)}"
            f", which mbedTLS cannot verify. {_ALTERNATIVES}"
        )
    return scheme, digest


def is_signed_by(certificate: x509.Certificate, issuer: x509.Certificate) -> bool:
    if certificate.issuer != issuer.subject:
        return False
    key, (scheme, digest) = public_key(issuer), signature_scheme(certificate)
    signed = certificate.signature, certificate.tbs_certificate_bytes
    try:
        if isinstance(key, ec.EllipticCurvePublicKey) and isinstance(scheme, ec.ECDSA):
            key.verify(*signed, scheme)
        elif isinstance(key, rsa.RSAPublicKey) and not isinstance(scheme, ec.ECDSA):
            key.verify(*signed, scheme, digest)
        else:
            return False
    except (InvalidSignature, ValueError, UnsupportedAlgorithm):
        return False
    return True


def require_parsable(certificate: x509.Certificate) -> None:
    public_key(certificate)
    signature_scheme(certificate)
    for each in certificate.extensions:
        if each.critical and not isinstance(each.value, _UNDERSTOOD) and each.oid != _NS_CERT_TYPE:
            raise InputError(
                f"{title(certificate)} has the critical extension {_oid_text(each.oid)}, and "
                "mbedTLS refuses those that it does not know. Issue it without, or not as critical."
            )


def weak_hash(certificate: x509.Certificate) -> str:
    """The name of its signature's hash, if mbedTLS does not accept that in a chain."""
    _, digest = signature_scheme(certificate)
    return "" if isinstance(digest, _HASHES) else digest.name.upper()


def key_text(key: PublicKey) -> str:
    if isinstance(key, ec.EllipticCurvePublicKey):
        return key.curve.name
    exponent = key.public_numbers().e
    return f"RSA-{key.key_size}" if exponent == 65537 else f"RSA-{key.key_size} (e={exponent})"


def describe(certificate: x509.Certificate) -> Certificate:
    """Its entry in a manifest."""
    try:
        key = key_text(public_key(certificate))
    except InputError:
        key = _oid_text(certificate.public_key_algorithm_oid)
    try:
        scheme, digest = signature_scheme(certificate)
        kind = {ec.ECDSA: "ECDSA", padding.PSS: "RSA-PSS"}.get(type(scheme), "RSA")
        signature = f"{kind} with {digest.name.upper()}"
    except InputError:
        signature = _oid_text(certificate.signature_algorithm_oid)
    return Certificate(
        subject=name_text(certificate.subject),
        issuer=name_text(certificate.issuer),
        key=key,
        signature=signature,
        bytes=len(der(certificate)),
    )


def _oid_text(oid: x509.ObjectIdentifier) -> str:
    name = str(getattr(oid, "_name", "Unknown OID"))
    return oid.dotted_string if name == "Unknown OID" else name


_PURPOSES = {"client": ExtendedKeyUsageOID.CLIENT_AUTH, "server": ExtendedKeyUsageOID.SERVER_AUTH}
_MOST_NAMES_SHOWN = 5


def require_purpose(leaf: x509.Certificate, peer: str) -> None:
    purposes = extension(leaf, x509.ExtendedKeyUsage)
    if purposes and not {_PURPOSES[peer], ExtendedKeyUsageOID.ANY_EXTENDED_KEY_USAGE} & {*purposes}:
        raise InputError(
            f"{title(leaf)} is not for a TLS {peer}, by its extended key usage. "
            "A server's chain goes to --chain, and a client's to --client-chain."
        )


def key_exchanges(leaf: x509.Certificate) -> list[str]:
    """Those that its key's type and its key usage allow."""
    usage = extension(leaf, x509.KeyUsage)
    signs = not usage or usage.digital_signature
    if isinstance(public_key(leaf), ec.EllipticCurvePublicKey):
        signer = "ECDSA" if isinstance(signature_scheme(leaf)[0], ec.ECDSA) else "RSA"
        allowed = {"ECDHE-ECDSA": signs, f"ECDH-{signer}": not usage or usage.key_agreement}
    else:
        decrypts = not usage or usage.key_encipherment
        allowed = {"ECDHE-RSA": signs, "DHE-RSA": signs, "RSA": decrypts, "RSA-PSK": decrypts}
    served = [name for name, is_allowed in allowed.items() if is_allowed]
    if not served:
        raise InputError(
            f"the key usage of {title(leaf)} allows no key exchange. "
            "Pass a chain whose leaf is a TLS server's, with digitalSignature."
        )
    return served


def server_name(leaf: x509.Certificate, asked: str | None) -> str:
    """`asked` if the leaf holds it; by default, the first name that it holds."""
    alternatives = extension(leaf, x509.SubjectAlternativeName)
    if alternatives:
        names = alternatives.get_values_for_type(x509.DNSName)
        names += map(str, alternatives.get_values_for_type(x509.IPAddress))
    else:
        names = [common_name(leaf.subject)]
    names = [name for name in names if name and name.isprintable() and len(name.encode()) < 254]
    if not names:
        raise InputError(
            f"{title(leaf)} holds no host name for a client to check. "
            "Pass a chain whose leaf is a TLS server's."
        )
    if asked is None:
        return "www" + names[0][1:] if names[0].startswith("*.") else names[0]
    wildcard = "*." + asked.partition(".")[2]
    if not {asked.lower(), wildcard.lower()} & {name.lower() for name in names}:
        raise InputError(
            f"{title(leaf)} is not for '{printable(asked)[:100]}'. Leave out --server-name, "
            f"or pass one that it holds: {', '.join(names[:_MOST_NAMES_SHOWN])}."
        )
    return asked
