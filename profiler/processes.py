"""Child processes: each has a deadline, is reaped, and dies with its parent."""

import os
import re
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from tlscost.errors import InputError, MeasurementError
from tlscost.profiler import machine

Item = TypeVar("Item")
Result = TypeVar("Result")
Command = Sequence[str | Path]

_NAMES_A_CAUSE = re.compile(r"(?i:error)|^E:|undefined reference")

_children: set["subprocess.Popen[bytes]"] = set()
_lock = threading.Lock()
_stopping = threading.Event()


class ToolError(MeasurementError):
    """A tool ended with a failure."""

    def __init__(self, tool: str, output: str, result: str = "") -> None:
        """`result` is what it wrote to standard output all the same."""
        self.output, self.result = output, result
        lines = output.strip().splitlines() or ["no message"]
        errors = [line for line in lines if _NAMES_A_CAUSE.search(line)]
        self.cause = (errors[0] if errors else lines[-1]).strip()
        super().__init__(f"{tool} failed: {self.cause}")


def find_program(name: str | Path) -> str:
    path = shutil.which(name)
    if path is None:
        raise InputError(f"{name} is not installed. `tlscost doctor` says how to install it.")
    return path


def raise_if_stopping() -> None:
    """While a run is stopping, a child's death is no result."""
    if _stopping.is_set():
        raise MeasurementError("the run is stopping")


def spawn(command: Command, **options: Any) -> "subprocess.Popen[bytes]":
    """Starts a child in a session of its own, so that Ctrl-C reaches only its supervisor.

    The kernel kills the child when the thread that started it ends.
    """
    machine.require_linux()
    guarded = [find_program("setpriv"), "--pdeathsig", "KILL", find_program(command[0])]
    with _lock:
        raise_if_stopping()
        child = subprocess.Popen([*guarded, *command[1:]], start_new_session=True, **options)
        _children.add(child)
    return child


def stop(child: "subprocess.Popen[bytes]") -> None:
    """Ends the child and all that it started."""
    with _lock:
        if child.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        _children.discard(child)


def run(command: Command, *, deadline_s: float = 300, cwd: Path | None = None) -> str:
    """Runs a tool to its end, and returns its standard output."""
    tool = Path(command[0]).name
    with spawn(
        command,
        cwd=cwd,
        env={**os.environ, "LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as child:
        try:
            output, errors = child.communicate(timeout=deadline_s)
        except subprocess.TimeoutExpired as error:
            raise ToolError(tool, f"no result within {deadline_s:g} s") from error
        finally:
            stop(child)
    result = output.decode(errors="replace")
    if child.returncode != 0:
        raise ToolError(tool, errors.decode(errors="replace") or result, result)
    return result


@contextmanager
def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Iterator[Iterator[tuple[Item, Result]]]:
    """Starts the items in order, and yields results as they come. An error ends every child."""
    with ThreadPoolExecutor(jobs) as pool:
        try:
            futures = {pool.submit(work, item): item for item in items}
            yield ((futures.pop(future), future.result()) for future in as_completed(futures))
        except BaseException:
            with _lock:
                _stopping.set()
                running = list(_children)
            pool.shutdown(wait=False, cancel_futures=True)
            for child in running:
                stop(child)
            pool.shutdown()
            _stopping.clear()
            raise


def run_all(commands: Iterable[Command], jobs: int, cwd: Path) -> None:
    with in_parallel(lambda command: run(command, cwd=cwd), commands, jobs) as results:
        list(results)
