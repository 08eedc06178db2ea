"""What the benchmarks share: the release beside the working tree, and what a command uses."""

import argparse
import compileall
import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "d048c8d"
# The release's pyproject.toml installs these folders inside its package.
SUBPACKAGES = ("analysis", "certs", "client", "esp32", "harness", "profiler", "results", "server")
PR_SET_CHILD_SUBREAPER = 36


class Usage(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float  # of the largest process


def adopt_orphans() -> None:
    """Or the CPU time of a process that outlives its parent would be counted nowhere."""
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        sys.exit("This kernel cannot hand orphans to the benchmark.")


def orphans_cpu_s() -> float:
    """Waits for every child that is left."""
    total = 0.0
    with suppress(ChildProcessError):
        while True:
            usage = os.wait3(0)[2]
            total += usage.ru_utime + usage.ru_stime
    return total


@contextmanager
def installations() -> Iterator[tuple[Path, Path]]:
    """The release and the working tree, byte-compiled as installed packages are."""
    adopt_orphans()
    with tempfile.TemporaryDirectory() as scratch:
        release, tree = Path(scratch, "release"), Path(scratch, "tree")
        _install_release(release)
        shutil.copytree(ROOT / "tlscost", tree / "tlscost")
        compileall.compile_dir(scratch, quiet=1, force=True)
        yield release, tree


def _install_release(folder: Path) -> None:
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


def run(installation: Path, command: str, *more: Path, cache: Path | None = None) -> Usage:
    """`python -m` finds the package in the current folder before any other."""
    with tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "tlscost", *command.split(), *more],
            cwd=installation,
            env=os.environ | ({"XDG_CACHE_HOME": str(cache)} if cache else {}),
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"`tlscost {command}` failed in {installation.name}:\n{errors.read()}")
    cpu_s = usage.ru_utime + usage.ru_stime + orphans_cpu_s()
    return Usage(wall_s, cpu_s, usage.ru_maxrss * 1024 / 1e6)


def show(label: str, old: str, new: str, target: str, is_met: bool) -> bool:
    print(f"{label:50} {old:>9} {new:>9}  {target:24} {'ok' if is_met else 'MISSED'}", flush=True)
    return is_met


def chosen_cases(description: str | None, known: list[str]) -> list[str]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of: {', '.join(known)}")
    names: list[str] = parser.parse_args().cases or known
    if unknown := set(names) - set(known):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    return names


def exit_if_missed(met: list[bool]) -> None:
    if not all(met):
        sys.exit(f"{met.count(False)} of {len(met)} targets were missed.")
