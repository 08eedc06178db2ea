"""Times the answers of the working tree against those of the release, on the reference results.

Both run as installed packages would: byte-compiled, under this interpreter and its libraries.
Name some cases to run only those. Exits with 1 if one misses its target.
"""

import argparse
import compileall
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "d048c8d"
# The release's pyproject.toml installs these folders inside its package.
SUBPACKAGES = ("analysis", "certs", "client", "esp32", "harness", "profiler", "results", "server")
REFERENCE = ROOT / "results" / "mbedtls-3.6"
GROWTH = 10
MOST_MB = 400


class TimedCase(NamedTuple):
    command: str
    speedup: int  # the least that passes
    repeats: int = 9


TIMED = {
    "recommend": TimedCase("recommend", 3),
    "tree": TimedCase("tree", 3),
    "table": TimedCase("table --by key-exchange", 3),
    "predict": TimedCase("predict --device esp32c3", 2),
    "help": TimedCase("--help", 2),
    "version": TimedCase("--version", 2),
    "report": TimedCase("report --out report.html", 4, repeats=1),
}
MEMORY = "memory"
LARGE_TABLES = ("table", "table --format csv", "table --view operations")


class Usage(NamedTuple):
    seconds: float
    peak_mb: float


def install_release(folder: Path) -> None:
    folder.mkdir()
    archive = subprocess.run(
        ["git", "-C", ROOT, "archive", RELEASE, "tlscost", *SUBPACKAGES],
        stdout=subprocess.PIPE,
        check=False,
    )
    if archive.returncode:
        sys.exit(f"The release is commit {RELEASE}. In a shallow clone: git fetch --unshallow")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    for name in SUBPACKAGES:
        (folder / name).rename(folder / "tlscost" / name)


def run(installation: Path, command: str, *more: Path) -> Usage:
    """`python -m` finds the package in the current folder before any other."""
    with tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "tlscost", *command.split(), *more],
            cwd=installation,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"`tlscost {command}` failed in {installation.name}:\n{errors.read()}")
    return Usage(seconds, usage.ru_maxrss * 1024 / 1e6)


def enlarge(folder: Path, out: Path) -> None:
    """Repeats each test case under other payload sizes. The copy is only good for its size."""
    shutil.copytree(folder, out)
    with (out / "measurements.jsonl").open("w") as file:
        for line in gzip.decompress((folder / "measurements.jsonl.gz").read_bytes()).splitlines():
            fields = json.loads(line)
            for _ in range(GROWTH):
                file.write(json.dumps(fields, separators=(",", ":")) + "\n")
                fields["cell"]["payload_bytes"] += 1


def show(label: str, old: str, new: str, target: str, is_met: bool) -> bool:
    print(f"{label:42} {old:>9} {new:>9}  {target:24} {'ok' if is_met else 'MISSED'}", flush=True)
    return is_met


def is_fast_enough(case: TimedCase, installations: tuple[Path, Path]) -> bool:
    # They take turns, so that a change in the machine's load falls on both.
    rounds = [[run(each, case.command) for each in installations] for _ in range(case.repeats)]
    old, new = (median(each.seconds for each in side) for side in zip(*rounds, strict=True))
    target = f"{new / old:.2f}, at most {1 / case.speedup:.2f}"
    return show(case.command, f"{old:.2f} s", f"{new:.2f} s", target, new * case.speedup <= old)


def is_small_enough(command: str, folder: Path, installations: tuple[Path, Path]) -> bool:
    old, new = (run(each, command, folder).peak_mb for each in installations)
    label, target = f"{command}, {GROWTH} x the rows", f"under {MOST_MB} MB"
    return show(label, f"{old:.0f} MB", f"{new:.0f} MB", target, new < MOST_MB)


def main() -> None:
    known = [*TIMED, MEMORY]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of: {', '.join(known)}")
    names = parser.parse_args().cases or known
    if unknown := set(names) - set(known):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        release, tree, large = (Path(scratch, name) for name in ("release", "tree", "large"))
        install_release(release)
        shutil.copytree(ROOT / "tlscost", tree / "tlscost")
        compileall.compile_dir(scratch, quiet=1, force=True)
        both = release, tree
        print(
            f"{'Median wall time, or peak memory':42} {'Release':>9} {'Now':>9}  Ratio and target"
        )
        met = [is_fast_enough(TIMED[name], both) for name in names if name != MEMORY]
        if MEMORY in names:
            enlarge(REFERENCE, large)
            met += [is_small_enough(command, large, both) for command in LARGE_TABLES]
    if not all(met):
        sys.exit(f"{met.count(False)} of {len(met)} targets were missed.")


if __name__ == "__main__":
    main()
