"""Chooses the platform that a plan asks for."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from tlscost.profiler import machine
from tlscost.profiler.build import requirements
from tlscost.profiler.platforms.board.platform import open_board
from tlscost.profiler.platforms.program import Program
from tlscost.profiler.platforms.qemu.platform import QemuPlatform
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.driver import Case, Platform, Result


def open_platform(
    program: Program[Case, Result], out: Path, progress: Progress
) -> AbstractContextManager[Platform[Case, Result]]:
    machine.require_linux()
    plan = program.plan
    if plan.board:
        return open_board(program, plan.board, out, progress)
    if plan.target.core:
        requirements.require(*requirements.purposes_of(plan.target.core.family))
        return nullcontext(QemuPlatform(program, progress))
    requirements.require(*plan.engines)
    return program.on_host(out)
