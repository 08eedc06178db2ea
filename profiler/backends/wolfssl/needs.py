"""What a connection needs of the settings, beside its suite: for a chain, and for the server."""

from collections.abc import Iterator

from tlscost.profiler.backends.wolfssl.defaults import Macros
from tlscost.profiler.backends.wolfssl.library import WolfsslLibrary
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.store.conditions import Certificate
from tlscost.tls.protocols import DTLS13

# A name with NO_ must be absent, and any other present.
_FOR_SIGNATURE = {
    "ECDSA": ("HAVE_ECC",),
    "RSA": ("NO_RSA",),
    "RSA-PSS": ("NO_RSA", "WC_RSA_PSS"),
    "SHA1": ("NO_SHA",),
    "SHA224": ("WOLFSSL_SHA224",),
    "SHA256": ("NO_SHA256",),
    "SHA384": ("WOLFSSL_SHA384",),
    "SHA512": ("WOLFSSL_SHA512",),
}
# WOLFSSL_SP_MATH computes with these sizes of key and no other.
_FOR_SP_KEY = {
    "RSA-2048": "WOLFSSL_SP_NO_2048",
    "RSA-3072": "WOLFSSL_SP_NO_3072",
    "RSA-4096": "WOLFSSL_SP_4096",
    "secp256r1": "WOLFSSL_SP_NO_256",
    "secp384r1": "WOLFSSL_SP_384",
    "secp521r1": "WOLFSSL_SP_521",
}


def why_no_chain(library: WolfsslLibrary, scenario: Scenario) -> str:
    """Empty if each peer's build can check the user's chain that it is shown."""
    cell, of_server = scenario.cell, scenario.credentials.certificates
    of_client = of_server.client if cell.client_auth == "yes" else None
    for peer, shown in (("client", of_server), ("server", of_client)):
        built = library.of(peer)
        assert isinstance(built, WolfsslLibrary)
        if not (shown and shown.chain and cell.suite.has_certificate):
            continue
        for each in (*shown.chain, *([shown.root] if shown.root else [])):
            for macro, use in _needed_for(each, built.in_effect):
                if _is_in_the_way(macro, built.in_effect):
                    has = "has" if macro in built.in_effect else "lacks"
                    return f"the {peer}'s build {has} {macro}, and so cannot check {use}"
    return ""


def _needed_for(certificate: Certificate, macros: Macros) -> Iterator[tuple[str, str]]:
    """Each macro, and what it is needed for."""
    for part in certificate.signature.split(" with "):
        for macro in _FOR_SIGNATURE.get(part, ()):
            yield macro, f"the signature on '{certificate.subject}' ({certificate.signature})"
    key, use = certificate.key.partition(" ")[0], f"the key of '{certificate.subject}'"
    yield "NO_RSA" if key.startswith("RSA") else "HAVE_ECC", f"{use} ({key})"
    if "WOLFSSL_SP_MATH" in macros:
        yield _FOR_SP_KEY.get(key, "WOLFSSL_SP_MATH_ALL"), f"{use} ({key})"


def _is_in_the_way(macro: str, macros: Macros) -> bool:
    return (macro in macros) == ("NO_" in macro or macro.endswith("_ONLY"))


def server_needs(library: WolfsslLibrary, scenario: Scenario) -> Macros:
    """The macros that would stop the test's server, by being there or not, but not a client."""
    cell, suite, macros = scenario.cell, scenario.cell.suite, library.in_effect
    names = []
    if cell.resume == "ticket" and "HAVE_SESSION_TICKET" in macros:
        names.append("WOLFSSL_NO_DEF_TICKET_ENC_CB")
    if cell.protocol == DTLS13 and "WOLFSSL_DTLS13" in macros:
        names.append("WOLFSSL_SEND_HRR_COOKIE")
    if suite.has_certificate and suite.has_ec_key:
        names.append("NO_ECC_SIGN")
    elif suite.has_certificate:
        names += ["WOLFSSL_RSA_PUBLIC_ONLY", "WOLFSSL_RSA_VERIFY_ONLY"]
    return {name: "" for name in names if _is_in_the_way(name, macros)}
