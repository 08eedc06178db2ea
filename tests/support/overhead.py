"""Finds, in a stored call graph, cryptography whose cost is counted as `overhead`.

The backends' tables say where an operation starts, which is what is under test. What counts as
cryptography is said here, by the prefixes of the libraries' modules.
"""

import re
from collections import Counter

from tlscost.metrics import COMPONENT_OF, OTHER, PEERS, SETUP, is_handshake_step
from tlscost.profiler.backends.registry import HELPER_FUNCTIONS, OPERATION_OF
from tlscost.store.callgrind import reachable, read_profile
from tlscost.store.folder import raw_profile_path, read_measurements

PUBLIC_KEY = re.compile(
    r"_?(mbedtls_(psa_)?|wc_)?"
    r"(mpi_|mp_|sp_|fe_|ec[cp]_|ecdh_|ecdsa_|dhm_|rsa|p256|(x|curve)25519|mlkem)",
    re.IGNORECASE,
)
CIPHER = re.compile(
    r"_?(mbedtls_(internal_)?|wc_)?(aes|gcm|ghash|gmult|ccm|chacha|poly1305|camellia|aria|des3?_|arc4)",
    re.IGNORECASE,
)

# The exceptions. A cipher protects no record when it draws random numbers, or opens a ticket,
RANDOM_OR_TICKET = re.compile(r"mbedtls_ctr_drbg_\w+|mbedtls_ssl_ticket_parse|DefTicketEncCb")
# nor when it is given its key or nonce, or its context is made or freed.
KEY_SCHEDULE = re.compile(r"set_?(key|iv|nonce)|(init|alloc|free)$", re.IGNORECASE)
# Numbers and keys are also read, written, copied and freed. That may take this many instructions
# of a handshake, which is under a tenth of the cheapest computation with a public key.
HOUSEKEEPING = 15_000


def leaks(profile, operation_of=OPERATION_OF):
    """The instructions of each such function that is called from `overhead`, and its callers."""

    def is_overhead(function, caller_operation=OTHER):
        name = _plain(function)
        # Within an operation, a helper starts no other.
        is_inert = caller_operation != OTHER and name in HELPER_FUNCTIONS
        return is_inert or COMPONENT_OF[operation_of.get(name, OTHER)] == "overhead"

    callers = {function: [] for function in profile.own}
    for function, calls in profile.calls.items():
        for callee in calls:
            callers[callee].append(function)
    above_operations = reachable((f for f in profile.own if not is_overhead(f)), callers)
    # One of overhead's own operations may lie within another component's, so each is a start.
    seen = {(f, operation_of[_plain(f)]) for f in profile.own if _plain(f) in operation_of}
    seen |= {(f, OTHER) for f in profile.own if f.startswith("[") and is_handshake_step(f[1:-1])}
    paths = [([start], operation) for start, operation in sorted(seen) if is_overhead(start)]
    public_key, cipher = {}, {}
    for path, operation in paths:
        if RANDOM_OR_TICKET.fullmatch(_plain(path[0])):
            continue
        for callee, call in profile.calls[path[0]].items():
            name, place = _plain(callee), " < ".join([callee, *path])
            is_cipher = CIPHER.match(name)
            if not is_overhead(callee, operation) or (is_cipher and KEY_SCHEDULE.search(name)):
                continue
            if is_cipher or PUBLIC_KEY.match(name):
                found = cipher if is_cipher else public_key
                # A wrapper of an operation answers only for its own instructions.
                is_wrapper = callee in above_operations and name not in operation_of
                found[place] = profile.own[callee][0] if is_wrapper else call.costs[0]
                if not is_wrapper:
                    continue
            is_start = name in operation_of and is_overhead(callee)
            if not is_start and (callee, operation) not in seen:
                seen.add((callee, operation))
                paths.append(([callee, *path], operation))
    return cipher | (public_key if sum(public_key.values()) > HOUSEKEEPING else {})


def stored_graphs(folder):
    """Each peer of each test case that callgrind completed: its cell, name, spans and graph."""
    return [
        (cell, peer, each.peers[peer].spans, read_profile(raw_profile_path(folder, cell, peer)))
        for (cell, engine), each in read_measurements(folder).items()
        for peer in PEERS
        if (engine, each.status) == ("callgrind", "ok")
    ]


def assert_overhead_holds_no_cryptography(folder):
    graphs = stored_graphs(folder)
    assert graphs
    for cell, peer, spans, profile in graphs:
        assert leaks(profile) == {}, (cell, peer)
        # With no table at all: the stored split has room for the arithmetic in the graph, and
        # that is so much of it that no module can have slipped from the prefixes.
        stored = Counter()
        for span in spans:
            part = COMPONENT_OF[span.operation] if is_handshake_step(span.step) else span.step
            stored[part] += span.samples[0][0]
        arithmetic = sum(costs[0] for f, costs in profile.own.items() if PUBLIC_KEY.match(f))
        public_key = stored["auth"] + stored["pfs"]
        room = public_key + stored["certificate"] + stored[SETUP] + HOUSEKEEPING
        assert public_key / 2 <= arithmetic <= room, (cell, peer)


def assert_the_guard_can_fail(folder, operations):
    """Were a backend not to know one of these, every peer that does it would be found out."""
    graphs = stored_graphs(folder)
    for operation in operations:
        table = {function: each for function, each in OPERATION_OF.items() if each != operation}
        doers = [graph for graph in graphs if operation in {span.operation for span in graph[2]}]
        assert doers, operation
        for cell, peer, _, profile in doers:
            assert leaks(profile, table), (operation, cell, peer)


def _plain(symbol):
    """Without gcc's suffix for a specialised copy, or callgrind's for a recursion."""
    return re.split(r"[.']", symbol)[0]
