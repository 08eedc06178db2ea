"""`tlscost table`."""

import gc
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import typer

from tlscost.cli import options
from tlscost.cli.output import Format, Row, print_rows, say, some
from tlscost.cost_model import COMPONENTS, METRICS
from tlscost.errors import InputError
from tlscost.folder import Measurements, read_measurements
from tlscost.manifest import Manifest, read_manifest
from tlscost.selection import Selection
from tlscost.suites import catalogue


class View(str, Enum):
    HANDSHAKES = "handshakes"
    OPERATIONS = "operations"
    MESSAGES = "messages"


class Metric(str, Enum):
    CEST = "cest"
    INSTRUCTIONS = "instructions"
    CPU_NS = "cpu_ns"
    CYCLES = "cycles"


class Grouping(str, Enum):
    KEY_EXCHANGE = "key-exchange"


class Peer(str, Enum):
    CLIENT = "client"
    SERVER = "server"


_UNITS = {
    "cest": "estimated cycles (CEst), from simulated caches",
    "instructions": "instructions",
    "cpu_ns": "nanoseconds of CPU time, from each cell's median sample",
    "cycles": "cycles counted by hardware, from each cell's median sample",
}
_SHOWN = (
    *("suite", "key_exchange", "level", "payload_bytes", "peer", "suites"),
    *("operation", "component", "message", "cost", "total", *COMPONENTS, "heap_peak_bytes"),
    *("status", "reason"),
)


def table(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
    view: Annotated[
        View, typer.Option(case_sensitive=False, help="What a row is.")
    ] = View.HANDSHAKES,
    metric: Annotated[
        Metric | None,
        typer.Option(case_sensitive=False, help="Default: cest, or cpu_ns if only PAPI ran."),
    ] = None,
    by: Annotated[
        Grouping | None, typer.Option(case_sensitive=False, help="Show means over the suites.")
    ] = None,
    suites: options.Suites = None,
    suites_file: options.SuitesFile = None,
    levels: options.Levels = None,
    peer: Annotated[Peer | None, typer.Option(case_sensitive=False, help="Default: both.")] = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Show what the handshakes in a results folder cost, and where the cost goes."""
    # A full sweep is very many small lists without cycles; scanning them doubles the time.
    gc.disable()
    manifest = read_manifest(folder)
    measurements = _filter(folder, options.chosen_suites(suites, suites_file), levels)
    # pandas takes a while to import; help and errors need not wait for it.
    from tlscost.analysis.results import counted_metrics
    from tlscost.analysis.views import build_view, by_key_exchange

    name = metric.value if metric else counted_metrics(measurements)[0]
    frame = build_view(view.value, measurements, [name])
    if frame.empty:
        engine = next(iter(METRICS[name]))
        where = ", where `tlscost doctor` finds hardware counters" if name == "cycles" else ""
        raise InputError(
            f"{folder} holds no {name}. Add it with `tlscost run --engines {engine}`{where}."
        )
    _remark_on_gaps(measurements, name)
    if peer:
        frame = frame[frame["peer"] == peer.value]
    if by:
        for reason, count in frame["reason"].value_counts().items():
            say(f"Left out of the means, {count} rows: {reason}")
        frame = by_key_exchange(frame)
    records: Any = frame.astype(object).where(frame.notna(), None).to_dict("records")
    columns = list(frame.columns)
    if output_format.is_for_people:
        columns = _columns_that_matter(records, columns)
    print_rows(records, columns, output_format, _caption(records, manifest, name))


def _filter(folder: Path, selection: Selection | None, levels: list[str] | None) -> Measurements:
    level_names = [level.name for level in options.chosen_levels(levels)]
    everything = read_measurements(folder)
    if not everything:
        raise InputError(f"{folder} holds no finished cell. Repeat `tlscost run` to resume it.")
    ids = selection.named | selection.families if selection else None
    chosen = {
        (cell, engine): measurement
        for (cell, engine), measurement in everything.items()
        if cell.level in level_names and (ids is None or cell.suite_id in ids)
    }
    if not chosen:
        raise InputError(f"{folder} holds no such cell. Widen --suites and --levels, or run them.")
    named = selection.named if selection else frozenset()
    absent = [catalogue()[i].name for i in sorted(named - {cell.suite_id for cell, _ in chosen})]
    if levels and levels != ["all"]:
        absent += [name for name in level_names if all(cell.level != name for cell, _ in chosen)]
    if absent:
        say(f"Not measured, and so not shown: {some(absent)}.")
    return chosen


def _remark_on_gaps(measurements: Measurements, metric: str) -> None:
    cells = {cell for cell, _ in measurements}
    covered = {cell for cell, engine in measurements if engine in METRICS[metric]}
    if cells != covered:
        say(f"{len(cells - covered)} of {len(cells)} cells have no {metric} yet, and are left out.")


def _columns_that_matter(rows: list[Row], columns: list[str]) -> list[str]:
    hidden = {"key_exchange"} if "suite" in columns else set()
    if len({row["payload_bytes"] for row in rows}) == 1:
        hidden.add("payload_bytes")
    if all(row.get("status", "ok") == "ok" for row in rows):
        hidden |= {"status", "reason"}
    return [column for column in _SHOWN if column in columns and column not in hidden]


def _caption(rows: list[Row], manifest: Manifest, metric: str) -> str:
    def distinct(column: str) -> str:
        return " and ".join(dict.fromkeys(str(row[column]) for row in rows))

    build = manifest["build"]
    mean = "Mean cost" if "suites" in rows[0] else "Cost"
    caption = (
        f"{mean} per handshake, in {_UNITS[metric]}.\n"
        f"{distinct('origin').capitalize()} by {distinct('engine')} on the {distinct('target')} "
        f"({build.get('architecture')}): mbedTLS {distinct('library')}, "
        f"preset {build.get('preset')}."
    )
    if any(str(row["key_exchange"]).startswith("ECDH-") for row in rows):
        caption += (
            "\nStatic ECDH (ECDH-RSA, ECDH-ECDSA) counts as pfs, but gives no forward secrecy."
        )
    return caption
