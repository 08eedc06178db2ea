"""Real handshakes on the cores that QEMU emulates."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path

import pytest

import tlscost as api
from support import (
    DEADLINE_S,
    ECDHE_ECDSA,
    EVERY_CORE,
    ONE_PER_KEY_EXCHANGE,
    PSK,
    ROOT,
    RSA,
    device_request,
    ids,
    rows,
    tlscost,
)
from tlscost.metrics import COMPONENTS, PEERS
from tlscost.profiler.build.firmware import build_firmware, prepare_firmware
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.platforms.qemu import platform
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.result_lines import parse_lines
from tlscost.targets import TARGETS

QUICK = ("--levels", "low", "--no-footprint", "--no-records")


def firmware(target):
    return prepare_firmware(TARGETS[target], BuildRequest(), 2, Progress())


@pytest.fixture(scope="module")
def on_c3(keys, tmp_path_factory):
    out = tmp_path_factory.mktemp("c3") / "results"
    tlscost(
        "run", "--target", "ESP32-C3", "--out", out, "--suites", ids(ONE_PER_KEY_EXCHANGE), *QUICK
    )
    return out


@pytest.mark.parametrize("target", EVERY_CORE)
def test_the_counter_against_a_loop_of_known_length(target):
    # The longest passes 2^32 ticks: of instructions on RISC-V, and of the timer on Arm.
    past_a_wrap = 2**31 + 1 if target == "esp32c3" else 700_000_001
    with platform.emulate(firmware(target)) as device:
        for rounds in (0, 1, 2, 3, 7, 12345, past_a_wrap):
            proof = parse_lines(device.ask(f"prove rounds={rounds}", DEADLINE_S)).one("proof")
            assert int(proof["counted"]) == 2 * rounds


def test_the_same_operations_and_bytes_as_on_the_host(on_c3, sweep):
    def operations(folder):
        table = rows("table", folder, "--view", "operations")
        return [(row["suite_id"], row["peer"], row["operation"]) for row in table]

    assert operations(on_c3) == operations(sweep)
    pairs = list(zip(rows("table", on_c3), rows("table", sweep), strict=True))
    assert len(pairs) == 20
    for device, host in pairs:
        labels = [device[name] for name in ("target", "origin", "metric", "status", "fits_ram")]
        assert labels == ["esp32c3", "emulated", "instructions", "ok", "yes"]
        assert sum(int(device[name]) for name in COMPONENTS) == int(device["total"])
        assert device["round_trips"] == host["round_trips"]
        # An ECDSA signature's length varies, and a 32-bit core draws other numbers for it.
        assert abs(int(device["sent_bytes"]) - int(host["sent_bytes"])) <= 2
        assert device["heap_largest_bytes"] == host["heap_largest_bytes"]
        assert 0.9 < int(device["heap_peak_bytes"]) / int(host["heap_peak_bytes"]) <= 1
        assert 0.4 < int(device["stack_peak_bytes"]) / int(host["stack_peak_bytes"]) < 1.2


def test_counts_repeat_in_any_company(on_c3, keys, tmp_path):
    again = ["--target", "esp32c3", "--suites", ids([RSA, ECDHE_ECDSA]), *QUICK]
    said = tlscost("run", *again, "--jobs", "1", "--exact", "--out", tmp_path / "again").stderr
    assert "--exact has no effect" in said
    assert rows("table", tmp_path / "again") == rows("table", on_c3, "--suites", again[3])
    tlscost("run", *again, "--seed", "2", "--out", tmp_path / "other")
    assert rows("table", tmp_path / "other") != rows("table", tmp_path / "again")

    # A board runs one cell after another, with no fresh start between them.
    psk, rsa = device_request(PSK), device_request(RSA)
    with platform.emulate(firmware("esp32c3")) as device:
        first, _, third = (device.run(order, DEADLINE_S) for order in (psk, rsa, psk))
    assert first == third


@pytest.mark.parametrize("target", EVERY_CORE)
def test_the_probes_add_next_to_nothing(target, keys):
    probed = firmware(target)
    totals = []
    for each in (probed, build_firmware(probed.library, 2, probed=False)):
        with platform.emulate(each) as device:
            lines = parse_lines(device.run(device_request(RSA), DEADLINE_S))
        empty = int(lines.one("overhead")["counts"])
        totals.append(
            sum(int(s["counts"]) - empty * int(s["intervals"]) for s in lines.all("span"))
        )
        assert len(lines.all("connected")) == 2
    assert totals[1] > 10_000_000
    assert 0 < totals[0] - totals[1] < 300 * len(PEERS)


@pytest.mark.slow
def test_a_faster_multiplier_shows(on_c3, tmp_path):
    totals = {}
    for target in ("cortex-m0", "cortex-m4"):
        tlscost("run", "--target", target, "--out", tmp_path / target, "--suites", RSA, *QUICK)
        (row,) = rows("table", tmp_path / target, "--peer", "server")
        assert (row["target"], row["fits_ram"]) == (target, "")
        totals[target] = int(row["total"])
    (row,) = rows("table", on_c3, "--suites", RSA, "--peer", "server")
    assert totals["cortex-m4"] < int(row["total"]) < totals["cortex-m0"]
    joined = ["--out", tmp_path / "both"]
    assert (
        "the target is" in tlscost("merge", on_c3, tmp_path / "cortex-m0", *joined, status=2).stderr
    )


def test_a_cell_too_large_for_the_chip_keeps_its_numbers(keys, tmp_path):
    selection = ["--suites", ids([PSK, RSA]), "--levels", "high", "--no-footprint", "--no-records"]
    result = tlscost("run", "--target", "esp32c3", "--out", tmp_path / "out", *selection)
    assert (
        "Too large for the real chip's RAM, with both peers on it: 1 configuration" in result.stderr
    )
    psk, rsa = rows("table", tmp_path / "out", "--peer", "server")
    assert (psk["fits_ram"], psk["reason"], rsa["fits_ram"], rsa["status"]) == (
        "yes",
        "",
        "no",
        "ok",
    )
    assert rsa["reason"].startswith("would not fit the real chip's RAM")
    assert "Fits RAM is no where" in tlscost("table", tmp_path / "out").stdout


def test_records_and_a_long_payload(keys, tmp_path):
    selection = ["--suites", "PSK-AES128-CBC-SHA256", "--levels", "low", "--no-footprint"]
    out = tmp_path / "out"
    tlscost("run", "--target", "esp32c3", "--out", out, *selection, "--bytes", "50000")
    sizes = rows("table", out, "--view", "record-sizes")
    assert {row["origin"] for row in sizes} == {"emulated"}
    longest = {row["direction"]: int(row["cost"]) for row in sizes if row["size_bytes"] == "50000"}
    client, server = rows("table", out)
    assert int(client["payload_send"]) == pytest.approx(longest["send"], rel=1e-4)
    assert int(server["payload_receive"]) == pytest.approx(longest["receive"], rel=1e-4)


def test_instructions_are_never_shown_as_time(on_c3):
    asked = {"table": "cpu_ns", "tree": "cycles", "recommend": "cest", "report": "cpu_ns"}
    for command, metric in asked.items():
        refusal = tlscost(command, on_c3, "--metric", metric, status=2).stderr
        assert "neither cycles nor time" in refusal
    assert set(api.load(on_c3).handshakes["metric"]) == {"instructions"}
    text = tlscost("explain", on_c3, "--suites", RSA).stdout
    assert "Emulated by QEMU" in text and "easured" not in text


def test_an_emulated_line_cannot_pass_for_measured(on_c3, tmp_path):
    (tmp_path / "manifest.json").write_text((on_c3 / "manifest.json").read_text())
    lines = (on_c3 / "measurements.jsonl").read_text().replace('"emulated"', '"measured"')
    (tmp_path / "measurements.jsonl").write_text(lines)
    assert "is damaged" in tlscost("table", tmp_path, status=2).stderr


@pytest.mark.slow
def test_3_6_is_emulated_but_too_large_to_flash(keys, tmp_path):
    flags = ["--target", "esp32c3", "--library", "3.6"]
    tlscost("run", *flags, "--out", tmp_path / "out", "--suites", ids([ECDHE_ECDSA, 5]), *QUICK)
    table = rows("table", tmp_path / "out", "--peer", "client")
    assert [(row["status"], row["fits_ram"]) for row in table] == [
        ("unsupported", ""),
        ("ok", ""),
    ]
    assert "--idf" in tlscost("build", *flags, status=2).stderr


def test_a_missing_emulator_is_named(tmp_path):
    """With all of the machine's programs on the path but that one."""
    (tmp_path / "bin").mkdir()
    for program in Path("/usr/bin").iterdir():
        if not program.name.startswith("qemu-"):
            (tmp_path / "bin" / program.name).symlink_to(program)
    env = {**os.environ, "PATH": str(tmp_path / "bin")}
    result = tlscost("run", "--target", "cortex-m4", "--out", tmp_path / "out", env=env, status=2)
    assert "qemu-system-arm" in result.stderr
    states = {row["requirement"]: row["status"] for row in rows("doctor", env=env)}
    assert (states["qemu-system-arm"], states["arm-none-eabi-gcc"]) == ("unavailable", "ok")


@pytest.mark.slow
def test_the_crosscheck_script(programs, tmp_path):
    env = {**os.environ, "PATH": f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"}
    flags = ["--suites", ids([RSA, 172]), "--levels=low", "--no-footprint", "--no-records"]
    result = subprocess.run(
        [ROOT / "scripts/crosscheck_esp32.sh", "a b", *flags],
        cwd=tmp_path,
        env=env,
        capture_output=True,
        text=True,
        timeout=DEADLINE_S,
    )
    assert result.returncode == 0, result.stderr
    assert "of 3 decisions" in result.stdout
    assert "Beware" not in result.stdout and "keys or seeds" not in result.stdout
    assert "Host against device" in (tmp_path / "a b/esp32c3/report.html").read_text()
    assert json.loads((tmp_path / "a b/host/manifest.json").read_text())["credentials"].keys() == {
        "low"
    }
