"""Interruptions, failures, resuming and merging."""

import fcntl
import json
import os
import re
import resource
import select
import shutil
import signal
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from support import (
    DEADLINE_S,
    ONE_PER_KEY_EXCHANGE,
    PSK,
    RSA,
    TLSCOST,
    context,
    ids,
    private_cache,
    read_until,
    rows,
    started,
    tlscost,
)
from tlscost.profiler.platforms.turns import processor
from tlscost.profiler.progress import Progress

COUNT = ["--levels", "low", "--engines", "callgrind"]
TEN = [*COUNT, "--suites", ids(ONE_PER_KEY_EXCHANGE)]


@pytest.fixture
def env(programs, tmp_path):
    return private_cache(tmp_path / "cache")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def finished_lines(out):
    path = out / "measurements.jsonl"
    return path.read_text().split("\n")[:-1] if path.exists() else []


def wait_for(condition):
    deadline = time.monotonic() + DEADLINE_S
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def descendants(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += map(int, listing.read_text().split())
    return found + [grandchild for child in found for grandchild in descendants(child)]


def watch(pids):
    """Descriptors that become readable when those processes end."""
    descriptors = []
    for pid in pids:
        with suppress(ProcessLookupError):
            descriptors.append(os.pidfd_open(pid))
    return descriptors


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_stopped_sweep_leaves_no_process_and_resumes_to_the_same_table(sweep, env, out, stop):
    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [*TLSCOST, "run", "--out", out, *TEN]
    with started(command, env=env, preexec_fn=hear_interrupts) as run:
        wait_for(lambda: len(finished_lines(out)) >= 2)
        children = watch(descendants(run.pid))
        run.send_signal(stop)
        output = run.communicate(timeout=DEADLINE_S)[0].decode()
    assert run.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
    assert "Traceback" not in output
    assert children
    assert all(select.select([child], [], [], 30)[0] for child in children)
    kept = finished_lines(out)
    assert 2 <= len(kept) < 10
    assert all(json.loads(line)["status"] == "ok" for line in kept)

    result = tlscost("run", "--out", out, *TEN, env=env)
    assert f"10 ok ({len(kept)} from an earlier run)" in result.stderr
    assert finished_lines(out)[: len(kept)] == kept
    assert len(finished_lines(out)) == 10
    assert rows("table", out) == rows("table", sweep)
    assert not list((Path(env["XDG_CACHE_HOME"]) / "tlscost/work").iterdir())


@pytest.mark.slow
def test_a_crashed_cell_is_recorded_and_the_rest_go_on(env, out):
    suites = [*COUNT, "--suites", ids([PSK, RSA, 170, 158]), "--exact", "--jobs", 1]
    with started([*TLSCOST, "run", "--out", out, *suites], env=env) as run:
        wait_for(lambda: finished_lines(out))
        while "crashed" not in "".join(finished_lines(out)):
            assert run.poll() is None
            forks = wait_for(lambda: descendants(run.pid)[2:])
            with suppress(ProcessLookupError):
                os.kill(forks[0], signal.SIGKILL)
            seen = len(finished_lines(out))
            wait_for(lambda seen=seen: len(finished_lines(out)) > seen)
        run.communicate(timeout=DEADLINE_S)
    assert run.returncode == 1
    table = rows("table", out, "--peer", "client")
    assert sorted(row["status"] for row in table) == ["failed", "ok", "ok", "ok"]
    assert "4 ok (3 from an earlier run)" in tlscost("run", "--out", out, *suites, env=env).stderr


def test_a_crash_before_the_job_is_read_keeps_its_cause(programs):
    with context() as test_context, closing(test_context.native_pair(programs)) as pair:
        pair.ask(["--job", "freeze"], DEADLINE_S, ["client"])
        client = pair.workers["client"]._process.pid
        (fork,) = wait_for(lambda: descendants(client))
        (ended,) = watch([client])
        os.kill(fork, signal.SIGSTOP)
        wait_for(lambda: "T (stopped)" in Path(f"/proc/{fork}/status").read_text())
        pair.workers["client"].submit(["--job", "idle"])
        os.kill(fork, signal.SIGKILL)
        assert select.select([ended], [], [], DEADLINE_S)[0]
        lines = pair.workers["client"].collect(time.monotonic() + DEADLINE_S)
    assert lines.all("failed")[0]["message"] == "crashed: Killed"


def test_a_failed_cell_has_mbedtlss_words_and_no_numbers(env, keys, tmp_path, out):
    shutil.copytree(keys / "low", tmp_path / "keys/low")
    shutil.copy(keys / "normal/ca-rsa.crt", tmp_path / "keys/low")
    selection = ["--suites", ids([PSK, RSA]), "--levels", "low", "--credentials", tmp_path / "keys"]
    result = tlscost("run", "--out", out, *selection, status=1, env=env)
    assert "1 ok, 1 failed" in result.stderr
    for metric in ("cest", "cpu_ns"):
        good, _, bad, _ = rows("table", out, "--metric", metric)
        assert (good["status"], bad["status"]) == ("ok", "failed")
        assert "client: X509 - Certificate verification failed" in bad["reason"]
        assert bad["total"] == bad["auth"] == bad["heap_peak_bytes"] == ""
    means = rows("table", out, "--by", "key-exchange", "--peer", "client")
    assert [(row["suites"], row["total"] == "") for row in means] == [("1", False), ("0", True)]


def test_keys_of_another_level_are_not_measured_under_this_label(env, keys, tmp_path, out):
    shutil.copytree(keys / "normal", tmp_path / "keys/low")
    arguments = [*COUNT, "--suites", RSA, "--credentials", tmp_path / "keys"]
    result = tlscost("run", "--out", out, *arguments, status=1, env=env)
    assert "key_bits was 2048, not 1024" in result.stderr


def test_a_deadline_fails_the_cell(env, out):
    arguments = [*COUNT, "--suites", 158, "--timeout", "1ms"]
    assert "no result within" in tlscost("run", "--out", out, *arguments, status=1, env=env).stderr


def test_unsupported_cells_do_not_fail_a_run(env, out):
    suites = "TLS_PSK_WITH_ARIA_128_GCM_SHA256,TLS_AES_128_GCM_SHA256"
    tlscost("run", "--out", out, "--suites", suites, "--levels", "low", env=env)
    aria, tls13 = rows("table", out, "--peer", "client")
    assert (aria["status"], tls13["status"], aria["total"]) == ("unsupported", "unsupported", "")
    assert "lacks the suite" in aria["reason"]
    assert "TLS 1.3" in tls13["reason"]


def test_a_full_disk_loses_no_finished_cell(env, out):
    arguments = ["run", "--out", out, "--levels", "low", "--engines", "papi", "--time-budget", 0]
    tlscost(*arguments, "--suites", PSK, env=env)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000))

    arguments += ["--suites", "PSK"]
    result = tlscost(*arguments, status=1, env=env, preexec_fn=limit_file_size)
    assert "measurements.jsonl" in result.stderr
    assert "Free some space" in result.stderr
    kept = finished_lines(out)
    assert len(rows("table", out)) == 2 * len(kept) > 2
    assert f"20 ok ({len(kept)} from" in tlscost(*arguments, env=env).stderr
    assert finished_lines(out)[: len(kept)] == kept
    assert len(rows("table", out)) == 40


@pytest.mark.parametrize(
    ("change", "named"),
    [(["--seed", 7], "seed is 1, not 7"), (["--exact"], "exact is false, not true")],
)
def test_other_settings_are_refused(sweep, env, out, change, named):
    shutil.copytree(sweep, out)
    assert named in tlscost("run", "--out", out, *TEN, *change, status=2, env=env).stderr
    for name in ("manifest.json", "measurements.jsonl"):
        assert (out / name).read_bytes() == (sweep / name).read_bytes()


def test_other_keys_are_refused_by_run_and_merge(sweep, env, keys, tmp_path, out):
    shutil.copytree(keys / "low", tmp_path / "keys/low")
    shutil.copy(keys / "normal/psk.hex", tmp_path / "keys/low")
    arguments = ["run", "--out", out, *COUNT, "--suites", PSK]
    tlscost(*arguments, "--credentials", tmp_path / "keys", env=env)
    assert "credentials.low" in tlscost(*arguments, status=2, env=env).stderr
    result = tlscost("merge", sweep, out, "--out", tmp_path / "merged", status=2)
    assert "credentials.low" in result.stderr
    assert not (tmp_path / "merged").exists()


@pytest.mark.slow
def test_shards_merge_into_the_whole(sweep, env, tmp_path, out):
    shards = [tmp_path / f"shard{index}" for index in (1, 2)]
    for index, shard in enumerate(shards, 1):
        tlscost("run", "--out", shard, *TEN, "--shard", f"{index}/2", env=env)
        assert len(finished_lines(shard)) == 5
    for _ in range(2):
        tlscost("merge", *shards, shards[0], "--out", out)
        assert len(finished_lines(out)) == 10
    assert rows("table", out) == rows("table", sweep)
    assert rows("table", out, "--view", "records") == rows("table", sweep, "--view", "records")
    assert len(list((out / "raw/low").iterdir())) == 20


@pytest.mark.slow
def test_a_folder_takes_more_levels_engines_and_payloads(env, out):
    tlscost("run", "--out", out, *COUNT, "--suites", PSK, env=env)
    tlscost("run", "--out", out, "--levels", "normal", "--suites", PSK, "--bytes", 0, env=env)
    first, second = rows("table", out, "--peer", "client")
    assert (first["level"], first["payload_bytes"], second["payload_bytes"]) == ("low", "64", "0")
    assert (int(first["payload_send"]) > 0, second["payload_send"]) == (True, "")
    assert (
        "1 of 2 configurations have no cpu_ns" in tlscost("table", out, "--metric", "cpu_ns").stderr
    )


def test_two_runs_never_write_to_one_folder(env, out):
    out.mkdir()
    descriptor = os.open(out, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    result = tlscost("run", "--out", out, *COUNT, "--suites", PSK, status=2, env=env)
    os.close(descriptor)
    assert "another tlscost is writing" in result.stderr


def test_timings_wait_for_another_runs_simulations(env, out):
    command = [*TLSCOST, "run", "--out", out, "--levels", "low", "--suites", PSK]
    with (Path(env["XDG_CACHE_HOME"]) / "tlscost/processor.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        with started(command, env=env) as run:
            read_until(run, "Waiting for another tlscost run")
            assert [json.loads(line)["engine"] for line in finished_lines(out)] == ["callgrind"]
            assert not descendants(run.pid)
            fcntl.flock(lock, fcntl.LOCK_UN)
            assert run.wait(DEADLINE_S) == 0
    assert len(finished_lines(out)) == 2


@pytest.mark.parametrize(
    "command", [["run", *COUNT], ["tune", "--target", "host", "--options", "SHA256_SMALLER"]]
)
def test_a_run_says_for_how_long_a_timing_holds_it_up(env, out, monkeypatch, command):
    monkeypatch.setenv("XDG_CACHE_HOME", env["XDG_CACHE_HOME"])
    with (
        processor(alone=True, progress=Progress(), expected_s=100 * 3600),
        started([*TLSCOST, *command, "--suites", PSK, "--out", out], env=env) as run,
    ):
        said = read_until(run, "Waiting for another tlscost run")
    assert re.search(r"for about (59\d\d|600[01]) min more: its timings need the machine", said)


@pytest.mark.slow
def test_a_terminal_gets_a_bar_with_the_time_left(env, out):
    screen, terminal = os.openpty()
    shown = b""
    command = [*TLSCOST, "run", "--out", out, *TEN]
    with started(command, env={**env, "TERM": "xterm"}, stderr=terminal) as run:
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
        assert (run.stdout.read(), run.wait(DEADLINE_S)) == (b"", 0)
    assert b"Measuring: " in shown
    assert b" left" in shown
    assert b"\x1b[" in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--levels", "medium"], "unknown level 'medium'"),
        (["--engines", "perf"], "unknown engine"),
        (["--shard", "0/2"], "is no shard"),
        (["--bytes", "99999999999"], "--bytes"),
        (["--time-budget", "nan"], "--time-budget"),
        (["--time-budget", "2h"], "from 0 to 3,600 seconds"),
        (["--timeout", "0ms"], "from 0.001 to 86,400 seconds"),
        (["--timeout", "5m"], "5min"),
        (["--suites-file", "absent.txt"], "cannot read absent.txt"),
        (["--library", "2.82"], "there is no library at 2.82"),
        pytest.param(["--suites", "*ARIA*"], "has none of those suites", marks=pytest.mark.slow),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(env, out, arguments, cause):
    assert cause in tlscost("run", "--out", out, *arguments, status=2, env=env).stderr
    assert not out.exists()


def test_a_folder_of_other_things_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    assert "is no results folder" in tlscost("run", "--out", tmp_path, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_no_key_reaches_the_results(sweep, keys, out):
    refusal = tlscost("run", "--out", out, "--credentials", out / "keys", status=2).stderr
    assert "Keep --credentials outside --out" in refusal
    secrets = [(keys / "low/psk.hex").read_text().strip(), "PRIVATE KEY"]
    found = subprocess.run(["grep", "-rlF", "\n".join(secrets), sweep], capture_output=True)
    assert (found.returncode, found.stdout) == (1, b"")
    assert all(file.read_bytes().isascii() for file in sweep.rglob("*") if file.is_file())
