"""Reads one callgrind file that was made elsewhere, and holds it against its name."""

import re
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import MeasurementError, TlscostError
from tlscost.metrics import CEST_WEIGHTS, COMPONENT_OF
from tlscost.profiler.backends.registry import OPERATION_OF
from tlscost.profiler.importers.attribution import attribute_graph
from tlscost.profiler.sweep.attribution import expected_operations, source_name
from tlscost.store.callgrind import LIMIT_BYTES, Profile, parse_profile, reachable
from tlscost.store.cell import Cell
from tlscost.store.measurements import PeerCosts
from tlscost.store.schema import COUNT_LIMIT
from tlscost.text.files import decode, read_bytes
from tlscost.tls.suites import Suite, catalogue

NAME_FORM = "<client|server>.callgrind.out.<suite id>.<bytes sent>.<bytes received>"

_NAME = re.compile(
    r"(client|server)\.callgrind\.out\.([0-9]{1,9})\.([0-9]{1,12})\.([0-9]{1,12})", re.IGNORECASE
)
_CACHE = re.compile(r"(I1|D1|LL) cache: *(\d+) B, (\d+) B, (?:(\d+)-way|direct)")
_VERSION = re.compile(r"mbedtls-(\d+\.\d+\.\d+)", re.IGNORECASE)
_CIPHER_PARTS = ("AES", "ARIA", "CAMELLIA", "CHACHA", "DES", "RC4", "CBC", "CCM", "GCM")
# mbedTLS has a function of its own for the reduction modulo each of these curves' primes.
_CURVE_OF = {
    "ecp_mod_p192k1": "secp192k1",
    "ecp_mod_p256": "secp256r1",
    "ecp_mod_p384": "secp384r1",
    "ecp_mod_p521": "secp521r1",
}


@dataclass(frozen=True)
class DumpName:
    path: Path
    peer: str
    suite_id: int
    client_bytes: int
    server_bytes: int


@dataclass(frozen=True)
class Dump:
    costs: PeerCosts
    creator: str
    caches: dict[str, str]
    version: str | None  # of mbedTLS, if the program's path gives it
    curves: frozenset[str]  # those that it computed on, where the graph shows them


def parse_name(path: Path) -> DumpName | None:
    match = _NAME.fullmatch(path.name)
    if match is None:
        return None
    peer, suite_id, sent, received = match[1].lower(), *map(int, match.groups()[1:])
    sizes = (sent, received) if peer == "client" else (received, sent)
    return DumpName(path, peer, suite_id, *sizes)


def read_dump(name: DumpName) -> Dump | str:
    """The file's costs, or why it cannot be used."""
    suite = catalogue().get(name.suite_id)
    if suite is None or suite.is_tls13:
        return f"no TLS 1.2 suite of mbedTLS has the id {name.suite_id}; check the file's name"
    try:
        profile = parse_profile(decode(read_bytes(name.path, LIMIT_BYTES)))
    except ValueError as error:
        return f"it is no whole callgrind file: {error}; copy or make it again"
    except TlscostError as error:
        return str(error)
    try:
        costs = _peer_costs(profile, suite, name.peer)
    except MeasurementError as error:
        return str(error)
    caches = (_CACHE.match(description) for description in profile.descriptions)
    version = _VERSION.search(profile.headers.get("cmd", ""))
    functions = set(map(source_name, profile.own)) if suite.agreement == "ECDH" else set()
    return Dump(
        costs,
        profile.headers.get("creator", "unknown"),
        {c[1]: f"{c[2]},{c[4] or 1},{c[3]}" for c in caches if c},
        version[1] if version else None,
        frozenset(curve for function, curve in _CURVE_OF.items() if function in functions),
    )


def _peer_costs(profile: Profile, suite: Suite, peer: str) -> PeerCosts:
    if missing := CEST_WEIGHTS.keys() - set(profile.events):
        kinds = {"branch" if event in ("Bcm", "Bim") else "cache" for event in missing}
        raise MeasurementError(
            f"it was made without {' and '.join(sorted(kinds, reverse=True))} simulation, which "
            "CEst needs; make it again with --cache-sim=yes --branch-sim=yes"
        )
    if not all(
        0 <= count < COUNT_LIMIT for name in profile.own for count in profile.inclusive(name)
    ):
        raise MeasurementError("its counts are negative or impossibly large; make it again")
    accumulator = attribute_graph(profile, peer)
    # Only a full handshake of TLS 1.2 can be imported, and its level makes no difference here.
    cell = Cell(library="", suite_id=suite.id, level="normal", group="", payload_bytes=0)
    seen, expected = accumulator.operations(), expected_operations(cell, peer)
    check_name = "check the id in its name"
    if foreign := {op for op in seen - expected if COMPONENT_OF[op] in ("auth", "pfs")}:
        raise MeasurementError(
            f"it runs {', '.join(sorted(foreign))}, which a {peer} of {suite.name} does not "
            f"unless the client authenticates; {check_name}"
        )
    if missing := expected - seen:
        raise MeasurementError(
            f"no cost was seen for {', '.join(sorted(missing))}; {check_name}, "
            "and that link-time optimisation has not inlined mbedTLS's functions"
        )
    if absent := _absent_cipher_parts(profile, suite):
        raise MeasurementError(f"its records do not use {' or '.join(absent)}; {check_name}")
    return PeerCosts(
        None, profile.events, accumulator.spans(cell, peer), [profile.zero()], profile.zero()
    )


def _absent_cipher_parts(profile: Profile, suite: Suite) -> list[str]:
    """Algorithms and modes show in the names of functions; the size of a key does not."""
    roots = [f for f in profile.own if OPERATION_OF.get(source_name(f)) == "record_encrypt"]
    names = " ".join(reachable(roots, profile.calls)).upper()
    return [part for part in _CIPHER_PARTS if part in suite.cipher and part not in names]
