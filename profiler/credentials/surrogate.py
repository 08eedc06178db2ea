"""A chain that costs what the user's does, for when its key or its root is not at hand.

Each certificate keeps every byte but those of its public key and its signature.
"""

import math
from dataclasses import replace
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from tlscost.errors import InputError
from tlscost.profiler.build import cache
from tlscost.profiler.credentials import certificate as one
from tlscost.profiler.credentials.certificate import PrivateKey, PublicKey
from tlscost.profiler.credentials.chain import Chain
from tlscost.profiler.credentials.files import read_certificates, read_key
from tlscost.profiler.credentials.generated import SURROGATES, write_private
from tlscost.profiler.progress import Progress

_RECIPE = "1"  # raise it when surrogates come out differently
_USUAL_EXPONENT = 65537
_ROOT_CURVES = (ec.SECP256R1(), ec.SECP384R1(), ec.SECP521R1())
# An ECDSA signature's length is chance. A few tries nearly always hit it; a rare one takes these.
_MOST_SIGNATURES = 300_000


def surrogate_chain(chain: Chain, keys: Path) -> Chain:
    """Made once for each chain and kept under `keys`, so that runs repeat."""
    name = cache.digest(_RECIPE, one.pem(chain.sent), one.pem([chain.root] if chain.root else []))
    folder = cache.produce(keys.absolute() / SURROGATES / name[:32], lambda new: _make(chain, new))
    silent = Progress()
    key = read_key(folder / "leaf.key", silent)
    assert isinstance(key, PrivateKey)
    root = read_certificates(folder / "root.crt", silent)[0]
    return replace(chain, sent=read_certificates(folder / "chain.crt", silent), root=root, key=key)


def key_pem(key: PrivateKey) -> bytes:
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def _make(chain: Chain, folder: Path) -> None:
    """Only the leaf's key is kept, so the new root can never sign anything else."""
    originals = [*chain.sent, *([chain.root] if chain.root else [])]
    # A root and its cross-signed twin have one key, and so must their surrogates.
    publics = {_spelling(one.public_key(each)): one.public_key(each) for each in originals}
    keys = {spelling: _key_like(key) for spelling, key in publics.items()}
    key_of = {each: keys[_spelling(one.public_key(each))] for each in originals}
    root_key = key_of[chain.root] if chain.root else _guessed_key(chain.sent[-1])

    def copy(original: x509.Certificate) -> x509.Certificate:
        signers = (key_of[each] for each in originals if one.is_signed_by(original, each))
        # No one verifies a signature whose issuer lies beyond the root, so it can stay.
        return _copy(original, key_of[original], next(signers, None if chain.root else root_key))

    copies = {each: copy(each) for each in key_of}
    root = copies[chain.root] if chain.root else _plain_root(chain.sent[-1], root_key)
    (folder / "chain.crt").write_bytes(one.pem([copies[each] for each in chain.sent]))
    (folder / "root.crt").write_bytes(one.pem([root]))
    write_private(folder / "leaf.key", key_pem(key_of[chain.leaf]))


def _copy(
    original: x509.Certificate, key: PrivateKey, signer: PrivateKey | None
) -> x509.Certificate:
    body, signature = original.tbs_certificate_bytes, original.signature
    new_body = body
    for form in (PublicFormat.UncompressedPoint, PublicFormat.CompressedPoint):
        old, new = _spelling(one.public_key(original), form), _spelling(key.public_key(), form)
        new_body = new_body.replace(old, new)
    whole = one.der(original).replace(body, new_body)
    if signer:
        whole = whole[: -len(signature)] + _sign_like(original, new_body, signer)
    return x509.load_der_x509_certificate(whole)


def _spelling(key: PublicKey, form: PublicFormat = PublicFormat.UncompressedPoint) -> bytes:
    """The bytes that stand for the key inside a certificate."""
    if isinstance(key, rsa.RSAPublicKey):
        return key.public_numbers().n.to_bytes((key.key_size + 7) // 8, "big")
    return key.public_bytes(Encoding.X962, form)


def _sign_like(original: x509.Certificate, body: bytes, signer: PrivateKey) -> bytes:
    scheme, digest = one.signature_scheme(original)
    if isinstance(signer, rsa.RSAPrivateKey):
        assert not isinstance(scheme, ec.ECDSA)
        return signer.sign(body, scheme, digest)
    for _ in range(_MOST_SIGNATURES):
        signature = signer.sign(body, ec.ECDSA(digest))
        if len(signature) == len(original.signature):
            return signature
    raise _no_such_signer(original)


def _key_like(key: PublicKey) -> PrivateKey:
    if isinstance(key, ec.EllipticCurvePublicKey):
        return ec.generate_private_key(key.curve)
    return _rsa_key(key.key_size, key.public_numbers().e)


def _rsa_key(bits: int, exponent: int) -> rsa.RSAPrivateKey:
    """OpenSSL makes only even sizes and two exponents, so other keys are built from its primes."""
    while True:
        even = rsa.generate_private_key(_USUAL_EXPONENT, bits - bits % 2)
        p, q = even.private_numbers().p, even.private_numbers().q
        if bits % 2:
            p = rsa.generate_private_key(_USUAL_EXPONENT, bits + 1).private_numbers().p
        order = math.lcm(p - 1, q - 1)
        if (p * q).bit_length() == bits and math.gcd(exponent, order) == 1:
            d = pow(exponent, -1, order)
            crt = d % (p - 1), d % (q - 1), rsa.rsa_crt_iqmp(p, q)
            public = rsa.RSAPublicNumbers(exponent, p * q)
            return rsa.RSAPrivateNumbers(p, q, d, *crt, public).private_key()


def _guessed_key(last: x509.Certificate) -> PrivateKey:
    """An RSA signature is as long as its key, and an ECDSA one has two numbers of that size."""
    if not isinstance(one.signature_scheme(last)[0], ec.ECDSA):
        if 8 * len(last.signature) not in one.RSA_BITS:
            raise _no_such_signer(last)
        return _rsa_key(8 * len(last.signature), _USUAL_EXPONENT)
    try:
        bits = max(decode_dss_signature(last.signature)).bit_length()
    except ValueError:
        bits = 0
    for curve in _ROOT_CURVES:
        if curve.key_size - 16 < bits <= curve.key_size:
            return ec.generate_private_key(curve)
    raise _no_such_signer(last)


def _no_such_signer(certificate: x509.Certificate) -> InputError:
    return InputError(
        f"no surrogate can be made: the signature on {one.title(certificate)} has an unusual size. "
        "Pass the chain's CA and its key as well."
    )


def _plain_root(last: x509.Certificate, key: PrivateKey) -> x509.Certificate:
    builder = x509.CertificateBuilder(
        issuer_name=last.issuer,
        subject_name=last.issuer,
        public_key=key.public_key(),
        serial_number=1,
        not_valid_before=last.not_valid_before_utc,
        not_valid_after=last.not_valid_after_utc,
    )
    return builder.add_extension(x509.BasicConstraints(True, None), True).sign(key, hashes.SHA256())
