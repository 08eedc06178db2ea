"""Measures the default sweep beside the plain way: a fresh pair under callgrind for each case.

The plain way is run for one suite of each key exchange and level, and scaled to the 161.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from side_by_side import adopt_orphans, exit_if_missed, orphans_cpu_s

from tlscost.profiler import machine, processes
from tlscost.profiler.build import cache
from tlscost.profiler.build.programs import Programs, build_programs, prepare_programs
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.credentials import generated
from tlscost.profiler.platforms.host.simulator import CACHES
from tlscost.profiler.platforms.host.workers import ENVIRONMENT
from tlscost.profiler.progress import Progress
from tlscost.tls.levels import LEVELS
from tlscost.tls.suites import Suite, catalogue

JOBS = machine.core_count()
SECONDS_BETWEEN_MEMORY_SAMPLES = 0.5
LEAST_RATIO = 30
# The first leaves the counts of its memoised calls in the cache.
FIRST, LATER = "the first callgrind sweep", "a later one, into a new folder"
SWEEPS = {FIRST: "callgrind", LATER: "callgrind", "the PAPI sweep": "papi"}


@dataclass(frozen=True)
class Usage:
    cpu_s: float
    wall_s: float
    peak_bytes: int


def cpu_seconds(child: "subprocess.Popen[bytes]") -> float:
    """Waits for the child, and returns what it and its descendants used."""
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        sys.exit(f"{child.args!r} failed")
    return usage.ru_utime + usage.ru_stime


def resident_bytes(pid: int) -> int:
    """Of a process and its descendants. Shared pages count once for each, so this errs high."""
    total = 0
    with suppress(OSError):
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(resident_bytes(int(child)) for child in children.read_text().split())
    return total


def sweep(engine: str, out: str) -> Usage:
    started = time.monotonic()
    command = [sys.executable, "-m", "tlscost", "run", "--engines", engine, "--out", out]
    command.append("--no-records")  # the baseline has no record phase either
    child = processes.spawn(command)
    peak_bytes = 0
    while os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
        peak_bytes = max(peak_bytes, resident_bytes(child.pid))
        time.sleep(SECONDS_BETWEEN_MEMORY_SAMPLES)
    return Usage(cpu_seconds(child) + orphans_cpu_s(), time.monotonic() - started, peak_bytes)


def fresh_pair_cpu_s(programs: Programs, suite: Suite, level: str) -> float:
    """The two executables as a person runs them, with none of the profiler in between."""
    with tempfile.TemporaryDirectory() as folder:

        def start(peer: str, port: str) -> "subprocess.Popen[bytes]":
            valgrind = ["valgrind", "-q", "--tool=callgrind", "--cache-sim=yes", "--branch-sim=yes"]
            valgrind += [f"--{name}={geometry}" for name, geometry in CACHES.items()]
            arguments = [str(suite.id), "64", "--level", level, "--port", port]
            arguments += ["--credentials", str(generated.default_root())]
            return processes.spawn(
                [*valgrind, programs.path(peer), *arguments],
                cwd=folder,
                env=ENVIRONMENT,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )

        with start("server", "0") as server:
            assert server.stdout is not None
            port = server.stdout.readline().decode().rpartition("port=")[2].strip()
            with start("client", port) as client:
                return cpu_seconds(client) + cpu_seconds(server)


def baseline_cpu_s(programs: Programs) -> float:
    classic = [suite for suite in catalogue().values() if suite.is_classic]
    suite_counts = Counter(suite.key_exchange for suite in classic)
    examples = {suite.key_exchange: suite for suite in classic if suite.cipher == "AES-128-CBC-SHA"}
    cells = [(suite, level) for level in reversed(LEVELS) for suite in reversed(examples.values())]
    with processes.in_parallel(lambda cell: fresh_pair_cpu_s(programs, *cell), cells, JOBS) as runs:
        return sum(cpu_s * suite_counts[suite.key_exchange] for (suite, _), cpu_s in runs)


def main() -> None:
    adopt_orphans()
    programs = prepare_programs(BuildRequest(), JOBS, Progress())
    build_programs(programs.library, timed=True, jobs=JOBS)
    generated.ensure_credentials(generated.default_root(), [*LEVELS.values()], JOBS, Progress())
    shutil.rmtree(cache.cache_root() / "calls", ignore_errors=True)
    usages = {}
    for name, engine in SWEEPS.items():
        with tempfile.TemporaryDirectory() as out:
            usages[name] = sweep(engine, out)
    print("Running the baseline's 40 test cases.", file=sys.stderr)
    baseline_s = baseline_cpu_s(programs)

    print(f"{machine.cpu_model()}, {JOBS} cores, {programs.library}")
    for name, usage in usages.items():
        print(
            f"{name}, measured: {usage.cpu_s:.0f} CPU s, "
            f"{usage.wall_s:.0f} s of wall time, {usage.peak_bytes / 1e6:.0f} MB"
        )
    print(f"a fresh pair for each test case, predicted from 40 measured: {baseline_s:.0f} CPU s")
    first, later = (baseline_s / usages[name].cpu_s for name in (FIRST, LATER))
    print(
        f"ratio: {first:.1f} for the first, and {later:.1f} for a later one (least {LEAST_RATIO})"
    )
    exit_if_missed([later >= LEAST_RATIO])


if __name__ == "__main__":
    main()
