"""The views of `tlscost table`: for each, its rows, the columns that matter and its caption."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from tlscost.analysis import agreement, certificates, footprint, means
from tlscost.analysis.axes import with_axes
from tlscost.analysis.break_even import break_even_by_key_exchange, break_even_by_suite
from tlscost.analysis.cost_groups import cost_groups, weaker_groups
from tlscost.analysis.dataset import Dataset
from tlscost.analysis.formula import formula_by_key_exchange
from tlscost.analysis.growth import growth_by_key_exchange, growth_by_operation
from tlscost.analysis.record_costs import curves_by_protocol, record_fits, record_sizes
from tlscost.analysis.sections import Section
from tlscost.analysis.side_by_side import SHOWN, side_by_side
from tlscost.cell_filter import CellFilter
from tlscost.cost_model import COMPONENTS, DEFAULT_TOLERANCE_PERCENT, METRICS
from tlscost.errors import InputError
from tlscost.levels import OWN
from tlscost.manifest import is_imported
from tlscost.suites import typical_suite
from tlscost.targets import HOST
from tlscost.wording import SHORT_UNITS, TIMINGS_DRIFT, UNITS

KEY_EXCHANGE, OPERATION = "key-exchange", "operation"

_HIDDEN = (
    *("suite_id", "metric", "origin", "handshake_origin", "engine", "tolerance_percent"),
    *("previous_cost", "target", "library"),
)
_SHOWN_OF_CELLS = (
    *("suite", "key_exchange", "level", "payload_bytes", "reply_bytes", "peer", "suites"),
    *("operation", "component", "message", "cost", "total", *COMPONENTS),
)
_MEANINGS = {
    "longest_step": "longest_step is the dearest single call of mbedtls_ssl_handshake_step.",
    "waiting_ns": "waiting_ns is the median wall-clock wait for server and network, under papi.",
}
_RESUMED = (
    "A resumed row is the second connection alone; its group and client_auth are the first one's."
)


@dataclass(frozen=True)
class Query:
    data: Dataset
    view: str
    metric: str
    by: str | None = None
    tolerance_percent: float = DEFAULT_TOLERANCE_PERCENT

    def measured(self, view: str = "handshakes") -> pd.DataFrame:
        self.data.require_measured(self.metric)
        return self.data.measured(view, self.metric)

    def means(self) -> pd.DataFrame:
        """One row for each key exchange, level and peer, whatever payloads its suites had."""
        return means.by_key_exchange(self.measured().assign(payload_bytes=0, reply_bytes=0))

    def section(self, frame: pd.DataFrame, *lines: str, shown: list[str] | None = None) -> Section:
        """The first line says what the numbers are, and gets their unit."""
        first = lines[0].replace("{unit}", UNITS[self.metric])
        caption = "\n".join([first, *lines[1:], self.data.provenance(self.metric)])
        columns = with_axes(frame, shown) if shown else _without_labels(frame)
        return Section(frame, [*columns, *_gaps(frame)], caption)


def tabulate(query: Query) -> list[Section]:
    build, groupings = _VIEWS[query.view]
    if query.by and query.by not in groupings:
        views = [name for name, (_, allowed) in _VIEWS.items() if query.by in allowed]
        raise InputError(
            f"--by {query.by} does not apply to --view {query.view}. "
            f"Leave it out, or use it with {', '.join(views)}."
        )
    return build(query)


def _without_labels(frame: pd.DataFrame) -> list[str]:
    hidden = {*_HIDDEN, "status", "reason"}
    if "suite" in frame:
        hidden.add("suite" if "direction" in frame else "key_exchange")
    return with_axes(frame, [column for column in frame.columns if column not in hidden])


def _gaps(frame: pd.DataFrame) -> list[str]:
    return ["status", "reason"] if "status" in frame and (frame["status"] != "ok").any() else []


def _cells(query: Query) -> list[Section]:
    if query.by == OPERATION:
        frame = means.by_operation(query.measured("operations"))
        return [query.section(frame, "Mean cost in a handshake that runs it, in {unit}.")]
    frame = query.data.frame(query.view, query.metric)
    if query.by:
        frame = means.by_key_exchange(frame)
    hidden = {"key_exchange"} if "suite" in frame else set()
    if frame["payload_bytes"].equals(frame["reply_bytes"]):
        hidden.add("reply_bytes")
        if frame["payload_bytes"].nunique() == 1:
            hidden.add("payload_bytes")
    shown = [column for column in _SHOWN_OF_CELLS if column in frame and column not in hidden]
    extras = ["waiting_ns"] if query.by else ["longest_step", "waiting_ns", "heap_peak_bytes"]
    shown += [column for column in extras if column in frame and frame[column].notna().any()]
    lines = [f"{'Mean cost' if query.by else 'Cost'} per handshake, in {{unit}}."]
    lines += _glossary(frame, shown)
    if not query.by and (frame["fits_ram"] == "no").any():
        shown.append("fits_ram")
        lines.append(
            "fits_ram is no where the real chip's RAM would not hold both peers at once, as a run "
            "on a board needs."
        )
    if any(typical_suite(name).has_static_ecdh for name in frame["key_exchange"].dropna().unique()):
        lines.append(
            "Static ECDH (ECDH-RSA, ECDH-ECDSA) counts as pfs, but gives no forward secrecy."
        )
    return [query.section(frame, *lines, shown=shown)]


def _glossary(frame: pd.DataFrame, shown: list[str]) -> list[str]:
    lines = [line for column, line in _MEANINGS.items() if column in shown]
    return lines + [_RESUMED] * bool((frame["resume"] != "none").any())


def _variants(query: Query) -> list[Section]:
    frame = side_by_side(query.measured())
    shown = [column for column in SHOWN if frame[column].notna().any()]
    lines = [
        "Cost per handshake, in {unit}; each row is one suite.",
        "change_percent is against the first row of that key exchange, level and peer.",
    ]
    return [query.section(frame, *lines, *_glossary(frame, shown), shown=shown)]


def _certificates(query: Query) -> list[Section]:
    frame = certificates.certificate_costs(query.data, query.metric)
    lines = [
        "What each certificate that the server sent costs the client, in {unit}.",
        "verify is its issuer's signature, so the issuer's key decides that; check is dates, "
        "names and hashing. Each is the median over the chosen cells.",
    ]
    shown = [*["chain"] * (frame["chain"].nunique() > 1), *certificates.SHOWN]
    return [query.section(frame, *lines, shown=shown)]


def _pairs(query: Query) -> list[Section]:
    frame = means.operation_pairs(query.measured("operations"))
    if frame.empty:
        raise InputError(
            "these cells hold no whole pair of public-key operations. "
            "Choose both peers, and suites other than PSK."
        )
    return [query.section(frame, "Mean cost of each operation of a pair, in {unit}.")]


def _no_records(query: Query) -> InputError:
    folder, engine = query.data.folder, next(iter(METRICS[query.metric]))
    if query.data.server:
        return InputError(
            f"{folder} spoke to a real server, and has no record phase. "
            "`tlscost run` without --connect has one."
        )
    if is_imported(query.data.manifest):
        return InputError(f"{folder} was imported, and has no record phase. `tlscost run` has one.")
    flag = f"--engines {engine}" if query.data.target == HOST else f"--target {query.data.target}"
    return InputError(
        f"{folder} holds no record phase in {query.metric} for these suites. "
        f"Add it with `tlscost run {flag}`, without --no-records."
    )


def _records(query: Query) -> list[Section]:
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
    if (frame["engine"] == "papi").any():
        lines.append(f"The errors leave out that {TIMINGS_DRIFT}.")
    return [query.section(frame, *lines)]


def _break_even(query: Query) -> list[Section]:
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


def _formula(query: Query) -> list[Section]:
    plain_psk = CellFilter(client_auths=("no",), key_exchanges=("PSK",))
    psk = query.data.whole.only(axes=plain_psk).measured("handshakes", query.metric)
    frame = formula_by_key_exchange(query.measured(), psk)
    if frame["baseline"].isna().all():
        raise InputError(
            f"the formula starts from a PSK handshake, and {query.data.folder} has none at these "
            "levels. Add them with `tlscost run --suites PSK` and the same flags and --out."
        )
    return [
        query.section(
            frame,
            "Mean cost per handshake, in {unit}.",
            "formula = baseline (the mean PSK handshake) + auth + pfs + certificate; "
            "residual = total - formula.",
        )
    ]


def _agreement(query: Query) -> list[Section]:
    data = query.data
    if data.target != HOST:
        raise InputError(
            f"the two engines are the host's, and {data.folder} is of the {data.target}. "
            "`tlscost crosscheck` sets a device against the host."
        )
    counted, timed = agreement.compared_metrics(query.metric)
    for metric in (data.choose_metric(counted), data.choose_metric(timed)):
        data.require_measured(metric)
    cells = agreement.paired_cells(data, counted, timed)
    if cells.empty:
        raise InputError(f"no cell of {data.folder} has both engines. Repeat `tlscost run`.")
    timed_unit = "nanoseconds of CPU time" if timed == "cpu_ns" else SHORT_UNITS[timed]
    parts = {
        "fit": (
            f"Fit of {timed_unit} (timed) to {SHORT_UNITS[counted]} (counted)",
            agreement.fits(cells),
            "Over the mean of each key exchange at each level, and over single cells.\n"
            "timed = scale x counted; the errors are of that. exponent and r_squared are of a "
            "free line through the logarithms.",
        ),
        "worst_cells": (
            "The cells furthest from the fit",
            agreement.worst_cells(cells),
            "fitted is the time predicted from the count; samples is how often PAPI ran the cell.",
        ),
        "ratios": (
            "Cost of the first operation over that of the second, under each engine",
            agreement.operation_ratios(data, counted, timed),
            data.provenance(counted, timed),
        ),
    }
    return [
        Section(
            frame.assign(counted_metric=counted, timed_metric=timed),
            _without_labels(frame),
            caption,
            title,
            name,
        )
        for name, (title, frame, caption) in parts.items()
    ]


def _growth(query: Query) -> list[Section]:
    if query.data.levels == [OWN]:
        raise InputError("growth goes from level to level, and these cells have your own keys.")
    if query.by != OPERATION:
        frame = growth_by_key_exchange(query.measured())
        return [query.section(frame, "Mean cost per handshake, and its increase, in {unit}.")]
    frame = growth_by_operation(query.measured("operations"))
    if frame.empty:
        raise InputError(
            "these cells run no public-key operation. Choose full handshakes, and not PSK."
        )
    return [
        query.section(
            frame,
            "Mean cost of each operation, and its increase, in {unit}.",
            "Between the two levels, the cost grows as key_bits to the power of exponent.",
        )
    ]


def _groups(query: Query) -> list[Section]:
    frame = cost_groups(query.measured(), query.tolerance_percent)
    return [
        query.section(
            frame,
            "Mean cost per handshake, in {unit}; both is client plus server.",
            f"Key exchanges within {query.tolerance_percent:g}% of a cost group's cheapest share "
            "its rank; --tolerance changes that.",
            *weaker_groups(query.measured()),
        )
    ]


def _footprint(query: Query) -> list[Section]:
    data, of_ciphers = query.data, query.view == "cipher-footprint"
    frame = (footprint.by_cipher if of_ciphers else footprint.by_key_exchange)(data)
    if frame.empty:
        raise footprint.no_footprints(data)
    if of_ciphers:
        subject = "a PSK client with each cipher; flash_added_bytes is against AES-128-GCM"
    else:
        subject = "one peer with one key exchange and one cipher"
    core = f"{data.target} ({data.manifest['build'].get('architecture')})"
    lines = [
        f"Bytes of mbedTLS, and of the C library that it needs, in {subject}.",
        "Keys, the entropy source and the network stack come on top, and so do heap and stack.",
        *["--view cipher-footprint gives what another cipher adds."] * (not of_ciphers),
        f"Measured in programs linked for the {core}, with no SDK and no unused code: "
        f"{data.build_text}.",
    ]
    return [Section(frame, [*_without_labels(frame), *_gaps(frame)], "\n".join(lines))]


_VIEWS: dict[str, tuple[Callable[[Query], list[Section]], tuple[str, ...]]] = {
    "handshakes": (_cells, (KEY_EXCHANGE,)),
    "operations": (_cells, (KEY_EXCHANGE, OPERATION)),
    "messages": (_cells, (KEY_EXCHANGE,)),
    "variants": (_variants, ()),
    "certificates": (_certificates, ()),
    "pairs": (_pairs, (OPERATION,)),
    "records": (_records, ()),
    "record-sizes": (_records, ()),
    "break-even": (_break_even, (KEY_EXCHANGE,)),
    "formula": (_formula, (KEY_EXCHANGE,)),
    "agreement": (_agreement, (KEY_EXCHANGE,)),
    "growth": (_growth, (KEY_EXCHANGE, OPERATION)),
    "groups": (_groups, (KEY_EXCHANGE,)),
    "footprint": (_footprint, (KEY_EXCHANGE,)),
    "cipher-footprint": (_footprint, ()),
}
