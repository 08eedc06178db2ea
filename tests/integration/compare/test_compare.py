"""`tlscost compare`, on real runs and on copies of them with one thing changed."""

import re
import shutil
from dataclasses import replace

import pytest

from support import ECDHE_ECDSA, FIXTURE, HOSTILE, PSK, changed, ids, made_up_results, rows, tlscost
from support.in_process import ask
from tlscost.analysis.compare.budgets import parse_budgets
from tlscost.analysis.compare.functions import compare_functions
from tlscost.analysis.compare.handshakes import compare
from tlscost.analysis.compare.pairing import pair_cells
from tlscost.analysis.compare.verdict import verdict
from tlscost.analysis.data.dataset import Dataset
from tlscost.errors import InputError
from tlscost.metrics import PEERS
from tlscost.store.callgrind import Call, Profile, format_profile
from tlscost.store.cell import Cell
from tlscost.store.folder import open_journal
from tlscost.store.manifest import DEFAULT_PEER, read_manifest
from tlscost.store.measurements import Measurement
from tlscost.tls.suites import catalogue

MACRO = "MBEDTLS_ECP_NIST_OPTIM"
EMULATED = FIXTURE.with_name("format-1-emulated")
TLS13_AES_128 = 0x1301


def compared(old, new, budget=None, metric=None, probed=None):
    data = (each if isinstance(each, Dataset) else Dataset.read(each) for each in (old, new))
    budgets = parse_budgets([], None if budget is None else str(budget))
    return compare(*data, metric, lambda _cell: True, PEERS, budgets, lambda _library: probed or {})


def costing(folder, engine="callgrind", **costs):
    cells = {(engine, kind, "normal"): {"client": {"prf": cost}} for kind, cost in costs.items()}
    return made_up_results(folder, cells)


@pytest.fixture(scope="module")
def runs(programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    flags = ["--suites", ids([PSK, ECDHE_ECDSA]), "--levels", "normal", "--engines", "callgrind"]
    tlscost("run", "--out", folder / "old", *flags, "--no-records")
    tlscost("run", "--out", folder / "new", *flags, "--no-records", "--undefine", MACRO)
    return folder / "old", folder / "new"


@pytest.mark.slow
def test_a_slower_build_is_traced_to_its_operations_function_and_macro(runs):
    lines = tlscost("compare", *runs, "--fail-above", "2%", status=3).stdout.splitlines()
    assert lines[0] == "Failed: 2 of 4 handshake costs rose by more than 2%."
    text = " ".join(" ".join(lines).split())
    assert "That rise in cost is mostly in ecd" in text
    assert "under mbedtls_mpi_" in text
    assert "ecp_mod_p256 vanished" in text
    assert f"Set by a flag: {MACRO} (set to unset)." in lines
    assert not any("Beware" in line for line in lines)


@pytest.mark.slow
def test_the_rows_add_up_and_agree_with_table(runs):
    found = rows(
        "compare", *runs, "--peer", "client", "--key-exchanges", "ECDHE-ECDSA", "--top", 999
    )

    def section(name):
        return [row for row in found if row["section"] == name]

    (cell,) = section("cell")
    (total,) = rows("table", runs[1], "--peer", "client", "--suites", ECDHE_ECDSA)
    assert (cell["new"], cell["outcome"]) == (total["total"], "dearer")
    assert float(cell["change_percent"]) > 100
    for name, error in (("component", 0), ("operation", 0), ("function", 1e-3)):
        change = sum(int(row["change"]) for row in section(name))
        assert change == pytest.approx(int(cell["change"]), rel=error, abs=0)
    assert [(row["kind"], row["setting"]) for row in section("setting")] == [("chosen", MACRO)]
    assert {"heap_peak_bytes", "round_trips", "longest_step"} < {
        row["quantity"] for row in section("resource")
    }


@pytest.mark.slow
def test_a_run_against_itself_or_a_slower_one_passes(runs):
    output = tlscost("compare", runs[0], runs[0], "--fail-above", "0").stdout
    assert output.startswith("Passed: none of 4 handshake costs")
    assert not compared(runs[1], runs[0], 2).fails


@pytest.mark.slow
def test_without_profiles_the_probed_function_is_named(runs, tmp_path):
    shutil.copytree(runs[0], tmp_path / "old", ignore=shutil.ignore_patterns("raw"))
    names = ("ecdh_keygen", "ecdsa_sign", "ecdsa_verify", "ecdh_secret", "chain_ecdsa_verify")
    probed = {f"does_{name}": name for name in names}
    finding = compared(tmp_path / "old", runs[1], probed=probed).findings()[0]
    assert " is does_" in finding
    assert "OLD has no profile of this handshake" in finding
    shutil.copytree(runs[0] / "raw", tmp_path / "old/raw")
    for profile in (tmp_path / "old/raw/normal").iterdir():
        profile.write_text(profile.read_text()[:2000])
    assert "is no whole callgrind file" in compared(tmp_path / "old", runs[1]).findings()[0]


def test_copies_of_a_function_are_merged_and_set_up_is_left_out(tmp_path):
    def write(name, calls):
        profile = Profile(["Ir"])
        for (caller, callee), cost in calls.items():
            profile.add_call(caller, callee, Call(1, [cost]))
            profile.own[callee][0] += cost
        (tmp_path / name).write_text(format_profile(profile, name))
        return tmp_path / name

    step = "mbedtls_ssl_handshake_step"
    old = write("old", {(step, "f.part.0"): 10, (step, "f'2"): 5, (step, "gone"): 7})
    new = write("new", {(step, "f.isra.0.cold"): 40, ("[setup]", "f.isra.0.cold"): 900})
    functions = compare_functions(old, new, "instructions")
    assert functions.costs == {"f": (15, 40), "gone": (7, 0)}
    assert functions.most_moved(1) == ["f", "gone"]


def test_the_budget_is_a_strict_bound(tmp_path):
    old = costing(tmp_path / "old", PSK=1000)
    assert not compared(old, costing(tmp_path / "at", PSK=1020), 2).fails
    assert compared(old, costing(tmp_path / "over", PSK=1021), 2).fails
    slight = compared(old, costing(tmp_path / "slight", PSK=1001), 0)
    assert slight.fails
    assert "+0.10%" in verdict(slight)[0].detail


@pytest.mark.parametrize("status", ["failed", "unsupported", "missing"])
def test_a_cell_that_lost_its_number_fails_a_budget(tmp_path, status):
    old = Dataset.read(costing(tmp_path, PSK=1000, RSA=5000))
    (key, lost), kept = old.measurements.items()
    entries = [kept] + [(key, lost.replace(status=status, peers={}))] * (status != "missing")
    new = replace(old, measurements=dict(entries))
    result = compared(old, new, 2)
    assert result.fails
    told = str(verdict(result)[0])
    assert told.startswith("Failed: measured in OLD, but 1 ")
    assert ("1 missing" if status == "missing" else "1 now failed") in told
    assert "One is the client of TLS_PSK_" in told
    assert not compared(old, new).fails
    assert not compared(new, old, 2).fails


def test_a_default_peer_never_meets_a_budget_for_a_real_peer(tmp_path):
    costs = {("callgrind", "PSK", "normal"): {peer: {"prf": 1000} for peer in PEERS}}
    real = Dataset.read(made_up_results(tmp_path, costs))
    alone = replace(real, manifest=changed(real.manifest, build={"stand_in": {"peer": "server"}}))
    result = compared(real, alone, 2)
    assert result.fails
    assert [(c.peer, c.outcome, c.reason) for c in result.lost] == [
        ("server", "missing", DEFAULT_PEER)
    ]
    assert [change.outcome for change in compared(alone, real, 2).changes] == ["same", "added"]
    for section in compared(alone, alone, 2).all_rows(1)[:3]:
        assert [row["reason"] for row in section.rows] == [None, DEFAULT_PEER]
    with pytest.raises(InputError, match="would guard nothing"):
        compare(
            alone, alone, None, lambda _cell: True, ["server"], result.budgets, lambda _library: {}
        )


@pytest.mark.parametrize(
    ("flag", "present", "absent"),
    [
        ("--suites", "PSK", "ECDHE-RSA"),
        ("--suites", "PSK", "*ECDSA*"),
        ("--suites", "PSK", "RSA"),
        ("--protocol", "tls1.2", "tls1.3"),
        ("--resume", "none", "ticket"),
        ("--groups", "level", "x25519"),
    ],
)
def test_a_budget_refuses_what_neither_run_measured(tmp_path, flag, present, absent):
    folder = costing(tmp_path, PSK=1000, RSA=5000)
    with open_journal(folder, read_manifest(folder)) as journal:
        _, (cell, engine) = journal.cells.entries
        journal.cells.append(
            [
                Measurement(
                    cell=cell, engine=engine, status="unsupported", reason="this build lacks it"
                )
            ]
        )
    budget = ["compare", folder, folder, "--fail-above", "2%"]
    assert ask(*budget, flag, present, "--protocol", "all").stdout.startswith("Passed")
    with pytest.raises(InputError, match=f"neither folder holds .*{re.escape(absent)}"):
        ask(*budget, flag, f"{present},{absent}")


def with_cells(data, *changes, factor=1, **manifest):
    """Copies of the folder's one cell. The nth costs n times as much."""
    ((cell, engine), measurement), *_ = data.measurements.items()
    client = measurement.peers["client"]
    measurements = {}
    for times, change in enumerate(changes, 1):
        spans = [
            span._replace(samples=[[times * factor * n for n in span.samples[0]]])
            for span in client.spans
        ]
        peers = {"client": client.replace(spans=spans)}
        copy = measurement.replace(cell=cell.replace(**change), peers=peers)
        measurements[copy.cell, engine] = copy
    return replace(data, measurements=measurements, manifest=changed(data.manifest, **manifest))


def test_a_servers_reply_may_change_its_length(tmp_path):
    data = Dataset.read(costing(tmp_path, PSK=1000))
    old, new = ([{"reply_bytes": n}, {"resume": "id", "reply_bytes": n + 1}] for n in (10, 20))
    result = compared(*(with_cells(data, *each, server="localhost:1") for each in (old, new)))
    assert (len(result.compared), result.pairing.across) == (2, {})
    with pytest.raises(InputError, match=r"payload 0, reply 10\).*payload 0, reply 20\)"):
        compared(with_cells(data, *old), with_cells(data, *new))


def test_means_keep_unlike_cells_apart(tmp_path):
    data = Dataset.read(costing(tmp_path, PSK=1000))
    changes = [{}, {"level": "high"}, {"resume": "id"}, {"group": "x25519"}]
    result = compared(with_cells(data, *changes), with_cells(data, *changes, factor=2))
    sections = {section.name: section for section in result.tables(10)}
    for name in ("component", "operation"):
        assert [tuple(row.values())[1:7] for row in sections[name].rows] == [
            ("none", "normal", "x25519", "client", 1, 4000),
            ("id", "normal", "level", "client", 1, 3000),
            ("none", "high", "level", "client", 1, 2000),
            ("none", "normal", "level", "client", 1, 1000),
        ]


def test_markdown_starts_with_the_verdict_and_keeps_text_as_text(tmp_path):
    old, new = (costing(tmp_path / name, PSK=1000) for name in ("old", "new"))
    manifest = read_manifest(new)
    with open_journal(new, manifest) as journal:
        ((cell, engine),) = journal.cells.entries
        journal.cells.append(
            [Measurement(cell=cell, engine=engine, status="failed", reason=HOSTILE)]
        )
    manifest.build.configuration["MBEDTLS_X"] = HOSTILE
    manifest.write(new)
    output = tlscost(
        "compare", old, new, "--fail-above", 2, "--format", "markdown", status=3
    ).stdout
    assert output.startswith("**Failed: nothing is left to compare.")
    assert output.count("<details>") == output.count("</details>") == 2
    assert output.count(r"\<script\>") == 4
    assert "<script>" not in output


def test_what_cannot_be_compared_is_bad_input(tmp_path):
    counted, other = costing(tmp_path / "a", PSK=1), costing(tmp_path / "b", RSA=1)
    timed = costing(tmp_path / "c", "papi", PSK=1)
    for new, metric, cause in (
        (EMULATED, None, "the targets differ"),
        (other, None, "share no configuration"),
        (timed, None, "share no metric"),
        (timed, "cest", "c holds no cest"),
    ):
        with pytest.raises(InputError, match=cause):
            compared(counted, new, metric=metric)
    flags = ["--suites", f"PSK,{ECDHE_ECDSA}", "--fail-above", "2%"]
    assert "neither folder holds" in tlscost("compare", counted, counted, *flags, status=2).stderr


def test_other_keys_and_timings_only_warn():
    old = Dataset.read(FIXTURE)
    new = replace(old, manifest=old.manifest.replace(credentials={"normal": "other"}))
    assert compared(old, new).metric == "cest"
    result = compared(old, new, 0, "cpu_ns")
    assert not result.fails
    keys, timings = result.warnings()
    assert "--credentials" in keys
    assert "cpu_ns drifts" in timings


def test_settings_stay_short_between_releases_with_the_users_first():
    old = Dataset.read(FIXTURE)
    macros = {f"MBEDTLS_ADDED_{number}": "" for number in range(99)}
    macros |= {"MBEDTLS_ZZZ": "4", "MBEDTLS_SHA256_SMALLER": ""}
    build = {
        "configuration": old.manifest.build.configuration | macros,
        "defines": {"MBEDTLS_ZZZ": "4"},
        "flags": ["-Os", *old.manifest.build.flags[1:]],
    }
    new = changed(old.manifest, build=build, library={"version": "3.6.6"}, link={"mtu_bytes": 500})
    section, *_ = compared(old, replace(old, manifest=new)).tables(10)
    assert [tuple(row.values()) for row in section.rows] == [
        ("MBEDTLS_ZZZ", "unset", "4"),
        ("mtu_bytes", "0", "500"),
        ("mbedTLS", "2.28.3", "3.6.6"),
        ("flags", "-O2", "-Os"),
        ("MBEDTLS_SHA256_SMALLER", "unset", "set"),
    ]
    assert section.caption.startswith("99 other macros")


def test_settings_of_one_kind_keep_the_releases_order():
    tuned = FIXTURE.with_name("release") / "tune"
    result = compared(tuned / "winner", tuned / "candidates/start/run")
    names = [each.setting for each in result.settings if each.kind == "build"]
    assert names[-2:] == ["config", "peer built from the default"]


def test_an_emulated_target_is_compared_by_operation_and_record():
    old = Dataset.read(EMULATED)

    def doubled(parts):
        return [part._replace(samples=[[2 * n for n in s] for s in part.samples]) for part in parts]

    measurements = {
        key: each.replace(
            peers={p: c.replace(spans=doubled(c.spans)) for p, c in each.peers.items()}
        )
        for key, each in old.measurements.items()
    }
    records = {
        key: each.replace(
            directions={
                way: costs.replace(transfers=doubled(costs.transfers))
                for way, costs in each.directions.items()
            },
        )
        for key, each in old.records.items()
    }
    result = compared(old, replace(old, measurements=measurements, records=records), 2)
    assert (result.metric, result.fails) == ("instructions", True)
    assert "a device has no call graph" in result.findings()[0]
    sections = {section.name: section.rows for section in result.tables(10)}
    for name in ("cell", "operation", "record"):
        # The counter's own overhead is taken off, and was not doubled.
        assert 100 <= sections[name][0]["change_percent"] < 110


def cells(*changes):
    usual = {"library": "", "suite_id": ECDHE_ECDSA, "level": "normal", "group": "secp256r1"}
    return [Cell(**{**usual, "payload_bytes": 64, **change}) for change in changes]


PLAIN = {"suite_id": PSK, "group": ""}
TLS13 = {"protocol": "tls1.3", "suite_id": TLS13_AES_128, "key_exchange": "ECDHE-ECDSA"}
OWN = {"level": "own"}


@pytest.mark.parametrize(
    ("old", "new", "matched", "across"),
    [
        ([{}], [{"library": "3.6"}], 1, []),
        ([{}], [{"protocol": "dtls1.2"}], 1, ["protocol"]),
        ([{}], [TLS13, TLS13 | {"key_exchange": "ECDHE-RSA"}], 1, ["protocol"]),
        ([{}, PLAIN], [{"group": "x25519"}, PLAIN], 2, ["group"]),
        ([{}, PLAIN], [OWN | {"group": "secp384r1"}, OWN | PLAIN], 2, ["level", "group"]),
        ([{}], [{"group": "x25519"}, {"group": "x448"}], 0, []),
        ([{}], [{"resume": "id"}, {"resume": "ticket"}], 0, []),
        ([{}, {"resume": "id"}], [{}, {"resume": "ticket"}], 1, []),
    ],
)
def test_cells_pair_across_an_axis_only_where_that_is_unambiguous(old, new, matched, across):
    pairing = pair_cells(cells(*old), cells(*new))
    assert (len(pairing.matched), list(pairing.across)) == (matched, across)


def test_a_key_exchange_and_a_cipher_name_one_suite():
    suites = catalogue().values()
    assert len({(suite.key_exchange, suite.cipher) for suite in suites}) == len(suites)
