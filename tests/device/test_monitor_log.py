"""The serial protocol's frames, and saved logs of them."""

import random
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import DEADLINE_S, PSK, RSA, ids, rows, tlscost
from tlscost.errors import TlscostError
from tlscost.profiler.build.firmware import prepare_firmware
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.importers.serial_log import LIMIT_BYTES
from tlscost.profiler.platforms.qemu.platform import command_for
from tlscost.profiler.platforms.serial import frames
from tlscost.profiler.platforms.serial.responses import read_response
from tlscost.profiler.progress import Progress
from tlscost.targets import TARGETS

SELECTION = ("--suites", ids([PSK, RSA]), "--levels", "low")
BODIES = st.text(st.characters(min_codepoint=32, max_codepoint=125), min_size=1, max_size=200)
JOBS = st.integers(0, 2**32 - 1)


@given(JOBS, BODIES, st.binary(max_size=40), st.sampled_from([b"", b"\r", b"\x1b[0m\r", b" "]))
def test_a_frame_is_found_amid_noise(job, body, before, after):
    line = before + frames.encode(job, body, 7).rstrip(b"\n") + after
    assert frames.decode(line) == [(job, 7, body)]


@given(JOBS, BODIES, st.data())
def test_no_changed_byte_passes(job, body, data):
    line = bytearray(frames.encode(job, body).rstrip(b"\n"))
    line[data.draw(st.integers(0, len(line) - 1))] ^= data.draw(st.integers(1, 255))
    assert frames.decode(bytes(line)) == []


def play(*flags):
    """What the device prints for the script that `build` embeds in the ESP-IDF application."""
    built = {row["item"]: row["path"] for row in rows("build", "--target", "esp32", *flags)}
    assert (Path(built["project"]) / "CMakeLists.txt").is_file()
    firmware = prepare_firmware(TARGETS["esp32c3"], BuildRequest(), 2, Progress())
    script = {"input": Path(built["script"]).read_bytes(), "timeout": DEADLINE_S}
    return subprocess.run(
        command_for(firmware), cwd=firmware.folder, capture_output=True, **script
    ).stdout


@pytest.fixture(scope="module")
def log(keys):
    return play(*SELECTION)


@pytest.fixture(scope="module")
def expected(keys, tmp_path_factory):
    out = tmp_path_factory.mktemp("run") / "results"
    tlscost("run", "--target", "esp32c3", "--out", out, *SELECTION, "--no-footprint")
    return out


def imported(tmp_path, content, status=0):
    (tmp_path / "monitor.log").write_bytes(content)
    return tlscost("import", tmp_path / "monitor.log", "--out", tmp_path / "out", status=status)


def costs(folder):
    return [(row["suite_id"], row["total"], row["origin"]) for row in rows("table", folder)]


def as_a_monitor_shows_it(log):
    lines = [b"\x1b[0;32m2026-01-02 10:11:12 " + line + b"\x1b[0m" for line in log.splitlines()]
    lines.insert(30, b"\x1b[0;33mW (812) gpio: \xff\xfe noise\x1b[0m")
    return b"--- idf_monitor on /dev/ttyUSB0 115200 ---\r\r\n" + b"\r\r\n".join(lines)


@pytest.mark.parametrize(
    "save",
    [
        as_a_monitor_shows_it,
        lambda log: log.decode().encode("utf-16"),
        lambda log: log.replace(b"\r\n", b"\r"),
        lambda log: log.replace(b"\r\n", b"") + log,
    ],
)
def test_a_log_gives_what_a_run_gives(log, expected, tmp_path, save):
    assert "Configurations: 2 ok. Record phase: 1 cipher." in imported(tmp_path, save(log)).stderr
    assert costs(tmp_path / "out") == costs(expected)
    records = ["--view", "record-sizes"]
    assert rows("table", tmp_path / "out", *records) == rows("table", expected, *records)


@pytest.mark.slow
def test_a_damaged_cell_is_passed_over_and_can_follow(log, expected, tmp_path):
    damaged = log.replace(b"suite_id=156", b"suite_id=157", 1)
    assert "damaged or cut short: 1 response" in imported(tmp_path, damaged).stderr
    assert costs(tmp_path / "out") == costs(expected)[:2]
    assert "Passed over" not in imported(tmp_path, damaged + log).stderr
    assert costs(tmp_path / "out") == costs(expected)


def test_logs_that_cannot_serve(log, tmp_path):
    assert "no line of tlscost's firmware" in imported(tmp_path, b"I (31) boot\n", 2).stderr
    assert "no whole result" in imported(tmp_path, log[: log.index(b" span ")], 2).stderr
    other_keys = play("--suites", PSK, "--levels", "low", "--credentials", tmp_path / "keys")
    assert "Split it where they change" in imported(tmp_path, log + other_keys, 2).stderr
    with (tmp_path / "monitor.log").open("wb") as file:
        file.truncate(LIMIT_BYTES + 1)
    too_large = tlscost("import", tmp_path / "monitor.log", "--out", tmp_path / "out", status=2)
    assert "larger than the limit" in too_large.stderr
    assert not (tmp_path / "out").exists()


def test_an_intact_answer_of_nonsense_is_an_error_and_no_crash(log):
    heard = [frame for line in log.splitlines() for frame in frames.decode(line)]
    job = next(frame.job for frame in heard if frame.body.startswith("run suite=168"))
    bodies = [frame.body for frame in heard if frame.job == job]
    assert read_response(bodies).result.measurement.status == "ok"
    chance, outcomes = random.Random(1), set()
    for _ in range(1000):
        changed, index = list(bodies), chance.randrange(len(bodies))
        words = changed[index].split(" ")
        place = chance.randrange(len(words))
        value = chance.choice(["", "x", "0", "-1", "999", "9" * 30, "1,2"])
        words[place] = f"{words[place].partition('=')[0]}={value}"
        changed[index] = " ".join(words)
        try:
            outcomes.add(read_response(changed).result.measurement.status)
        except TlscostError:
            outcomes.add("refused")
    assert outcomes == {"ok", "failed", "refused"}
