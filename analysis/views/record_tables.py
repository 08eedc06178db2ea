"""The views of the record phase."""

from tlscost.analysis.data.query import Query
from tlscost.analysis.data.record_costs import curves_by_protocol, record_fits, record_sizes
from tlscost.analysis.data.sections import Section
from tlscost.analysis.views.break_even import break_even_by_key_exchange, break_even_by_suite
from tlscost.errors import InputError
from tlscost.metrics import METRICS, Engine
from tlscost.text.formatting import TIMINGS_DRIFT


def _no_records(query: Query) -> InputError:
    folder, engine = query.data.folder, METRICS[query.metric].engines[0]
    if query.data.server:
        return InputError(
            f"{folder} spoke to a real server, and has no record phase. "
            "`tlscost run` without --connect has one."
        )
    if query.data.manifest.build.imported:
        return InputError(f"{folder} was imported, and has no record phase. `tlscost run` has one.")
    flag = f"--engines {engine}" if query.data.target.is_host else f"--target {query.data.target}"
    return InputError(
        f"{folder} holds no record phase in {query.metric} for these suites. "
        f"Add it with `tlscost run {flag}`, without --no-records."
    )


def records_table(query: Query) -> list[Section]:
    is_fit = query.view == "records"
    frame = (record_fits if is_fit else record_sizes)(query.data.records, query.metric)
    if frame.empty:
        raise _no_records(query)
    if not is_fit:
        lines = ["Cost of each size, and of the line fitted to them, in {unit}."]
    else:
        lines = [
            "Cost of application data, in {unit}: per_record + per_byte x size.",
            "The line is fitted to the sizes that were run, which --view record-sizes lists.",
            "Padding moves short records off it.",
        ]
        if (frame["worst_error_percent"] > 100).any():
            lines.append(
                "An error over 100% marks a constant-time MAC check. per_record then holds from "
                "256 bytes up, and a shorter record costs far less."
            )
    if (frame["engine"] == Engine.PAPI).any():
        lines.append(f"The errors leave out that {TIMINGS_DRIFT}.")
    return [query.section(frame, *lines)]


def break_even_table(query: Query) -> list[Section]:
    curves = curves_by_protocol(query.data.whole.records, query.metric)
    if not any(curves[cell.protocol] for cell in query.data.cells):
        raise _no_records(query)
    if query.by:
        frame = break_even_by_key_exchange(query.means(), curves)
    else:
        frame = break_even_by_suite(query.measured(), curves)
    is_partial = bool(frame["break_even_bytes"].isna().any())
    return [
        query.section(
            frame,
            "Bytes that cost as much to send, or to receive, as the handshake's total in {unit}.",
            "The bytes are predicted from the cipher's record sizes, in full records.",
            *["A blank means that its records were not run."] * is_partial,
        )
    ]
