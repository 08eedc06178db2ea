"""The sweep on the host."""

import platform
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tlscost.profiler import machine
from tlscost.profiler.backends.mbedtls.library import Library, with_both_peers
from tlscost.profiler.build import requirements
from tlscost.profiler.build.programs import (
    Programs,
    build_programs,
    harness_sha256,
    prepare_programs,
)
from tlscost.profiler.credentials.generated import Credentials, descriptions, fingerprints
from tlscost.profiler.platforms.host import callgrind, papi
from tlscost.profiler.platforms.host.context import Rig, open_rig
from tlscost.profiler.platforms.host.papi import PapiEngine
from tlscost.profiler.platforms.host.runner import Bench
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.plan import Outcome, Pending, Plan, Sink, carry_out, lay_out
from tlscost.store.folder import open_journal
from tlscost.store.manifest import Manifest, new_manifest


def run_sweep(plan: Plan, out: Path, progress: Progress) -> Outcome:
    plan.check_places(out)
    requirements.require("keys", *plan.engines)
    programs = prepare_programs(plan.build, plan.jobs, progress)
    library = programs.library
    keys = plan.ensure_credentials(progress)
    work = lay_out(plan, library.source.version, programs.suite_ids, keys)

    with open_rig(
        keys,
        seed=plan.seed,
        exact=plan.exact,
        jobs=plan.jobs,
        timeout_s=plan.timeout_s,
        link=plan.link,
        groups=plan.axes.groups,
    ) as rig:
        timer, engines = start_engines(plan, rig, programs)
        with open_journal(out, host_manifest(plan, library, keys, engines)) as journal:
            bench = Bench(rig, programs, timer, out, progress)

            def measure(stage: str, pending: Pending, transfers: Sequence[int], keep: Sink) -> None:
                needs_both = library.stand_in and transfers and pending
                chosen = _without_stand_in(bench, plan) if needs_both else bench
                chosen.measure(stage, pending, transfers, keep)

            return carry_out(work, plan.engines, measure, journal)


def _without_stand_in(bench: Bench, plan: Plan) -> Bench:
    request = with_both_peers(plan.build, bench.programs.library, bench.progress)
    programs, timer = prepare_programs(request, plan.jobs, Progress()), None
    if bench.timer:
        timed = build_programs(programs.library, timed=True, jobs=plan.jobs)
        timer = PapiEngine(bench.rig, timed, plan.time_budget_s)
    return replace(bench, programs=programs, timer=timer)


def start_engines(
    plan: Plan, rig: Rig, programs: Programs
) -> tuple[PapiEngine | None, dict[str, dict[str, object]]]:
    """Also returns each engine's settings."""
    timer, engines = None, {}
    if callgrind.NAME in plan.engines:
        engines[callgrind.NAME] = callgrind.settings(exact=plan.exact)
    if papi.NAME in plan.engines:
        timed = build_programs(programs.library, timed=True, jobs=plan.jobs)
        timer = PapiEngine(rig, timed, plan.time_budget_s)
        engines[papi.NAME] = timer.settings()
    return timer, engines


def host_manifest(
    plan: Plan,
    library: Library,
    keys: dict[str, Credentials],
    engines: dict[str, dict[str, object]],
) -> Manifest:
    return new_manifest(
        seed=plan.seed,
        library=library.source.identity,
        credentials=fingerprints(keys),
        **descriptions(keys),
        **plan.link.sections,
        engines=engines,
        machines=[machine.cpu_model()],
        build=library.describe(platform.machine(), harness_sha256()),
    )
