"""`run --connect`, against servers that these tests start on loopback."""

import json
import socket
import ssl
import time
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ECDHE_ECDSA, PSK, context, ids, read_until, started
from support.in_process import ask, rows
from support.made_chains import issue, p256, rsa_key, save
from support.user_servers import free_port, mosquitto, serving
from tlscost.errors import InputError, MeasurementError
from tlscost.profiler.platforms.remote.diagnosis import glimpse
from tlscost.profiler.platforms.remote.endpoint import Endpoint, parse_endpoint
from tlscost.tls.suites import catalogue

MQTT_CONNECT = b"\x10\x13\x00\x04MQTT\x04\x02\x00\x3c\x00\x07tlscost"
ECDHE_RSA = 49199


@pytest.fixture(scope="module")
def root():
    return issue("Root", p256())


@pytest.fixture(scope="module")
def files(root, tmp_path_factory):
    middle = issue("Middle", p256(), root)
    chain = [issue("broker", p256(), middle, hosts=["localhost"]), middle, root]
    return save(tmp_path_factory.mktemp("server"), chain)


@pytest.fixture
def connect(programs, files, tmp_path):
    def run(port, *flags, host="127.0.0.1", engines="papi", ca=files[2], name="localhost"):
        flags += ("--ca", ca, "--server-name", name, "--engines", engines)
        return ask("run", "--out", tmp_path / "out", "--connect", f"{host}:{port}", *flags).stderr

    return run


def tls(files, *, delay_s=0, forgets=False, trusts=None, curve=None):
    """Answers a connection with OpenSSL, and returns the ClientHello's record."""

    def make():
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*files[:2])
        if curve:
            context.set_ecdh_curve(curve)
        if trusts:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(trusts)
        return context

    kept = make()

    def handle(connection):
        hello = connection.recv(4096, socket.MSG_PEEK)
        time.sleep(delay_s)
        context = make() if forgets else kept
        with suppress(OSError), context.wrap_socket(connection.dup(), server_side=True) as secured:
            secured.sendall(b"\x1b[2Jhello")
            secured.unwrap()
        return hello

    return handle


def test_mqtt_connects_to_mosquitto_in_both_protocols(connect, programs_3_6, files, tmp_path):
    (tmp_path / "connect.bin").write_bytes(MQTT_CONNECT)
    flags = [
        "--library",
        "3.6",
        "--protocol",
        "tls1.2,tls1.3",
        "--request",
        tmp_path / "connect.bin",
    ]
    with mosquitto(tmp_path, *files[:2]) as (broker, port):
        said = connect(port, *flags)
        assert "tlscost" in read_until(broker, "New client connected").splitlines()[-1]
    assert said.count("Reply of 4 bytes: 20 02 00 00") == 2  # CONNACK, with code 0
    cells = rows("table", tmp_path / "out")
    assert [(r["protocol"], r["level"], r["peer"], r["status"]) for r in cells] == [
        (protocol, "own", "client", "ok") for protocol in ("tls1.2", "tls1.3")
    ]
    assert {(r["payload_bytes"], r["reply_bytes"], r["reused"]) for r in cells} == {
        ("21", "4", "0")
    }
    listed = rows("table", tmp_path / "out", "--view", "certificates")
    assert [(r["subject"], r["cells"]) for r in listed] == [("broker", "2"), ("Middle", "2")]
    manifest = json.loads((tmp_path / "out/manifest.json").read_text())
    assert (manifest["server"], manifest["seed"]) == (f"127.0.0.1:{port}", None)


def test_a_guest_is_brief_random_and_offers_nothing_weak(connect, files, tmp_path):
    with serving(tls(files, delay_s=0.05)) as (port, hellos):
        said = connect(port)
        assert len(hellos) == 4
        assert "1 from an earlier run" in connect(port)
    assert "At most 4 connections" in said and "Made 4 connections" in said
    assert "Reply of 9 bytes: 1b 5b 32 4a" in said and "\x1b" not in said
    assert len({hello[15:43] for hello in hellos}) == len(hellos) == 5
    # A ClientHello of TLS 1.2 starts its random bytes with the time.
    assert int.from_bytes(hellos[0][11:15], "big") > files[0].stat().st_mtime - 2
    listed = hellos[0][46 : 46 + int.from_bytes(hellos[0][44:46], "big")]
    numbers = [int.from_bytes(listed[i : i + 2], "big") for i in range(0, len(listed), 2)]
    offered = [catalogue()[number] for number in numbers if number != 0xFF]
    assert len(offered) > 20
    assert not any(suite.is_weak or "PSK" in suite.key_exchange for suite in offered)
    (cell,) = rows("table", tmp_path / "out")
    assert int(cell["waiting_ns"]) > 40e6


@pytest.mark.slow
def test_named_suites_and_resumption_are_what_the_server_grants(connect, files, tmp_path):
    with serving(tls(files)) as (port, _):
        connect(port, "--suites", ids([PSK, ECDHE_RSA, ECDHE_ECDSA]), "--resume", "ticket")
    psk, refused, resumed = rows("table", tmp_path / "out")
    assert (psk["status"], refused["status"]) == ("unsupported", "unsupported")
    assert "pre-shared key" in psk["reason"] and "handshake_failure" in refused["reason"]
    assert (resumed["status"], resumed["auth"], resumed["round_trips"]) == ("ok", "0", "1")


def test_a_hello_retry_request_is_told_with_its_remedy(connect, programs_3_6, files, tmp_path):
    flags, out = ["--library", "3.6", "--protocol", "tls1.3"], tmp_path / "out"
    with serving(tls(files, curve="prime256v1")) as (port, _):
        said = connect(port, *flags)
        (retried,) = rows("table", out)
        for text in (said, retried["reason"], ask("table", out).stdout):
            assert "HelloRetryRequest" in text and "--groups secp256r1 avoids it" in text
        out.rename(tmp_path / "first")
        assert "HelloRetryRequest" not in connect(port, *flags, "--groups", "secp256r1")
    (plain,) = rows("table", out)
    assert (retried["round_trips"], plain["round_trips"], plain["reason"]) == ("2", "1", "")


def test_tls13_by_session_id_is_bad_input(connect, programs_3_6, files):
    with serving(tls(files)) as (port, seen), pytest.raises(InputError, match="--resume ticket"):
        connect(port, "--library", "3.6", "--protocol", "tls1.3", "--resume", "id")
    assert not seen


def test_a_refused_suite_has_no_reply(connect, files, tmp_path):
    with serving(tls(files)) as (port, _):
        connect(port, "--suites", ids([ECDHE_RSA, ECDHE_ECDSA]), "--levels", "own")
    replies = {row["status"]: row["reply_bytes"] for row in rows("table", tmp_path / "out")}
    assert replies == {"unsupported": "", "ok": "9"}


def test_a_server_that_silently_does_not_resume_is_found_out(connect, files, tmp_path):
    with serving(tls(files, forgets=True)) as (port, _):
        assert "silently made a full handshake" in connect(port, "--resume", "id,ticket")
    assert [row["status"] for row in rows("table", tmp_path / "out")] == ["unsupported"] * 2


@pytest.mark.slow
def test_a_client_certificate_counts_only_where_it_is_asked_for(connect, root, files, tmp_path):
    chain, key, _ = save(tmp_path, [issue("device", rsa_key(), root, hosts=["device"]), root])
    flags = ["--client-chain", chain, "--client-key", key]
    with serving(tls(files, trusts=files[2])) as (port, _):
        with pytest.raises(MeasurementError, match="--client-chain"):
            connect(port)
        connect(port, *flags)
    operations = rows("table", tmp_path / "out", "--view", "operations")
    assert ("yes", "rsa_sign") in {(row["client_auth"], row["operation"]) for row in operations}
    (tmp_path / "out").rename(tmp_path / "first")
    with serving(tls(files)) as (port, _):
        assert "did not ask for the client's certificate" in connect(port, *flags)


def test_each_failure_has_its_own_message_and_leaves_no_folder(connect, root, files, tmp_path):
    def fails(handle, cause, *flags, **options):
        with (
            serving(handle) as (port, seen),
            pytest.raises((InputError, MeasurementError), match=cause),
        ):
            connect(port, *flags, **options)
        assert len(seen) == 1 and not (tmp_path / "out").exists()

    def answering(text):
        return lambda link: (link.recv(4096), link.sendall(text))

    expired = [issue("old", p256(), root, hosts=["localhost"], years=(2020, 2021)), root]
    other_ca = save(tmp_path, [issue("Root", p256())], "other")[2]
    fails(tls(files), "no trusted root; pass its CA", ca=other_ca)
    fails(tls(files), "is not for 'other.test'", name="other.test")
    fails(tls(save(tmp_path, expired)), "is expired")
    fails(answering(b"HTTP/1.1 400 Bad\r\n"), "does not speak TLS: it answered 'HTTP/1.1 400")
    fails(answering(b""), "closed the connection in server_hello")
    fails(lambda link: link.makefile("rb").read(), "silent for 0.2 s", "--timeout", 0.2)
    # Bound and not listening, so the port is this test's, and refuses.
    with socket.socket() as closed, pytest.raises(MeasurementError, match="Connection refused"):
        closed.bind(("127.0.0.1", 0))
        connect(closed.getsockname()[1])


def test_nothing_generated_is_shown_to_a_server(connect, programs, files):
    with serving(tls(files)) as (port, seen):
        for cause, flags in {
            "no generated key": ["--client-auth", "yes"],
            "no surrogate": ["--client-chain", files[0]],
            "Leave out --levels, --seed": ["--seed", 2, "--levels", "low"],
            "for at most 40": ["--suites", "all"],
        }.items():
            with pytest.raises(InputError, match=cause):
                connect(port, *flags)
        job = [str(ECDHE_ECDSA), "0", "--address", "127.0.0.1", "--port", str(port), "--seed", "1"]
        with (
            context() as test_context,
            closing(test_context.native_pair(programs)) as pair,
            pytest.raises(MeasurementError, match="never meets a seed"),
        ):
            pair.ask(job, 60, ["client"])
    assert not seen


@pytest.mark.slow
def test_an_ipv6_literal_is_reached(connect, files):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with serving(tls(files), "::1") as (port, _):
        assert "Configurations: 1 ok" in connect(port, host="[::1]")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "server", "cells"),
    [
        (["--protocol", "dtls1.2", "--groups", "x25519"], ["-dtls1_2"], 2),
        (["--protocol", "tls1.3", "--groups", "x25519,P-384"], [], 4),
    ],
)
def test_openssl_resumes_in_each_group(connect, files, tmp_path, flags, server, cells):
    port = free_port()
    command = ["openssl", "s_server", "-accept", f"127.0.0.1:{port}", *server, "-key", files[1]]
    with started([*command, "-cert", files[0], "-cert_chain", files[0]], stdin=-1) as openssl:
        read_until(openssl, "ACCEPT")
        flags = [*flags, "--library", "3.6", "--resume", "none,ticket"]
        assert f"Configurations: {cells} ok" in connect(port, *flags, engines="callgrind,papi")
    groups = {row["group"] for row in rows("table", tmp_path / "out")}
    assert "x25519" in groups and len(groups) == cells // 2


def test_endpoints_are_read_as_people_write_them():
    assert parse_endpoint(" mqtts://Broker.Example.:8883/ ") == Endpoint("broker.example", 8883)
    assert str(parse_endpoint("[0::1]:443")) == "[::1]:443"
    for text in ("example.com", "::1:443", "a b:1", "a:0", "a:65536", "user@a:1", "-x:1"):
        with pytest.raises(InputError, match="is no HOST:PORT"):
            parse_endpoint(text)


@given(st.text(st.sampled_from("ab1.:[]/%-é \0"), max_size=12), st.binary(max_size=8))
def test_any_text_is_an_endpoint_or_an_error_and_any_reply_is_printable(text, reply):
    with suppress(InputError):
        endpoint = parse_endpoint(f"{text}:1")
        assert parse_endpoint(str(endpoint)) == endpoint
    assert glimpse(reply).isprintable()
