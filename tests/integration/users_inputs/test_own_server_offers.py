"""What `run --connect` offers beside suites: ALPN, a pre-shared key and a fragment length.

The server is OpenSSL's, on loopback.
"""

import base64
import json
import subprocess
from contextlib import contextmanager
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ECDHE_ECDSA, PSK, ids, read_until, started
from support.idf_stubs import SANITIZE
from support.in_process import ask, rows
from support.made_chains import issue, p256, rsa_key, save
from support.user_servers import free_port
from tlscost.errors import InputError, MeasurementError
from tlscost.profiler.build import cache
from tlscost.profiler.build.programs import build_programs
from tlscost.profiler.platforms.remote import platform
from tlscost.profiler.platforms.remote.fragments import fragment_remarks
from tlscost.profiler.sweep.result_lines import parse_lines
from tlscost.store.conditions import RecordOptions

KEY = Random(1).randbytes(32)
IDENTITY = "sensor 7"
KNOWS_KEY = ["-nocert", "-psk", KEY.hex(), "-psk_identity", IDENTITY]
SMALL_FRAGMENTS = RecordOptions(max_fragment_bytes=512)


@pytest.fixture(scope="module")
def root():
    return issue("Root", p256())


@pytest.fixture(scope="module")
def files(root, tmp_path_factory):
    leaf = issue("broker", p256(), root, hosts=["localhost"])
    return save(tmp_path_factory.mktemp("server"), [leaf, root])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@contextmanager
def openssl(*flags, protocol="tls1.2"):
    """Yields the start of a command that connects to it."""
    address, version = f"127.0.0.1:{free_port()}", "-" + protocol.replace(".", "_")
    command = ["openssl", "s_server", "-accept", address, version, *flags]
    with started(command, stdin=subprocess.PIPE) as server:
        read_until(server, "ACCEPT")
        yield ["run", "--connect", address, "--library", "3.6", "--protocol", protocol]


@pytest.fixture
def certified(programs_3_6, files, out):
    def run(server, *flags, protocol="tls1.2", files=files):
        with openssl("-cert", files[0], "-key", files[1], *server, protocol=protocol) as command:
            trust = ["--ca", files[2], "--server-name", "localhost"]
            return ask(*command, *trust, "--out", out, "--engines", "papi", *flags).stderr

    return run


@pytest.fixture
def keyed(programs_3_6, tmp_path, out):
    def run(*flags, protocol="tls1.2", key=KEY, identity=IDENTITY, engines="papi", server=()):
        (tmp_path / "key.hex").write_text(key.hex() + "\n")
        flags += ("--psk-file", tmp_path / "key.hex", "--psk-identity", identity)
        with openssl(*KNOWS_KEY, *server, protocol=protocol) as command:
            return ask(*command, "--out", out, "--engines", engines, *flags).stderr

    return run


def assert_holds_no_key(data, key=KEY):
    part = key[:9]
    for form in (part, part.hex().encode(), part.hex(" ").encode(), base64.b64encode(part)):
        assert form.lower() not in data.lower()


@pytest.mark.parametrize("protocol", ["tls1.2", "tls1.3", "dtls1.2"])
@pytest.mark.slow
def test_alpn_is_offered_and_the_choice_is_told(certified, out, protocol):
    said = certified(["-alpn", "mqtt"], "--alpn", "h2", "--alpn", "mqtt", protocol=protocol)
    assert ", ALPN mqtt." in said and "Configurations: 1 ok" in said
    assert json.loads((out / "manifest.json").read_text())["offer"]["alpn"] == ["h2", "mqtt"]
    assert rows("table", out)[0]["reason"] == "the server chose ALPN mqtt"
    assert "offering ALPN h2, mqtt" in " ".join(ask("table", out).stdout.split())


def test_alpn_adds_its_bytes_and_a_server_that_ignores_it_is_named(certified, out, tmp_path):
    said = certified([], "--alpn", "mqtt")
    (offering,) = rows("table", out)
    for text in (said, offering["reason"], ask("table", out).stdout):
        assert "the server ignored --alpn" in " ".join(text.split())
    out.rename(tmp_path / "first")
    assert "ALPN" not in certified([])
    # The extension's type and length, the list's length, and the name with its own.
    assert int(offering["sent_bytes"]) - int(rows("table", out)[0]["sent_bytes"]) == 2 + 2 + 2 + 5


@pytest.mark.parametrize("protocol", ["tls1.2", "tls1.3"])
def test_a_refused_alpn_name_has_its_fix_and_leaves_no_folder(certified, out, protocol):
    with pytest.raises(MeasurementError, match=r"no_application_protocol.*--alpn"):
        certified(["-alpn", "h2"], "--alpn", "mqtt", protocol=protocol)
    assert not out.exists()


@pytest.mark.parametrize(
    ("protocol", "engines"),
    [
        ("tls1.2", "papi"),
        ("tls1.3", "papi"),
        ("dtls1.2", "papi"),
        pytest.param("tls1.3", "callgrind", marks=pytest.mark.slow),
    ],
)
def test_a_key_connects_and_is_left_nowhere(keyed, out, monkeypatch, protocol, engines):
    commands, start = [], subprocess.Popen.__init__

    def spy(self, command, *arguments, **options):
        if command[0] != "openssl":
            commands.append(repr((command, options.get("env"))))
        start(self, command, *arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", spy)
    said = keyed(protocol=protocol, engines=engines)
    (row,) = rows("table", out)
    assert (row["status"], row["protocol"], row["key_exchange"]) == ("ok", protocol, "ECDHE-PSK")
    assert "a key of 32 bytes" in said and "roots" not in said
    offer = json.loads((out / "manifest.json").read_text())["offer"]
    assert (offer["psk_identity"], offer["psk_bytes"]) == (IDENTITY, 32)
    assert any("--worker" in command for command in commands)
    stored = [path.read_bytes() for path in out.rglob("*") if path.is_file()]
    scratch = [path.read_bytes() for path in cache.cache_root().glob("work/*/own/psk")]
    assert_holds_no_key(b"".join([said.encode(), "".join(commands).encode(), *stored, *scratch]))


@pytest.mark.parametrize("protocol", ["tls1.2", "tls1.3", "dtls1.2"])
@pytest.mark.slow
def test_a_wrong_key_is_suspected_and_not_quoted(keyed, out, protocol):
    with pytest.raises(MeasurementError, match="Check the key in --psk-file") as caught:
        keyed("--timeout", 0.5, protocol=protocol, key=KEY[::-1])
    assert_holds_no_key(str(caught.value).encode(), KEY[::-1])
    assert not out.exists()


@pytest.mark.slow
def test_the_identity_is_the_users_and_a_plain_key_agrees_on_nothing(keyed, out, tmp_path):
    flags = ["--suites", ids([PSK])]
    keyed(*flags)
    (short,) = rows("table", out)
    with pytest.raises(InputError, match="other settings"):
        keyed(*flags, identity="another")
    out.rename(tmp_path / "first")
    # In TLS 1.2, OpenSSL's server only warns of another identity.
    keyed(*flags, identity=IDENTITY + "x" * 100)
    assert int(rows("table", out)[0]["sent_bytes"]) - int(short["sent_bytes"]) == 100
    assert (short["key_exchange"], short["group"], short["pfs"]) == ("PSK", "", "0")


@pytest.mark.slow
def test_tls13_takes_each_mode_of_a_key_and_resumes(keyed, out):
    flags = ["--key-exchanges", "PSK,ECDHE-PSK", "--resume", "none,ticket"]
    keyed(*flags, protocol="tls1.3", server=["-allow_no_dhe_kex"])
    assert {
        (row["key_exchange"], row["resume"], row["status"], row["pfs"] != "0")
        for row in rows("table", out)
    } == {
        (mode, resume, "ok", mode != "PSK")
        for mode in ("PSK", "ECDHE-PSK")
        for resume in ("none", "ticket")
    }


@pytest.mark.slow
def test_a_tls13_server_that_passes_over_the_key_gives_no_row(certified, out, tmp_path):
    (tmp_path / "key").write_bytes(KEY)
    flags = ["--psk-file", tmp_path / "key", "--psk-identity", IDENTITY]
    with pytest.raises(MeasurementError, match="--psk-identity"):
        certified([], *flags, protocol="tls1.3")
    assert not out.exists()


@pytest.mark.slow
def test_a_refused_hello_of_tls12_is_not_blamed_on_the_identity(keyed):
    said = keyed("--suites", 170, server=["-cipher", "PSK-AES128-GCM-SHA256"])
    assert "1 unsupported: the server refused the offer (alert handshake_failure)\n" in said


def test_a_key_longer_than_the_build_takes_names_the_option(keyed):
    with pytest.raises(InputError, match="--define MBEDTLS_PSK_MAX_LEN=64"):
        keyed(key=KEY * 2)


@pytest.mark.slow
def test_a_key_that_no_suite_takes_is_named_and_not_stored(certified, out, tmp_path):
    (tmp_path / "key").write_bytes(KEY)
    flags = ["--psk-file", tmp_path / "key", "--psk-identity", IDENTITY]
    assert "--psk-file has no effect" in certified([], *flags, "--suites", ECDHE_ECDSA)
    assert not json.loads((out / "manifest.json").read_text())["offer"].get("psk_bytes")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--alpn", "mqtt"], "Pass --connect too"),
        (["--psk-file", "key"], "go together"),
        (["--psk-identity", "a"], "go together"),
        (["--psk-file", "key", "--psk-identity", "x" * 1025], "from 1 to 1024 bytes"),
        (["--alpn", "a b"], "no protocol's name"),
        (["--alpn", ""], "no protocol's name"),
        (["--alpn", ",".join(f"p{n}" for n in range(17))], "at most 16"),
    ],
)
def test_flags_that_cannot_work_are_refused(out, flags, cause):
    with pytest.raises(InputError, match=cause):
        ask("run", "--out", out, *flags)


def test_a_key_typed_in_place_of_its_file_is_not_repeated(out):
    flags = ["--out", out, "--psk-file", KEY.hex(), "--psk-identity", IDENTITY]
    with openssl(*KNOWS_KEY) as command, pytest.raises(InputError, match="cannot read") as caught:
        ask(*command, *flags)
    assert_holds_no_key(str(caught.value).encode())


@pytest.mark.slow
def test_openssl_aborts_a_client_whose_certificate_is_over_the_length(
    certified, root, files, out, tmp_path
):
    chain, key, _ = save(tmp_path, [issue("device", rsa_key(), root, hosts=["device"]), root])
    flags = ["--client-chain", chain, "--client-key", key, "--suites", ECDHE_ECDSA]
    server = ["-Verify", "1", "-CAfile", files[2], "-no_ticket"]
    certified(server, *flags, "--max-fragment", 512)
    (row,) = rows("table", out)
    assert row["status"] == "unsupported"
    assert "client's Certificate record" in row["reason"] and "server aborted" in row["reason"]
    out.rename(tmp_path / "first")
    certified(server, *flags, "--max-fragment", 2048)
    assert [(row["status"], row["reason"]) for row in rows("table", out)] == [("ok", "")]


@pytest.mark.slow
def test_only_a_newer_client_joins_what_openssl_splits(certified, programs, root, out, tmp_path):
    files = save(tmp_path, [issue("broker", rsa_key(), root, hosts=["localhost"]), root])
    flags = ["--max-fragment", 512, "--suites", "0xC02F"]
    said = certified([], *flags, "--library", "2.28", files=files)
    assert "1 unsupported: the server split a message at the agreed length" in said
    out.rename(tmp_path / "first")
    certified([], *flags, files=files)
    assert [(row["status"], row["reason"]) for row in rows("table", out)] == [("ok", "")]


def heard(data):
    return parse_lines([f"heard index=0 data={data.hex()}"] if data else [])


def record(body):
    return b"\x16\x03\x03" + len(body).to_bytes(2, "big") + body


def server_hello(extensions):
    body = bytes(2 + 32) + b"\x01s" + bytes(3) + len(extensions).to_bytes(2, "big") + extensions
    return record(b"\x02" + len(body).to_bytes(3, "big") + body)


def test_a_server_that_ignores_or_breaks_the_length_is_named():
    def remarks(data):
        return " ".join(fragment_remarks(heard(data), SMALL_FRAGMENTS, is_dtls=False))

    other, agreed = bytes.fromhex("ff01000100"), bytes.fromhex("0001000101")
    assert remarks(server_hello(other + agreed) + record(bytes(512))) == ""
    assert "ignored --max-fragment" in remarks(server_hello(other))
    assert "513 bytes is over" in remarks(server_hello(agreed) + record(bytes(513)))


@given(st.binary(max_size=60), st.booleans())
def test_any_answer_of_a_server_gives_at_most_a_remark(data, is_dtls):
    for start in (b"", b"\x16", record(b"\x02" + data)):
        assert len(fragment_remarks(heard(start + data), SMALL_FRAGMENTS, is_dtls=is_dtls)) <= 1


@pytest.mark.slow
def test_the_offers_under_sanitizers(keyed, programs_3_6, monkeypatch):
    sanitized = build_programs(programs_3_6.library, timed=False, jobs=2, extra_flags=SANITIZE)
    monkeypatch.setattr(platform, "prepare_programs", lambda *_, **__: sanitized)
    names = [f"{'p' * 200}{n}" for n in range(15)]
    flags = ["--alpn", ",".join([*names, "mqtt"]), "--max-fragment", 4096, "--resume", "ticket"]
    assert "Configurations: 1 ok" in keyed(*flags, server=["-alpn", "mqtt"])
