"""TLS 1.3, DTLS, resumption and mutual authentication, against OpenSSL and through a relay."""

import re
import subprocess
from itertools import pairwise

import pytest

from support import ECDHE_ECDSA, TLS13_AES, by_hand, finish, listening_server, read_until, started
from support.relay import relay
from tlscost.metrics import PEERS
from tlscost.tls.protocols import DTLS12, PROTOCOL_NAMES, TLS12, TLS13
from tlscost.tls.suites import catalogue

PAYLOAD = "abcdefghijklmnopqrstuvwxyzabcd"
PAYLOAD_BYTES = len(PAYLOAD)
OPENSSL_FLAGS = {TLS12: "-tls1_2", TLS13: "-tls1_3", DTLS12: "-dtls1_2"}
VARIANTS = [
    (protocol, resume, client_auth)
    for protocol in (TLS12, TLS13, DTLS12)
    for resume in ("none", "id", "ticket")
    for client_auth in ("no", "yes")
    if (protocol, resume) != (TLS13, "id")
]
each_variant = pytest.mark.parametrize("variant", VARIANTS, ids="-".join)
each_tls13_suite = pytest.mark.parametrize(
    ("suite", "key_exchange"),
    [
        (suite, key_exchange)
        for suite in catalogue().values()
        for key_exchange in ("ECDHE-ECDSA", "ECDHE-RSA", "ECDHE-PSK", "PSK")
        if suite.is_tls13 and not ("PSK" in key_exchange and "SHA384" in suite.cipher)
    ],
    ids=lambda value: getattr(value, "cipher", value),
)


def ours(programs, peer, variant, size=PAYLOAD_BYTES, suite_id=None):
    protocol, resume, client_auth = variant
    suite_id = suite_id or (TLS13_AES if protocol == TLS13 else ECDHE_ECDSA)
    flags = ["--protocol", protocol, "--resume", resume, "--client-auth", client_auth]
    return [programs.path(peer), suite_id, size, *flags]


def assert_connected(lines, variant):
    protocol, resume, client_auth = variant
    connected = lines.one("connected")
    assert connected["protocol"] == PROTOCOL_NAMES[protocol].replace(" ", "v")
    assert connected["resumed"] == ("no" if resume == "none" else "yes")
    assert (connected["client_key_bits"] != "0") == (client_auth == "yes" and resume == "none")


def with_openssl_server(options, client_command, connections=1):
    """What OpenSSL printed, and the client's lines."""
    command = ["openssl", "s_server", "-accept", "127.0.0.1:0", *options]
    with started(command, stdin=subprocess.PIPE) as server:
        port = re.search(r"ACCEPT .*:(\d+)", read_until(server, "ACCEPT"))[1]
        with started([*client_command, "--port", port]) as client:
            text = ""
            for _ in range(connections):
                text += read_until(server, "CIPHER is")
                text += read_until(server, PAYLOAD, whole_line=False)
                server.stdin.write(PAYLOAD.encode())
            return text, finish(client)


def with_openssl_client(server_command, *each_options):
    """Connects with each list of options. What the last one printed, and the server's lines."""
    with (
        listening_server(server_command) as (server, port),
        # Both of DTLS's connections must come from one port, which the relay sees to.
        relay(port, datagrams=DTLS12 in server_command) as (relay_port, _),
    ):
        for options in each_options:
            command = ["openssl", "s_client", "-connect", f"127.0.0.1:{relay_port}", *options]
            with started(command, stdin=subprocess.PIPE) as client:
                client.stdin.write(PAYLOAD.encode())
                text = read_until(client, PAYLOAD, whole_line=False)
                finish(client)
        return text, finish(server)


@each_variant
def test_client_against_openssl(programs_3_6, keys, variant):
    protocol, resume, client_auth = variant
    level = keys / "normal"
    options = [OPENSSL_FLAGS[protocol], "-cert", level / "server-ec.crt"]
    options += ["-key", level / "server-ec.key", *["-no_ticket"] * (resume == "id")]
    if client_auth == "yes":
        options += ["-Verify", 1, "-verify_return_error", "-CAfile", level / "client-ec-ca.crt"]
    text, lines = with_openssl_server(
        options, ours(programs_3_6, "client", variant), 1 + (resume != "none")
    )
    assert_connected(lines, variant)
    assert ("Reused session-id" in text) == (resume != "none")
    assert ("CN = tlscost client-ec" in text.replace("CN=", "CN = ")) == (client_auth == "yes")


@each_variant
def test_server_against_openssl(programs_3_6, keys, variant, tmp_path):
    protocol, resume, client_auth = variant
    level, session = keys / "normal", tmp_path / "session"
    options = [OPENSSL_FLAGS[protocol], "-CAfile", level / "ca-ec.crt", "-verify_return_error"]
    if client_auth == "yes":
        options += ["-cert", level / "client-ec.crt", "-key", level / "client-ec.key"]
    connections = [[*options, "-sess_out", session], [*options, "-sess_in", session]]
    text, lines = with_openssl_client(
        ours(programs_3_6, "server", variant), *connections[: 1 + (resume != "none")]
    )
    assert_connected(lines, variant)
    assert ("\nReused, " in text) == (resume != "none")


@each_tls13_suite
def test_every_suite_of_tls13_against_openssl(programs_3_6, keys, suite, key_exchange):
    level, kind = keys / "normal", "rsa" if "RSA" in key_exchange else "ec"
    variant, flags = (TLS13, "none", "no"), ["--key-exchange", key_exchange, "--group", "x25519"]
    shared = ["-tls1_3", "-ciphersuites", suite.name, "-groups", "X25519"]
    as_server = ["-cert", level / f"server-{kind}.crt", "-key", level / f"server-{kind}.key"]
    as_client = ["-CAfile", level / f"ca-{kind}.crt", "-verify_return_error"]
    if "PSK" in key_exchange:
        shared += ["-psk", (level / "psk.hex").read_text().strip(), "-psk_identity", "tlscost"]
        shared += ["-allow_no_dhe_kex"] * (key_exchange == "PSK")
        as_server, as_client = ["-nocert"], []
    client, server = ([*ours(programs_3_6, p, variant, suite_id=suite.name), *flags] for p in PEERS)
    for text, lines in (
        with_openssl_server([*shared, *as_server], client),
        with_openssl_client(server, [*shared, *as_client]),
    ):
        assert f"is {suite.name}\n" in text
        assert lines.one("connected")["curve"] == ("none" if key_exchange == "PSK" else "x25519")


def test_a_server_that_silently_does_not_resume_is_found_out(programs_3_6, keys):
    level = keys / "normal"
    options = ["-tls1_2", "-cert", level / "server-ec.crt", "-key", level / "server-ec.key"]
    for resume, cause in (("id", "did not resume"), ("ticket", "gave no session ticket")):
        command = ["openssl", "s_server", "-accept", "127.0.0.1:0", "-no_cache", "-no_ticket"]
        with started([*command, *options], stdin=subprocess.PIPE) as server:
            port = re.search(r"ACCEPT .*:(\d+)", read_until(server, "ACCEPT"))[1]
            client = ours(programs_3_6, "client", (TLS12, resume, "no"), 0)
            with started([*client, "--port", port]) as process:
                assert cause in finish(process).one("failed")["message"]


def test_a_server_that_asks_for_no_certificate_is_found_out(programs_3_6):
    client, _ = by_hand(
        ours(programs_3_6, "server", (TLS13, "none", "no")),
        ours(programs_3_6, "client", (TLS13, "none", "yes")),
    )
    assert "showed no certificate" in client[1].one("failed")["message"]


def last_handshake(passed, protocol):
    """Without data, a connection is its handshake and then an alert from each side."""
    header_bytes = 13 if protocol == DTLS12 else 5
    streams = dict.fromkeys(PEERS, b"")
    records, last_type = [], dict.fromkeys(PEERS)
    for sender, data in passed:
        streams[sender] += data
        while len(rest := streams[sender]) >= header_bytes:
            size = header_bytes + int.from_bytes(rest[header_bytes - 2 : header_bytes], "big")
            if size > len(rest):
                break
            # TLS 1.3 hides a record's type. Past a side's first, only an alert is this short.
            is_hidden_alert = protocol == TLS13 and rest[0] == last_type[sender] == 23 and size < 40
            is_alert, last_type[sender] = rest[0] == 21 or is_hidden_alert, rest[0]
            records.append((sender, None if is_alert else size))
            streams[sender] = rest[size:]
    own = {
        peer: [i for i, (s, size) in enumerate(records) if s == peer and not size] for peer in PEERS
    }
    start = {peer: max([-1, *own[peer][:-1]]) for peer in PEERS}
    return [(s, size) for i, (s, size) in enumerate(records) if size and i > start[s]]


@each_variant
def test_bytes_and_round_trips_are_what_a_relay_counts(programs_3_6, variant):
    with (
        listening_server(ours(programs_3_6, "server", variant, 0)) as (server, port),
        relay(port, datagrams=variant[0] == DTLS12) as (relay_port, passed),
        started([*ours(programs_3_6, "client", variant, 0), "--port", relay_port]) as client,
    ):
        reported = {"client": finish(client), "server": finish(server)}
    records = last_handshake(passed, variant[0])
    for peer, lines in reported.items():
        connected = lines.one("connected")
        assert int(connected["sent_bytes"]) == sum(size for s, size in records if s == peer)
        answered = sum(a == peer != b for (a, _), (b, _) in pairwise(records))
        assert int(connected["round_trips"]) == answered


def test_datagrams_keep_to_the_mtu_and_carry_connection_ids(programs_3_6):
    flags, variant = ["--mtu", 200, "--connection-id", 7], (DTLS12, "none", "no")
    with (
        listening_server([*ours(programs_3_6, "server", variant, 900), *flags]) as (server, port),
        relay(port, datagrams=True) as (relay_port, passed),
        started(
            [*ours(programs_3_6, "client", variant, 900), *flags, "--port", relay_port]
        ) as client,
    ):
        assert finish(client).one("connected")["connection_id_bytes"] == "7"
        assert finish(server).one("connected")["payload_received"] == "900"
    assert 190 < max(len(data) for _, data in passed) <= 200
    with_id = 25  # the content type of RFC 9146
    assert {sender for sender, data in passed if data[0] == with_id} == set(PEERS)
