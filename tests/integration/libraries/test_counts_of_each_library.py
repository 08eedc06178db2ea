"""What `run` stores for mbedTLS 4.1 and wolfSSL: its split, its traffic, and that it repeats."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest

from support import ECDHE_ECDSA, TLS13_AES, ids, tlscost
from support.conda import conda_prefix
from support.overhead import assert_overhead_holds_no_cryptography, assert_the_guard_can_fail
from support.peers import Terms, check_traffic
from tlscost.metrics import COMPONENT_OF, PEERS, is_handshake_step
from tlscost.profiler.build.programs import Programs
from tlscost.store.folder import read_measurements

pytestmark = pytest.mark.slow

HYBRIDS = "X25519MLKEM768,SecP256r1MLKEM768"
EVERY_WAY = ["--protocol", "all", "--resume", "all", "--client-auth", "both"]
EVERY_WAY += ["--suites", ids([ECDHE_ECDSA, TLS13_AES]), "--key-exchanges", "ECDHE-ECDSA"]
# Each cipher has its own way to the records: GCM, CCM, CBC and ChaCha20. RSA and X25519 come along.
OTHER_CODE = ["--suites", ids([49199, 0xC0A4, 174, 0xCCAB, 0x1303, 0x1304]), "--groups", "x25519"]
OTHER_CODE += ["--key-exchanges", "PSK,ECDHE-RSA", "--protocol", "tls1.2,tls1.3"]
POST_QUANTUM = ["--suites", TLS13_AES, "--key-exchanges", "ECDHE-ECDSA", "--groups", HYBRIDS]
POST_QUANTUM += ["--protocol", "tls1.3,dtls1.3"]


class Swept(NamedTuple):
    library: str | Path
    programs: Programs
    folder: Path


def run(library, out, *flags):
    """The test cases that can exist, all of which must complete. One job starts Valgrind once."""
    usual = ["--levels", "normal", "--no-records", "--jobs", 1]
    tlscost("run", "--library", library, "--out", out, *usual, *flags)
    return completed(out)


def count(library, out, *flags):
    return run(library, out, "--engines", "callgrind", *flags)


def completed(folder):
    return {cell: m for (cell, _), m in read_measurements(folder).items() if m.status == "ok"}


@pytest.fixture(scope="module")
def mbedtls_4(programs_4, tmp_path_factory):
    swept = Swept(conda_prefix("mbedtls", "4.1"), programs_4, tmp_path_factory.mktemp("4") / "out")
    for flags in (EVERY_WAY, OTHER_CODE):
        count(swept.library, swept.folder, *flags)
    assert len(completed(swept.folder)) == 16 + 8
    return swept


@pytest.fixture(scope="module")
def wolfssl(programs_wolfssl, tmp_path_factory):
    swept = Swept("wolfssl", programs_wolfssl, tmp_path_factory.mktemp("wolfssl") / "out")
    for flags in (EVERY_WAY, OTHER_CODE, POST_QUANTUM):
        count(swept.library, swept.folder, *flags)
    assert len(completed(swept.folder)) == 20 + 8 + 4
    return swept


@pytest.fixture(params=["mbedtls_4", "wolfssl"])
def swept(request):
    return request.getfixturevalue(request.param)


def test_overhead_holds_no_cryptography(swept):
    assert_overhead_holds_no_cryptography(swept.folder)


def test_a_function_that_a_backend_missed_would_be_found(swept):
    operations = [f"{kind}_{job}" for kind in ("rsa", "ecdsa") for job in ("sign", "verify")]
    operations += ["ecdh_keygen", "ecdh_secret", "record_encrypt", "record_decrypt"]
    if swept.library == "wolfssl":
        operations += ["kem_keygen", "kem_encapsulate", "kem_decapsulate"]
    assert_the_guard_can_fail(swept.folder, operations)


def test_every_count_repeats_whatever_the_selection_and_jobs(swept, tmp_path):
    flags = [*EVERY_WAY, "--resume", "none,ticket", "--client-auth", "no", "--jobs", 2]
    flags += ["--protocol", "all" if swept.library == "wolfssl" else "tls1.3"]
    again, first = count(swept.library, tmp_path, *flags), completed(swept.folder)
    if swept.library == "wolfssl":
        again = count(swept.library, tmp_path, *POST_QUANTUM, "--protocol", "dtls1.3")
    assert len(again) >= 2
    assert again == {cell: first[cell] for cell in again}


def test_the_stored_bytes_and_round_trips_are_what_a_relay_counts(swept):
    for cell, each in completed(swept.folder).items():
        terms = Terms(cell.suite, *cell.variant, cell.group)
        # By hand the random numbers are real, and an ECDSA signature's length depends on them.
        # mbedTLS pads a record of TLS 1.3, so that there it moves in steps of 16.
        step = 16 if cell.is_tls13 and swept.library != "wolfssl" else 4
        slack = step if cell.suite.is_ecdsa and not terms.is_resumed else 0
        for peer, (sent, round_trips) in check_traffic(*[swept.programs] * 2, terms).items():
            stored = each.peers[peer].resources
            assert stored.sent_bytes == pytest.approx(sent, abs=slack), (str(terms), peer)
            assert stored.round_trips == round_trips, (str(terms), peer)


def split(costs):
    totals = Counter()
    for span in costs.spans:
        if is_handshake_step(span.step):
            totals[span.operation] += span.samples[0][0]
    return totals


def test_records_hold_no_hashing_of_the_transcript(swept):
    """The client opens what the server sealed, which is the same work but for PSA's copies."""
    with_chain = [
        each
        for cell, each in completed(swept.folder).items()
        if cell.is_tls13 and cell.suite.has_certificate and cell.resume == "none"
    ]
    assert with_chain
    for each in with_chain:
        client, server = (split(each.peers[peer]) for peer in PEERS)
        assert server["record_encrypt"] < 1.7 * client["record_decrypt"], each.cell


def test_wolfssl_on_an_emulated_core_has_the_hosts_split_and_repeats(wolfssl, tmp_path):
    """A core has probes and no call graph, so the host's guarded split is its measure."""
    on_core = ["--target", "esp32c3", "--no-footprint"]
    for flags in (EVERY_WAY, OTHER_CODE, POST_QUANTUM):
        emulated = run("wolfssl", tmp_path / "first", *on_core, *flags)
    on_host = completed(wolfssl.folder)
    assert {cell.replace(target="host") for cell in emulated} == on_host.keys()
    for cell, each in emulated.items():
        for peer in PEERS:
            ours, hosts = each.peers[peer], on_host[cell.replace(target="host")].peers[peer]
            assert ours.resources.round_trips == hosts.resources.round_trips, (cell, peer)
            assert ours.resources.sent_bytes == pytest.approx(hosts.resources.sent_bytes, abs=4)
            assert split(ours).keys() == split(hosts).keys(), (cell, peer)
            for operation, cost in split(ours).items():
                # Hashes and key schedules take up to 5 times the host's there, and curves up to 11.
                if COMPONENT_OF[operation] == "overhead":
                    assert cost < 6 * split(hosts)[operation], (cell, peer, operation)
    again = run("wolfssl", tmp_path / "again", *on_core, *POST_QUANTUM, "--jobs", 2)
    assert len(again) == 4
    assert again == {cell: emulated[cell] for cell in again}
