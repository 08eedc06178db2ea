import pytest

import tlscost as api
from support import ECDHE_ECDSA, PSK, cell, context, recorded, rows, tlscost
from tlscost.analysis.data.costs import derive
from tlscost.analysis.data.dataframes import to_frame
from tlscost.analysis.data.frames import build_view, derive_peers
from tlscost.metrics import Engine
from tlscost.profiler.build.programs import build_programs
from tlscost.profiler.platforms.host.context import RunContext
from tlscost.profiler.platforms.host.papi import MOST_SAMPLES, PapiEngine
from tlscost.profiler.progress import Progress
from tlscost.store.folder import read_measurements
from tlscost.store.measurements import Measurement, PeerCosts, Resources, Span

RESOURCES = Resources(1, 1, 1, 1, 1, 1)


def hardware_view(measurement):
    peers = [derive_peers({measurement.key: measurement}, m) for m in ("cycles", "instructions")]
    return to_frame(build_view("handshakes", peers[0] + peers[1]))


def test_both_engines_see_the_same_operations_and_messages(sweep):
    results = api.load(sweep)
    for frame, column in ((results.operations, "operation"), (results.messages, "message")):
        timed, counted = (
            frame.query(f"metric == '{metric}'")[["suite_id", "peer", column]].to_dict("records")
            for metric in ("cpu_ns", "cest")
        )
        assert timed == counted


def test_samples_and_the_timers_overhead_are_kept(sweep):
    timings = [m for (_, engine), m in read_measurements(sweep).items() if engine == "papi"]
    assert len(timings) == 10
    for costs in (costs for each in timings for costs in each.peers.values()):
        assert all(overhead[0] > 0 for overhead in costs.timer_overhead)
        assert all(span.intervals > 0 for span in costs.spans)
        assert all(counts[0] > 0 for span in costs.spans for counts in span.samples)


@pytest.mark.parametrize(("budget", "samples"), [(0, 1), (3600, MOST_SAMPLES)])
def test_the_time_budget_bounds_the_repeats(programs, tmp_path, budget, samples):
    selection = ["--suites", PSK, "--levels", "low", "--engines", "papi"]
    result = tlscost("run", "--out", tmp_path, *selection, "--time-budget", budget)
    table = rows("table", tmp_path)
    assert [(row["metric"], row["samples"]) for row in table] == [("cpu_ns", str(samples))] * 2
    results = api.load(tmp_path)
    totals = results.samples.query("peer == 'client' and metric == 'cpu_ns'")["total"]
    assert totals.median() == int(table[0]["total"])

    counters = results.manifest["engines"]["papi"]["counters"]
    cycles = rows("table", tmp_path, "--metric", "cycles")[0]
    if "PAPI_TOT_CYC" in counters:
        assert (cycles["status"], int(cycles["total"]) > 0) == ("ok", True)
    else:
        assert result.stderr.count("PAPI cannot count") == 1
        assert (cycles["status"], cycles["total"]) == ("unsupported", "")


def test_a_real_event_set_counts_but_is_never_called_cycles(programs):
    timed = build_programs(programs.library, timed=True, jobs=2)
    measurements = []
    with context() as test_context:
        engine = PapiEngine(test_context, timed, 0, ["NO_SUCH_EVENT", "perf::TASK-CLOCK"])
        assert "NO_SUCH_EVENT" in engine.counters.absent
        if "perf::TASK-CLOCK" not in engine.counters.names:
            pytest.skip("this PAPI counts no software events here")
        recordings = recorded(test_context, programs, [cell(programs, ECDHE_ECDSA)])
        engine.run(recordings, measurements.append, Progress())
    (measurement,) = measurements
    assert measurement.peers["client"].counters == ["cpu_ns", "perf::TASK-CLOCK"]
    assert all(span.samples[0][1] > 0 for span in measurement.peers["client"].spans)
    frame = hardware_view(measurement)
    assert frame["total"].isna().all()


def test_the_overhead_is_removed_and_the_median_sample_is_split():
    spans = [
        Span("setup", "other", 1, [[900], [60], [70]]),
        Span("client_hello", "other", 3, [[530], [90], [230]]),
        Span("client_finished", "prf", 1, [[110], [15], [5]]),
    ]
    costs = derive(PeerCosts(RESOURCES, ["cpu_ns"], spans, [[10], [20], [10]], [0]), {"cpu_ns": 1})
    assert costs.totals == [600, 30, 200]
    assert [charge.cost for charge in costs.steps] == [200, 0]
    assert costs.outside == {"setup": 60}


def test_hardware_counts_become_cycles_and_instructions(programs):
    counters = ["cpu_ns", "PAPI_TOT_CYC", "PAPI_TOT_INS"]
    spans = [Span("client_hello", "other", 2, [[100, 300, 700]])]
    costs = PeerCosts(RESOURCES, counters, spans, [[10, 20, 30]], [0, 0, 0])
    made_up = Measurement(
        cell=cell(programs, PSK), engine=Engine.PAPI, peers={"client": costs, "server": costs}
    )
    frame = hardware_view(made_up)
    assert list(frame["total"]) == [260, 260, 640, 640]


@pytest.mark.parametrize(("stalls", "status"), [(3, "ok"), (99, "failed")])
def test_a_sample_in_which_the_clock_stood_still_is_taken_again(
    programs, monkeypatch, stalls, status
):
    connect, left, measurements = RunContext.connect, [stalls], []

    def stalling(*arguments, **options):
        output = connect(*arguments, **options)
        if left[0]:
            left[0] -= 1
            output["server"].all("span")[-1]["counts"] = "0,0,0"
        return output

    with context() as test_context:
        engine = PapiEngine(test_context, build_programs(programs.library, timed=True, jobs=2), 0)
        recordings = recorded(test_context, programs, [cell(programs, PSK)])
        monkeypatch.setattr(RunContext, "connect", stalling)
        engine.run(recordings, measurements.append, Progress())
    (measurement,) = measurements
    assert measurement.status == status
    assert ("standing still" in measurement.reason) == (status == "failed")
