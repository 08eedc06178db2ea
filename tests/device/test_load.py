"""Interrupts and capped heaps, on the cores that QEMU emulates."""

import json
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tlscost as api
from support import (
    DEADLINE_S,
    ECDHE_ECDSA,
    EVERY_CORE,
    FIXTURE,
    PSK,
    ROOT,
    changed,
    device_request,
    ids,
    prose,
    rows,
    tlscost,
)
from tlscost.cli.options.load import chosen_load
from tlscost.errors import InputError, MeasurementError
from tlscost.metrics import PEERS
from tlscost.profiler.build.firmware import prepare_firmware
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.build.toolchain import STRICT_FLAGS
from tlscost.profiler.platforms.qemu import platform
from tlscost.profiler.platforms.serial.responses import read_response
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.result_lines import parse_lines
from tlscost.store.conditions import Load
from tlscost.store.folder import read_measurements
from tlscost.store.manifest import read_manifest
from tlscost.targets import TARGETS

QUICK = ("--no-footprint", "--no-records", "--jobs", "1")
PAPERS_LOAD = ("--interrupt-period", "200us", "--clock", "125MHz")
PAPERS_WORDS = "an interrupt of 60 divisions every 25,000 instructions"
MEMORY = ("heap_peak_bytes", "heap_largest_bytes", "sent_bytes")


def run(out, *flags, suites=(PSK,), level="low", status=0):
    cells = ("--target", "esp32c3", "--suites", ids(suites), "--levels", level, *QUICK)
    return tlscost("run", *cells, "--out", out, *flags, status=status)


def emulated(target):
    return platform.emulate(prepare_firmware(TARGETS[target], BuildRequest(), 2, Progress()))


def answer(device, fields="", suite_id=PSK):
    order = device_request(suite_id)
    return device.run(replace(order, run=f"{order.run} {fields}".strip()), DEADLINE_S)


def by_step(costs):
    steps = dict.fromkeys((span.step for span in costs.spans), 0)
    for span in costs.spans:
        steps[span.step] += span.samples[0][0] - span.intervals * costs.timer_overhead[0][0]
    return steps


@pytest.fixture(scope="module")
def folders(keys, tmp_path_factory):
    root = tmp_path_factory.mktemp("load")
    run(root / "plain")
    run(root / "interrupted", *PAPERS_LOAD)
    run(root / "searched", "--smallest-heap", suites=(PSK, ECDHE_ECDSA))
    return root


@pytest.mark.parametrize("target", EVERY_CORE)
def test_each_step_grows_by_its_interrupts_times_their_cost(target, keys):
    with emulated(target) as device:
        plain = read_response(answer(device)).result.measurement
        for period, work in ((25000, "10,0"), (1000, "0,700")):
            fields = f"interrupts={period},{work}"
            measured = read_response(answer(device, fields)).result.measurement
            for peer, loaded in measured.peers.items():
                added = {step: n * loaded.interrupt_cost for step, n in loaded.interrupts.items()}
                before, after = by_step(plain.peers[peer]), by_step(loaded)
                assert after == {step: cost + added.get(step, 0) for step, cost in before.items()}
                # The timer also runs between the counted intervals, each of which has a phase.
                edges = sum(span.intervals for span in loaded.spans)
                due = sum(span.samples[0][0] for span in loaded.spans) / period
                assert sum(loaded.interrupts.values()) == pytest.approx(due, abs=edges**0.5 * 2)
                assert sum(loaded.interrupts.values()) > 10
            device.ask("prove rounds=37")
            assert read_response(answer(device, fields)).result.measurement == measured
        assert read_response(answer(device)).result.measurement == plain


@pytest.mark.parametrize("target", ["esp32c3", pytest.param("cortex-m4", marks=pytest.mark.slow)])
def test_the_period_and_the_workload_are_those_asked_for(target, keys):
    def cost(work):
        return int(
            parse_lines(device.ask(f"weigh interrupts=900000,{work}")).one("interrupts")["cost"]
        )

    with emulated(target) as device:
        assert cost("0,5000") - cost("0,0") == 5000
        assert cost("60,0") - cost("20,0") == 2 * (cost("40,0") - cost("20,0")) > 40 * 50
        bodies = answer(device, "interrupts=1000,0,0", ECDHE_ECDSA)
        for fields in ("999,0,0", "1050,0,0", "1000,0", "1000,1000001,0", "1000,0,x"):
            assert answer(device, f"interrupts={fields}")[0] == "refused reason=malformed"
        assert answer(device, "interrupts=1000,0,900")[0] == "refused reason=starved"
        assert answer(device, "caps=1")[0] == "refused reason=malformed"
    client = read_response(bodies).result.measurement.peers["client"]
    longest = max(client.interrupts, key=client.interrupts.get)
    assert client.interrupts[longest] > 10_000
    assert by_step(client)[longest] / client.interrupts[longest] == pytest.approx(1000, rel=0.0003)


def test_a_loaded_result_says_so_wherever_it_is_read(folders, tmp_path):
    loaded, plain = folders / "interrupted", folders / "plain"
    assert json.loads((loaded / "manifest.json").read_text())["load"] == {
        "interrupt_period": 25000,
        "interrupt_divisions": 60,
    }
    table = rows("table", loaded)
    assert table
    for after, before in zip(table, rows("table", plain), strict=True):
        added = int(after["interrupts"]) * int(after["interrupt_cost"])
        assert int(after["total"]) == int(before["total"]) + added > 1.2 * int(before["total"])
        assert [after[name] for name in MEMORY] == [before[name] for name in MEMORY]
        assert not {"load", "interrupts"} & before.keys()
    for command in (["table"], ["table", "--by", "key-exchange"], ["explain", "--suites", PSK]):
        assert {row["load"] for row in rows(*command, loaded)} == {PAPERS_WORDS}
    for command in (["table"], ["tree"], ["recommend", "--levels", "low", "--allow-insecure"]):
        assert f"Under load: {PAPERS_WORDS}." in prose(tlscost(*command, loaded).stdout)
    assert set(api.load(loaded).handshakes["load"]) == {PAPERS_WORDS}

    compared = " ".join(tlscost("compare", plain, loaded).stdout.split())
    assert f"load (none to {PAPERS_WORDS})" in compared
    assert "load." in tlscost("merge", plain, loaded, "--out", tmp_path / "x", status=2).stderr
    assert "load." in run(loaded, status=2).stderr


@pytest.mark.slow
def test_no_prediction_hides_a_load(folders, tmp_path):
    device = ("--device", "esp32c3", "--suites", PSK, "--levels", "low")
    refusal = tlscost("predict", folders / "interrupted", *device, status=2).stderr
    assert "without --interrupt-period" in refusal
    run(tmp_path / "capped", "--heap-cap", "48kB", "--records")
    assert "Under load: a heap of 48,000" in tlscost("predict", tmp_path / "capped", *device).stdout
    assert rows("predict", tmp_path / "capped", *device)[0]["load"] == "a heap of 48,000 bytes"


def primitives(out, *flags, operations="aes128_ecb_encrypt,ecdsa_p256_sign"):
    chosen = ("--operations", operations, "--sizes", "16")
    return rows(
        "primitives", "--target", "esp32c3", "--no-footprint", *chosen, "--out", out, *flags
    )


@pytest.mark.slow
def test_primitives_under_either_load(tmp_path):
    plain = primitives(tmp_path / "plain")
    assert plain
    for before, after in zip(plain, primitives(tmp_path / "busy", *PAPERS_LOAD), strict=True):
        added = float(after["interrupts_per_call"]) * int(after["interrupt_cost"])
        assert int(after["instructions"]) == pytest.approx(
            int(before["instructions"]) + added, abs=1
        )
        assert float(after["interrupts_per_call"]) == pytest.approx(
            int(after["instructions"]) / 25000, 0.02
        )
        assert after["load"] == PAPERS_WORDS
    assert f"Under load: {PAPERS_WORDS}." in tlscost("table", tmp_path / "busy").stdout

    aes, signing = primitives(tmp_path / "tight", "--heap-cap", "1kB")
    assert (aes["instructions"], aes["load"]) == (plain[0]["instructions"], "a heap of 1,000 bytes")
    assert (signing["status"], signing["instructions"]) == ("unsupported", "")
    assert "the heap of 1,000 bytes could not give allocation" in signing["reason"]
    signing = primitives(tmp_path / "roomy", "--heap-cap", "20kB")[1]
    assert (signing["status"], signing["heap_peak_bytes"]) == ("ok", plain[1]["heap_peak_bytes"])


def test_a_load_falls_on_the_operation_alone(keys, tmp_path):
    """Not on the wiping of an earlier key, nor on the signing that gives a verifier its input."""
    operations = "aes128_cmac_setkey,rsa1024_sign,rsa1024_verify"
    plain = primitives(tmp_path / "plain", operations=operations)
    busy = primitives(tmp_path / "busy", *PAPERS_LOAD, operations="aes128_cmac_setkey")[0]
    added = float(busy["interrupts_per_call"]) * int(busy["interrupt_cost"])
    assert int(busy["instructions"]) == int(plain[0]["instructions"]) + added

    cap = int(plain[1]["heap_peak_bytes"]) - 1
    capped = primitives(tmp_path / "tight", "--heap-cap", str(cap), operations=operations)
    assert [row["status"] for row in capped] == ["ok", "unsupported", "ok"]


def test_a_load_that_would_starve_the_program_is_refused(keys, tmp_path):
    refusal = run(tmp_path / "out", "--interrupt-period", "2000instructions", status=2).stderr
    assert "starve" in refusal and not (tmp_path / "out").exists()
    least = int(re.search(r"at least (\d+)instructions", refusal)[1])
    run(tmp_path / "out", "--interrupt-period", f"{least - 100}instructions", status=2)
    run(tmp_path / "out", "--interrupt-period", f"{least}instructions")


def test_the_smallest_heap_connects_and_one_byte_less_does_not(folders, tmp_path):
    found = {r["peer"]: r for r in rows("table", folders / "searched", "--suites", ECDHE_ECDSA)}
    sizes = {peer: int(row["smallest_heap_bytes"]) for peer, row in found.items()}
    assert found.keys() == {"client", "server"}
    for peer, row in found.items():
        assert 1.005 < sizes[peer] / int(row["heap_peak_bytes"]) < 1.1

    def capped(name, caps):
        flag = ",".join(f"{peer}={size}" for peer, size in caps.items())
        run(tmp_path / name, "--heap-cap", flag, suites=[ECDHE_ECDSA])
        return rows("table", tmp_path / name)

    enough = capped("enough", sizes)
    assert len(enough) == 2
    for row in enough:
        assert (row["status"], row["reason"]) == ("ok", "")
        assert [row[name] for name in MEMORY] == [found[row["peer"]][name] for name in MEMORY]
        assert f"a heap of {sizes['client']:,} bytes for the client" in row["load"]
    for peer, size in sizes.items():
        row = capped(peer, {peer: size - 1})[0]
        assert (row["status"], row["total"]) == ("unsupported", "")
        failure = rf"out of memory: the {peer}'s heap of {size - 1:,} bytes could not give "
        numbers = r"allocation [\d,]+, of ([\d,]+) bytes, in \w+: .* room for ([\d,]+) in one block"
        asked, room = re.fullmatch(failure + numbers, row["reason"]).groups()
        assert int(asked.replace(",", "")) > int(room.replace(",", ""))


@pytest.mark.slow
def test_a_search_changes_no_other_figure_and_can_come_later(folders, tmp_path):
    searched = rows("table", folders / "searched", "--suites", PSK)
    assert "The smallest heap is" in tlscost("table", folders / "searched").stdout
    without = [{k: v for k, v in row.items() if k != "smallest_heap_bytes"} for row in searched]
    assert without == rows("table", folders / "plain")

    shutil.copytree(folders / "plain", tmp_path / "later")
    run(tmp_path / "later", "--smallest-heap")
    assert rows("table", tmp_path / "later") == searched
    tlscost("merge", folders / "plain", tmp_path / "later", "--out", tmp_path / "merged")
    assert rows("table", tmp_path / "merged") == searched


@pytest.mark.slow
def test_every_heap_that_is_too_small_fails_cleanly(folders):
    costs = next(iter(read_measurements(folders / "searched").values()))
    least = {peer: each.smallest_heap_bytes for peer, each in costs.peers.items()}
    with emulated("esp32c3") as device:
        for peer in PEERS:
            for size in (1, 16_000, *range(33_000, least[peer], 500)):
                caps = ",".join(str(size * (each == peer)) for each in PEERS)
                outcome = read_response(answer(device, f"caps={caps}", costs.cell.suite_id))
                assert outcome.result.measurement.status == "unsupported"
                assert f"the {peer}'s heap of {size:,}" in outcome.result.measurement.reason


def test_firmware_that_ignores_a_load_gives_no_result(keys):
    with emulated("esp32c3") as device:
        command, *rest = answer(device)
    for fields in ("interrupts=25000,60,0", "caps=0,50000"):
        with pytest.raises(MeasurementError, match="did not apply the load"):
            read_response([f"{command} {fields}", *rest])


def test_the_allocator_against_a_map_of_its_memory(tmp_path):
    sanitize = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    sources = [ROOT / "tests/c/first_fit.c", ROOT / "harness/device/first_fit.c"]
    flags = [*STRICT_FLAGS, *sanitize, "-iquote", ROOT / "harness"]
    subprocess.run(["gcc", *flags, *sources, "-o", tmp_path / "check"], check=True)
    result = subprocess.run([tmp_path / "check"], capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert 100 < int(result.stdout.removeprefix("refusals ")) < 5000


@pytest.mark.slow
def test_tls_1_3_resumed_under_both_loads(keys, tmp_path):
    """Its peers share PSA's store of keys, for which each heap must have room."""
    cells = ["--library", "3.6", "--protocol", "tls1.3", "--resume", "none,ticket"]
    cells += ["--key-exchanges", "ECDHE-ECDSA"]
    run(tmp_path / "plain", *cells, "--smallest-heap", suites=[4865], level="normal")
    run(tmp_path / "loaded", *cells, *PAPERS_LOAD, suites=[4865], level="normal")
    plain = rows("table", tmp_path / "plain")
    assert len(plain) == 4
    for before, after in zip(plain, rows("table", tmp_path / "loaded"), strict=True):
        assert int(before["smallest_heap_bytes"]) > int(before["heap_peak_bytes"])
        added = int(after["interrupts"]) * int(after["interrupt_cost"])
        assert int(after["total"]) == int(before["total"]) + added


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["--heap-cap", "40kB"], "Add --target"),
        (["--smallest-heap"], "Add --target"),
        (["--interrupt-period", "25000instructions"], "Add --target"),
        (["--target", "esp32c3", "--port", "/dev/null", *PAPERS_LOAD], "leave out --port"),
    ],
)
def test_a_load_needs_its_place(flags, advice, tmp_path):
    assert advice in tlscost("run", "--out", tmp_path / "out", *flags, status=2).stderr


def test_loads_as_people_type_them():
    usual = Load(interrupt_period=25000, interrupt_divisions=60)
    assert chosen_load("25,000 Instructions") == chosen_load("200 µs", None, "125 MHz") == usual
    assert chosen_load("10us", "1 division", "133MHz").interrupt_period == 1300
    assert chosen_load(heap_cap="48 kB").heap_caps == {"client": 48000, "server": 48000}
    for text in ("Server=60KiB, client = 40,000", "client=40000 server=61440"):
        assert chosen_load(heap_cap=text).heap_caps == {"client": 40000, "server": 61440}
    for advice, flags in {
        "25000instructions": ("25000",),
        "has no time": ("200us",),
        "steps of 100": ("1050instr",),
        "from 1,000": ("1us", None, "48MHz"),
        "Leave it out": ("1000instr", None, "48MHz"),
        "no workload": ("1000instr", "60"),
        "even number": ("1000instr", "5instr"),
        "Add --interrupt-period": (None, "60div"),
        "from 1 to": (None, None, None, "0"),
        "at most once": (None, None, None, "client=1,client=2"),
    }.items():
        with pytest.raises(InputError, match=advice):
            chosen_load(*flags)


_WORDS = ["1", "0", "5000", ",", " ", "=", ".", "e", "instr", "div", "us", "MHz", "kB", "client"]
_TYPED = st.none() | st.lists(st.sampled_from(_WORDS), max_size=4).map("".join) | st.text()


@given(_TYPED, _TYPED, _TYPED, _TYPED)
def test_any_text_is_a_load_or_an_input_error(period, work, clock, cap):
    for flags in ((period, None, clock), ("1000instr", work), (None, None, None, cap)):
        try:
            load = chosen_load(*flags)
        except InputError:
            continue
        assert changed(read_manifest(FIXTURE), load=load.to_fields()).load == load
        assert load.interrupt_period % 100 == 0


def test_a_stored_loaded_folder_of_format_1():
    frame = api.load(ROOT / "tests/fixtures/format-1-loaded").handshakes
    assert list(frame["total"]) == [692_288, 706_312]
    assert list(frame["interrupts"]) == [27, 29]
    assert set(frame["load"]) == {
        "an interrupt of 500 instructions every 25,000 instructions, a heap of 48,000 bytes"
    }
