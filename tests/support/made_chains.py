"""Certificates like those that users bring, made afresh for each test run."""

from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cache

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import NameOID

from tlscost.profiler.credentials.certificate import pem
from tlscost.profiler.credentials.surrogate import key_pem

SHA256, SHA384 = hashes.SHA256(), hashes.SHA384()


@dataclass(frozen=True)
class Issued:
    certificate: x509.Certificate
    key: object


def p256():
    return ec.generate_private_key(ec.SECP256R1())


def p384():
    return ec.generate_private_key(ec.SECP384R1())


def rsa_key(bits=2048, exponent=65537):
    return rsa.generate_private_key(exponent, bits)


def issue(
    name, key, by=None, *, hosts=(), years=(2020, 2049), digest=SHA256, more=(), padding=None
):
    """A leaf if it has `hosts`, and else a CA. `more` holds further critical extensions."""
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
    start, end = (datetime(year, 1, 1, tzinfo=timezone.utc) for year in years)
    issuer = by.certificate.subject if by else subject
    builder = x509.CertificateBuilder(issuer, subject, key.public_key(), 7, start, end)
    for extension in (x509.BasicConstraints(not hosts, None), *more):
        builder = builder.add_extension(extension, True)
    if hosts:
        names = [x509.DNSName(h) if isinstance(h, str) else x509.IPAddress(h) for h in hosts]
        builder = builder.add_extension(x509.SubjectAlternativeName(names), False)
    return Issued(builder.sign(by.key if by else key, digest, rsa_padding=padding), key)


@cache
def deep_chain():
    """Four P-384 certificates, the leaf first, and then their root. All expired long ago."""
    chain = [issue("Root", p384(), digest=SHA384, years=(2010, 2021))]
    for name in ("Policy CA", "Region CA", "Issuing CA", "<b>&'\"|"):
        hosts = ["*.example.com"] * (not name.endswith("CA"))
        years = (2011 + len(chain), 2020)
        chain.insert(0, issue(name, p384(), chain[0], hosts=hosts, digest=SHA384, years=years))
    return chain


def save(folder, chain, name="server"):
    """The files of a chain that ends in its root: what is sent, the leaf's key, and the root."""
    files = [folder / f"{name}{suffix}" for suffix in (".pem", ".key", "-ca.pem")]
    files[0].write_bytes(pem([each.certificate for each in chain[:-1] or chain]))
    files[1].write_bytes(key_pem(chain[0].key))
    files[2].write_bytes(pem([chain[-1].certificate]))
    return files
