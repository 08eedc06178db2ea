"""Prints what `tune` found, saves its chart, and says how to check it."""

import shlex
from collections.abc import Callable
from dataclasses import replace

from tlscost.analysis.data.sections import Section
from tlscost.analysis.report.charts.pareto import front_chart
from tlscost.analysis.tuning import Answer, Reader
from tlscost.cli.options.tune import View
from tlscost.cli.output import Format, print_sections, print_text, say
from tlscost.errors import LimitError
from tlscost.profiler.credentials.request import UserCredentials
from tlscost.profiler.tuning.session import WINNER, Task, Tuned
from tlscost.store.tuning import Findings
from tlscost.text.files import write_atomically
from tlscost.text.formatting import counted
from tlscost.tls.levels import OWN
from tlscost.tls.protocols import PROTOCOL_NAMES, TLS13, Variant


def subject(task: Task) -> str:
    cell = task.cell
    parts = [
        f"the {task.peer} of {cell.suite.name} in {PROTOCOL_NAMES[cell.protocol]}",
        f"with {cell.suite.key_exchange}" if cell.protocol == TLS13 else "",
        f"on {cell.group}" if cell.group else "",
        f"level {cell.level}",
        f"resumed by {cell.resume}" if cell.resume != "none" else "",
        "with client authentication" if cell.client_auth == "yes" else "",
        f"for {cell.target}",
    ]
    return ", ".join(filter(None, parts))


def show(
    task: Task,
    tuned: Tuned,
    reader: Reader,
    own: UserCredentials | None,
    view: View | None,
    output_format: Format,
) -> None:
    findings, out = tuned.findings, task.out
    answer = Answer(findings, reader)
    basis = f"a handshake and {counted(task.cell.payload_bytes, 'byte')} each way"
    if task.cell.resume != "none":
        basis += f", as the mean if one handshake in {reader.full_every:,} is full"
    how = "Simulated by callgrind" if reader.target.is_host else "Emulated"
    source = f"{how}: {subject(task)}. Cost is {basis}."
    chart = front_chart(findings, answer.front, reader.metric, "Cost against memory", source)
    for kind, content in chart.render("svg", "png").items():
        write_atomically(out / f"{chart.name}.{kind}", content)

    views: dict[View, Callable[[], Section]] = {
        View.OPTIONS: answer.options,
        View.FRONT: answer.trade_offs,
        View.WINNER: lambda: answer.verdict(basis),
    }
    if view is None:
        sections = [each() for each in views.values()]
    else:
        sections = [replace((views | {View.CANDIDATES: answer.candidates})[view](), name="")]
    print_sections(sections, output_format)

    lines = [*(reader.device.notes if reader.device else ()), *tuned.remarks]
    for line in lines:
        print_text(f"\n{line}", output_format) if output_format.is_for_people else say(line)
    for each in findings.candidates:
        if not each.is_settled:
            say(f"Left out, and tried again on a rerun: {each.folder}: {each.reason}")
    if not findings.fits(findings.best):
        raise LimitError(_nearest_miss(findings, tuned.file_names[0]))
    files = ", ".join(tuned.file_names)
    say(f"Wrote {out}/{files}, {chart.name}.svg, and its results in {out / WINNER}.")
    say(f"To reproduce them: {_command(task, tuned, own)}")


def _nearest_miss(findings: Findings, header: str) -> str:
    sizes = findings.best.figures.sizes if findings.best.figures else ()
    triples = zip(("flash", "heap", "static RAM"), sizes, findings.limits, strict=True)
    misses = [
        f"{size:,} bytes of {name}, {size - most:,} too many"
        for name, size, most in triples
        if most is not None and size > most
    ]
    return (
        f"nothing fits. The nearest miss, {findings.best.folder / header}, needs "
        f"{', and '.join(misses)}. Raise the limit, or choose a smaller suite or protocol."
    )


def _command(task: Task, tuned: Tuned, own: UserCredentials | None) -> str:
    """The same keys give the same counts, and they are in the cache unless --credentials says."""
    plan, cell, record_options, usual = task.plan, task.cell, task.plan.record_options, Variant()
    flags: dict[str, object] = {
        "--target": plan.target,
        "--engines": "callgrind" if plan.target.is_host else "",
        "--library": plan.build.library,
        "--preset": plan.build.preset if plan.build.preset != "default" else "",
        "--config": task.out / tuned.file_names[0],
        "--opt": tuned.optimisation,
        "--suites": cell.suite.name,
        "--protocol": cell.protocol if cell.protocol != usual.protocol else "",
        "--key-exchanges": cell.key_exchange,
        "--resume": ",".join(plan.axes.resumptions) if cell.resume != usual.resume else "",
        "--client-auth": cell.client_auth if cell.client_auth != usual.client_auth else "",
        "--groups": ",".join(plan.axes.groups),
        "--levels": cell.level if cell.level != OWN else "",
        "--bytes": str(cell.payload_bytes),
        "--mtu": record_options.mtu_bytes,
        "--connection-id": record_options.connection_id_bytes,
        "--max-fragment": record_options.max_fragment_bytes,
        "--restartable": record_options.restart_operations,
        "--seed": str(plan.seed),
        "--credentials": plan.credentials,
    }
    if own:
        for prefix, files in (("--", own.server), ("--client-", own.client)):
            flags |= {f"{prefix}{name}": getattr(files, name) for name in ("chain", "key", "ca")}
        flags["--server-name"] = own.server_name
    flags["--out"] = task.out / "check"
    words = [str(word) for flag, value in flags.items() if value for word in (flag, value)]
    return shlex.join(["tlscost", "run", *words])
