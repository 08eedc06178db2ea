"""Sweeps over protocol, resumption, client authentication, group and the link's settings."""

import re
from collections import Counter

import pytest

from support import ECDHE_ECDSA, PSK, TLS13_AES, ids, tlscost
from support.overhead import assert_overhead_holds_no_cryptography
from tlscost.errors import InputError, MeasurementError
from tlscost.metrics import COMPONENT_OF, PEERS, is_handshake_step
from tlscost.profiler.backends.mbedtls.backend import Mbedtls
from tlscost.profiler.backends.registry import OPERATION_OF
from tlscost.profiler.sweep.attribution import CostAccumulator
from tlscost.profiler.sweep.matrix import Axes, cells_of, suites_by_protocol, why_impossible
from tlscost.store.callgrind import read_profile
from tlscost.store.conditions import RecordOptions
from tlscost.store.folder import raw_profile_path, read_measurements, read_records
from tlscost.store.manifest import read_manifest
from tlscost.targets import HOST
from tlscost.tls.groups import parse_groups
from tlscost.tls.levels import LEVELS
from tlscost.tls.libraries import MBEDTLS, TRAITS
from tlscost.tls.protocols import DTLS12, PROTOCOLS, TLS12, TLS13, Variant, parse_choices
from tlscost.tls.selection import default_suites, parse_selectors
from tlscost.tls.suites import catalogue

EVERY_WAY = ["--protocol", "all", "--resume", "all", "--client-auth", "both"]
SOME_SUITES = ["--suites", ids([PSK, ECDHE_ECDSA, TLS13_AES]), "--key-exchanges", "PSK,ECDHE-ECDSA"]


def run(out, *flags, levels="normal"):
    result = tlscost("run", "--library", "3.6", "--levels", levels, "--out", out, *flags)
    return list(read_measurements(out).values()), result.stderr


def costs(measurement, peer, by=lambda span: COMPONENT_OF[span.operation]):
    """Instructions, which come first under callgrind and under QEMU."""
    totals = Counter()
    for span in measurement.peers[peer].spans:
        totals[by(span)] += span.samples[0][0] * is_handshake_step(span.step)
    return totals


def assert_nothing_hides_in_overhead(measurements):
    """The cheapest public-key operation at `normal` takes over 300,000 instructions."""
    done = [m for m in measurements if m.status == "ok" and m.engine != "papi"]
    assert done
    for each in done:
        for peer in PEERS:
            rest = costs(each, peer, by=lambda span: (span.step, span.operation))
            for (step, operation), cost in rest.items():
                assert operation != "other" or cost < 300_000, (each.cell, peer, step)


@pytest.fixture(scope="module")
def folder(programs_3_6, tmp_path_factory):
    out = tmp_path_factory.mktemp("variants") / "results"
    run(out, *EVERY_WAY, *SOME_SUITES, "--engines", "callgrind")
    return out


@pytest.fixture(scope="module")
def swept(folder):
    return {
        (*m.cell.variant, m.cell.suite.key_exchange): m for m in read_measurements(folder).values()
    }


@pytest.mark.slow
def test_every_combination_completes_or_says_why_not(swept):
    assert len(swept) == 3 * 3 * 2 * 2
    for (protocol, resume, client_auth, key_exchange), each in swept.items():
        if (client_auth, key_exchange) == ("yes", "PSK"):
            assert (each.status, "pre-shared key" in each.reason) == ("unsupported", True)
        elif (protocol, resume) == (TLS13, "id"):
            assert (each.status, "no session ids" in each.reason) == ("unsupported", True)
        else:
            assert (each.status, each.reason) == ("ok", "")


@pytest.mark.slow
def test_no_cost_falls_into_overhead(swept, folder):
    assert_nothing_hides_in_overhead(swept.values())
    assert_overhead_holds_no_cryptography(folder)


@pytest.mark.slow
def test_each_function_of_tls13_is_guarded_against_a_new_name(swept):
    cell = swept[TLS13, "none", "yes", "ECDHE-ECDSA"].cell
    for renamed in ("ecdh_secret", "ecdh_keygen", "ecdsa_sign", "prf", "finished_parse"):
        accumulator = CostAccumulator(["server_hello"], 1)
        for function, operation in OPERATION_OF.items():
            for callers in ([], ["mbedtls_x509_crt_verify_restartable"]):
                accumulator.add(0, [*callers, function + "_v2" * (operation == renamed)], [100])
        with pytest.raises(MeasurementError, match=f"no cost was seen for {renamed};"):
            accumulator.spans(cell, "server")


@pytest.mark.slow
@pytest.mark.parametrize("protocol", TRAITS[MBEDTLS].protocols)
def test_a_resumed_cell_holds_nothing_of_the_first_connection(swept, folder, protocol):
    full, resumed = (swept[protocol, way, "no", "ECDHE-ECDSA"] for way in ("none", "ticket"))
    for peer in PEERS:
        assert costs(resumed, peer)["auth"] == 0 < costs(full, peer)["auth"]
        agrees_again = costs(resumed, peer)["pfs"] > 0.9 * costs(full, peer)["pfs"]
        assert agrees_again == (protocol == TLS13)
        profile = read_profile(raw_profile_path(folder, resumed.cell, peer))
        assert profile.total()[0] == sum(span.samples[0][0] for span in resumed.peers[peer].spans)
        assert not any("ecdsa" in function for function in profile.own)


@pytest.mark.slow
def test_a_resumed_cell_starts_as_cold_as_a_full_one(swept):
    full, resumed = (swept[TLS12, way, "no", "PSK"].peers["client"] for way in ("none", "id"))
    misses = [sum(s.samples[0][c.counters.index("ILmr")] for s in c.spans) for c in (full, resumed)]
    assert misses[1] > 0.8 * misses[0]


@pytest.mark.slow
@pytest.mark.parametrize("protocol", TRAITS[MBEDTLS].protocols)
def test_a_client_certificate_costs_a_signature_and_a_chain(swept, protocol):
    plain, mutual = (swept[protocol, "none", asked, "ECDHE-ECDSA"] for asked in ("no", "yes"))
    client, server = (costs(mutual, peer) for peer in PEERS)
    assert client["auth"] == pytest.approx(server["auth"], rel=0.03)
    assert costs(plain, "server")["certificate"] < 1000 < server["certificate"]


@pytest.mark.slow
def test_each_protocol_has_records_of_its_own(folder):
    added = {
        protocol: each.directions["send"].transfers[0].wire_bytes - 1
        for (_, _, protocol), each in read_records(folder).items()
    }
    # A header, a nonce and a tag; or, in TLS 1.3, a header, a type, mbedTLS's padding and a tag.
    assert added == {TLS12: 5 + 8 + 16, DTLS12: 13 + 8 + 16, TLS13: 5 + 1 + 14 + 16}


@pytest.mark.slow
def test_a_cell_repeats_exactly_whatever_else_is_selected(swept, tmp_path):
    flags = ["--protocol", TLS13, "--resume", "ticket", "--suites", TLS13_AES, "--no-records"]
    (alone,), _ = run(tmp_path, *flags, "--key-exchange", "ECDHE-ECDSA", "--engines", "callgrind")
    assert alone == swept[TLS13, "ticket", "no", "ECDHE-ECDSA"]


def test_a_group_is_an_axis(programs_3_6, tmp_path):
    flags = ["--suites", ids([ECDHE_ECDSA, 170, PSK, 49197]), "--groups", "X25519,P-384,ffdhe3072"]
    measured, _ = run(tmp_path, *flags, "--engines", "papi", "--time-budget", 0, "--no-records")
    assert {(m.cell.suite.key_exchange, m.cell.group, m.status) for m in measured} == {
        ("PSK", "", "ok"),
        ("DHE-PSK", "ffdhe3072", "ok"),
        *(("ECDHE-ECDSA", group, "ok") for group in ("x25519", "secp384r1")),
        *(("ECDH-ECDSA", group, "unsupported") for group in ("x25519", "secp384r1")),
    }


def test_small_fragments_make_more_records(programs_3_6, tmp_path):
    flags = ["--suites", ids([PSK, TLS13_AES]), "--key-exchange", "PSK", "--protocol", "all"]
    measured, _ = run(tmp_path, *flags, "--max-fragment", 1024, "--mtu", 600, "--engines", "papi")
    assert {m.cell.protocol: m.status for m in measured} == {
        TLS12: "ok",
        TLS13: "unsupported",
        DTLS12: "ok",
    }
    records = {
        key[2]: each.directions["send"].transfers[-1]
        for key, each in read_records(tmp_path).items()
    }
    assert records[TLS12].records == -(-50000 // 1024)
    assert records[DTLS12].records == -(-50000 // (600 - 37))
    assert read_manifest(tmp_path).record_options == RecordOptions(
        mtu_bytes=600, max_fragment_bytes=1024
    )
    refusal = tlscost(
        "run", "--library", "3.6", "--out", tmp_path, *flags, "--levels", "normal", status=2
    )
    assert "other settings" in refusal.stderr


def test_a_handshake_record_over_the_agreed_length_is_named(programs_3_6, tmp_path):
    flags = ["--suites", "0xC02F", "--client-auth", "both", "--protocol", "tls1.2,dtls1.2"]
    flags += ["--engines", "papi", "--time-budget", 0, "--no-records"]
    measured, said = run(tmp_path, *flags, "--max-fragment", 512)
    found = {(m.cell.protocol, m.cell.client_auth): m for m in measured}
    for client_auth, status, peer in [("yes", "unsupported", "client"), ("no", "ok", "server")]:
        each = found.pop((TLS12, client_auth))
        assert each.status == status and each.reason in said
        record = (
            rf"the {peer}'s Certificate record of [\d,]+ bytes is over the agreed length of 512"
        )
        assert re.match(record, each.reason)
    # DTLS splits its messages.
    assert [(m.status, m.reason) for m in found.values()] == [("ok", "")] * 2
    assert "over the agreed length" in " ".join(tlscost("table", tmp_path).stdout.split())


def test_2_28_says_that_it_has_no_tls13(programs, tmp_path):
    result = tlscost("run", "--out", tmp_path, "--protocol", TLS13, "--levels", "normal")
    assert "has no TLS 1.3; --library 3.6 has" in result.stderr
    assert {m.status for m in read_measurements(tmp_path).values()} == {"unsupported"}


def laid_out(selection, *protocols, level="normal"):
    axes = Axes(protocols)
    suites = suites_by_protocol(selection, axes, catalogue())
    cells = cells_of(HOST, "", suites, [LEVELS[level]], 0, axes)
    return Counter(
        (c.protocol, not why_impossible(c, LEVELS[level], RecordOptions(), Mbedtls()))
        for c in cells
    )


def test_which_cells_a_selection_means():
    assert laid_out(default_suites(), TLS12) == {(TLS12, True): 161}
    assert laid_out(default_suites(), TLS13) == {(TLS13, True): 18, (TLS13, False): 2}
    assert laid_out(default_suites(), TLS13, level="low")[TLS13, True] == 4
    rc4 = sum(suite.cipher.startswith("RC4") for suite in catalogue().values())
    assert laid_out(default_suites(), DTLS12) == {(DTLS12, True): 161 - rc4, (DTLS12, False): rc4}
    assert laid_out(parse_selectors("ECDHE-ECDSA"), TLS13) == {(TLS13, True): 5}
    assert laid_out(parse_selectors("49195,4865"), TLS12, TLS13) == {
        (TLS12, True): 1,
        (TLS13, True): 4,
    }
    assert laid_out(parse_selectors("49195"), TLS12, TLS13) == {(TLS12, True): 1, (TLS13, False): 1}


@pytest.mark.parametrize(
    ("suites", "protocol", "group"),
    [("ECDHE-RSA", TLS13, "ffdhe3072"), ("DHE-RSA", TLS12, "x25519")],
)
def test_a_group_that_no_suite_can_use_is_not_ignored(suites, protocol, group):
    axes, level = Axes([protocol], groups=[group]), LEVELS["normal"]
    chosen = suites_by_protocol(parse_selectors(suites), axes, catalogue())
    cells = cells_of(HOST, "", chosen, [level], 0, axes)
    assert {cell.group for cell in cells} == {group}
    assert all(
        f"cannot compute in {group}" in why_impossible(c, level, RecordOptions(), Mbedtls())
        for c in cells
    )


def test_flags_are_read_as_people_type_them():
    assert parse_choices("--protocol", "DTLS 1.2, TLSv1.3", PROTOCOLS) == [TLS13, DTLS12]
    assert parse_groups("X25519:prime256v1, P-256 level") == ["x25519", "secp256r1", "level"]
    with pytest.raises(InputError, match=r"'tls1\.1' is unknown. Choose from tls1\.2"):
        parse_choices("--protocol", "tls1.1", PROTOCOLS)
    with pytest.raises(InputError, match="'x2551' is unknown"):
        parse_groups("x2551")


@pytest.mark.slow
@pytest.mark.parametrize("target", ["host", "esp32c3"])
def test_curve_operations_that_pause_shorten_the_longest_step(swept, target, tmp_path):
    flags = ["--suites", ECDHE_ECDSA, "--restartable", 500, "--no-records", "--no-footprint"]
    measured, _ = run(tmp_path, *flags, "--target", target)
    paused = next(each for each in measured if each.engine != "papi")
    whole = swept[(*Variant(), "ECDHE-ECDSA")]
    pieces, steps = (costs(m, "client", by=lambda span: span.step) for m in (paused, whole))
    assert max(pieces.values()) / pieces.total() < max(steps.values()) / steps.total() / 4
    assert {each.status for each in measured} == {"ok"}
    assert_nothing_hides_in_overhead(measured)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["esp32c3", "cortex-m0", "cortex-m4"])
def test_an_emulated_core_makes_the_same_connections(swept, target, tmp_path):
    measured, _ = run(tmp_path, *EVERY_WAY, *SOME_SUITES, "--target", target, "--no-footprint")
    assert_nothing_hides_in_overhead(measured)
    for each in measured:
        on_host = swept[(*each.cell.variant, each.cell.suite.key_exchange)]
        assert each.status == on_host.status
        for peer, theirs in on_host.peers.items():
            ours = each.peers[peer]
            assert ours.resources.round_trips == theirs.resources.round_trips
            assert ours.resources.sent_bytes == pytest.approx(theirs.resources.sent_bytes, abs=4)
            assert ours.resources.heap_peak_bytes == pytest.approx(
                theirs.resources.heap_peak_bytes, rel=0.1
            )
            assert {span[:2] for span in ours.spans} == {span[:2] for span in theirs.spans}


@pytest.mark.slow
def test_every_suite_of_3_6_completes_in_every_protocol(programs_3_6, tmp_path):
    flags = ["--suites", "all", "--protocol", "all", "--engines", "callgrind", "--no-records"]
    measured, _ = run(tmp_path, *flags)
    classic = sum(not catalogue()[suite_id].is_tls13 for suite_id in programs_3_6.suite_ids)
    done = Counter(m.cell.protocol for m in measured if m.status == "ok")
    assert done == {TLS12: classic, DTLS12: classic, TLS13: 2 * 5 + 2 * 4}
    assert_nothing_hides_in_overhead(measured)
