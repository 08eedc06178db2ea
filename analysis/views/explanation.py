"""Where one configuration's cost goes: by message, by operation and by function."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from tlscost.analysis.data.axes import VARIANT
from tlscost.analysis.data.costs import event_weigher, handshake_shares
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.sections import Row, Section, Table, percent
from tlscost.errors import InputError
from tlscost.metrics import COMPONENTS, METRICS, Engine, amount
from tlscost.store.callgrind import Profile, read_profile
from tlscost.store.cell import AXIS_FLAGS, Cell, group_choice, run_command
from tlscost.store.folder import raw_profile_path
from tlscost.store.measurements import Measurement
from tlscost.text.formatting import brief, some
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.levels import OWN

_LABELS = ["suite_id", "suite", "level", "payload_bytes", "peer", "metric", "origin"]
_AXES = ["key_exchange", *VARIANT, "group"]


def explain(data: Dataset, cell: Cell, metric: str, top: int) -> tuple[list[Section], list[str]]:
    """`data` holds that one alone. Also returns remarks on what could not be shown."""
    data.require_measured(metric)
    sections, remarks = [], []
    for handshake in data.measured("handshakes", metric):
        peer = handshake["peer"]
        parts = [{"component": name, "cost": handshake[name]} for name in COMPONENTS]
        messages, operations = (
            [row for row in data.measured(view, metric) if row["peer"] == peer]
            for view in ("messages", "operations")
        )
        operations.sort(key=lambda row: -row["cost"])
        total = amount(handshake["total"], metric)
        order = f"by {data.step_noun}, in order"
        if handshake["longest_step"]:
            longest = amount(handshake["longest_step"], metric)
            order += f"; the longest step is {longest}, in {handshake['longest_step_name']}"
        waiting = ""
        if handshake["waiting_ns"] is not None:
            waiting = f", and {brief(handshake['waiting_ns'], 'cpu_ns')} of waiting"
        by_message = _section(handshake, "message", messages, order)
        if operations:
            sections += [
                _section(handshake, "component", parts, f"{total} in the handshake{waiting}"),
                by_message,
                _section(handshake, "operation", operations, "by operation", "component"),
            ]
        else:
            sections.append(by_message)
            remarks.append(f"The {peer}'s {total} has no split, as its library has no probes.")
        path = raw_profile_path(data.folder, cell, peer)
        if not data.target.is_host:
            remarks.append("A device has no call graph, so no functions are listed.")
        elif handshake["engine"] != Engine.CALLGRIND:
            remarks.append("Only callgrind sees functions: for those, pass --metric cest.")
        elif not path.is_file():
            run = _run_of(cell, data.manifest.library_name)
            remarks.append(
                f"{data.folder} has no raw profile of this handshake, so no functions are listed. "
                f"{'Importing again' if data.manifest.build.imported else run} brings one."
            )
        else:
            sections.append(_functions(data, handshake, read_profile(path), top))
    lines = [
        sections[-1].caption,
        data.step_meaning,
        f"Costs are in {METRICS[metric].unit}.",
        data.provenance(metric),
    ]
    sections[-1] = replace(sections[-1], caption="\n".join(filter(None, lines)))
    return sections, list(dict.fromkeys(remarks))


def _choices(cell: Cell) -> tuple[str | None, ...]:
    """What each of `AXIS_FLAGS` takes to lead to it."""
    return *cell.variant, group_choice(cell), cell.key_exchange


def _run_of(cell: Cell, library_name: str) -> str:
    if cell.level == OWN:
        return "The same `tlscost run`, with a new --out,"
    return f"`{run_command(cell, {'--target': None, '--out': 'NEW'}, library_name)}`"


def _section(handshake: Row, name: str, rows: list[Row], title: str, *details: str) -> Section:
    labels = {label: handshake[label] for label in (*_LABELS, *_AXES)}
    rows = [{"share_percent": percent(r["cost"], handshake["total"]), **r, **labels} for r in rows]
    shown = [name, *details, "cost", "share_percent"]
    title = f"{handshake['peer'].capitalize()}: {title}"
    return Section(Table.of(rows, [*_LABELS, *shown, *_AXES]), shown, title=title, name=name)


def _functions(data: Dataset, handshake: Row, profile: Profile, top: int) -> Section:
    """A graph has one node for a function, so its cost cannot be cut at the handshake's end."""
    weigh = event_weigher(profile, handshake["metric"])
    costs = {name: weigh(each) for name, each in profile.own.items()}
    columns = ["calls"]
    caption = "Each function's self cost in the whole connection: set-up, handshake and payload."
    if data.manifest.build.imported:
        # Such a profile holds the whole process, whose start-up would drown a PSK handshake.
        shares = handshake_shares(profile, weigh)
        costs = {name: round(costs[name] * share) for name, share in shares.items()}
        columns = []
        caption = "Each function's self cost, attributed to the handshake by the cost of its calls."
    whole = sum(costs.values())
    rows = [
        {
            "function": name,
            "calls": profile.call_count(name),
            "cost": costs[name],
            "share_percent": percent(costs[name], whole),
        }
        for name in sorted(costs, key=lambda name: (-costs[name], name))[:top]
    ]
    section = _section(handshake, "function", rows, "hottest functions", *columns)
    return replace(section, caption=caption)


def plainest_cell(
    measured: Iterable[Measurement], payload_bytes: int | None, note: Callable[[str], None]
) -> Cell:
    """Of one suite's configurations, the one to explain."""

    def plainness(each: Measurement) -> tuple[object, ...]:
        cell = each.cell
        is_usual = group_choice(cell) == OF_THE_LEVEL
        # A suite of TLS 1.3 is most often used with a certificate.
        has_certificate = cell.suite.has_certificate
        flaws = (each.status != "ok", cell.level != "normal", cell.variant.rank, not is_usual)
        return *flaws, not has_certificate, not cell.suite.has_ec_key, cell.rank

    cells = list(dict.fromkeys(each.cell for each in sorted(measured, key=plainness)))
    names = list(dict.fromkeys(cell.suite.name for cell in cells))
    if len(names) > 1:
        raise InputError(
            f"explain takes one suite, and there are {len(names)}. "
            f"Pass --suites with one of: {some(names, 4)}."
        )
    matching = [cell for cell in cells if payload_bytes in (None, cell.payload_bytes)]
    if not matching:
        sizes = sorted({cell.payload_bytes for cell in cells})
        raise InputError(f"none has that payload. Pass --bytes with one of: {some(sizes)}.")
    if len(matching) > 1:
        choices = zip(*map(_choices, matching), strict=True)
        flags = [flag for flag, each in zip(AXIS_FLAGS, choices, strict=True) if len(set(each)) > 1]
        note(
            f"This is one of the suite's {len(matching)} configurations; "
            f"{', '.join(['--levels', *flags])} and --bytes choose."
        )
    return matching[0]
