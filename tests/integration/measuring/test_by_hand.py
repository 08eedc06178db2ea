"""The client and the server as a person runs them: against each other, and against OpenSSL."""

import shutil
import subprocess

import pytest

from support import ECDHE_ECDSA, PSK, RSA, by_hand
from support.peers import (
    Terms,
    check_client_against_openssl,
    check_server_against_openssl,
    openssl_suites,
)
from tlscost.tls.suites import catalogue


@pytest.mark.parametrize("check", [check_client_against_openssl, check_server_against_openssl])
@pytest.mark.parametrize(
    "suite", [s for s in openssl_suites() if s.in_default_library], ids=lambda s: s.openssl_name
)
def test_every_suite_against_openssl(programs, keys, suite, check):
    check(programs, keys, Terms(suite))


@pytest.mark.parametrize(
    ("suite_id", "flags", "expected"), [(174, [], "yes"), (174, ["-no_etm"], "no"), (PSK, [], "no")]
)
def test_encrypt_then_mac_is_read_from_the_connection(programs, keys, suite_id, flags, expected):
    terms = Terms(catalogue()[suite_id])
    connected = check_server_against_openssl(programs, keys, terms, flags=flags)
    assert connected["encrypt_then_mac"] == expected


def connect(programs, server, client):
    return by_hand([programs.path("server"), *server], [programs.path("client"), *client])


def keys_with(keys, folder, name):
    """The `normal` keys, with one file taken from `low`."""
    shutil.copytree(keys / "normal", folder / "normal")
    shutil.copy(keys / "low" / name, folder / "normal")
    return ["--credentials", folder]


def failure(outcome):
    status, lines = outcome
    assert status == 1
    assert not lines.all("connected")
    return lines.one("failed")["message"]


@pytest.mark.parametrize("size", [0, 1, 16384, 50000])
def test_payload_sizes(programs, size):
    for status, lines in connect(programs, [PSK, size], [PSK, size]):
        connected = lines.one("connected")
        assert status == 0
        assert connected["payload_sent"] == connected["payload_received"] == str(size)


@pytest.mark.parametrize(("suite", "ca"), [(ECDHE_ECDSA, "ca-ec.crt"), (RSA, "ca-rsa.crt")])
def test_a_wrong_ca_fails(programs, keys, tmp_path, suite, ca):
    client, server = connect(programs, [suite, 4], [suite, 4, *keys_with(keys, tmp_path, ca)])
    assert "not correctly signed by the trusted CA" in failure(client)
    assert failure(server)


def test_a_wrong_name_fails(programs):
    client, _ = connect(programs, [RSA, 4], [RSA, 4, "--name", "gateway.example"])
    assert "does not match with the expected CN" in failure(client)


def test_a_wrong_psk_fails(programs, keys, tmp_path):
    _, server = connect(programs, [PSK, 4], [PSK, 4, *keys_with(keys, tmp_path, "psk.hex")])
    assert "Verification of the message MAC failed" in failure(server)


def test_another_group_is_not_confirmed(programs, keys, tmp_path):
    for outcome in connect(programs, [170, 4, *keys_with(keys, tmp_path, "dh.pem")], [170, 4]):
        assert "another group" in failure(outcome)


def test_another_suite_fails(programs):
    _, server = connect(programs, [PSK, 4], [169, 4])
    assert "no ciphersuites in common" in failure(server)


def test_another_payload_is_not_confirmed(programs):
    _, server = connect(programs, [PSK, 4], [PSK, 5])
    assert "payload that arrived is not the one" in failure(server)


@pytest.mark.slow
def test_a_payload_that_never_comes_does_not_hang(programs):
    messages = [failure(outcome) for outcome in connect(programs, [PSK, 5], [PSK, 4])]
    assert any("timed out" in message for message in messages)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "missing: SUITE and BYTES"),
        (["TLS_NOPE", "1"], "no such suite"),
        (["168", "-1"], "BYTES is a number"),
        (["168", "1", "--port", "70000"], "a port is a number"),
        # A seeded generator must never reach a TCP connection.
        (["168", "1", "--seed", "1"], "unknown option: --seed"),
    ],
)
def test_bad_arguments(programs, arguments, cause):
    result = subprocess.run([programs.path("client"), *arguments], capture_output=True, text=True)
    assert result.returncode == 2
    assert cause in result.stderr
