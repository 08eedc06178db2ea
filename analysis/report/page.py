"""Puts a report together, of handshakes or of primitives."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from tlscost import __version__
from tlscost.analysis.data.axes import HANDSHAKE, with_axes
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.primitives import PrimitiveResults
from tlscost.analysis.data.sections import Row, Section, frame_of
from tlscost.analysis.predict.deployment import Deployment
from tlscost.analysis.predict.time_source import time_source_for
from tlscost.analysis.recommend.needs import Needs
from tlscost.analysis.report.answers import answers
from tlscost.analysis.report.chapters import chapters
from tlscost.analysis.report.charts.base import Chart, inline
from tlscost.analysis.report.charts.primitives import fixed_charts, size_charts
from tlscost.analysis.report.device_chapter import device_chapter
from tlscost.analysis.views.query import Query
from tlscost.analysis.views.tree import grow_forest
from tlscost.errors import TlscostError
from tlscost.metrics import COMPONENTS, METRICS
from tlscost.store.manifest import Manifest
from tlscost.text.formatting import brief, number_text, printable
from tlscost.text.ranges import time_text
from tlscost.tls.levels import LEVELS
from tlscost.tls.protocols import PROTOCOL_NAMES

_FOLDER = Path(__file__).parent
_CELL_COLUMNS = [
    *("suite", "level", "peer", "payload_bytes", "total", *COMPONENTS, "setup"),
    *("heap_peak_bytes", "stack_peak_bytes", "sent_bytes", "round_trips", "longest_step"),
    *("waiting_ns", "security", "reason"),
]


@dataclass(frozen=True)
class Report:
    html: str
    chart_files: dict[str, bytes]
    error: TlscostError | None  # why nothing could be recommended, if so


def build_report(
    query: Query,
    counterpart: Dataset | None,
    needs: Needs,
    use: Deployment,
    title: str,
    chart_formats: Sequence[str],
) -> Report:
    data, metric = query.data, query.metric
    answer = answers(data.whole, metric, needs)
    best = answer.recommendation.best if answer.recommendation else None
    filled = chapters(query, counterpart)
    if needs.cpu:
        filled.insert(0, device_chapter(needs.cpu, needs, use, best.cell if best else None))
    charts = [chart for each in filled for part in each.parts for chart in part.charts]
    forest = grow_forest(data, metric, query.tolerance_percent)
    cells = data.frame("handshakes", metric)
    html, files = render_page(
        "page.html",
        data.manifest,
        charts,
        chart_formats,
        title=title,
        answer=answer,
        accepted=needs.accepted and needs.accepted.ids,
        server=data.server,
        problem=data.without_path(answer.error),
        gaps=[*data.unmeasured(metric), *data.failures(metric)],
        chapters=filled,
        forest=forest,
        first={
            "level": best.level if best else data.levels[0],
            "protocol": best.cell.protocol if best else "",
            "exchange": best.suite.key_exchange if best else "",
            "variant": best.cell.variant.words if best else "",
        },
        protocol_names=PROTOCOL_NAMES,
        cells=_cell_table(query),
        statuses=cells.drop_duplicates([*HANDSHAKE, "payload_bytes"])["status"]
        .value_counts()
        .to_dict(),
        metric=metric,
        unit=METRICS[metric].unit,
        short_unit=METRICS[metric].short_unit,
        provenance=data.provenance(metric),
        caveat=data.caveat,
        is_host=data.target.is_host,
        counting=time_source_for(data.manifest).method,
        imported=data.manifest.build.imported,
        levels=[LEVELS[level] for level in data.levels if level in LEVELS],
    )
    return Report(html, files, answer.error)


def render_page(
    template: str,
    manifest: Manifest,
    charts: Sequence[Chart],
    chart_formats: Sequence[str],
    **values: object,
) -> tuple[str, dict[str, bytes]]:
    """The page, and its charts as files."""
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
    return html, files


def _template(name: str) -> jinja2.Template:
    def finalize(value: object) -> object:
        return printable(value) if type(value) is str and "\n" not in value else value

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
    frame = query.data.frame("handshakes", query.metric)
    frame = frame.assign(
        security=[p.cell.suite.security[0] for p in query.data.derived(query.metric)]
    )
    shown = [column for column in _CELL_COLUMNS if frame[column].notna().any()]
    if frame["payload_bytes"].nunique() == 1:
        shown.remove("payload_bytes")
    return Section(frame, with_axes(frame, shown))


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
    data: PrimitiveResults,
    metric: str,
    title: str,
    chart_formats: Sequence[str],
) -> Report:
    everything = data.section(metric)
    by_size = list(size_charts(data.rows, metric, data.provenance))
    fixed = list(fixed_charts(data.rows, metric, data.provenance))
    html, files = render_page(
        "primitives.html",
        data.manifest,
        [*by_size, *fixed],
        chart_formats,
        title=title,
        provenance=data.provenance,
        unit=METRICS[metric].unit,
        by_size=by_size,
        fixed=fixed,
        ranking=_ranking(data.rows, metric),
        failed=list(dict.fromkeys(r["operation"] for r in data.rows if r["status"] == "failed")),
        everything=everything,
    )
    return Report(html, files, None)


def _ranking(rows: Sequence[Row], metric: str) -> Section:
    """Each operation at its largest size."""
    per_byte = f"{metric}_per_byte"
    largest = {row["operation"]: row for row in rows if row[per_byte]}
    ranked = sorted(largest.values(), key=lambda row: row[per_byte])
    columns = ["operation", "size_bytes", per_byte, "bytes_per_second", "stack_peak_bytes"]
    columns += ["context_bytes", "heap_peak_bytes", "code_bytes"]
    filled = [name for name in columns if any(row[name] is not None for row in ranked)]
    caption = f"In {METRICS[metric].short_unit} per byte, at each operation's largest size."
    return Section(frame_of(ranked, filled), filled, caption, "Cheapest first")
