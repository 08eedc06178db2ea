"""`tlscost tune`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from tlscost.analysis.predict.devices.profile import Device
from tlscost.cli import options
from tlscost.cli.options import axes as axis_options
from tlscost.cli.options import build as build_options
from tlscost.cli.options import certificates as own_options
from tlscost.cli.options import device as device_options
from tlscost.cli.options import records as link_options
from tlscost.cli.options import tune as tune_options
from tlscost.cli.output import Format, say
from tlscost.cli.progress import TerminalProgress
from tlscost.errors import InputError
from tlscost.metrics import Engine
from tlscost.profiler import machine
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.sweep.matrix import Axes
from tlscost.profiler.sweep.plan import DEFAULT_SEED, HandshakePlan
from tlscost.profiler.tuning.connection import one_connection
from tlscost.profiler.tuning.options import named_options
from tlscost.store.tuning import Limits
from tlscost.targets import DEFAULT_DEVICE, Target, parse_target
from tlscost.tls.selection import default_suites
from tlscost.workflows.run import with_credentials, with_needed_options


def tune(
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to make or continue.")],
    target_name: tune_options.Target = None,
    selection: options.ChosenSuites,
    peer: tune_options.TunedPeer = options.Peer.CLIENT,
    limits: tune_options.ChosenLimits,
    levels: options.Levels = None,
    cells: axis_options.ChosenAxes,
    full_every: tune_options.FullEvery = None,
    payload_bytes: options.PayloadBytes,
    record_options: link_options.ChosenLink,
    certificates: own_options.Certificates,
    request: build_options.ChosenBuild,
    only: tune_options.Only = None,
    keep: tune_options.Keep = None,
    exhaustive: tune_options.Exhaustive = False,
    device_name: device_options.DeviceName = None,
    clock: device_options.Clock = None,
    accelerators: device_options.Accelerators = None,
    jobs: options.Jobs = None,
    seed: options.Seed = DEFAULT_SEED,
    credentials: options.Credentials = None,
    view: tune_options.ChosenView = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Find the fastest build that fits a memory budget, and write its mbedtls_config.h.

    It starts from the library's defaults or from --config, drops what one kind of connection does
    not use, and searches the options for speed and size. Every candidate is built, linked and run.
    It takes some minutes, and running it again resumes, even under other limits.

    What the flags leave open takes its usual value: ECDHE-ECDSA with AES-128-GCM in TLS 1.2, at
    level normal or with your own certificates.

    \b
    tlscost tune --target esp32c3 --suites ECDHE-ECDSA --max-heap 40kB --max-flash 80kB --out tuned
    """
    device = device_options.chosen_device(device_name, clock, accelerators)
    target = _target(target_name, device, limits)
    axes = Axes.of(cells)
    if full_every and set(axes.resumptions) == {"none"}:
        raise InputError("--full-every weighs full against resumed handshakes. Add --resume.")
    levels = options.levels_beside_own(levels, has_own=bool(certificates.server.chain))
    plan = HandshakePlan(
        axes=axes,
        record_options=record_options,
        target=target,
        build=request,
        suites=selection or default_suites(),
        levels=options.chosen_levels(levels, "normal"),
        engines=[Engine.CALLGRIND],
        records=False,
        jobs=jobs or machine.core_count(),
        seed=seed,
        payload_bytes=payload_bytes,
        credentials=credentials,
    )
    own = own_options.chosen_own(certificates)
    spellings = backend_named(request.library_name).tunable_options
    free, kept = (
        named_options("--options", only or [], spellings),
        named_options("--keep", keep or [], spellings),
    )
    # These bring NumPy and pandas, which other commands start without.
    from tlscost.analysis.tuning import Reader
    from tlscost.cli.commands import tune_answer
    from tlscost.profiler.tuning import session

    session.check_place(out, plan)
    reader = Reader(target, peer.value, full_every or 2, device)
    if own:
        given: dict[str, object] = {"--client-auth": cells.client_auths, "--levels": levels}
        plan = own_options.fitted(plan, own, given)
    with (
        closing(TerminalProgress()) as progress,
        with_credentials(with_needed_options(plan), own, progress) as plan,
    ):
        plan, cell = one_connection(plan, names_protocol=bool(cells.protocols))
        task = session.Task(
            plan=plan,
            cell=cell,
            peer=peer.value,
            limits=limits,
            only=free,
            kept=kept,
            exhaustive=exhaustive,
            out=out,
        )
        say(f"Tuning {tune_answer.subject(task)}.")
        if cell.suite.warning:
            say(f"Mind this suite: {cell.suite.warning}.")
        tuned = session.tune(task, reader.figures, progress)
    tune_answer.show(task, tuned, reader, own, view, output_format)


def _target(text: str | None, device: Device | None, limits: Limits) -> Target:
    counts = device.profile.counts if device else None
    target = parse_target(text) if text is not None else counts or DEFAULT_DEVICE
    if not (target.is_host or target.core):
        raise InputError(
            f"every candidate is emulated, and no emulator here has the {target}'s core. "
            f"Pass --target {DEFAULT_DEVICE}; --device {target} then predicts its times."
        )
    if device and counts != target:
        raise InputError(
            f"the profile {device.profile.name} prices the instructions of the emulated {counts}. "
            f"Pass --target {counts}, or another --device."
        )
    if target.is_host and limits._replace(heap_peak_bytes=None) != Limits():
        raise InputError(
            f"the host has no flash or static RAM to limit. Pass --target {DEFAULT_DEVICE}."
        )
    return target
