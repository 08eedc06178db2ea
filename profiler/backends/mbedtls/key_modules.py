"""The modules of mbedTLS that one peer needs to read its certificates, and to sign or verify."""

from collections.abc import Iterator

from tlscost.profiler.platforms.serial.requests import credential_parts
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.store.footprints import FootprintKey
from tlscost.tls.levels import OWN
from tlscost.tls.protocols import TLS13
from tlscost.tls.suites import typical_suite

_RSA = ("RSA_C", "PKCS1_V15")
_PSS = (*_RSA, "PKCS1_V21", "X509_RSASSA_PSS_SUPPORT")
_ECDSA = ("ECDSA_C", "ECP_C", "ASN1_WRITE_C")
_SCHEMES = {"RSA": _RSA, "RSA-PSS": _PSS, "ECDSA": _ECDSA}
# TLS 1.3 ties a signature's hash to the key's curve.
_TLS13_HASHES = {"secp384r1": "SHA384", "secp521r1": "SHA512"}


def curve_module(name: str) -> str:
    spelled = name.upper().replace("BRAINPOOLP", "BP").replace("X", "CURVE")
    return f"ECP_DP_{spelled}_ENABLED"


def hash_modules(name: str) -> set[str]:
    """2.28 has no module for SHA-224 or SHA-384 alone."""
    return {f"{name}_C", *["SHA512_C"] * (name == "SHA384")}


def key_modules(scenario: Scenario, program: FootprintKey) -> frozenset[str]:
    suite = scenario.cell.suite
    # A cipher's carrier has a pre-shared key, whatever the cell has.
    if not typical_suite(program.key_exchange).has_certificate:
        return frozenset()
    is_tls13, level = scenario.cell.protocol == TLS13, scenario.credentials.level
    modules = set(_ECDSA if suite.is_ecdsa else _PSS if is_tls13 else _RSA)
    if level.name == OWN:
        return frozenset(modules.union(*_of_own_certificates(scenario, program.peer)))
    if suite.has_ec_key:
        modules |= _of_curve(level.curve, signs_tls13=is_tls13)
    # Every level's CA has a P-256 key.
    return frozenset(modules | {curve_module("secp256r1")} if "ECDSA_C" in modules else modules)


def _of_curve(name: str, *, signs_tls13: bool) -> set[str]:
    digest = _TLS13_HASHES.get(name) if signs_tls13 else None
    return {"ECP_C", curve_module(name), *(hash_modules(digest) if digest else ())}


def _of_own_certificates(scenario: Scenario, peer: str) -> Iterator[set[str]]:
    """mbedTLS cannot even parse a certificate whose key or signature it has no module for."""
    # These take a while to import, and most runs do without them.
    from cryptography.x509 import load_pem_x509_certificates

    from tlscost.profiler.credentials.certificate import describe

    server_ca, server_chain, *_, client_ca, client_chain, _ = credential_parts(scenario)
    trusted = server_ca if peer == "client" else client_ca
    server_signs = scenario.cell.suite.forward_secrecy
    for text, leaf_signs in ((trusted, False), (server_chain, server_signs), (client_chain, True)):
        for place, each in enumerate(load_pem_x509_certificates(text) if text else []):
            key, signature = (str(describe(each)[name]) for name in ("key", "signature"))
            scheme, _, digest = signature.partition(" with ")
            yield {*_SCHEMES.get(scheme, ()), *hash_modules(digest)}
            signs = leaf_signs and place == 0
            signs_tls13 = signs and scenario.cell.protocol == TLS13
            if key.startswith("RSA"):
                yield set(_PSS if signs_tls13 else _RSA)
            else:
                yield {*_of_curve(key, signs_tls13=signs_tls13), *_ECDSA * signs}
