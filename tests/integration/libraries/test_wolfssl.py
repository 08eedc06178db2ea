"""wolfSSL's handshakes: under sanitizers and PAPI, with a user's chain or server, and emulated."""

import ssl
from contextlib import closing, suppress

import pytest

from support import ECDHE_ECDSA, PSK, TLS13_AES, context, ids, recorded, rows, tlscost
from support.made_chains import SHA384, issue, p256, p384, rsa_key, save
from support.user_servers import serving
from tlscost.metrics import COMPONENTS
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build.programs import build_programs
from tlscost.profiler.sweep.matrix import Axes, cells_of, suites_by_protocol, why_impossible
from tlscost.profiler.sweep.result_lines import region_names
from tlscost.store.conditions import RecordOptions
from tlscost.targets import HOST
from tlscost.tls.levels import LEVELS
from tlscost.tls.protocols import CLIENT_AUTHS, PROTOCOLS, RESUMPTIONS
from tlscost.tls.selection import parse_selectors

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("programs_wolfssl")]

HYBRID = "X25519MLKEM768"
SANITIZE = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-g")
ECDSA_IN_BOTH = ["--suites", ids([ECDHE_ECDSA, TLS13_AES]), "--key-exchanges", "ECDHE-ECDSA"]


def run(out, *flags, status=0):
    return tlscost("run", "--library", "wolfssl", "--out", out, *flags, status=status)


@pytest.fixture(scope="module")
def chain():
    root = issue("Root", rsa_key())
    middle = issue("Middle", p384(), root)
    return [issue("broker", p256(), middle, hosts=["localhost"], digest=SHA384), middle, root]


def test_every_protocol_and_mode_in_fragments_under_sanitizers(programs_wolfssl):
    sanitized = build_programs(programs_wolfssl.library, timed=False, jobs=2, extra_flags=SANITIZE)
    axes = Axes(PROTOCOLS, RESUMPTIONS, CLIENT_AUTHS, ["x25519", HYBRID])
    chosen = parse_selectors(ids([ECDHE_ECDSA, 49199, 0xCCAC, PSK, TLS13_AES]))
    level, options = LEVELS["normal"], RecordOptions(mtu_bytes=700, connection_id_bytes=8)
    suites = suites_by_protocol(chosen, axes, sanitized.suite_ids)
    cells = [
        each
        for each in cells_of(HOST, "", suites, [level], 1000, axes)
        if not why_impossible(each, level, options, backend_named("wolfssl"))
    ]
    assert len(cells) == 2 * 18 + 2 * 22
    with (
        context(record_options=options) as test_context,
        closing(test_context.native_pair(sanitized)) as pair,
    ):
        recorded(test_context, sanitized, cells)
        last = next(each for each in cells if each.protocol == "dtls1.3" and each.group == HYBRID)
        output = test_context.connect(pair, last, "simulate")
    assert region_names(output["client"])[3:] == [
        *("client_hello", "hello_retry_request_to_client_hello"),
        *("server_hello_to_client_finished", "ack"),
    ]
    assert region_names(output["server"])[3:] == [
        *("client_hello_to_hello_retry_request", "client_hello_to_server_finished"),
        "client_finished",
    ]


def test_both_engines_split_a_hybrid_handshake_and_measure_its_records(tmp_path):
    flags = ["--protocol", "tls1.3", "--groups", HYBRID, "--levels", "normal"]
    run(tmp_path, *ECDSA_IN_BOTH[2:], "--suites", TLS13_AES, *flags)
    for metric in ("instructions", "cpu_ns"):
        found = rows("table", tmp_path, "--view", "operations", "--metric", metric)
        kem = {
            (r["peer"], r["operation"], r["component"]) for r in found if "kem" in r["operation"]
        }
        assert kem == {
            ("client", "kem_keygen", "pfs"),
            ("server", "kem_encapsulate", "pfs"),
            ("client", "kem_decapsulate", "pfs"),
        }
    assert {row["direction"] for row in rows("table", tmp_path, "--view", "records")} == {
        "send",
        "receive",
    }
    assert "SP math in" in tlscost("table", tmp_path).stdout


def test_each_certificate_of_a_users_chain_is_measured(chain, tmp_path):
    sent, key, root = save(tmp_path, chain)
    flags = ["--chain", sent, "--key", key, "--ca", root, "--engines", "callgrind", "--no-records"]
    run(tmp_path / "out", *ECDSA_IN_BOTH, "--protocol", "tls1.2,tls1.3", *flags)
    found = rows("table", tmp_path / "out", "--view", "operations", "--peer", "client")
    for protocol in ("tls1.2", "tls1.3"):
        operations = {row["operation"] for row in found if row["protocol"] == protocol}
        assert {"chain_rsa_verify", "chain_ecdsa_verify", "ecdsa_verify"} <= operations
    shown = tlscost("table", tmp_path / "out", "--view", "certificates").stdout
    assert "broker" in shown and "Middle" in shown


def openssl_server(files):
    secure = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    secure.load_cert_chain(*files[:2])
    secure.set_ecdh_curve("prime256v1")
    secure.set_alpn_protocols(["mqtt"])

    def handle(connection):
        with suppress(OSError), secure.wrap_socket(connection.dup(), server_side=True) as secured:
            secured.sendall(b"hello")
            secured.unwrap()

    return serving(handle)


def connect(out, port, root, protocol, *flags, name="localhost", status=0):
    flags += ("--connect", f"127.0.0.1:{port}", "--ca", root, "--server-name", name)
    return run(out, "--protocol", protocol, "--engines", "callgrind", *flags, status=status)


def test_a_users_server_is_measured_in_full_and_resumed(chain, tmp_path):
    files = save(tmp_path, chain)
    flags = ("--resume", "none,ticket", "--alpn", "mqtt")
    with openssl_server(files) as (port, _):
        connect(tmp_path / "out", port, files[2], "tls1.2,tls1.3", *flags)
    found = rows("table", tmp_path / "out")
    assert [(row["status"], row["group"]) for row in found] == [("ok", "secp256r1")] * 4
    assert [int(row["auth"]) > 0 for row in found] == [row["resume"] == "none" for row in found]


@pytest.mark.parametrize("protocol", ["tls1.2", "tls1.3"])
@pytest.mark.parametrize("fault", ["is not for 'other.example'", "no trusted root", "is expired"])
def test_the_client_verifies_the_name_the_chain_and_the_dates(chain, tmp_path, protocol, fault):
    name = "other.example" if "other" in fault else "localhost"
    if fault == "is expired":
        chain = [issue("broker", p256(), chain[1], hosts=[name], years=(2020, 2021)), *chain[1:]]
    files = save(tmp_path, chain)
    # An impostor of the same name, so that only its signature gives it away.
    root = save(tmp_path, [issue("Root", rsa_key())], "other")[2] if "root" in fault else files[2]
    with openssl_server(files) as (port, _):
        result = connect(tmp_path / "out", port, root, protocol, name=name, status=2)
    assert fault in " ".join(result.stderr.split())


def test_an_emulated_core_runs_dtls_1_3_with_a_hybrid_and_finds_its_smallest_heap(tmp_path):
    flags = ["--protocol", "dtls1.3", "--groups", HYBRID, "--levels", "low,normal"]
    flags += ["--target", "esp32c3", "--smallest-heap", "--no-footprint", "--no-records"]
    run(tmp_path, "--suites", 0x1303, "--key-exchanges", "ECDHE-RSA", *flags)
    found = rows("table", tmp_path)
    assert [row["status"] for row in found] == ["unsupported"] * 2 + ["ok"] * 2
    assert "RSA of the level's size" in found[0]["reason"]
    for row in found[2:]:
        assert row["origin"] == "emulated"
        assert int(row["total"]) == sum(int(row[component]) for component in COMPONENTS)
        assert int(row["sent_bytes"]) > 1184  # ML-KEM's key, or its ciphertext and a certificate
        assert int(row["smallest_heap_bytes"]) > int(row["heap_peak_bytes"]) > 0


def test_tune_is_refused(tmp_path):
    result = tlscost("tune", "--library", "wolfssl", "--out", tmp_path / "out", status=2)
    assert "mbedTLS alone" in " ".join(result.stderr.split())
