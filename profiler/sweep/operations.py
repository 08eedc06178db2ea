"""Which operation pays for which code, by the table in harness/mbedtls/probed_functions.h."""

import re
from collections.abc import Iterable

from tlscost.metrics import OTHER
from tlscost.profiler.backends.mbedtls.probes import OPERATION_OF
from tlscost.store.measurements import Cell
from tlscost.tls.levels import OWN
from tlscost.tls.protocols import DTLS12, TLS13

ANY_SIGNATURE = "signature"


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


def expected_operations(cell: Cell, peer: str) -> set[str]:
    """The costly operations that this peer cannot do without.

    If a library renames one, its cost would slip into `overhead` unnoticed.
    """
    suite, is_client = cell.suite, peer == "client"
    is_resumed = cell.resume != "none"
    expected = {"prf", "finished_write", "finished_parse", "record_encrypt", "record_decrypt"}
    if is_resumed and not is_client:
        expected.add("session_restore")
    if is_resumed and cell.protocol != TLS13:
        return expected
    if cell.protocol == DTLS12 and not is_client:
        expected.add("cookie")
    if suite.agreement:
        expected.add(f"{suite.agreement.lower()}_secret")
        if is_client or suite.forward_secrecy:
            expected.add(f"{suite.agreement.lower()}_keygen")
    if is_resumed or not suite.has_certificate:
        return expected
    if suite.has_key_transport:
        expected.add("rsa_encrypt" if is_client else "rsa_decrypt")
    # A user's chain may mix RSA and ECDSA, and a client's key may be of either kind.
    kind = "ecdsa" if suite.is_ecdsa else "rsa"
    any_kind = ANY_SIGNATURE if cell.level == OWN else kind
    if suite.forward_secrecy:
        expected.add(f"{kind}_verify" if is_client else f"{kind}_sign")
    if cell.client_auth == "yes":
        expected.add(f"{any_kind}_sign" if is_client else f"{any_kind}_verify")
    if is_client or cell.client_auth == "yes":
        expected |= {"certificate_parse", "certificate_check"}
        # A user's leaf may be trusted as it is, with no signature checked.
        expected |= {f"chain_{kind}_verify"} if cell.level != OWN else set()
    return expected


def missing_operations(cell: Cell, peer: str, seen: set[str]) -> list[str]:
    of_any_kind = {re.sub("rsa|ecdsa", ANY_SIGNATURE, operation) for operation in seen}
    return sorted(expected_operations(cell, peer) - seen - of_any_kind)
