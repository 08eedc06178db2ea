"""Reads a callgrind file that was made elsewhere, splits its cost, and checks its name."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import MeasurementError, TlscostError
from tlscost.metrics import CEST_WEIGHTS, COMPONENT_OF, RECEIVE, SEND, UNATTRIBUTED
from tlscost.profiler.backends.registry import OPERATION_OF
from tlscost.profiler.sweep.attribution import CostAccumulator, expected_operations, source_name
from tlscost.store.callgrind import LIMIT_BYTES, Costs, Profile, add_costs, parse_profile, reachable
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


_ROOTS = ("mbedtls_ssl_handshake", "mbedtls_ssl_handshake_step")
_PAYLOAD = {SEND: "mbedtls_ssl_write", RECEIVE: "mbedtls_ssl_read"}
_STEP = re.compile(r"(?:mbedtls_)?ssl_(write|parse|handshake)_(\w+)")
_SENT_BY_EITHER = ("certificate", "change_cipher_spec", "finished")
_STEPS = [
    *("client_hello", "server_hello", "server_certificate", "server_key_exchange"),
    *("certificate_request", "server_hello_done", "client_certificate", "client_key_exchange"),
    *("certificate_verify", "client_change_cipher_spec", "client_finished", "new_session_ticket"),
    *("server_change_cipher_spec", "server_finished", "wrapup"),
]
_REGIONS = [SEND, RECEIVE, *_STEPS, UNATTRIBUTED]
# Of a handshake's records only Finished is protected. The other protected ones are these callers'.
_PROTECTED = {
    "finished_write": ("record_encrypt", ("mbedtls_ssl_write", "mbedtls_ssl_close_notify")),
    "finished_parse": ("record_decrypt", ("mbedtls_ssl_read",)),
}
_DEEPEST_CHAIN = 60
_MOST_CHAINS = 100_000


def attribute_graph(profile: Profile, peer: str) -> CostAccumulator:
    """Raises MeasurementError unless the profile holds one handshake of that peer.

    Its graph has one node for each function, whoever called it. The cost of each call is exact, so
    totals are too. Where several callers share a function, what it spends below is divided among
    them in proportion to the cost of their calls.
    """
    root = next((name for name in _ROOTS if name in profile.own), None)
    if root is None:
        raise MeasurementError(
            f"it never calls {_ROOTS[0]}; profile a program that keeps its symbols"
        )
    if f"mbedtls_ssl_handshake_{peer}_step" not in profile.own:
        raise MeasurementError(f"it holds no TLS 1.2 {peer}, though its name says so")
    if (count := profile.call_count("mbedtls_ssl_derive_keys")) != 1:
        raise MeasurementError(f"it holds {count} key derivations, and one handshake has one")
    walk = _Walk(profile, peer)
    walk.descend([root], UNATTRIBUTED, profile.inclusive(root))
    for step, function in _PAYLOAD.items():
        # Either can run the handshake itself, and then its cost is not the payload's.
        if function in profile.own and root not in profile.calls[function]:
            walk.accumulator.add(_REGIONS.index(step), [], profile.inclusive(function))
    return walk.accumulator


class _Walk:
    def __init__(self, profile: Profile, peer: str) -> None:
        self.accumulator = CostAccumulator(_REGIONS, len(profile.events))
        self._profile = profile
        self._peer = peer
        self._chains = 0
        operations = {name: OPERATION_OF.get(source_name(name), "") for name in profile.own}
        self._functions_of: dict[str, list[str]] = defaultdict(list)
        for name, operation in operations.items():
            self._functions_of[operation].append(name)
        self._worth_entering = _with_callers(
            profile, [n for n, op in operations.items() if op and not op.startswith("record_")]
        )

    def descend(self, chain: list[str], step: str, costs: Costs) -> None:
        """Attributes `costs`: what the last function spends under this chain of callers."""
        self._chains += 1
        if self._chains > _MOST_CHAINS or len(chain) > _DEEPEST_CHAIN:
            raise MeasurementError("its call graph is too tangled to be a handshake's")
        function = chain[-1]
        whole = self._profile.inclusive(function)
        left, record_layer = list(costs), self._profile.zero()
        for callee, call in self._profile.calls[function].items():
            inner_step = self._step_of(function, callee) or step
            if callee not in chain and (callee in self._worth_entering or inner_step != step):
                share = _share(costs, call.costs, whole)
                add_costs(left, share, -1)
                self.descend([*chain, callee], inner_step, share)
            elif _handles_records(callee):
                add_costs(record_layer, _share(costs, call.costs, whole))
        if OPERATION_OF.get(source_name(function)) in _PROTECTED:
            add_costs(left, self._attribute_protection(chain, step, record_layer), -1)
        self.accumulator.add(_REGIONS.index(step), chain, left)

    def _attribute_protection(self, chain: list[str], step: str, record_layer: Costs) -> Costs:
        """`record_layer` is what Finished spends in the record layer, cipher included."""
        operation, other_callers = _PROTECTED[OPERATION_OF[source_name(chain[-1])]]
        functions = self._functions_of[operation]
        everyones, cipher = list(record_layer), self._profile.zero()
        for caller in self._profile.own.keys() & other_callers:
            if self._profile.calls[caller].keys().isdisjoint(_ROOTS):
                add_costs(everyones, self._profile.inclusive(caller))
        for function in functions:
            add_costs(cipher, self._profile.inclusive(function))
        share = list(map(min, _share(cipher, record_layer, everyones), record_layer))
        self.accumulator.add(_REGIONS.index(step), [*chain, *functions[:1]], share)
        return share

    def _step_of(self, caller: str, callee: str) -> str | None:
        match = _STEP.fullmatch(source_name(callee))
        if match is None or not caller.endswith("_step"):
            return None
        verb, message = match.groups()
        if message in _SENT_BY_EITHER:
            sent_by_client = (verb == "write") == (self._peer == "client")
            message = f"{'client' if sent_by_client else 'server'}_{message}"
        return message if message in _STEPS else None


def _handles_records(function: str) -> bool:
    return source_name(function).endswith(
        ("_write_record", "_read_record", "_handshake_msg", "_msg_ext")
    )


def _share(costs: Costs, part: Costs, whole: Costs) -> Costs:
    """Rounds down, so that what is left for the caller is never negative."""
    return [c * p // w if w else 0 for c, p, w in zip(costs, part, whole, strict=True)]


def _with_callers(profile: Profile, functions: list[str]) -> set[str]:
    callers = defaultdict(list)
    for caller, callees in profile.calls.items():
        for callee in callees:
            callers[callee].append(caller)
    return reachable(functions, callers)
