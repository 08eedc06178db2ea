"""Which operation pays for which code, by the table in harness/probed_functions.h."""

from collections.abc import Iterable

from tlscost.cost_model import OTHER
from tlscost.profiler.probe_flags import OPERATION_OF
from tlscost.suites import Suite


def source_name(symbol: str) -> str:
    """gcc names its specialised copies of a function `name.part.0`, `name.isra.0` and so on."""
    return symbol.partition(".")[0]


def operation_at(call_chain: Iterable[str]) -> str:
    """The operation that pays for code under these callers, given outermost first."""
    current = OTHER
    for symbol in call_chain:
        inner = OPERATION_OF.get(source_name(symbol), current)
        if inner.endswith("_verify") and current.startswith(("certificate_", "chain_")):
            current = "chain_" + inner.removeprefix("chain_")
        elif not (inner == "prf" and current.startswith("finished_")):
            current = inner
    return current


def expected_operations(suite: Suite, peer: str) -> set[str]:
    """The costly operations that this peer cannot do without.

    If a library renames one, its cost would slip into `overhead` unnoticed.
    """
    is_client = peer == "client"
    signature = "ecdsa" if "ECDSA" in suite.key_exchange else "rsa"
    expected = {"prf", "finished_write", "finished_parse", "record_encrypt", "record_decrypt"}
    if suite.agreement:
        expected.add(f"{suite.agreement.lower()}_secret")
        if is_client or suite.forward_secrecy:
            expected.add(f"{suite.agreement.lower()}_keygen")
    if suite.has_key_transport:
        expected.add("rsa_encrypt" if is_client else "rsa_decrypt")
    if suite.has_certificate and suite.forward_secrecy:
        expected.add(f"{signature}_verify" if is_client else f"{signature}_sign")
    if suite.has_certificate and is_client:
        expected |= {"certificate_parse", "certificate_check", f"chain_{signature}_verify"}
    return expected
