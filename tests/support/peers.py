"""Connects our programs to OpenSSL and to each other on loopback, and checks both accounts."""

import re
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from support import ECDHE_ECDSA, PSK, TLS13_AES, finish, listening_server, read_until, started
from support.relay import last_handshake, relay, traffic_of
from tlscost.tls.protocols import (
    DTLS12,
    PROTOCOL_NAMES,
    TLS12,
    TLS13,
    has_tls13_handshake,
    uses_datagrams,
)
from tlscost.tls.suites import Suite, catalogue, suite_with

PAYLOAD = "abcdefghijklmnopqrstuvwxyzabcd"
PAYLOAD_BYTES = len(PAYLOAD)
OPENSSL_FLAGS = {TLS12: "-tls1_2", TLS13: "-tls1_3", DTLS12: "-dtls1_2"}
LEVELS_CURVE = "secp256r1"


@dataclass(frozen=True)
class Terms:
    """What both sides of a connection are to agree on, at level `normal`."""

    suite: Suite
    protocol: str = TLS12
    resume: str = "none"
    client_auth: str = "no"
    group: str = ""  # the level's

    @staticmethod
    def usual(protocol, key_exchange="ECDHE-ECDSA", **terms):
        """With AES-128-GCM."""
        if has_tls13_handshake(protocol):
            return Terms(suite_with(TLS13_AES, key_exchange), protocol, **terms)
        suite_id = {"ECDHE-ECDSA": ECDHE_ECDSA, "ECDHE-RSA": 49199, "PSK": PSK}[key_exchange]
        return Terms(catalogue()[suite_id], protocol, **terms)

    def __str__(self):
        mutual = "mutual" if self.client_auth == "yes" else ""
        words = [self.protocol, self.suite.key_exchange, self.suite.cipher, self.resume, mutual]
        return "-".join(filter(None, [*words, self.group]))

    @property
    def is_resumed(self):
        return self.resume != "none"

    @property
    def curve(self):
        """Of the last connection's key agreement."""
        agrees = self.suite.agreement == "ECDH" and (self.suite.is_tls13 or not self.is_resumed)
        return (self.group or LEVELS_CURVE) if agrees else "none"

    def command(self, programs, peer, size=PAYLOAD_BYTES):
        flags = ["--protocol", self.protocol, "--resume", self.resume]
        flags += ["--client-auth", self.client_auth]
        if self.suite.is_tls13:
            flags += ["--key-exchange", self.suite.key_exchange]
        if self.group:
            flags += ["--group", self.group]
        return [programs.path(peer), self.suite.id, size, *flags]

    def confirm(self, lines):
        """Our program's account, which it returns."""
        assert lines.all("connected"), lines
        connected = lines.one("connected")
        assert connected["suite_id"] == str(self.suite.id)
        assert connected["protocol"] == PROTOCOL_NAMES[self.protocol].replace(" ", "v")
        assert connected["curve"] == self.curve
        assert connected["resumed"] == ("yes" if self.is_resumed else "no")
        showed_certificate = self.client_auth == "yes" and not self.is_resumed
        assert (connected["client_key_bits"] != "0") == showed_certificate
        return connected


@cache
def openssl_suites(openssl="openssl"):
    command = [openssl, "ciphers", "ALL:COMPLEMENTOFALL:@SECLEVEL=0"]
    names = subprocess.check_output(command, text=True).strip().split(":")
    return [s for s in catalogue().values() if s.is_tls13 or s.openssl_name in names]


def openssl_options(terms, keys, peer):
    """They allow the terms alone, and make OpenSSL verify what the other peer shows."""
    suite, level = terms.suite, keys / "normal"
    kind = "ec" if suite.is_ecdsa else "rsa"
    options = [OPENSSL_FLAGS[terms.protocol]]
    if suite.is_tls13:
        options += ["-ciphersuites", suite.name, "-cipher", "ALL:@SECLEVEL=0"]
        options += ["-allow_no_dhe_kex"] if suite.key_exchange == "PSK" else []
    else:
        options += ["-cipher", f"{suite.openssl_name}:@SECLEVEL=0"]
    if suite.agreement == "ECDH":
        groups = [terms.group or LEVELS_CURVE]
        # In TLS 1.2, a client's list must hold the curve of the certificate too.
        if peer == "client" and suite.is_ecdsa and not suite.is_tls13:
            groups.append(LEVELS_CURVE)
        names = [name.upper() if name[0] == "x" else name for name in dict.fromkeys(groups)]
        options += ["-groups", ":".join(names).replace(LEVELS_CURVE, "P-256")]
    if suite.has_psk:
        options += ["-psk", (level / "psk.hex").read_text().strip(), "-psk_identity", "tlscost"]
    if suite.has_certificate and (peer == "server" or terms.client_auth == "yes"):
        options += ["-cert", level / f"{peer}-{kind}.crt", "-key", level / f"{peer}-{kind}.key"]
    if peer == "client":
        if suite.has_certificate:
            options += ["-CAfile", level / f"ca-{kind}.crt", "-verify_hostname", "localhost"]
        return [*options, "-verify_return_error"]
    if terms.client_auth == "yes":
        options += ["-Verify", 1, "-verify_return_error"]
        options += ["-CAfile", level / f"client-{kind}-ca.crt"]
    options += ["-dhparam", level / "dh.pem"] if suite.agreement == "DH" else []
    options += ["-no_ticket"] if terms.resume == "id" else []
    return options if suite.has_certificate else [*options, "-nocert"]


@contextmanager
def openssl_server(options, openssl="openssl"):
    command = [openssl, "s_server", "-accept", "127.0.0.1:0", *options]
    with started(command, stdin=subprocess.PIPE) as server:
        yield server, re.search(r"ACCEPT .*:(\d+)", read_until(server, "ACCEPT"))[1]


@contextmanager
def _quoting(ours):
    """If OpenSSL's output is not as expected, our program has usually said why."""
    try:
        yield
    except AssertionError as error:
        ours.kill()
        raise AssertionError(f"ours said {finish(ours)}") from error


def _name_in_openssl(suite):
    return suite.name if suite.is_tls13 else suite.openssl_name


def check_client_against_openssl(programs, keys, terms, openssl="openssl"):
    connections = 1 + terms.is_resumed
    options = [*openssl_options(terms, keys, "server"), "-naccept", connections]
    with (
        openssl_server(options, openssl) as (server, port),
        started([*terms.command(programs, "client"), "--port", port]) as client,
    ):
        for _ in range(connections):
            with _quoting(client):
                text = read_until(server, PAYLOAD, whole_line=False)
            server.stdin.write(PAYLOAD.encode())
        terms.confirm(finish(client))
    assert client.returncode == 0
    assert f"CIPHER is {_name_in_openssl(terms.suite)}\n" in text
    # To OpenSSL, a pre-shared key of TLS 1.3 is a session.
    has_session = terms.is_resumed or (terms.suite.is_tls13 and terms.suite.has_psk)
    assert ("Reused session-id" in text) == has_session
    assert ("CN=tlscost client-" in text.replace(" = ", "=")) == (terms.client_auth == "yes")


def check_server_against_openssl(programs, keys, terms, openssl="openssl", flags=()):
    """Returns our server's account."""
    options = [*openssl_options(terms, keys, "client"), *flags]
    with (
        tempfile.TemporaryDirectory() as folder,
        listening_server(terms.command(programs, "server")) as (server, port),
        # Both of DTLS's connections must come from one port, which the relay sees to.
        relay(port, datagrams=uses_datagrams(terms.protocol)) as (relay_port, _),
    ):
        command = [openssl, "s_client", "-connect", f"127.0.0.1:{relay_port}", *options]
        session = Path(folder, "session")
        for way in [["-sess_out", session], ["-sess_in", session]] if terms.is_resumed else [[]]:
            with started([*command, *way], stdin=subprocess.PIPE) as client, _quoting(server):
                client.stdin.write(PAYLOAD.encode())
                text = read_until(client, PAYLOAD, whole_line=False)
                # Only a session to be resumed needs OpenSSL's goodbye, which can take 0.5 s.
                if "-sess_out" in way:
                    finish(client)
        connected = terms.confirm(finish(server))
    assert server.returncode == 0
    assert f"Cipher is {_name_in_openssl(terms.suite)}\n" in text
    has_session = terms.is_resumed or (terms.suite.is_tls13 and terms.suite.has_psk)
    assert ("\nReused, " in text) == has_session
    agreed = re.search(r"(?:Temp Key:(?: ECDH,)?|TLS1.3 group:) (?!DH,)(\w+)", text)
    curve = agreed[1].replace("prime256v1", LEVELS_CURVE) if agreed else "none"
    assert curve.lower() == terms.curve.lower()
    return connected


def through_relay(client_command, server_command, *, datagrams):
    """Each peer's lines, and all that passed between them."""
    with (
        listening_server(server_command) as (server, port),
        relay(port, datagrams=datagrams) as (relay_port, passed),
        started([*client_command, "--port", relay_port]) as client,
    ):
        return {"client": finish(client), "server": finish(server)}, passed


def check_traffic(client_programs, server_programs, terms):
    """Returns the relay's count of each peer's bytes and round trips, which both must report."""
    reported, passed = through_relay(
        terms.command(client_programs, "client", 0),
        terms.command(server_programs, "server", 0),
        datagrams=uses_datagrams(terms.protocol),
    )
    accounts = {peer: terms.confirm(lines) for peer, lines in reported.items()}
    records = last_handshake(passed, terms.protocol)
    counted = {peer: traffic_of(records, peer) for peer in accounts}
    claimed = {p: (int(a["sent_bytes"]), int(a["round_trips"])) for p, a in accounts.items()}
    assert claimed == counted, records
    return counted
