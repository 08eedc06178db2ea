"""The report on a folder of primitives."""

from collections.abc import Sequence

from tlscost.analysis.data.primitives import PrimitiveResults
from tlscost.analysis.data.sections import Row, Section, frame_of
from tlscost.analysis.report.page import Report, render_page
from tlscost.analysis.report.primitive_charts import fixed_charts, size_charts
from tlscost.metrics import METRICS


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
