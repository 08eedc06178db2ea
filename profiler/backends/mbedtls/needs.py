"""What a connection needs of a configuration, beside its suite: for a chain, and for the server."""

import string
from collections.abc import Iterator

from tlscost.metrics import FULL_RECORD_BYTES
from tlscost.profiler.backends.mbedtls.configuration.header import Macros
from tlscost.profiler.backends.mbedtls.library import MbedtlsLibrary
from tlscost.profiler.backends.mbedtls.minimal_config import TLS13_HASHES, curve_module
from tlscost.profiler.backends.mbedtls.wants import option_for
from tlscost.profiler.sweep.scenario import Scenario, credential_parts
from tlscost.store.conditions import Certificate, Certificates
from tlscost.tls.protocols import DTLS12, TLS13

OUT_BUFFER = "MBEDTLS_SSL_OUT_CONTENT_LEN"
_IN_BUFFER = "MBEDTLS_SSL_IN_CONTENT_LEN"
# The most that the protocols add to a handshake message, and to each certificate in one.
_MESSAGE_BYTES, _ENTRY_BYTES = 16, 5
_LEAST_MESSAGE_BYTES = 7
_MOST_INTERMEDIATES = "MBEDTLS_X509_MAX_INTERMEDIATE_CA"
_FOR_SCHEME = {"ECDSA": "ECDSA_C", "RSA": "PKCS1_V15", "RSA-PSS": "X509_RSASSA_PSS_SUPPORT"}
_PAIR_USES = ("BASIC", "IMPORT")


def why_no_chain(library: MbedtlsLibrary, scenario: Scenario) -> str:
    """Empty if each peer's build can check the user's chain that it is shown."""
    cell, described = scenario.cell, scenario.credentials.certificates
    chains = {
        "client": described,
        "server": described.client if cell.client_auth == "yes" else None,
    }
    for peer, chain in chains.items():
        built = library.of(peer)
        assert isinstance(built, MbedtlsLibrary)
        if chain and chain.chain and cell.suite.has_certificate:
            for macro, use in _lacking_for_chain(built, chain, is_tls13=cell.protocol == TLS13):
                return f"the {peer}'s build lacks {_option(built, macro)}, for {use}"
    size = sum(3 + each.bytes for each in described.chain) + _LEAST_MESSAGE_BYTES
    client = library.of("client")
    assert isinstance(client, MbedtlsLibrary)
    if described.chain and cell.suite.has_certificate and size > client.buffer_bytes("IN"):
        return f"the client's build lacks {_IN_BUFFER} of at least {size}, for the server's chain"
    return ""


def _lacking_for_chain(
    library: MbedtlsLibrary, chain: Certificates, *, is_tls13: bool
) -> Iterator[tuple[str, str]]:
    """Each macro, and what it is needed for."""
    root = chain.root
    ends = (at for at, each in enumerate(chain.chain, 1) if root and each.issuer == root.subject)
    verified = next(ends, len(chain.chain))
    # A root is never verified, but one whose signature is of an unknown kind cannot be parsed.
    for each in (*chain.chain[:verified], *([root] if root else [])):
        yield from _lacking_for_signature(library, each)
        yield from _lacking_for_key(library, each)
    # Past the root, mbedTLS skips a certificate with an unknown signature, and reads the others.
    for each in chain.chain[verified:]:
        if not any(_lacking_for_signature(library, each)):
            yield from _lacking_for_key(library, each)
    leaf, most = chain.chain[0], library.configuration.get(_MOST_INTERMEDIATES, "").strip("() ")
    if is_tls13 and (digest := TLS13_HASHES.get(leaf.key)) and (macro := _hash(library, digest)):
        yield macro, f"signatures of TLS 1.3 with the key of '{leaf.subject}'"
    if most.isdecimal() and verified - 1 > int(most):
        yield f"{_MOST_INTERMEDIATES} of {verified - 1}", "the length of the chain"


def _lacking_for_signature(library: MbedtlsLibrary, each: Certificate) -> Iterator[tuple[str, str]]:
    scheme, _, digest = each.signature.partition(" with ")
    use = f"the signature on '{each.subject}' ({each.signature})"
    if scheme.startswith("RSA") and not _has(library, "RSA_C"):
        yield "MBEDTLS_RSA_C", use
    module = _FOR_SCHEME.get(scheme)
    if module and not _has(
        library, module, *(["PK_CAN_ECDSA_VERIFY"] if scheme == "ECDSA" else [])
    ):
        yield f"MBEDTLS_{module}", use
    if digest and (macro := _hash(library, digest)):
        yield macro, use


def _lacking_for_key(library: MbedtlsLibrary, each: Certificate) -> Iterator[tuple[str, str]]:
    use, module = f"the key of '{each.subject}' ({each.key})", curve_module(each.key)
    if each.key.startswith("RSA-"):
        size = (int(each.key[4:].partition(" ")[0]) + 7) // 8
        if not _has(library, "RSA_C"):
            yield "MBEDTLS_RSA_C", use
        if size > library.limits.get("MBEDTLS_MPI_MAX_SIZE", size):
            yield f"MBEDTLS_MPI_MAX_SIZE of {size}", use
    elif not _has(library, module, module.replace("_DP_", "_HAVE_").removesuffix("_ENABLED")):
        yield f"MBEDTLS_{module}", use


def _hash(library: MbedtlsLibrary, digest: str) -> str:
    """The macro that it lacks for a hash. 2.x has no module for SHA-224 or SHA-384 alone."""
    if not library.source.is_3:
        if digest == "SHA384" and _has(library, "SHA512_NO_SHA384"):
            return "SHA-384 (MBEDTLS_SHA512_NO_SHA384 takes it out)"
        digest = {"SHA224": "SHA256", "SHA384": "SHA512"}.get(digest, digest)
    return "" if _has(library, f"{digest}_C", f"MD_CAN_{digest}") else f"MBEDTLS_{digest}_C"


def _has(library: MbedtlsLibrary, *spellings: str) -> bool:
    """Under PSA, a driver may stand for a module, which a macro of another name then says."""
    return any(_option(library, f"MBEDTLS_{name}") in library.configuration for name in spellings)


def _option(library: MbedtlsLibrary, module: str) -> str:
    """What turns it on in this series."""
    return option_for(module) if library.source.layout.has_crypto_apart else module


def server_needs(library: MbedtlsLibrary, scenario: Scenario) -> Macros:
    """What the test's server would lack in this configuration, though a client has all it needs."""
    cell, suite, keys = scenario.cell, scenario.cell.suite, scenario.credentials
    if library.is_installed:
        return {}  # There is no other build to take the server from.
    modules = ["SSL_CACHE_C"] if cell.resume == "id" else []
    if cell.resume == "ticket" and _has(library, "SSL_SESSION_TICKETS"):
        modules.append("SSL_TICKET_C")
    if cell.protocol == DTLS12 and _has(library, "SSL_PROTO_DTLS"):
        modules += ["SSL_COOKIE_C", "SSL_DTLS_HELLO_VERIFY"]
    needs = {f"MBEDTLS_{name}": "" for name in modules if not _has(library, name)}
    by_psa = _has(library, "PSA_CRYPTO_CONFIG") or library.source.layout.has_crypto_apart
    if suite.has_certificate and by_psa:
        kind = "ECC" if suite.has_ec_key else "RSA"
        wants = (f"PSA_WANT_KEY_TYPE_{kind}_KEY_PAIR_{use}" for use in _PAIR_USES)
        needs |= {name: "1" for name in wants if name not in library.configuration}

    _, chain, _, _, _, _, clients_chain, _ = credential_parts(scenario)
    sent = _message_bytes(chain)
    if suite.agreement == "DH":
        # The prime, the server's share and its signature.
        signature = keys.level.modulus_bits if suite.has_certificate else 0
        prime = int(cell.group.lstrip(string.ascii_lowercase))
        sent = max(sent, (2 * prime + signature) // 8 + 2 * _MESSAGE_BYTES)
    out_bytes, in_bytes = library.buffer_bytes("OUT"), library.buffer_bytes("IN")
    if out_bytes < sent <= in_bytes:
        needs[OUT_BUFFER] = str(FULL_RECORD_BYTES)
    if in_bytes < _message_bytes(clients_chain) <= out_bytes:
        needs[_IN_BUFFER] = str(FULL_RECORD_BYTES)
    if suite.has_certificate:
        # It must parse all that it sends, and a client only what it verifies.
        unread = (_lacking_for_signature(library, each) for each in keys.certificates.chain)
        names = (_option(library, name) for each in unread for name, _ in each)
        needs |= {n: "1" if n.startswith("PSA_") else "" for n in names if n.isidentifier()}
    return needs


def _message_bytes(pem: bytes) -> int:
    """Of the Certificate message that holds these. Base64 takes four characters for three bytes."""
    bodies = [b"".join(block.split(b"-----")[1].split()) for block in pem.split(b"-----BEGIN")[1:]]
    sizes = [len(body.rstrip(b"=")) * 3 // 4 + _ENTRY_BYTES for body in bodies]
    return _MESSAGE_BYTES + sum(sizes) if sizes else 0
