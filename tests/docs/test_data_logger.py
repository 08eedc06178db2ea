"""The worked example, against a real InfluxDB that it starts itself."""

import csv
import importlib
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import DEADLINE_S, ROOT, rows, shared
from tlscost.errors import MeasurementError

EXAMPLE = ROOT / "examples/data_logger"
LISTENING, LOOPBACK = "0A", "0100007F"


def run_example(*flags, status=0, **options):
    command = [sys.executable, EXAMPLE / "data_logger.py", *flags, "--format", "csv"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_S, **options)
    assert (result.returncode, "Traceback" in result.stderr) == (status, False), result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout))), result.stderr


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    return importlib.import_module("data_logger")


@pytest.mark.slow
def test_both_posts_arrive_and_are_predicted(programs, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    environment = {**os.environ, "TMPDIR": str(scratch)}
    table, said = run_example("--no-sdk-build", "--out", tmp_path / "out", env=environment)
    assert "The database holds 7 points: 1 from the clear, and 6 over TLS." in said
    assert list(scratch.iterdir()) == []
    host, emulated = (rows("table", tmp_path / "out" / name) for name in ("host", "emulated"))
    clients = [row for row in emulated if row["peer"] == "client"]
    same = ("suite", "group", "payload_bytes", "round_trips", "status")
    assert [[r[name] for name in same] for r in host] == [[r[n] for n in same] for r in clients]

    assert len(table) == 12 and {row["origin"] for row in table} == {"predicted"}
    cpu = {(r["group"], r["clock_mhz"], r["accelerators"]): float(r["cpu_ms"]) for r in table}
    for group in ("secp256r1", "secp521r1"):
        assert cpu[group, "160", "off"] == pytest.approx(1.5 * cpu[group, "240", "off"], rel=0.02)
        assert cpu[group, "160", "on"] != cpu[group, "160", "off"] > cpu["", "160", "off"] == 0
    assert "Pass a new --out" in run_example("--out", tmp_path / "out", status=2)[1]


def test_the_server_is_on_loopback_alone_and_a_lost_point_shows(example, tmp_path, monkeypatch):
    monkeypatch.setenv("INFLUXDB_HTTP_BIND_ADDRESS", "127.0.0.2:0")
    with example.influx.serving(example.influx.find_influxd(), tmp_path, https=False) as server:
        process = Path(f"/proc/{server.process_id}")
        sockets = {str(each.readlink()) for each in (process / "fd").iterdir()}
        tables = (process / "net" / name for name in ("tcp", "tcp6", "udp", "udp6"))
        lines = [line.split() for t in tables if t.exists() for line in t.read_text().splitlines()]
        own = [(line[1][:-5], line[3]) for line in lines if f"socket:[{line[9]}]" in sockets]
        assert own == [(LOOPBACK, LISTENING)] * 2
        assert "usage statistics" not in (tmp_path / "influxd.log").read_text()

        server.query("logger", "CREATE DATABASE logger")
        server.exchange(example.REQUEST)
        example.require_points(server, 1)
        with pytest.raises(MeasurementError, match="2 points were posted"):
            example.require_points(server, 2)
    assert not process.exists()


def test_the_published_times_are_the_thesiss():
    with shared("reference/papers_primitives.csv").open() as file:
        theirs = {
            (
                row["operation"].removesuffix("_post"),
                row["mhz"],
                row["hw_accel"],
                float(row["value"]),
            )
            for row in csv.DictReader(file)
            if row["operation"].endswith("_post")
        }
    _, *ours = csv.reader((EXAMPLE / "table_6_1.csv").read_text().splitlines())
    assert {(*row[:3], float(row[3])) for row in ours} == theirs


@pytest.mark.slow
def test_without_influxd_debians_is_unpacked(example, tmp_path, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "influxd" else which(name))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    influxd = example.influx.find_influxd()
    assert influxd.is_relative_to(tmp_path / "cache")
    assert example.post_in_the_clear(influxd, tmp_path) > 100


@pytest.mark.slow
def test_the_documented_comparison():
    page = (ROOT / "docs/studies/data-logger.md").read_text()
    lines = [
        line.strip("| ").split(" | ") for line in page.splitlines() if line.startswith("| HTTP")
    ]
    table, _ = run_example()
    assert lines
    for line, row in zip(lines, table, strict=True):
        _, clock, accelerators, published, predicted, _, error = line
        assert (clock, accelerators) == (row["clock_mhz"], row["accelerators"])
        assert float(published.replace(",", "")) == float(row["published_ms"])
        # Each run has a new key.
        assert float(predicted.replace(",", "")) == pytest.approx(float(row["predicted_ms"]), 0.02)
        stated = float(error.rstrip("%").replace("\N{MINUS SIGN}", "-"))
        assert stated == pytest.approx(float(row["error_percent"]), abs=3)
