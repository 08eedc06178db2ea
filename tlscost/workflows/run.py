"""Measures handshakes: with generated keys, with the user's certificates, or at their server.

What reads certificates is imported late, so that other work starts without it.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.credentials.request import UserCredentials
from tlscost.profiler.handshakes import HandshakeOutcome, run_handshakes
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.plan import HandshakePlan
from tlscost.tls.libraries import LIBRARY_TITLES, MBEDTLS, why_not_in
from tlscost.tls.protocols import PROTOCOLS
from tlscost.workflows.project import take_project


def run(
    plan: HandshakePlan,
    own: UserCredentials | None,
    out: Path,
    progress: Progress,
    *,
    names_suites: bool = True,
) -> HandshakeOutcome:
    """Unless the user `names_suites`, a server is offered the library's whole list at once."""
    plan.check_folders(out)
    plan = with_final_build(_with_its_protocols(plan, progress), progress)
    if own and own.connect is not None:
        from tlscost.profiler.platforms.remote.platform import run_against_server

        outcome = run_against_server(plan, own, out, progress, names_suites=names_suites)
        return HandshakeOutcome(outcome)
    with with_credentials(plan, own, progress) as ready:
        return run_handshakes(ready, out, progress)


def _with_its_protocols(plan: HandshakePlan, progress: Progress) -> HandshakePlan:
    """`--protocol all` means those that the library has. A named one gets rows that say so."""
    if tuple(plan.axes.protocols) != PROTOCOLS:
        return plan
    reasons = {each: why_not_in(plan.build.library_name, each) for each in PROTOCOLS}
    for reason in filter(None, reasons.values()):
        progress.note(f"{reason}.")
    protocols = [each for each, reason in reasons.items() if not reason]
    return replace(plan, axes=replace(plan.axes, protocols=protocols))


def with_final_build(plan: HandshakePlan, progress: Progress) -> HandshakePlan:
    backend = backend_named(plan.build.library_name)
    build = backend.with_needed_options(
        plan.build, plan.target, plan.record_options, plan.axes.groups
    )
    return replace(plan, build=take_project(build, plan.target, plan.jobs, progress))


@contextmanager
def with_credentials(
    plan: HandshakePlan, own: UserCredentials | None, progress: Progress
) -> Iterator[HandshakePlan]:
    """The plan with the user's certificates as its level `own`, for as long as this lasts."""
    if own is None:
        yield plan
        return
    from tlscost.profiler.credentials.user import user_credentials

    with ExitStack() as stack:
        try:
            credentials = stack.enter_context(user_credentials(own, plan, progress))
        except InputError as error:
            name = plan.build.library_name
            if name == MBEDTLS or LIBRARY_TITLES[MBEDTLS] not in str(error):
                raise
            rule = f"With {LIBRARY_TITLES[name]} too, tlscost takes only chains that mbedTLS would."
            raise InputError(f"{error} {rule}") from error
        yield replace(plan, own=credentials)
