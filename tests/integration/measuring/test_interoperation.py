"""Each library against OpenSSL, against the other libraries, and under a relay's count."""

import re

import pytest

from support import by_hand, finish, started
from support.conda import conda_prefix
from support.peers import (
    OPENSSL_FLAGS,
    Terms,
    check_client_against_openssl,
    check_server_against_openssl,
    check_traffic,
    openssl_options,
    openssl_server,
    openssl_suites,
    through_relay,
)
from tlscost.metrics import PEERS
from tlscost.tls.groups import GROUPS, is_hybrid
from tlscost.tls.protocols import (
    DTLS12,
    DTLS13,
    PROTOCOLS,
    RESUMPTIONS,
    TLS12,
    TLS13,
    has_tls13_handshake,
    uses_datagrams,
)
from tlscost.tls.suites import TLS13_KEY_EXCHANGES, catalogue, suite_with

FIXTURES = {"3.6": "programs_3_6", "4.1": "programs_4", "wolfssl": "programs_wolfssl"}
IN_TLS13 = ["x25519", "secp256r1", "secp384r1", "secp521r1"]
MBEDTLS_GROUPS = [*IN_TLS13, "x448", "secp256k1", *(f"brainpoolP{n}r1" for n in (256, 384, 512))]
GROUPS_OF = {
    "3.6": MBEDTLS_GROUPS,
    "4.1": MBEDTLS_GROUPS,
    "wolfssl": [*IN_TLS13, *filter(is_hybrid, GROUPS)],
}
# Of TLS 1.2. With fewer in common, the tests of every suite would prove little.
FEWEST_SUITES = 10


def variants(protocol):
    return [
        Terms.usual(protocol, key_exchange, resume=resume, client_auth=client_auth)
        for key_exchange in ("ECDHE-ECDSA", "ECDHE-RSA", "PSK")
        for resume in RESUMPTIONS
        for client_auth in (["no"] if key_exchange == "PSK" else ["no", "yes"])
        if not (has_tls13_handshake(protocol) and resume == "id")
    ]


def in_groups(protocol, *libraries):
    names = [g for g in GROUPS if all(g in GROUPS_OF[library] for library in libraries)]
    if not has_tls13_handshake(protocol):
        return [Terms.usual(protocol, group=name) for name in names if not is_hybrid(name)]
    ways = [{"key_exchange": "ECDHE-PSK"}, {"resume": "ticket"}, {"client_auth": "yes"}]
    return [
        Terms.usual(protocol, group=name, **way)
        for name in names
        for way in [{}, *(ways if is_hybrid(name) else [])]
        if GROUPS[name].in_tls13
    ]


def in_suites(protocol, suite_ids):
    suites = [suite for suite in catalogue().values() if suite.id in suite_ids]
    if has_tls13_handshake(protocol):
        # The pre-shared key is for SHA-256.
        suites = [
            suite_with(suite.id, key_exchange)
            for suite in suites
            for key_exchange in TLS13_KEY_EXCHANGES
            if suite.is_tls13 and not ("PSK" in key_exchange and "SHA384" in suite.cipher)
        ]
    else:
        suites = [suite for suite in suites if not suite.is_tls13]
    assert len(suites) >= FEWEST_SUITES
    return [Terms(suite, protocol) for suite in suites]


def protocols_of(*libraries):
    return [p for p in PROTOCOLS if p != DTLS13 or set(libraries) == {"wolfssl"}]


def case(*values):
    """Only what 3.6 does by itself is in the quick tests."""
    is_slow = not {"4.1", "wolfssl"}.isdisjoint(values)
    marks = [pytest.mark.slow] if is_slow else []
    return pytest.param(*values, id="-".join(map(str, values)), marks=marks)


@pytest.fixture
def built(request):
    return lambda library: request.getfixturevalue(FIXTURES[library])


each_library = pytest.mark.parametrize("library", [case(each) for each in FIXTURES])
each_direction = pytest.mark.parametrize(
    "check", [check_client_against_openssl, check_server_against_openssl], ids=PEERS
)
PAIRS = [
    *((library, library) for library in FIXTURES),
    *(pair[::way] for pair in (("4.1", "wolfssl"), ("3.6", "wolfssl")) for way in (1, -1)),
]


def failures(check, every_terms):
    """Goes on after one, since which of them fail tells the cause."""
    found = {}
    for terms in every_terms:
        try:
            check(terms)
        except AssertionError as error:
            found[str(terms)] = str(error)
    return found


@each_direction
@pytest.mark.parametrize(
    ("library", "terms"),
    [case(each, terms) for each in FIXTURES for p in OPENSSL_FLAGS for terms in variants(p)],
)
def test_every_variant_against_openssl(built, keys, library, terms, check):
    check(built(library), keys, terms)


@each_direction
@pytest.mark.parametrize(
    ("library", "protocol"),
    [case("3.6", TLS13), *(case(each, p) for each in ("4.1", "wolfssl") for p in OPENSSL_FLAGS)],
)
def test_every_suite_against_openssl(built, keys, library, protocol, check):
    programs = built(library)
    shared = programs.suite_ids & {suite.id for suite in openssl_suites()}
    assert failures(lambda terms: check(programs, keys, terms), in_suites(protocol, shared)) == {}


@each_direction
@pytest.mark.parametrize(
    ("library", "terms"),
    [case(each, t) for each in FIXTURES for p in (TLS12, TLS13) for t in in_groups(p, each)],
)
def test_every_group_against_openssl(built, keys, library, terms, check):
    is_new = is_hybrid(terms.group)
    openssl = conda_prefix("openssl", "4.0") / "bin/openssl" if is_new else "openssl"
    check(built(library), keys, terms, openssl)


@pytest.mark.parametrize(
    ("client", "server", "protocol"),
    [case(*pair, protocol) for pair in PAIRS for protocol in protocols_of(*pair)],
)
def test_libraries_connect_with_the_bytes_and_round_trips_that_a_relay_counts(
    built, client, server, protocol
):
    ends = built(client), built(server)
    every_terms = variants(protocol)
    if client != "3.6" and server != "3.6":
        every_terms += in_groups(protocol, client, server)
        every_terms += in_suites(protocol, ends[0].suite_ids & ends[1].suite_ids)
    assert failures(lambda terms: check_traffic(*ends, terms), dict.fromkeys(every_terms)) == {}


@pytest.mark.parametrize(
    ("client", "server", "protocol"),
    [case(*pair, protocol) for pair in PAIRS for protocol in protocols_of(*pair)],
)
def test_a_payload_of_several_records_arrives(built, client, server, protocol):
    terms = Terms.usual(protocol, "PSK")
    # wolfSSL takes no datagram much over its MTU, and mbedTLS has none unless it is given one.
    flags = ["--mtu", 1400] if uses_datagrams(protocol) else []
    for status, lines in by_hand(
        [*terms.command(built(server), "server", 20000), *flags],
        [*terms.command(built(client), "client", 20000), *flags],
    ):
        assert (terms.confirm(lines)["payload_received"], status) == ("20000", 0)


@each_library
@pytest.mark.parametrize(
    ("resume", "cause"), [("id", "did not resume"), ("ticket", "gave no session ticket")]
)
def test_a_server_that_silently_does_not_resume_is_found_out(built, keys, library, resume, cause):
    options = [*openssl_options(Terms.usual(TLS12), keys, "server"), "-no_cache", "-no_ticket"]
    command = Terms.usual(TLS12, resume=resume).command(built(library), "client", 0)
    with openssl_server(options) as (_, port), started([*command, "--port", port]) as client:
        assert cause in finish(client).one("failed")["message"]


@each_library
@pytest.mark.parametrize("protocol", [TLS12, TLS13])
def test_a_server_that_asks_for_no_certificate_is_found_out(built, library, protocol):
    (_, client), _ = by_hand(
        Terms.usual(protocol).command(built(library), "server"),
        Terms.usual(protocol, client_auth="yes").command(built(library), "client"),
    )
    assert "showed no certificate" in client.one("failed")["message"]


@each_library
@pytest.mark.parametrize("protocol", [TLS12, TLS13])
@pytest.mark.parametrize("fault", ["name", "ca-ec.crt", "client-ec-ca.crt"])
def test_the_measured_peers_do_verify_certificates(built, keys, tmp_path, library, protocol, fault):
    """A peer that skipped a check would connect all the same, and cost less."""
    (tmp_path / "normal").mkdir()
    for file in (keys / "normal").iterdir():
        level = "low" if file.name == fault else "normal"
        (tmp_path / "normal" / file.name).symlink_to(keys / level / file.name)
    terms = Terms.usual(protocol, client_auth="yes")
    client, server = (
        [*terms.command(built(library), peer), "--credentials", tmp_path] for peer in PEERS
    )
    name = "gateway.example" if fault == "name" else "localhost"
    outcomes = by_hand(server, [*client, "--name", name])
    status, lines = outcomes[fault.startswith("client")]
    assert status == 1
    cause = "expected CN|name mismatch" if fault == "name" else "not correctly signed|no signer"
    assert re.search(cause, lines.one("failed")["message"])


@pytest.mark.parametrize(
    ("client", "server", "protocol"),
    [case(*pair, p) for pair in PAIRS for p in filter(uses_datagrams, protocols_of(*pair))],
)
def test_datagrams_keep_to_the_mtu_and_carry_connection_ids(built, client, server, protocol):
    terms, flags = Terms.usual(protocol), ["--mtu", 200, "--connection-id", 7]
    client, server = (
        [*terms.command(built(library), peer, 900), *flags]
        for peer, library in zip(PEERS, (client, server), strict=True)
    )
    reported, passed = through_relay(client, server, datagrams=True)
    for connected in map(terms.confirm, reported.values()):
        assert (connected["connection_id_bytes"], connected["payload_received"]) == ("7", "900")
    assert 190 < max(len(data) for _, data in passed) <= 200
    # A content type of its own (RFC 9146), or a bit of the short header (RFC 9147).
    with_id = [25] if protocol == DTLS12 else range(0x30, 0x40)
    assert {sender for sender, data in passed if data[0] in with_id} == set(PEERS)
