"""Handshakes of reduced configurations, and of those that hold one peer."""

import json
import tarfile
from dataclasses import replace

import pytest

import tlscost as api
from support import ECDHE_ECDSA, PSK, ids, rows, tlscost
from support.made_chains import SHA384, issue, p256, p384, rsa_key, save
from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.backend import Mbedtls
from tlscost.profiler.backends.mbedtls.source import get_source
from tlscost.profiler.build import cache
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.credentials.request import PeerFiles, UserCredentials
from tlscost.profiler.credentials.user import user_credentials
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.plan import HandshakePlan
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.store.cell import Cell
from tlscost.store.conditions import RecordOptions
from tlscost.store.manifest import DEFAULT_PEER
from tlscost.targets import HOST
from tlscost.tls.selection import default_suites

ECDHE_RSA, PSK_CCM_8 = 49199, 0xC0A8
QUICK = ("--no-records", "--no-footprint")
COMMON = "SSL_TLS_C SSL_PROTO_TLS1_2 CIPHER_C MD_C SHA256_C AES_C"
# Without bignum assembly, its curve operations cost far more than the default's.
SLOW_CLIENT = f"""{COMMON} SSL_CLI_C GCM_C CTR_DRBG_C BIGNUM_C ECP_C ECDH_C ECDSA_C
    ASN1_PARSE_C ASN1_WRITE_C OID_C PK_C PK_PARSE_C X509_USE_C X509_CRT_PARSE_C HAVE_INT32
    KEY_EXCHANGE_ECDHE_ECDSA_ENABLED ECP_DP_SECP192K1_ENABLED ECP_DP_SECP256R1_ENABLED
    SSL_MAX_CONTENT_LEN=1024 AES_ALT PLATFORM_CALLOC_MACRO=pvPortCalloc"""
# No bignum, certificates, clock or CTR_DRBG.
PSK_SERVER = f"""{COMMON} SSL_SRV_C CCM_C KEY_EXCHANGE_PSK_ENABLED SHA224_C PSK_MAX_LEN=16
    SSL_IN_CONTENT_LEN=512 SSL_OUT_CONTENT_LEN=512"""


def header(folder, options):
    path = folder / "my_config.h"
    path.write_text("".join(f"#define MBEDTLS_{o.replace('=', ' ')}\n" for o in options.split()))
    return path


def by_peer(folder, suite_id, **labels):
    frame = api.load(folder).handshakes.query(f"suite_id == {suite_id} and metric != 'cpu_ns'")
    chosen = (row for _, row in frame.iterrows() if all(row[k] == v for k, v in labels.items()))
    return {row["peer"]: row for row in chosen}


@pytest.mark.slow
def test_a_client_alone_meets_the_default_server(sweep, tmp_path):
    out, cells = tmp_path / "out", ["--suites", ids([ECDHE_ECDSA, PSK]), "--levels", "low"]
    cells += ["--groups", "secp192k1,x25519"]
    config = ["--config", header(tmp_path, SLOW_CLIENT), "--bytes", "3000"]
    said = tlscost("run", "--out", out, *config, *cells, "--engines", "callgrind", *QUICK).stderr
    for words in (
        "no sign of its version",
        "has no server",
        "maximum fragment length",
        "MBEDTLS_AES_ALT",
    ):
        assert words in said

    own, usual = by_peer(out, ECDHE_ECDSA, group="secp192k1"), by_peer(sweep, ECDHE_ECDSA)
    # Each peer's long calls must be simulated with its own library.
    assert own["server"]["pfs"] == pytest.approx(usual["server"]["pfs"], rel=0.05)
    assert own["client"]["pfs"] > 1.3 * usual["client"]["pfs"]
    assert own["client"]["heap_largest_bytes"] < 4000 < 16384 < own["server"]["heap_largest_bytes"]
    assert [peer for peer, row in own.items() if str(row["reason"]) == DEFAULT_PEER] == ["server"]
    assert f"the server is {DEFAULT_PEER}" in tlscost("table", out).stdout
    lacking = {
        "the suite": by_peer(out, PSK),
        "the group": by_peer(out, ECDHE_ECDSA, group="x25519"),
    }
    for lack, peers in lacking.items():
        assert peers["client"]["status"] == "unsupported"
        assert peers["client"]["reason"].endswith(f"lacks {lack}")

    build = api.load(out).manifest["build"]
    assert (build["config"], build["stand_in"]["peer"]) == ("my_config.h", "server")
    assert build["limits"]["MBEDTLS_SSL_IN_CONTENT_LEN"] == 1024
    assert {"MBEDTLS_SSL_SRV_C", "MBEDTLS_CIPHER_NULL_CIPHER"}.isdisjoint(build["configuration"])
    assert str(tmp_path) not in json.dumps(build)


@pytest.mark.slow
def test_two_libraries_in_one_emulated_program(keys, tmp_path):
    cells = ["--target", "esp32c3", "--suites", ECDHE_ECDSA, "--levels", "low", *QUICK]
    tlscost("run", "--out", tmp_path / "own", "--config", header(tmp_path, SLOW_CLIENT), *cells)
    tlscost("run", "--out", tmp_path / "usual", *cells)
    own, usual = (by_peer(tmp_path / name, ECDHE_ECDSA) for name in ("own", "usual"))
    for column in ("pfs", "auth", "heap_largest_bytes"):
        assert own["server"][column] == pytest.approx(usual["server"][column], rel=0.05)
    assert own["client"]["auth"] > 1.3 * usual["client"]["auth"]
    assert own["client"]["heap_peak_bytes"] < usual["client"]["heap_peak_bytes"] - 30_000

    def operations(name):
        table = rows("table", tmp_path / name, "--view", "operations")
        return {(row["peer"], row["operation"]) for row in table}

    assert operations("own") == operations("usual") >= {("client", "prf"), ("server", "prf")}


@pytest.mark.slow
def test_the_cache_follows_the_macros_and_the_flags_are_checked(programs, tmp_path):
    class Notes(Progress, list):
        note = list.append

    def built(client_only=False, **changes):
        return Mbedtls().build(BuildRequest(**changes), HOST, 2, notes, client_only=client_only)

    notes, inner, outer = Notes(), header(tmp_path, SLOW_CLIENT), tmp_path / "outer.h"
    outer.write_text(f'/* A comment. */\n#include "{inner.name}"\n')
    assert built(config=outer).folder == built(config=inner).folder
    assert built(config=inner).describe().default_peer.peer == "server"
    assert built(config=inner, client_only=True).describe().default_peer is None
    inner.write_text(inner.read_text() + "#undef MBEDTLS_BIGNUM_C\n")
    with pytest.raises(InputError, match="MBEDTLS_BIGNUM_C"):
        built(config=outer)

    notes.clear()
    library = built(undefines=("MBEDTLS_ECP_WINDOW_SIZE", "MBEDTLS_PLATFORM_MEMORY"))
    assert library.folder == programs.library.folder
    outcome = {"MBEDTLS_ECP_WINDOW_SIZE": "4", "MBEDTLS_PLATFORM_MEMORY": ""}
    assert library.describe().not_as_asked == outcome
    assert sorted(notes) == [
        "MBEDTLS_ECP_WINDOW_SIZE is 4 all the same: mbedTLS's headers set it so.",
        "Overridden to meter the heap: MBEDTLS_PLATFORM_MEMORY.",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("target", ["host", "cortex-m0"])
def test_a_bare_psk_server_and_both_ways_of_its_records(keys, tmp_path, target):
    config = ["--config", header(tmp_path, PSK_SERVER), "--target", target, "--levels", "low"]
    tlscost("run", "--out", tmp_path / "out", *config, "--suites", PSK_CCM_8, "--bytes", "2000")
    own = by_peer(tmp_path / "out", PSK_CCM_8)
    assert (own["server"]["library"][:3], own["client"]["reason"]) == ("3.6", DEFAULT_PEER)
    assert own["server"]["heap_peak_bytes"] < 6000
    records = api.load(tmp_path / "out").records
    assert set(zip(records["direction"], records["status"], strict=True)) == {
        ("send", "ok"),
        ("receive", "ok"),
    }


@pytest.mark.slow
@pytest.mark.parametrize("series", ["2.28", "3.6"])
@pytest.mark.parametrize("name", ["suite-b", "ccm-psk-dtls1_2"])
def test_upstreams_sample_configurations(keys, tmp_path, series, name):
    get_source(series, Progress())
    with tarfile.open(next((cache.cache_root() / "downloads" / series).iterdir())) as archive:
        member = next(each for each in archive if each.name.endswith(f"configs/config-{name}.h"))
        (config := tmp_path / "config.h").write_bytes(archive.extractfile(member).read())
    cells = ["--levels", "normal", "--protocol", "dtls1.2" if "dtls" in name else "tls1.2"]
    tlscost("run", "--out", tmp_path / "out", "--config", config, "--library", series, *cells)
    assert set(api.load(tmp_path / "out").handshakes["status"]) == {"ok"}


@pytest.mark.slow
def test_an_sdkconfig_with_buffers_that_hold_no_rsa_certificate(keys, tmp_path):
    (config := tmp_path / "sdkconfig").write_text(
        "CONFIG_MBEDTLS_TLS_CLIENT_ONLY=y\nCONFIG_MBEDTLS_SSL_IN_CONTENT_LEN=700\n"
    )
    cells = ["--suites", ids([ECDHE_ECDSA, ECDHE_RSA]), "--levels", "normal", *QUICK]
    said = tlscost("run", "--out", tmp_path / "out", "--config", config, *cells).stderr
    assert "Not reproduced (hardware accelerators)" in said
    assert by_peer(tmp_path / "out", ECDHE_ECDSA)["client"]["status"] == "ok"
    refused = by_peer(tmp_path / "out", ECDHE_RSA)["client"]
    assert refused["status"] == "unsupported"
    assert "MBEDTLS_SSL_IN_CONTENT_LEN) that holds server_certificate" in refused["reason"]


def chain_flags(folder, chain):
    sent, key, root = save(folder, chain)
    return ["--chain", sent, "--key", key, "--ca", root]


@pytest.mark.slow
def test_limits_meant_for_the_client_do_not_stop_the_server(keys, tmp_path):
    options = SLOW_CLIENT.replace("MAX_CONTENT_LEN=1024", "OUT_CONTENT_LEN=1024")
    config = header(tmp_path, f"{options} SSL_SRV_C SSL_SESSION_TICKETS")
    root = issue("Root", p256())
    leaf = issue("Leaf", p256(), root, hosts=[f"device-{n}.example.com" for n in range(60)])
    cells = ["--config", config, "--suites", ECDHE_ECDSA, "--engines", "callgrind"]

    def run(name, *flags):
        said = tlscost("run", "--out", tmp_path / name, *cells, *flags).stderr
        return api.load(tmp_path / name), said

    long_chain, said = run("chain", *chain_flags(tmp_path, [leaf, root]))
    assert said.count("MBEDTLS_SSL_OUT_CONTENT_LEN") == said.count("MBEDTLS_AES_ALT") == 1
    peers = by_peer(tmp_path / "chain", ECDHE_ECDSA)
    assert [peers[each]["status"] for each in ("client", "server")] == ["ok", "ok"]
    assert [peer for peer, row in peers.items() if DEFAULT_PEER in str(row["reason"])] == ["server"]
    assert long_chain.manifest["build"]["limits"]["MBEDTLS_SSL_OUT_CONTENT_LEN"] == 1024
    assert set(long_chain.records["status"]) == {"ok"}

    for peer, is_labelled in (("client", False), ("server", True)):
        (best,) = rows("recommend", tmp_path / "chain", "--optimize-for", peer)
        assert (DEFAULT_PEER in best["warning"]) == is_labelled

    resuming = ["--levels", "low", "--resume", "ticket", "--no-records"]
    tickets, said = run("tickets", *resuming)
    assert (set(tickets.handshakes["status"]), "MBEDTLS_SSL_TICKET_C" in said) == ({"ok"}, True)
    # Where nothing stops it, the server stays the user's.
    usual, _ = run("usual", "--levels", "low")
    assert "stand_in" not in usual.manifest["build"]
    assert set(usual.handshakes["status"]) == {"ok"}
    # A folder that is added to keeps the server that it began with.
    assert set(run("tickets", "--levels", "low", "--no-records")[0].handshakes["status"]) == {"ok"}
    added, said = run("usual", *resuming)
    assert set(added.handshakes["status"]) == {"ok", "unsupported"}
    assert "A new --out has them" in said
    for column in ("per_record", "per_byte"):
        assert list(long_chain.records[column]) == pytest.approx(list(usual.records[column]), 0.02)


@pytest.mark.slow
def test_a_chain_that_the_build_cannot_check_is_unsupported(keys, tmp_path):
    root = issue("Root", p256())
    chain = [issue("Leaf", p256(), root, hosts=["a.example"], digest=SHA384), root]
    flags = ["--config", header(tmp_path, SLOW_CLIENT), *chain_flags(tmp_path, chain)]
    tlscost("run", "--out", tmp_path / "out", *flags, "--suites", ECDHE_ECDSA)
    row = by_peer(tmp_path / "out", ECDHE_ECDSA)["client"]
    assert row["status"] == "unsupported"
    assert "lacks MBEDTLS_SHA512_C, for the signature on 'Leaf'" in row["reason"]


@pytest.mark.parametrize(
    ("without", "lacks"),
    [
        ("", ""),
        ("SHA384_C MD_CAN_SHA384", "MBEDTLS_SHA384_C, for the signature on 'Leaf'"),
        ("SHA384_C", ""),
        ("SSL_IN_CONTENT_LEN", "MBEDTLS_SSL_IN_CONTENT_LEN of at least"),
        ("ECP_DP_SECP384R1_ENABLED ECP_HAVE_SECP384R1", "SECP384R1_ENABLED, for the key of 'CA'"),
        ("RSA_C", "MBEDTLS_RSA_C, for the signature on 'CA'"),
        ("PKCS1_V15", "MBEDTLS_PKCS1_V15, for the signature on 'CA'"),
    ],
)
def test_each_lack_for_a_chain_names_its_macro(programs_3_6, tmp_path, without, lacks):
    root = issue("Root", rsa_key())
    middle = issue("CA", p384(), root)
    leaf = issue("Leaf", p256(), middle, hosts=["a.example"], digest=SHA384)
    own = UserCredentials(
        server=PeerFiles(*save(tmp_path, [leaf, middle, root])),
        client=PeerFiles(None, None, None),
        server_name=None,
    )
    library = replace(programs_3_6.library)
    for name in without.split():
        if f"MBEDTLS_{name}" in library.limits:
            library.limits[f"MBEDTLS_{name}"] = 512
        else:
            del library.configuration[f"MBEDTLS_{name}"]
    cell = Cell(library="", suite_id=ECDHE_ECDSA, level="own", group="secp256r1", payload_bytes=0)
    plan = HandshakePlan(suites=default_suites(), levels=[])
    with user_credentials(own, plan, Progress()) as credentials:
        reason = Mbedtls().why_no_chain(library, Scenario(cell, credentials, RecordOptions()))
    assert (lacks in reason, bool(reason)) == (True, bool(lacks))


@pytest.mark.slow
def test_the_footprint_has_a_cipher_of_the_build_and_the_whole_of_it(keys, tmp_path):
    config = header(tmp_path, f"{PSK_SERVER} SSL_CLI_C CIPHER_MODE_CBC CAMELLIA_C")
    cells = ["--target", "cortex-m0", "--levels", "low", "--suites", PSK_CCM_8, "--no-records"]
    tlscost("run", "--out", tmp_path / "out", "--config", config, *cells)
    table = rows("table", tmp_path / "out", "--view", "footprint")
    assert [(row["peer"], row["cipher"]) for row in table] == [
        (peer, "AES-128-CCM-8") for peer in ("client", "server")
    ]
    for row in table:
        # The other peer, CBC and Camellia come on top.
        assert int(row["whole_flash_bytes"]) > int(row["flash_bytes"]) + 8000
    assert "The whole sizes" in tlscost("table", tmp_path / "out", "--view", "footprint").stdout
