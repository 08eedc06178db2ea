"""The image that a user flashes, booted in an emulator and driven through a pseudo-terminal."""

import fcntl
import os
import shutil
import struct
import termios
from functools import partial
from pathlib import Path

import pytest
import serial

from support import PSK, ROOT, RSA, ids, rows, tlscost
from support.emulated_board import at, powered
from tlscost.profiler.platforms.board.serial_port import open_port
from tlscost.profiler.platforms.serial import frames

PSK_CCM, PSK_CBC, ECDHE_PSK = 49316, 174, 49207
THREE = [PSK, PSK_CBC, PSK_CCM]
FIGURES = ["suite_id", "peer", "total", "overhead", "auth", "pfs", "record", "heap_peak_bytes"]


@pytest.fixture
def board(image, tally, tmp_path):
    return partial(powered, tmp_path / "ttyUSB0", image, tally)


def run(board, out, suite_ids, *flags, levels="low", records=False, status=0):
    selection = ["--suites", ids(suite_ids), "--levels", levels, *["--no-records"] * (not records)]
    port = ["--target", "esp32c3", "--port", board.port]
    return tlscost("run", *port, "--out", out, *selection, *flags, status=status)


def figures(folder, *flags):
    return [[row[name] for name in FIGURES] for row in rows("table", folder, *flags)]


@pytest.fixture(scope="module")
def undisturbed(image, tally, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    with powered(folder / "tty", image, tally) as board:
        run(board, folder / "out", THREE)
    return figures(folder / "out")


def test_esptool_flashes_it_and_it_counts_as_qemu_does(image, tally, tmp_path):
    suite_ids, log = [PSK, RSA, ECDHE_PSK], tmp_path / "monitor.log"
    with powered(tmp_path / "tty", b"", tally) as board:
        result = run(board, tmp_path / "port", suite_ids, "--flash", "--log", log)
    assert board.flash[: len(image)] == image
    assert "so it is an emulator" in result.stderr
    same = ["--suites", ids(suite_ids), "--levels", "low", "--no-records", "--no-footprint"]
    tlscost("run", "--target", "esp32c3", "--out", tmp_path / "qemu", *same)

    on_port, on_qemu = rows("table", tmp_path / "port"), rows("table", tmp_path / "qemu")
    assert len(on_port) == 6
    for ours, theirs in zip(on_port, on_qemu, strict=True):
        assert (ours["origin"], ours["metric"]) == ("emulated", "instructions")
        # The linker shortens other references to variables in each layout.
        assert int(ours["total"]) == pytest.approx(int(theirs["total"]), rel=0.005)
        for name in ("heap_peak_bytes", "stack_peak_bytes", "sent_bytes", "round_trips"):
            assert ours[name] == theirs[name]
    assert (
        "neither cycles nor time"
        in tlscost("table", tmp_path / "port", "--metric", "cpu_ns", status=2).stderr
    )

    tlscost("import", log, "--out", tmp_path / "imported")
    assert rows("table", tmp_path / "imported") == on_port
    tlscost("merge", tmp_path / "imported", tmp_path / "port", "--out", tmp_path / "both")


def test_a_counter_of_cycles_gives_time_at_the_stated_clock(board, undisturbed, tmp_path):
    out = tmp_path / "out"
    with board(connector="usb", cycles_per_instruction=2) as pretending:
        assert "pass --real-board" in run(pretending, out, THREE, status=2).stderr
        assert not out.exists()
        run(pretending, out, THREE, "--real-board", "--log", tmp_path / "log")
    log = ["import", tmp_path / "log", "--out", tmp_path / "imported"]
    assert "pass --real-board" in tlscost(*log, status=2).stderr
    tlscost(*log, "--real-board")
    cycles, times = (rows("table", out, "--metric", name) for name in ("cycles", "cpu_ns"))
    # The counter wrapped on the way.
    assert [int(row["total"]) for row in cycles] == [2 * int(row[2]) for row in undisturbed]
    assert [int(row["total"]) for row in times] == [25 * int(row["total"]) for row in cycles]
    labels = {(row["origin"], row["clock_hz"], row["accelerators"]) for row in cycles}
    assert labels == {("measured", "40000000", "none")}
    assert rows("table", tmp_path / "imported") == times
    assert (
        "esp32c3 at 40 MHz (accelerators: none), by its user's word" in tlscost("tree", out).stdout
    )
    assert "A board gives" in tlscost("table", out, "--metric", "instructions", status=2).stderr
    assert "nanoseconds of CPU time" in tlscost("crosscheck", out).stdout


def flip_a_digit(_board, line):
    return line.replace(b"counts=", b"counts=1")


def drop(_board, _line):
    return b""


def reset(board, line):
    board.reset()
    return line[:20]


def trap(board, line):
    board.chip.trap_at_next_reading = True
    return line


def reconnect(board, _line):
    board.plug_in()
    board.reset()
    return b""


@pytest.mark.parametrize(
    ("marker", "nth", "strike"),
    [
        (b" span ", 70, flip_a_digit),
        (b" run ", 2, drop),
        (b" end ", 4, drop),
        (b" span ", 70, reset),
        (b" run ", 2, trap),
        (b" span ", 70, reconnect),
    ],
)
def test_a_fault_costs_one_more_try(board, undisturbed, tmp_path, marker, nth, strike):
    with board(at(marker, nth=nth)(strike)) as spoilt:
        result = run(spoilt, tmp_path / "out", THREE)
    assert "Asked again" in result.stderr
    assert figures(tmp_path / "out") == undisturbed


def test_noise_in_a_command(board, undisturbed, tmp_path):
    received = bytearray()

    def spoil_byte(byte):
        received.append(byte)
        is_first_seed = received.endswith(b"seed=1") and received.count(b"seed=") == 1
        return byte ^ 2 * is_first_seed

    with board(spoil_byte=spoil_byte) as spoilt:
        assert "Asked again" in run(spoilt, tmp_path / "out", THREE).stderr
    assert figures(tmp_path / "out") == undisturbed


@pytest.mark.slow
def test_a_cell_that_always_crashes_fails_alone(board, undisturbed, tmp_path):
    out = tmp_path / "out"
    with board(at(b" run suite=%d " % PSK_CBC, times=3)(trap)) as spoilt:
        result = run(spoilt, out, THREE, status=1)
        assert "restarted after a trap 7 at 0x4038" in result.stderr
        assert [row["status"] for row in rows("table", out)][::2] == ["ok", "failed", "ok"]
        assert "2 from an earlier run" in run(spoilt, out, THREE).stderr
    assert figures(out) == undisturbed


def test_an_unplugged_cable_loses_nothing_finished(board, undisturbed, tmp_path):
    def unplug(board, _line):
        board.unplug()
        return b""

    out = tmp_path / "out"
    with board(at(b" run ", nth=3)(unplug)) as spoilt:
        assert "is the cable unplugged?" in run(spoilt, out, THREE, status=1).stderr
    assert figures(out) == undisturbed[:4]
    with board() as plugged_in:
        assert "2 from an earlier run" in run(plugged_in, out, THREE).stderr
    assert sum(b" run " in line for line in plugged_in.lines) == 1
    assert figures(out) == undisturbed


@pytest.mark.slow
def test_a_board_that_falls_silent_ends_the_run(board, undisturbed, tmp_path):
    lost = []

    def spoil(_board, line):
        if lost or b" run suite=%d " % PSK_CBC in line:
            lost.append(line)
            return line * (len(lost) == 1)
        return line

    with board(spoil) as spoilt:
        result = run(spoilt, tmp_path / "out", THREE, "--timeout", "4", status=1)
    assert "no longer answers" in result.stderr
    assert figures(tmp_path / "out", "--suites", PSK) == undisturbed[:2]


@pytest.mark.slow
def test_out_of_memory_is_what_qemu_foretells(board, tmp_path):
    with board() as plain:
        run(plain, tmp_path / "out", [RSA, PSK], levels="very-high")
        run(plain, tmp_path / "out", [PSK], records=True)
    table = rows("table", tmp_path / "out", "--peer", "client")
    assert [(row["status"], row["fits_ram"]) for row in table] == [
        ("ok", "yes"),
        ("ok", "yes"),
        ("unsupported", "no"),
    ]
    assert table[2]["reason"].startswith("out of memory")
    assert table[2]["total"] == ""
    assert len(rows("table", tmp_path / "out", "--view", "records")) == 2


def test_ports_that_cannot_serve(board, tmp_path):
    def error(*flags):
        selection = ["--suites", PSK, "--levels", "low", "--out", tmp_path / "out"]
        return tlscost("run", *selection, *flags, status=2).stderr

    with board() as plain:
        assert "is an esp32c3" in error("--target", "esp32s3", "--port", plain.port)
        with serial.Serial(str(plain.port), exclusive=True):
            assert "another program has it" in error("--target", "esp32c3", "--port", plain.port)
    with board(cycles_per_instruction=20) as absurd:
        assert "neither those nor cycles" in error("--target", "esp32c3", "--port", absurd.port)
    (tmp_path / "notes").write_text("mine")
    assert "is no serial port" in error("--target", "esp32c3", "--port", tmp_path / "notes")
    assert "does not exist" in error("--target", "esp32c3", "--port", tmp_path / "none")
    assert "needs the board's chip" in error("--port", tmp_path / "none")
    assert "Pass the board's --port" in error("--target", "esp32")
    assert "Pass its --port" in error("--target", "esp32c3", "--flash")
    assert "with ESP-IDF" in error("--target", "esp32", "--port", tmp_path / "none", "--flash")
    assert not (tmp_path / "out").exists()


def reworded(old, new):
    """Changes what a line says, and keeps its frame intact."""

    def strike(_board, line):
        ((job, number, body),) = frames.decode(line)
        return frames.encode(job, body.replace(old, new), number)

    return strike


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spoil", "status", "message"),
    [
        (lambda _board, _line: b"I (312) app: hello\r\n", 2, "sends other text"),
        (lambda _board, _line: b"waiting for download\r\n", 2, "RESET button without BOOT"),
        (lambda _board, _line: b"", 2, "needs configs/usb"),
        (reworded("protocol=1", "protocol=2"), 2, "version 2 of the protocol"),
        (reworded("chip=esp32c3", "chip=esp32p4"), 2, "an unknown chip"),
        (at(b" device ", nth=3)(reworded("build=", "build=0")), 2, "other firmware, now answers"),
        (at(b" overhead ", times=8)(drop), 1, "8 responses in a row were damaged"),
    ],
)
def test_devices_that_cannot_serve(board, tmp_path, spoil, status, message):
    patience = ["--timeout", "1"] * (spoil.__name__ == "<lambda>")
    with board(spoil) as unfit:
        result = run(unfit, tmp_path / "out", [PSK, PSK_CBC], *patience, status=status)
    assert message in result.stderr


def test_a_counter_that_stood_still_fails_the_cell(board, tmp_path):
    with board(
        at(b" clock ")(reworded("rough_ticks=", "rough_ticks=1")), cycles_per_instruction=2
    ) as dozing:
        result = run(dozing, tmp_path / "out", [PSK], "--real-board", status=1)
    assert "so the core slept" in result.stderr


def test_nothing_is_flashed_for_a_run_that_would_be_refused(tally, tmp_path):
    out = shutil.copytree(ROOT / "tests/fixtures/format-1-emulated", tmp_path / "emulated")
    with powered(tmp_path / "tty", b"", tally) as empty:
        assert "Pass a new --out" in run(empty, out, [PSK], "--flash", status=2).stderr
        log = ["--log", tmp_path / "new/log"]
        assert (
            "one outside" in run(empty, tmp_path / "new", [PSK], "--flash", *log, status=2).stderr
        )
    assert not empty.flash


def test_only_a_reset_raises_rts_without_dtr(monkeypatch):
    """A pseudo-terminal has no such lines, so this plays the kernel's part for them."""
    raised, states, ioctl = {termios.TIOCM_DTR, termios.TIOCM_RTS}, [], fcntl.ioctl

    def watch(descriptor, request, argument):
        if request not in (termios.TIOCMBIS, termios.TIOCMBIC):
            return ioctl(descriptor, request, argument)
        (raised.add if request == termios.TIOCMBIS else raised.discard)(
            *struct.unpack("I", argument)
        )
        return states.append(set(raised))

    monkeypatch.setattr(fcntl, "ioctl", watch)
    ends = os.openpty()
    with open_port(Path(os.ttyname(ends[1])), None) as line:
        assert states[-1] == set() and {termios.TIOCM_RTS} not in states
        line.reset()
        assert states[-2:] == [{termios.TIOCM_RTS}, set()]
    for end in ends:
        os.close(end)


@pytest.mark.slow
def test_a_capped_heap_needs_the_image_that_has_one(board, tally, tmp_path):
    with board() as ordinary:
        refusal = run(ordinary, tmp_path / "out", [PSK], "--heap-cap", "40kB", status=2).stderr
    assert "add --flash" in refusal and not (tmp_path / "out").exists()
    log = tmp_path / "monitor.log"
    with powered(tmp_path / "tty", b"", tally) as empty:
        run(empty, tmp_path / "out", [PSK], "--flash", "--smallest-heap", "--log", log)
        run(empty, tmp_path / "large", [PSK], "--heap-cap", "60kB")
    same = ["--suites", PSK, "--levels", "low", "--no-records", "--no-footprint", "--smallest-heap"]
    tlscost("run", "--target", "esp32c3", "--out", tmp_path / "qemu", *same)
    on_port, on_qemu = (
        [int(row["smallest_heap_bytes"]) for row in rows("table", tmp_path / name)]
        for name in ("out", "qemu")
    )
    assert on_port == on_qemu
    assert "do not hold both peers" in rows("table", tmp_path / "large")[0]["reason"]
    tlscost("import", log, "--out", tmp_path / "imported")
    assert figures(tmp_path / "imported") == figures(tmp_path / "out")
