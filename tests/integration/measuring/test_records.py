"""The record phase: what is measured, the fit, and what is predicted from it."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tlscost as api
from support import FIXTURE, PSK, REFERENCE, cell, rows, tlscost
from tlscost.analysis.data.record_costs import RecordCurve, record_curves
from tlscost.profiler.sweep.workloads import TRANSFER_SIZES, carriers
from tlscost.store.folder import read_records
from tlscost.store.measurements import Transfer
from tlscost.tls.suites import catalogue

GCM, CBC = "AES-128-GCM-SHA256", "AES-128-CBC-SHA256"


def straight_curve(per_record, per_byte, capacity):
    records = {size: -(-size // capacity) for size in TRANSFER_SIZES[1:]}
    transfers = [Transfer(size, count, size + 29 * count, 0, []) for size, count in records.items()]
    costs = [per_record * t.records + per_byte * t.size_bytes for t in transfers]
    return RecordCurve(catalogue()[PSK], False, transfers, costs)


def test_a_default_sweep_covers_every_cipher_and_chacha20(programs):
    classic = [suite for suite in catalogue().values() if suite.is_classic]
    spare = [cell(programs, suite_id) for suite_id in programs.suite_ids]

    def chosen(suite_ids):
        cells = [cell(programs, suite_id) for suite_id in suite_ids]
        return [each.suite for each in carriers(cells, spare, programs.suite_ids)]

    ciphers = [suite.cipher for suite in chosen(suite.id for suite in classic)]
    assert len(ciphers) == 27
    assert set(ciphers) - {suite.cipher for suite in classic} == {"CHACHA20-POLY1305-SHA256"}
    assert [suite.id for suite in chosen([49195])] == [PSK]


@pytest.mark.parametrize("metric", ["cest", "instructions", "cpu_ns"])
def test_both_engines_measure_both_directions(sweep, metric):
    fits = rows("table", sweep, "--view", "records", "--metric", metric)
    assert [(row["cipher"], row["direction"], row["encrypt_then_mac"]) for row in fits] == [
        (CBC, "send", "yes"),
        (CBC, "receive", "yes"),
        (GCM, "send", "no"),
        (GCM, "receive", "no"),
    ]
    assert all(row["status"] == "ok" and float(row["per_byte"]) > 0 for row in fits)
    if metric != "cpu_ns":
        assert all(float(row["median_error_percent"]) < 3 for row in fits)
        assert all(float(row["worst_error_percent"]) < 30 for row in fits)


def test_records_and_wire_bytes_are_those_of_the_specification(sweep):
    def framed(cipher, size):
        header, explicit_nonce, tag, iv, mac = 5, 8, 16, 16, 32
        if cipher == GCM:
            return header + explicit_nonce + size + tag
        return header + iv + (size // 16 + 1) * 16 + mac

    points = rows("table", sweep, "--view", "record-sizes")
    assert {int(point["records"]) for point in points} == {1, 2, 4}
    assert min(int(point["size_bytes"]) for point in points) == 1
    for point in points:
        full, rest = divmod(int(point["size_bytes"]), 16384)
        sizes = [16384] * full + [rest] * bool(rest)
        assert int(point["records"]) == len(sizes)
        assert int(point["wire_bytes"]) == sum(framed(point["cipher"], size) for size in sizes)


def test_predicted_wire_bytes_equal_every_measured_transfer():
    ciphers = record_curves(read_records(REFERENCE), "cest")
    assert len(ciphers) >= 16
    for curves in ciphers.values():
        assert curves["send"].transfers
        for transfer in curves["send"].transfers:
            assert curves["send"].wire_bytes(transfer.size_bytes, 16384) == transfer.wire_bytes


def test_a_size_that_was_not_measured_is_predicted(programs, tmp_path):
    selection = ["--suites", "168,174,176", "--levels", "low", "--engines", "callgrind"]
    tlscost("run", "--out", tmp_path, *selection, "--bytes", "41kB")
    curves = record_curves(read_records(tmp_path), "instructions")
    cells = rows("table", tmp_path, "--metric", "instructions")
    assert len(cells) == 6
    for row in cells:
        for direction, curve in curves[catalogue()[int(row["suite_id"])].cipher].items():
            measured = int(row[f"payload_{direction}"])
            assert curve.predict(41_000) == pytest.approx(measured, rel=0.01)
            assert 3 * curve.fit[0] + 41_000 * curve.fit[1] == pytest.approx(measured, rel=0.01)


def test_records_can_be_added_later_and_repeat_exactly(sweep, tmp_path):
    run = ["run", "--out", tmp_path, "--suites", PSK, "--levels", "low", "--engines", "callgrind"]
    tlscost(*run, "--no-records")
    assert "--no-records" in tlscost("table", tmp_path, "--view", "records", status=2).stderr
    assert "Record phase: 1 of 1" in tlscost(*run).stderr
    stored = (tmp_path / "records.jsonl").read_text()
    assert stored in (sweep / "records.jsonl").read_text()
    (tmp_path / "records.jsonl").write_text(stored[:200])
    tlscost(*run)
    tlscost(*run)
    assert (tmp_path / "records.jsonl").read_text() == stored


@pytest.mark.slow
def test_a_failed_cipher_has_a_reason_and_is_tried_again(programs, tmp_path):
    run = ["run", "--out", tmp_path, "--suites", PSK, "--levels", "low", "--engines", "callgrind"]
    tlscost(*run, "--no-records")
    assert "--view records" in tlscost(*run, "--timeout", "0.001", status=1).stderr
    failed = rows("table", tmp_path, "--view", "records")[0]
    assert (failed["status"], failed["per_byte"]) == ("failed", "")
    assert "no result within" in failed["reason"]
    tlscost(*run)
    assert rows("table", tmp_path, "--view", "records")[0]["status"] == "ok"


def test_merging_keeps_the_records(tmp_path):
    bare = shutil.copytree(FIXTURE, tmp_path / "bare", ignore=shutil.ignore_patterns("records.*"))
    assert api.load(bare).records.empty
    assert "Nothing new" not in tlscost("merge", bare, FIXTURE, "--out", tmp_path / "all").stderr
    assert api.load(tmp_path / "all").records.equals(api.load(FIXTURE).records)


def test_the_reference_fits_hold_for_long_records():
    points = rows("table", REFERENCE, "--view", "record-sizes")
    assert len({point["cipher"] for point in points}) == 27
    long_ones = [point for point in points if point["size_bytes"] in ("4096", "16384", "50000")]
    assert max(abs(float(point["error_percent"])) for point in long_ones) < 2


@pytest.mark.parametrize("capacity", [512, 2048, 16384])
@given(st.integers(1, 10**6), st.integers(1, 1000), st.integers(0, 10**9), st.integers(1, 16384))
def test_a_straight_line_is_recovered(capacity, per_record, per_byte, size, record_bytes):
    curve = straight_curve(per_record, per_byte, capacity)
    assert curve.fit == pytest.approx((per_record, per_byte), rel=1e-5)
    records = -(-size // min(record_bytes, capacity))
    assert curve.predict(size, record_bytes) == pytest.approx(
        per_record * records + per_byte * size
    )
    assert curve.wire_bytes(size, record_bytes) == size + 29 * records
    assert curve.bytes_costing(curve.predict(size)) == size
