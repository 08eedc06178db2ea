"""The C code under AddressSanitizer and UndefinedBehaviorSanitizer."""

import subprocess
from contextlib import closing

import pytest

from support import ECDHE_ECDSA, ONE_PER_KEY_EXCHANGE, PSK, ROOT, by_hand, cell, context, recorded
from tlscost.errors import MeasurementError
from tlscost.profiler.backends.mbedtls.backend import Mbedtls
from tlscost.profiler.build.programs import HARNESS_FLAGS, build_programs
from tlscost.profiler.build.toolchain import NATIVE
from tlscost.profiler.platforms.host.papi import PapiEngine
from tlscost.profiler.platforms.host.simulator import call_ids
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.matrix import Axes, cells_of, suites_by_protocol, why_impossible
from tlscost.profiler.sweep.result_lines import parse_lines
from tlscost.profiler.sweep.workloads import TRANSFER_SIZES
from tlscost.store.conditions import RecordOptions
from tlscost.targets import HOST
from tlscost.tls.levels import LEVELS
from tlscost.tls.libraries import MBEDTLS, TRAITS
from tlscost.tls.protocols import RESUMPTIONS
from tlscost.tls.selection import parse_selectors

SANITIZE = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-g")


@pytest.fixture(scope="module")
def sanitized(programs):
    return build_programs(programs.library, timed=False, jobs=2, extra_flags=SANITIZE)


def build_test_program(programs, name, folder):
    harness = ROOT / "harness"
    sources = [ROOT / "tests/c" / f"{name}.c", *programs.library.harness.portable()]
    sources.append(harness / "host/platform.c")
    library = programs.library
    flags = [*HARNESS_FLAGS, *SANITIZE, *library.include_flags("-isystem"), "-iquote", harness]
    output = ["-no-pie", "-o", folder / name]
    subprocess.run(
        [NATIVE.compiler, *flags, *sources, library.archive(probed=False), *output], check=True
    )
    return folder / name


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.stderr == ""
    return result.returncode, parse_lines(result.stdout.splitlines())


def test_recording_and_replaying_every_key_exchange(sanitized):
    cells = [cell(sanitized, suite_id, "normal", 20000) for suite_id in ONE_PER_KEY_EXCHANGE]
    with context() as test_context, closing(test_context.native_pair(sanitized)) as pair:
        recordings = recorded(test_context, sanitized, cells)
        pair.ask(["--job", "freeze"], 120)
        for each in recordings:
            test_context.connect(pair, each.cell, "simulate", calls=call_ids(each))
        calls = {call for each in recordings for peer in each.calls.values() for call in peer}
        for call in calls:
            pair.ask(["--job", "simulate-calls", "--calls", call.id], 120, ["client"])
    assert {call.family for call in calls} == {"curve", "power", "inverse"}


def test_every_protocol_resumed_and_with_a_client_certificate(programs_3_6):
    sanitized = build_programs(programs_3_6.library, timed=False, jobs=2, extra_flags=SANITIZE)
    axes = Axes(TRAITS[MBEDTLS].protocols, RESUMPTIONS, ["yes"], ["x25519"], ["ECDHE-ECDSA"])
    suites = suites_by_protocol(parse_selectors("49195,4865"), axes, sanitized.suite_ids)
    level, options = LEVELS["normal"], RecordOptions(mtu_bytes=300, connection_id_bytes=32)
    cells = [
        c
        for c in cells_of(HOST, "", suites, [level], 1000, axes)
        if not why_impossible(c, level, options, Mbedtls())
    ]
    assert len(cells) == 8
    with (
        context(record_options=options) as test_context,
        closing(test_context.native_pair(sanitized)) as pair,
    ):
        for each in recorded(test_context, sanitized, cells):
            test_context.connect(pair, each.cell, "simulate", calls=call_ids(each))


def test_transfers(sanitized):
    with context() as test_context, closing(test_context.native_pair(sanitized)) as pair:
        for sizes in (TRANSFER_SIZES, range(1, 17)):
            output = test_context.connect(pair, cell(sanitized, PSK), "simulate", transfers=sizes)
            assert len(output["server"].all("transfer")) == len(sizes)
        with pytest.raises(MeasurementError, match="not a short list"):
            test_context.connect(pair, cell(sanitized, PSK), "simulate", transfers=range(1, 18))


def test_timed_programs(programs):
    timed = build_programs(programs.library, timed=True, jobs=2, extra_flags=SANITIZE)
    measurements = []
    with context() as test_context:
        recordings = recorded(test_context, programs, [cell(programs, ECDHE_ECDSA)])
        PapiEngine(test_context, timed, 0).run(recordings, measurements.append, Progress())
    assert [(each.status, each.reason) for each in measurements] == [("ok", "")]


def test_by_hand(sanitized):
    client, server = by_hand(*([sanitized.path(p), "0xC02B", "5"] for p in ("server", "client")))
    assert (client[0], server[0]) == (0, 0)


def test_portable_harness_runs_both_peers_in_memory(programs, keys, tmp_path):
    program = build_test_program(programs, "in_memory", tmp_path)
    status, lines = run(program, keys / "normal")
    client, server = lines.all("connected")
    assert status == 0
    assert (client["payload_received"], server["payload_received"]) == ("300", "300")
    assert (client["round_trips"], server["round_trips"]) == ("2", "1")
    # Its counter ticks once for each reading, and a million times for each send.
    assert len(lines.all("span")) > 30
    assert all(span["counts"] == f"{span['intervals']},0,0" for span in lines.all("span"))

    status, lines = run(program, keys / "normal", "tamper")
    assert status == 1
    assert "Verification of the message MAC failed" in lines.all("failed")[1]["message"]


def test_meters_read_known_sizes(programs, tmp_path):
    _, lines = run(build_test_program(programs, "meters", tmp_path))
    small, large, too_large = lines.all("stack")
    for reading in (small, large):
        assert 0 <= int(reading["peak"]) - int(reading["used"]) < 512
        assert reading["overflowed"] == "0"
    assert too_large["overflowed"] == "1"
    assert lines.one("heap") == {
        "peak": "6000",
        "largest": "5000",
        "in_use": "999",
        "recycled": "1",
        "zeroed": "1",
    }
    assert lines.one("refused") == {"overflow": "1", "too_large": "1"}
