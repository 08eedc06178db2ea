"""Puts a report together: the answer to the stated needs and to common ones, then the chapters."""

import base64
import hashlib
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from tlscost import __version__
from tlscost.analysis.data.axes import HANDSHAKE, with_axes
from tlscost.analysis.data.dataframes import to_frame, to_table
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.primitives import PrimitiveResults
from tlscost.analysis.data.sections import Row, Section, Table
from tlscost.analysis.predict.deployment import Deployment
from tlscost.analysis.predict.time_source import time_source_for
from tlscost.analysis.recommend.choice import choose
from tlscost.analysis.recommend.connections import CostedConnection, competing, cost_connections
from tlscost.analysis.recommend.needs import DEFAULT_TOP, Needs
from tlscost.analysis.recommend.recommendation import Recommendation, recommend
from tlscost.analysis.recommend.requirements import passing, requirements_of
from tlscost.analysis.report.chapters import chapters
from tlscost.analysis.report.charts.base import Chart, inline
from tlscost.analysis.report.charts.primitives import fixed_charts, size_charts
from tlscost.analysis.report.device_chapter import device_chapter
from tlscost.analysis.views.query import Query
from tlscost.analysis.views.tree import SIDES, grow_forest
from tlscost.emit import Form
from tlscost.emit.writers import emit
from tlscost.errors import InputError, TlscostError
from tlscost.metrics import COMPONENTS, FULL_RECORD_BYTES, METRICS
from tlscost.store.cell import ANY_CELL
from tlscost.store.folder import unfinished_remarks
from tlscost.store.manifest import Manifest
from tlscost.text.formatting import brief, number_text, printable
from tlscost.text.ranges import time_text
from tlscost.tls.levels import LEVELS
from tlscost.tls.libraries import LIBRARY_TITLES
from tlscost.tls.protocols import PROTOCOL_NAMES

_FOLDER = Path(__file__).parent
_CELL_COLUMNS = [
    *("suite", "level", "peer", "payload_bytes", "total", *COMPONENTS, "setup"),
    *("heap_peak_bytes", "stack_peak_bytes", "sent_bytes", "round_trips", "longest_step"),
    *("waiting_ns", "security", "reason"),
]
_COMMON_NEEDS = {
    "neither": (False, False),
    "forward secrecy": (True, False),
    "a certificate": (False, True),
    "forward secrecy and a certificate": (True, True),
}


@dataclass(frozen=True)
class Answers:
    asked: list[str]  # the needs, as flags
    recommendation: Recommendation | None
    error: TlscostError | None  # why there is none
    grid: dict[str, dict[str, CostedConnection | None]]  # by need, then side


def _answers(data: Dataset, metric: str, needs: Needs) -> Answers:
    # Here --levels chooses what to chart, so `low` is not asked for unless it stands alone.
    needs = replace(
        needs, levels=tuple(each for each in needs.levels if each != "low") or needs.levels
    )
    recommendation, failure = None, None
    data = competing(data, needs)
    try:
        recommendation = recommend(data, metric, needs, DEFAULT_TOP)
    except TlscostError as error:
        failure = error
    by_side = {side: _choices(data, metric, replace(needs, optimize_for=side)) for side in SIDES}
    grid = {name: {side: by_side[side].get(name) for side in SIDES} for name in _COMMON_NEEDS}
    filled = grid if any(by_side.values()) else {}
    return Answers(_flags(needs), recommendation, failure, filled)


def _choices(data: Dataset, metric: str, needs: Needs) -> dict[str, CostedConnection]:
    """The cheapest connection for each common need that can be met."""
    choices = {}
    with suppress(InputError):  # an import lacks a peer, or a figure
        pool = cost_connections(data, metric, needs).connections
        for name, (pfs, certificate) in _COMMON_NEEDS.items():
            variant = replace(needs, pfs=pfs, asymmetric_auth=certificate)
            if fitting := passing(pool, requirements_of(variant, pool)):
                choices[name] = choose(fitting)
    return choices


def _flags(needs: Needs) -> list[str]:
    level, *others = requirements_of(
        replace(needs, accepted=None, axes=ANY_CELL, allow_insecure=True), []
    )
    sizes = {
        "--bytes": needs.payload_bytes,
        "--record-bytes": None if needs.record_bytes == FULL_RECORD_BYTES else needs.record_bytes,
    }
    flags = []
    if needs.cpu:
        profile = needs.cpu.device.profile
        flags.append(f"--device {shlex.quote(profile.file_name or profile.name)}")
    if needs.levels:
        flags.append(level.name)
    flags += [*needs.axes.flags, *(each.name for each in others)]
    flags += [f"{flag} {size}" for flag, size in sizes.items() if size is not None]
    if needs.allow_insecure:
        flags.append("--allow-insecure")
    return flags


@dataclass(frozen=True)
class Report:
    html: str
    chart_files: dict[str, bytes]
    error: TlscostError | None = None  # why nothing could be recommended, if so


def build_report(
    query: Query,
    counterpart: Dataset | None,
    needs: Needs,
    use: Deployment,
    title: str,
    chart_formats: Sequence[str],
) -> Report:
    data, metric = query.data, query.metric
    data.require_measured(metric)
    answer = _answers(data.whole, metric, needs)
    best = answer.recommendation.best if answer.recommendation else None
    filled = chapters(query, counterpart)
    if needs.cpu:
        filled.insert(0, device_chapter(needs.cpu, needs, use, best.cell if best else None))
    charts = [chart for each in filled for part in each.parts for chart in part.charts]
    cells = to_frame(data.table("handshakes", metric)).drop_duplicates(
        [*HANDSHAKE, "payload_bytes"]
    )
    report = _render(
        "page.html",
        data.manifest,
        charts,
        chart_formats,
        title=printable(title),
        data=data,
        needs=needs,
        answer=answer,
        pastes=[emit(answer.recommendation.settings, form) for form in (Form.C, Form.OPENSSL)]
        if answer.recommendation
        else [],
        gaps=[*_unfinished(data.folder), *data.unmeasured(metric), *data.failures(metric)],
        chapters=filled,
        forest=grow_forest(data, metric, query.tolerance_percent),
        first={
            "level": best.level if best else data.levels[0],
            "protocol": best.cell.protocol if best else "",
            "exchange": best.suite.key_exchange if best else "",
            "variant": best.cell.variant.words if best else "",
        },
        protocol_names=PROTOCOL_NAMES,
        cells=_cell_table(query),
        statuses=cells["status"].value_counts().to_dict(),
        metric=METRICS[metric],
        counting=time_source_for(data.manifest).method,
        levels=[LEVELS[level] for level in data.levels if level in LEVELS],
    )
    return replace(report, error=answer.error)


def _unfinished(folder: Path) -> list[str]:
    """Without its path, since a page gets passed around."""
    return [each.replace(f" in {folder} ", " ", 1) for each in unfinished_remarks(folder)]


def _render(
    template: str,
    manifest: Manifest,
    charts: Sequence[Chart],
    chart_formats: Sequence[str],
    **values: object,
) -> Report:
    formats = dict.fromkeys(("svg", *chart_formats))
    rendered = {chart.name: chart.render(*formats) for chart in charts}
    script = (_FOLDER / "page.js").read_text("utf-8")
    html = _template(template).render(
        values,
        svg={name: Markup(inline(files["svg"])) for name, files in rendered.items()},
        settings=_settings(manifest),
        version=__version__,
        style=Markup((_FOLDER / "page.css").read_text("utf-8")),
        script=Markup(script),
        script_sha256=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    files = {
        f"{name}.{kind}": each[kind] for name, each in rendered.items() for kind in chart_formats
    }
    return Report(html, files)


def _template(name: str) -> jinja2.Template:
    def finalize(value: object) -> object:
        return "\n".join(map(printable, value.split("\n"))) if type(value) is str else value

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(brief=brief, time_text=time_text, number_text=number_text)
    return environment.get_template(name)


def _cell_table(query: Query) -> Section:
    frame = to_frame(query.data.table("handshakes", query.metric))
    frame = frame.assign(
        security=[p.cell.suite.security[0] for p in query.data.derived(query.metric)]
    )
    shown = [column for column in _CELL_COLUMNS if frame[column].notna().any()]
    if frame["payload_bytes"].nunique() == 1:
        shown.remove("payload_bytes")
    table = to_table(frame)
    return Section(table, with_axes(table, shown))


def _settings(manifest: Manifest) -> dict[str, str]:
    """The manifest as flat text, less the hundreds of macros."""
    flat: dict[str, str] = {}

    def add(name: str, value: Any, depth: int) -> None:
        if isinstance(value, dict) and depth < 4:
            for key, inner in value.items():
                add(f"{name}.{key}".lstrip("."), inner, depth + 1)
        elif value not in (None, []) and not name.startswith(
            ("build.configuration", "build.changed")
        ):
            text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
            flat[printable(name)] = printable(text)

    add("", manifest.to_fields(), 0)
    return flat


def build_primitive_report(
    data: PrimitiveResults, metric: str, title: str, chart_formats: Sequence[str]
) -> Report:
    library = LIBRARY_TITLES[data.manifest.library_name]
    by_size = list(size_charts(data.rows, metric, data.provenance(), library))
    fixed = list(fixed_charts(data.rows, metric, data.provenance()))
    return _render(
        "primitives.html",
        data.manifest,
        [*by_size, *fixed],
        chart_formats,
        title=printable(title),
        provenance=data.provenance(),
        gaps=_unfinished(data.folder),
        unit=METRICS[metric].unit,
        by_size=by_size,
        fixed=fixed,
        ranking=_ranking(data.rows, metric),
        failed=list(dict.fromkeys(r["operation"] for r in data.rows if r["status"] == "failed")),
        everything=data.section(metric),
    )


def _ranking(rows: Sequence[Row], metric: str) -> Section:
    """Each operation at its largest size."""
    per_byte = f"{metric}_per_byte"
    largest = {row["operation"]: row for row in rows if row[per_byte]}
    ranked = sorted(largest.values(), key=lambda row: row[per_byte])
    columns = ["operation", "size_bytes", per_byte, "bytes_per_second", "stack_peak_bytes"]
    columns += ["context_bytes", "heap_peak_bytes", "code_bytes"]
    filled = [name for name in columns if any(row[name] is not None for row in ranked)]
    caption = f"In {METRICS[metric].short_unit} per byte, at each operation's largest size."
    return Section(Table.of(ranked, filled), filled, caption, "Cheapest first")
