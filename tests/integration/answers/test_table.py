import io
import json
import os
import shutil
import statistics
import subprocess
import sys
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tlscost as api
from support import FIXTURE, REFERENCE, TLSCOST, rows, tlscost
from tlscost.metrics import COMPONENTS
from tlscost.store.measurements import Measurement, RecordMeasurement
from tlscost.tls.libraries import before_shipping

FIRST_LINE = (FIXTURE / "measurements.jsonl").read_text().splitlines()[0]
CONTRACT = [
    *("target", "library", "protocol", "resume", "client_auth", "suite_id", "suite"),
    *("key_exchange", "level", "group", "payload_bytes", "peer", "status", "reason", "origin"),
    *("metric", "total", "overhead", "auth", "pfs", "certificate", "record", "setup"),
    *("heap_peak_bytes", "heap_largest_bytes", "stack_peak_bytes", "sent_bytes", "round_trips"),
]


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "copy")


@pytest.mark.parametrize("metric", ["cest", "instructions", "cpu_ns"])
def test_every_split_sums_exactly_to_the_total(sweep, metric):
    table = rows("table", sweep, "--metric", metric)
    totals = {(row["suite_id"], row["peer"]): int(row["total"]) for row in table}
    assert len(totals) == 20
    assert list(table[0])[: len(CONTRACT)] == CONTRACT
    for row in table:
        assert sum(int(row[name]) for name in COMPONENTS) == int(row["total"])
        assert 0 < int(row["longest_step"]) < int(row["total"])
    for view in ("operations", "messages"):
        sums = Counter()
        for row in rows("table", sweep, "--metric", metric, "--view", view):
            sums[row["suite_id"], row["peer"]] += int(row["cost"])
        assert sums == totals


def test_components_follow_the_key_exchange(sweep):
    table = rows("table", sweep, "--metric", "instructions")
    assert len(table) == 20
    for row in table:
        exchange, is_client = row["key_exchange"], row["peer"] == "client"
        has_certificate = "RSA" in exchange or "ECDSA" in exchange
        signs_nothing = exchange.startswith("ECDH-") and not is_client
        assert (row["auth"] != "0") == (has_certificate and not signs_nothing)
        assert (row["pfs"] != "0") == ("DH" in exchange)
        assert (int(row["certificate"]) > 5000) == (has_certificate and is_client)
        assert row["forward_secrecy"] == ("yes" if "DHE" in exchange else "no")
        assert row["group"] == (
            "secp192k1" if "ECDH" in exchange else "dh1024" * ("DH" in exchange)
        )
        assert int(row["record"]) > 0
        assert 300_000 < int(row["overhead"]) < 1_000_000


def test_only_messages_that_are_sent_are_listed(sweep):
    listed = rows("table", sweep, "--view", "messages", "--suites", "PSK", "--peer", "client")
    assert [row["message"] for row in listed] == [
        *("client_hello", "server_hello", "server_hello_done", "client_key_exchange"),
        *("client_change_cipher_spec", "client_finished"),
        *("server_change_cipher_spec", "server_finished", "wrapup"),
    ]


def test_cest_follows_the_formula():
    client = json.loads(FIRST_LINE)["peers"]["client"]
    events = Counter()
    for step, _, _, (counts,) in client["spans"]:
        if step not in ("setup", "send", "receive"):
            events.update(dict(zip(client["counters"], counts, strict=True)))
    expected = (
        events["Ir"]
        + 10 * (events["Bcm"] + events["Bim"])
        + 10 * (events["I1mr"] + events["D1mr"] + events["D1mw"])
        + 100 * (events["ILmr"] + events["DLmr"] + events["DLmw"])
    )
    suite_id = json.loads(FIRST_LINE)["cell"]["suite_id"]
    assert int(rows("table", FIXTURE, "--suites", suite_id)[0]["total"]) == expected


def test_means_by_key_exchange():
    totals = [
        int(r["total"]) for r in rows("table", FIXTURE, "--suites", "168,49320", "--peer", "server")
    ]
    psk, ecdhe = rows("table", FIXTURE, "--by", "key-exchange", "--peer", "server")[:2]
    assert list(psk)[:11] == [
        "key_exchange",
        "level",
        "peer",
        "suites",
        "total",
        "stdev",
        *COMPONENTS,
    ]
    assert (psk["suites"], float(psk["total"])) == ("2", statistics.mean(totals))
    assert float(psk["stdev"]) == pytest.approx(statistics.stdev(totals))
    assert (ecdhe["suites"], ecdhe["stdev"]) == ("1", "")
    by_operation = rows("table", FIXTURE, "--by", "key-exchange", "--view", "operations")
    parts = [r["cost"] for r in by_operation if (r["key_exchange"], r["peer"]) == ("PSK", "server")]
    assert sum(map(float, parts)) == float(psk["total"])


def test_formats():
    as_csv = rows("table", FIXTURE)
    as_json = json.loads(tlscost("table", FIXTURE, "--format", "json").stdout)
    assert [{k: "" if v is None else str(v) for k, v in row.items()} for row in as_json] == as_csv
    assert isinstance(as_json[0]["total"], int)
    assert as_json[0]["group"] is None
    for output_format in ("table", "markdown"):
        shown = tlscost("table", FIXTURE, "--format", output_format).stdout
        assert f"{as_json[0]['total']:,}" in shown
        assert "estimated cycles" in shown
        assert "Measured by callgrind" in shown


def test_a_reason_stays_text(copy):
    failed = {**json.loads(FIRST_LINE), "status": "failed", "peers": {}}
    failed["reason"] = '=cmd() | <b>"x",\x1b[2J'
    (copy / "measurements.jsonl").write_text(json.dumps(failed) + "\n")
    assert rows("table", copy)[0]["reason"] == "'" + failed["reason"].replace("\x1b", " ")
    assert r"\| \<b\>" in tlscost("table", copy, "--format", "markdown").stdout
    assert "\x1b" not in tlscost("table", copy).stdout


def test_format_1_opens_whole():
    results = api.load(str(FIXTURE))
    expected = (FIXTURE / "handshakes.csv").read_text().splitlines()
    columns = expected[0].split(",")
    assert results.handshakes[columns].to_csv(index=False).splitlines() == expected
    assert results.manifest["format_version"] == 1
    assert set(results.handshakes["metric"]) == {"cest", "instructions", "cpu_ns"}
    assert len(results.samples) > len(results.handshakes)


@pytest.mark.parametrize(
    ("name", "view"), [("format-1", "records"), ("format-1-imported", "handshakes")]
)
def test_records_and_imports_of_format_1_open_whole(name, view):
    folder = FIXTURE.with_name(name)
    expected = pd.read_csv(folder / f"{view}.csv")
    text = getattr(api.load(folder), view)[list(expected)].to_csv(index=False)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(text)), expected)


def test_damaged_counts_are_refused_whichever_engine_is_read(copy):
    lines = (copy / "measurements.jsonl").read_text().splitlines(keepends=True)
    number = next(n for n, line in enumerate(lines) if '"engine":"papi"' in line)
    lines[number] = lines[number].replace('"reused":[0]', '"reused":[-1]')
    (copy / "measurements.jsonl").write_text("".join(lines))
    refusal = tlscost("table", copy, status=2).stderr
    assert f"line {number + 1} is damaged" in refusal
    with pytest.raises(api.TlscostError, match="is damaged"):
        api.load(copy)


def test_the_reference_sweep_is_complete_and_exact():
    folder = REFERENCE
    frame = api.load(folder).handshakes.query("metric == 'cest'")
    assert len(frame) == 168 * 4 * 2
    assert set(frame["suite_id"]) == {int(r["suite_id"]) for r in rows("suites", "--suites", "all")}
    assert (frame["status"] == "ok").all()
    assert (frame["reused"] == 0).all()
    assert sum(file.stat().st_size for file in folder.rglob("*")) < 5_000_000


def test_files_that_an_editor_saved(copy):
    for name in ("manifest.json", "measurements.jsonl"):
        text = (copy / name).read_text().rstrip().replace("\n", "\r\n\r\n")
        (copy / name).write_bytes(text.encode("utf-8-sig"))
    assert rows("table", copy, "--metric", "cpu_ns") == rows("table", FIXTURE, "--metric", "cpu_ns")
    tlscost("merge", FIXTURE, "--out", copy)
    assert rows("table", copy) == rows("table", FIXTURE)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("manifest.json", "{", "manifest.json is damaged"),
        ("manifest.json", '{"format_version": 1}', "is damaged (Object missing required field"),
        ("manifest.json", '{"format_version": 99}', "Upgrade tlscost"),
        ("measurements.jsonl", FIRST_LINE + "\n{oops\n", "line 2 is damaged"),
        ("measurements.jsonl", "", "no finished configuration"),
    ],
    ids=lambda value: value[:20],
)
def test_damaged_folders(copy, name, content, cause):
    (copy / name).write_text(content)
    assert cause in tlscost("table", copy, status=2).stderr


def test_what_is_not_there_is_named(copy, tmp_path):
    assert "does not exist" in tlscost("table", tmp_path / "absent", status=2).stderr
    assert "no such configuration" in tlscost("table", copy, "--levels", "high", status=2).stderr
    partial = tlscost("table", copy, "--suites", "168,169", "--levels", "low", "--levels", "normal")
    assert "not shown: TLS_PSK_WITH_AES_256_GCM_SHA384, low." in partial.stderr
    (copy / "measurements.jsonl").unlink()
    assert "has no measurements" in tlscost("merge", copy, "--out", tmp_path / "m", status=2).stderr
    (copy / "measurements.jsonl").write_text(FIRST_LINE)
    assert "--engines papi" in tlscost("table", copy, "--metric", "cpu_ns", status=2).stderr
    with pytest.raises(api.TlscostError, match=r"has no manifest\.json"):
        api.load(tmp_path)


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        (Measurement, FIRST_LINE),
        (RecordMeasurement, (FIXTURE / "records.jsonl").read_text().splitlines()[0]),
    ],
    ids=["cell", "records"],
)
@given(data=st.data(), junk=st.sampled_from([None, -1, 1.5, True, "x", [], {}, [[]], 10**30]))
def test_a_changed_line_is_refused_or_written_back_the_same(kind, line, data, junk):
    fields = parent = json.loads(line)
    while True:
        key = data.draw(
            st.sampled_from(list(parent if isinstance(parent, dict) else range(len(parent))))
        )
        if not isinstance(parent[key], dict | list) or data.draw(st.integers(0, 3)) == 0:
            break
        parent = parent[key]
    parent[key] = junk
    try:
        measurement = kind.from_line(json.dumps(fields))
    except ValueError:
        return
    assert json.loads(measurement.to_line()) == fields


def test_a_closed_pipe_is_no_error():
    folder = REFERENCE
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*TLSCOST, "table", folder, "--format", "csv"], **pipes) as table:
        assert table.stdout.readline().startswith(b"target,")
        table.stdout.close()
        assert table.stderr.read().decode() == before_shipping("mbedtls", "2.28") + "\n"
    # A short answer would stay in Python's buffer until it exits.
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with subprocess.Popen([*TLSCOST, "--version"], env=buffered, **pipes) as short:
        short.stdout.close()
        assert short.stderr.read() == b""


@pytest.mark.parametrize("name", ["table", "tree", "recommend", "report", "explain"])
def test_help_does_not_load_pandas(name):
    command = [sys.executable, "-X", "importtime", "-m", "tlscost", name, "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--metric" in result.stdout
    assert "typer" in result.stderr
    assert not {"pandas", "numpy", "matplotlib"} & set(result.stderr.split())
