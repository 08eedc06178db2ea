"""The rows and tables of a recommendation, with the reason for each place."""

import re

from tlscost.analysis.data.axes import SETTING, with_axes
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.sections import Row, Section, Table, filled, percent
from tlscost.analysis.predict.assumptions import network_text, payload_text
from tlscost.analysis.predict.sessions import Session
from tlscost.analysis.recommend.connections import (
    DATA,
    NETWORK,
    WHOLE_HANDSHAKE,
    CostedConnection,
    Pool,
)
from tlscost.analysis.recommend.needs import Needs
from tlscost.analysis.recommend.requirements import Constraint, best_without
from tlscost.metrics import FULL_RECORD_BYTES, METRICS, SETUP
from tlscost.text.formatting import SIDE_NAMES, brief, counted, excess, yes_no
from tlscost.text.ranges import range_columns, range_text, rounded_figure
from tlscost.tls.protocols import PROTOCOL_NAMES
from tlscost.tls.soundness import labels
from tlscost.tls.suites import Suite

_TOO_CLOSE_TO_PREDICT = 1.01
_COLUMNS = [
    *("rank", "library", "protocol", "resume", "suite_id", "suite", "key_exchange", "level"),
    *("group", "metric", "cost", "origin", "handshake", "handshake_origin", "data", "setup"),
    *("target", "optimize_for", "payload_bytes", "heap_peak_bytes", "wire_bytes", "reason"),
    *("security", "security_note", "removed_in", "warning", "encrypt_then_mac"),
    *("macro", "openssl_name"),
    *("flash_bytes", "flash_origin", "client_auth", "group_choice", "round_trips"),
]
_LATENCY = ["latency_ms", "latency_ms_low", "latency_ms_high"]
TIMES = [*_LATENCY, "cpu_ms", "network_ms"]
_TIMED_COLUMNS = [
    *(*_COLUMNS, *TIMES, "cpu_ms_low", "cpu_ms_high", "network_ms_low", "network_ms_high"),
    *("device", "clock_hz", "accelerators", "counts", "counts_borrowed", "assumed", "reply_bytes"),
]
_FLASH_ORIGINS = {
    "measured": "measured in a link",
    "predicted": "predicted from links of its key exchange and its cipher",
}
_PARTS = {
    "overhead": "key derivation and hashing",
    "auth": "authentication",
    "pfs": "key agreement",
    "certificate": "certificate handling",
    "record": "the handshake's records",
    WHOLE_HANDSHAKE: "the handshake",
    DATA: "the data",
    SETUP: "set-up",
    NETWORK: "the network",
}


def ranked_row(
    rank: int, each: CostedConnection, fitting: list[CostedConnection], needs: Needs, pool: Pool
) -> Row:
    suite, origin = each.suite, each.labels["origin"]
    row = {
        **each.labels,
        "rank": rank,
        "cost": each.cost,
        "origin": "predicted" if pool.payload_bytes else origin,
        "handshake": each.cost - each.parts[DATA],
        "handshake_origin": origin,
        "data": each.parts[DATA] if pool.payload_bytes or needs.payload_bytes == 0 else None,
        "setup": each.setup,
        "optimize_for": needs.optimize_for,
        "payload_bytes": pool.payload_bytes,
        "heap_peak_bytes": each.heap_peak_bytes,
        "stack_peak_bytes": each.stack_peak_bytes,
        "wire_bytes": each.wire_bytes,
        "flash_bytes": each.flash_bytes,
        "flash_origin": each.flash and each.flash.origin,
        "reason": _why_first(fitting) if rank == 1 else _why_slower(each, fitting[0]),
        "security": suite.security[0],
        "security_note": suite.security[1] or None,
        "removed_in": suite.removed_in or None,
        "risks": labels(each.risks) or None,
        "sound": yes_no(each.is_sound),
        "encrypt_then_mac": yes_no(each.encrypt_then_mac),
        "macro": suite.macro,
        "openssl_name": suite.openssl_name if suite.in_openssl_3 else None,
    }
    if needs.cpu and (session := each.session):
        row |= {
            **needs.cpu.labels,
            **time_columns(session),
            "metric": "latency_ms",
            "origin": "predicted",
            "handshake_origin": "predicted",
            "reply_bytes": pool.payload.reply_bytes,
            "cost": rounded_figure(each.cost),
            "handshake": rounded_figure(1000 * session.handshake_s.typical),
            "data": rounded_figure(1000 * session.records_s.typical),
            "setup": rounded_figure(1000 * session.setup_s.typical),
        }
    return row


def time_columns(session: Session) -> Row:
    return {
        **range_columns("latency_ms", session.latency_s * 1000),
        **range_columns("cpu_ms", session.cpu_s * 1000),
        **range_columns("network_ms", session.network_s * 1000),
    }


def _why_first(fitting: list[CostedConnection]) -> str:
    best = fitting[0]
    standing = (
        f"the cheapest of {len(fitting)} that fit" if fitting[1:] else "the only one that fits"
    )
    largest = max(best.parts, key=best.parts.__getitem__)
    reason = f"{standing}; {percent(best.parts[largest], best.cost) or 0:.0f}% is {_PARTS[largest]}"
    if rival := next((c for c in fitting if c.suite.key_exchange != best.suite.key_exchange), None):
        reason += f"; {rival.suite.key_exchange} costs {_why_slower(rival, best)}"
    return reason


def short_cipher(suite: Suite) -> str:
    """Of an AEAD suite, whose hash serves only the handshake."""
    return re.sub(r"-SHA\d+$", "", suite.cipher).replace("CHACHA20-POLY1305", "ChaCha20")


def against(cost: float, base: float) -> str:
    """`2.4% more`, `12 times as much` or `17% less`."""
    if cost >= base:
        return excess(cost, base) if cost > base else "the same"
    saving = 100 * (1 - cost / base)
    decimals = 2 if saving < 1 else 0 if 10 <= saving <= 99 else 1
    return f"{min(saving, 99.9):.{decimals}f}% less"


def _why_slower(each: CostedConnection, best: CostedConnection) -> str:
    if each.cost == best.cost:
        return "the same"
    if each.session and each.cost < best.cost * _TOO_CLOSE_TO_PREDICT:
        return "about the same"
    largest = max(each.parts, key=lambda part: each.parts[part] - best.parts[part])
    return f"{excess(each.cost, best.cost)}, mostly in {_PARTS[largest]}"


def _present(rows: list[Row], *columns: str) -> list[str]:
    return [column for column in columns if any(row[column] is not None for row in rows)]


def _flash_origins(rows: list[Row]) -> list[str]:
    return [name for name in _FLASH_ORIGINS if any(row["flash_origin"] == name for row in rows)]


def released_columns(needs: Needs) -> list[str]:
    return _TIMED_COLUMNS if needs.cpu else _COLUMNS


def alternatives_table(connections: list[CostedConnection], metric: str) -> Section:
    """Narrow enough to stand below the answer."""
    cost = "Predicted time (ms)" if connections[0].session else METRICS[metric].short_unit
    cost = cost[0].upper() + cost[1:]
    rows = [
        {
            "key_exchange": each.suite.key_exchange,
            "protocol": PROTOCOL_NAMES[each.cell.protocol],
            "group": each.cell.group,
            "cipher": short_cipher(each.suite),
            cost: range_text(each.session.latency_s * 1000)
            if each.session
            else brief(each.cost, metric),
            "heap_peak_bytes": each.most_heap_bytes,
            "stack_peak_bytes": each.stack_peak_bytes,
            "wire_bytes": each.wire_bytes,
        }
        for each in connections
    ]
    table = Table.of(rows, rows[0])
    has_stack = any(each.has_large_stack for each in connections)
    has_group = len(table.distinct("group")) > 1
    # Either of those takes the room of the last.
    is_shown = {"stack_peak_bytes": has_stack, "group": has_group}
    is_shown["wire_bytes"] = not (has_stack or has_group)
    shown = [name for name in filled(table, rows[0]) if is_shown.get(name, True)]
    title = "If your server needs another kind of key (--key-exchanges) or protocol (--protocol)"
    return Section(table, shown, title=title)


def ranking_table(rows: list[Row], count: int, needs: Needs, caption: str) -> Section:
    """`rows` are the first of `count` that compete to be the choice."""
    levels = ["level"] if len({row["level"] for row in rows}) > 1 else []
    costs = TIMES if needs.cpu else ["cost", "handshake", "data"]
    sizes = ["heap_peak_bytes", "stack_peak_bytes", "flash_bytes", "wire_bytes"]
    figures = _present(rows, *costs, *sizes, "risks")
    if len(_flash_origins(rows)) > 1:
        figures.insert(figures.index("flash_bytes") + 1, "flash_origin")
    which = "sound ones like the choice" if rows[0]["sound"] == "yes" else "that fit"
    title = f"The cheapest {len(rows)} of {count} {which}" if len(rows) < count else f"All {which}"
    table = Table.of(rows, [*released_columns(needs), "stack_peak_bytes", "risks", "chosen"])
    return Section(table, with_axes(table, ["suite", *levels, *figures, "chosen"]), caption, title)


def runners_up(rows: list[Row], needs: Needs, title: str) -> Section:
    """The first row is the choice. It is not shown, but helps to decide which axes are."""
    first = rows[0]["cost"]
    listed = [
        row | {"against_the_choice_percent": percent(row["cost"] - first, first)} for row in rows
    ]
    cost = _LATENCY if needs.cpu else ["cost"]
    shown = ["suite", *cost, "against_the_choice_percent", *_present(listed[1:], "risks")]
    table = Table.of(listed, [*shown, "metric", "key_exchange", *SETTING])
    return Section(table.take(range(1, len(table))), with_axes(table, shown), title=title)


def prices(
    pool: Pool, requirements: list[Constraint], best: CostedConnection, needs: Needs
) -> Section:
    rows = []
    for requirement in (each for each in requirements if each.is_priced):
        freer = best_without(requirement, requirements, pool.connections, best)
        extra = best.cost - freer.cost
        at_level = f" at {freer.level}" if freer.level != best.level else ""
        rows.append(
            {
                "requirement": requirement.name,
                "adds": extra,
                "adds_ms": rounded_figure(extra),
                "metric": best.labels["metric"],
                "adds_percent": percent(extra, freer.cost),
                "choice_without_it": freer.name + at_level if extra else "the same",
            }
        )
    figures = ["adds_ms"] if needs.cpu else ["adds", "adds_percent"]
    shown = ["requirement", *figures, "choice_without_it"]
    title = "What each requirement costs, with the others kept"
    return Section(
        Table.of(rows, [*shown, "metric"]), shown, "Predicted." if needs.cpu else "", title
    )


def ranking_caption(data: Dataset, metric: str, needs: Needs, pool: Pool, rows: list[Row]) -> str:
    lines = [
        f"Cost per connection for {SIDE_NAMES[needs.optimize_for]}, in {METRICS[metric].unit}."
    ]
    source = [f"{data.provenance(metric)} {data.caveat}".strip()]
    if needs.cpu:
        source = needs.cpu.notes
        lines = [
            "Predicted milliseconds from connecting until the reply is read, ranked by the typical "
            "figure; --max-time holds the high one.",
            f"It assumes {network_text(needs.network)}, and {payload_text(pool.payload)}.",
        ]
    elif pool.payload_bytes:
        origin = pool.connections[0].labels["origin"]
        is_split = needs.record_bytes < min(pool.payload_bytes, FULL_RECORD_BYTES)
        records = f", in records of {needs.record_bytes:,}" if is_split else ""
        lines.append(
            f"The data's cost is predicted from {origin} records, "
            f"for {counted(pool.payload_bytes, 'byte')} each way{records}."
        )
    if how := " or ".join(_FLASH_ORIGINS[origin] for origin in _flash_origins(rows)):
        lines.append(
            f"Flash is for that suite alone, {how}; each further cipher adds to it, and an "
            "SDK's build differs."
        )
    return "\n".join([*lines, *source])
