import csv
import shutil
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tlscost as api
from support import ECDHE_ECDSA, PSK, by_hand, rows, shared, tlscost
from tlscost.metrics import COMPONENTS
from tlscost.profiler.importers.foreign_dump import Dump, parse_name, read_dump

SIMULATION = ["--cache-sim=yes", "--branch-sim=yes"]
CLIENT, SERVER = (f"{peer}.callgrind.out.{PSK}.64.64" for peer in ("client", "server"))


def import_into(out, dumps, *flags, level="low", status=0):
    return tlscost("import", dumps, "--level", level, "--out", out, *flags, status=status).stderr


@pytest.fixture
def dumps(sweep, tmp_path):
    (tmp_path / "dumps").mkdir()
    for name in (CLIENT, SERVER):
        shutil.copy(sweep / "raw/low" / name, tmp_path / "dumps")
    return tmp_path / "dumps"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def profile_by_hand(programs, folder, suite_id, options):
    def command(peer):
        dump = f"--callgrind-out-file={folder}/{peer}.callgrind.out.{suite_id}.100.100"
        valgrind = ["valgrind", "--tool=callgrind", "--quiet", "--vgdb=no", *options, dump]
        return [*valgrind, programs.path(peer), suite_id, 100, "--level", "low"]

    assert [status for status, _ in by_hand(command("server"), command("client"))] == [0, 0]


def test_the_thesiss_samples(out):
    import_into(out, shared("samples/callgrind"), level="normal")
    totals = {
        metric: [int(row["total"]) for row in rows("table", out, "--metric", metric)]
        for metric in ("instructions", "cest")
    }
    assert totals == {
        "instructions": [1150779, 1169072, 160847948, 81552161],
        "cest": [1303069, 1333402, 169387858, 86149881],
    }
    for row in rows("table", out):
        assert sum(int(row[name]) for name in COMPONENTS) == int(row["total"])
        assert (row["library"], row["heap_peak_bytes"], row["setup"]) == ("2.7.0", "", "")
    with shared("reference/thesis_operations.csv").open() as file:
        table = [row for row in csv.DictReader(file) if row["level"] == "normal"]
    published = {row["operation"]: int(row["cest_mean"]) for row in table}
    published["chain_ecdsa_verify"] = published["ecdsa_verify"]
    ours = [
        r for r in rows("table", out, "--view", "operations") if r["component"] in ("auth", "pfs")
    ]
    assert len(ours) == 7
    for row in ours:
        assert int(row["cost"]) == pytest.approx(published[row["operation"]], rel=0.02)
    explained = rows("explain", out, "--suites", PSK, "--peer", "client")
    functions = [row["function"] for row in explained if row["section"] == "function"]
    assert "sha256" in functions[0]
    assert "do_lookup_x" not in functions[:3]
    every = rows("explain", out, "--suites", PSK, "--peer", "client", "--top", 10_000)
    own = sum(int(row["cost"]) for row in every if row["section"] == "function")
    assert own == pytest.approx(totals["cest"][0], rel=0.01)


def test_our_own_profiles_are_split_as_the_sweep_split_them(sweep, out):
    import_into(out, sweep / "raw/low")

    def costs(folder):
        found = Counter()
        for row in rows("table", folder, "--view", "operations"):
            for name in (row["operation"], "total"):
                found[row["suite_id"], row["peer"], name] += int(row["cost"])
        return found

    imported, measured = costs(out), costs(sweep)
    assert imported.keys() == measured.keys()
    assert len(measured) > 20
    for key, cost in measured.items():
        # Only the Finished record's share of the cipher is a rough estimate.
        slack = 0 if key[2] == "total" else 10_000
        assert imported[key] == pytest.approx(cost, abs=slack), key


@pytest.mark.slow
def test_a_fresh_callgrind_run(programs, tmp_path, out):
    profile_by_hand(programs, tmp_path, ECDHE_ECDSA, SIMULATION)
    refusal = import_into(out, tmp_path, level="high", status=2)
    assert "secp192k1" in refusal
    assert not out.exists()
    import_into(out, tmp_path, "--library-version", "2.28 (mine)")
    client, server = rows("table", out)
    assert (client["library"], client["payload_bytes"]) == ("2.28 (mine)", "100")
    assert int(client["auth"]) > 2 * int(server["auth"]) > 0
    assert int(client["payload_send"]) > 0
    assert "elsewhere, and imported" in tlscost("table", out).stdout


def test_a_file_without_cache_simulation_is_named(programs, dumps, out):
    profile_by_hand(programs, dumps, PSK, [])
    message = import_into(out, dumps, status=2)
    assert f"client.callgrind.out.{PSK}.100.100: it was made without cache and branch" in message
    assert len(rows("table", out)) == 2


def test_other_files_and_subfolders_are_counted(dumps, out):
    (dumps / "notes.txt").write_text("hello")
    shutil.copy(dumps / CLIENT, dumps / f"{CLIENT}.bak")
    shutil.copytree(dumps, dumps / "old")
    assert "Passed over 2 other files and 1 subfolder" in import_into(out, dumps)
    stored = (out / "measurements.jsonl").read_text()
    import_into(out, dumps)
    import_into(out, out / "raw/low")
    assert (out / "measurements.jsonl").read_text() == stored


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        (CLIENT, lambda text: text[: len(text) // 2], "truncated"),
        (CLIENT, lambda text: text[: text.index("totals:")], "truncated"),
        (CLIENT, lambda text: "", "truncated"),
        (CLIENT, lambda text: text.replace("=mbedtls_ssl_handshake_step", "=x"), "never calls"),
        (CLIENT, lambda text: text.replace("=tls_prf_generic", "=x"), "no cost was seen for prf"),
        (
            CLIENT,
            lambda text: text.replace("derive_keys\ncalls=1", "derive_keys\ncalls=2"),
            "holds 2",
        ),
        (CLIENT.replace("64.64", "1.1").replace("client", "server"), str, "no TLS 1.2 server"),
        (CLIENT.replace(str(PSK), str(ECDHE_ECDSA)), str, "no cost was seen for"),
        (CLIENT.replace(str(PSK), "175"), str, "records do not use CBC"),
        (CLIENT.replace(str(PSK), "7"), str, "has the id 7"),
    ],
)
def test_a_bad_file_is_named_and_the_rest_are_kept(dumps, out, name, change, cause):
    (dumps / name).write_text(change((dumps / CLIENT).read_text()))
    named = [line for line in import_into(out, dumps, status=2).splitlines() if name in line]
    assert len(named) == 1
    assert cause in named[0]
    assert len(rows("table", out)) == (1 if name == CLIENT else 2)


def test_a_file_under_another_suites_name_is_refused(sweep, dumps, out):
    shutil.copy(sweep / f"raw/low/client.callgrind.out.{ECDHE_ECDSA}.64.64", dumps / CLIENT)
    assert "ecdh_keygen" in import_into(out, dumps, status=2)


def test_peers_and_levels_can_come_one_at_a_time(dumps, tmp_path, out):
    import_into(tmp_path / "whole", dumps)
    (tmp_path / "server").mkdir()
    (dumps / SERVER).rename(tmp_path / "server" / SERVER)
    assert "alone: 1 configuration" in import_into(out, dumps)
    assert [row["peer"] for row in rows("table", out)] == ["client"]
    assert "no such configuration" in tlscost("table", out, "--peer", "server", status=2).stderr
    import_into(tmp_path / "other", tmp_path / "server")
    tlscost("merge", out, tmp_path / "other", "--out", tmp_path / "merged")
    import_into(out, tmp_path / "server")
    assert (
        rows("table", out)
        == rows("table", tmp_path / "whole")
        == rows("table", tmp_path / "merged")
    )
    import_into(out, dumps, level="high")
    assert set(api.load(out).handshakes["level"]) == {"low", "high"}


def test_unequal_payloads_pair_up(dumps, out):
    (dumps / CLIENT).rename(dumps / CLIENT.replace("64.64", "500.0"))
    (dumps / SERVER).rename(dumps / SERVER.replace("64.64", "0.500"))
    assert "2 files as 1 configuration" in import_into(out, dumps)
    assert {(row["payload_bytes"], row["reply_bytes"]) for row in rows("table", out)} == {
        ("500", "0")
    }
    assert "function" in {row["section"] for row in rows("explain", out, "--peer", "server")}


def test_what_cannot_be_imported_is_refused(sweep, dumps, tmp_path, out):
    assert "does not exist" in import_into(out, tmp_path / "absent", status=2)
    assert "import each by itself" in import_into(out, tmp_path, status=2)
    assert "one level" in import_into(out, dumps, level="all", status=2)
    assert "cannot share" in import_into(shutil.copytree(sweep, out), dumps, status=2)


@settings(max_examples=60)
@given(data=st.data())
def test_a_rewired_graph_is_refused_or_has_no_negative_cost(sweep, tmp_path_factory, data):
    lines = (sweep / "raw/low" / CLIENT).read_text().splitlines()
    calls = [number for number, line in enumerate(lines) if line.startswith("cfn=")]
    for _ in range(data.draw(st.integers(1, 30))):
        place, other = data.draw(st.sampled_from(calls)), data.draw(st.sampled_from(calls))
        lines[place] = lines[other]
    path = tmp_path_factory.getbasetemp() / CLIENT
    path.write_text("\n".join(lines) + "\n")
    result = read_dump(parse_name(path))
    if isinstance(result, Dump):
        assert min(count for span in result.costs.spans for count in span.samples[0]) >= 0
    else:
        assert result
