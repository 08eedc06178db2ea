"""What a recommendation says differently when it ranks by a device's time."""

from collections.abc import Iterable

from tlscost.analysis.data.axes import skips_key_agreement
from tlscost.analysis.data.sections import Row, Section, frame_of
from tlscost.analysis.predict.assumptions import link_text, payload_text
from tlscost.analysis.predict.cpu_time import CpuTime
from tlscost.analysis.predict.deployment import Payload
from tlscost.analysis.predict.sessions import Session, cell_sessions
from tlscost.analysis.recommend.connections import Connection, sides_of
from tlscost.analysis.recommend.needs import Needs
from tlscost.store.cell import Cell
from tlscost.text.formatting import SIDE_NAMES
from tlscost.text.ranges import range_columns, rounded_figure, time_text

METRIC = "latency_ms"
LATENCY = ["latency_ms", "latency_ms_low", "latency_ms_high"]
SHOWN = [*LATENCY, "cpu_ms", "network_ms"]
COLUMNS = [
    *SHOWN,
    *("cpu_ms_low", "cpu_ms_high", "network_ms_low", "network_ms_high"),
    *("device", "clock_hz", "accelerators", "counts", "counts_borrowed", "assumed", "reply_bytes"),
]


def cost_line(session: Session, cpu: CpuTime, needs: Needs) -> str:
    return (
        f"{time_text(session.latency_s)} per connection, predicted for "
        f"{SIDE_NAMES[needs.optimize_for]} on the {cpu.device.text}: {time_text(session.cpu_s)} "
        f"of CPU and {time_text(session.network_s)} of network"
    )


def columns(each: Connection, cpu: CpuTime, payload: Payload) -> Row:
    """They replace those of a row in instructions."""
    if (session := each.session) is None:
        return {}
    return {
        **cpu.labels,
        **_times(session),
        "metric": METRIC,
        "origin": "predicted",
        "handshake_origin": "predicted",
        "reply_bytes": payload.reply_bytes,
        "cost": rounded_figure(each.cost),
        "handshake": rounded_figure(1000 * session.handshake_s.typical),
        "data": rounded_figure(1000 * session.records_s.typical),
        "setup": rounded_figure(1000 * session.setup_s.typical),
    }


def caption(cpu: CpuTime, needs: Needs, payload: Payload) -> list[str]:
    return [
        "Predicted milliseconds from connecting until the reply is read, ranked by the typical "
        "figure; --max-time holds the high one.",
        f"It assumes {link_text(needs.link)}, and {payload_text(payload)}.",
    ]


def other_ways(
    cpu: CpuTime, cells: Iterable[Cell], best: Connection, needs: Needs, payload: Payload
) -> tuple[Section, list[str]]:
    """A table, and a note on resumption."""
    wanted = dict.fromkeys(cells)
    kin = CpuTime(cpu.device, cpu.data.whole.where(wanted.__contains__))
    sessions = cell_sessions(kin, needs.link, payload, sides_of(needs))
    ways = {cell: sessions[cell] for cell in wanted if cell in sessions}
    rows = [
        {"way": cell.variant.words, "suite": cell.suite.name, **_times(session)}
        for cell, session in ways.items()
    ]
    shown = ["way", "suite", *SHOWN]
    caption = "Predicted. `tlscost predict` adds energy, traffic and battery life."
    chosen = best.cell
    is_resumed = chosen.resume != "none"
    opposite = [
        (cell, session)
        for cell, session in ways.items()
        if cell.client_auth == chosen.client_auth and (cell.resume != "none") != is_resumed
    ]
    notes = ["a full handshake must come first"] * is_resumed
    if opposite:
        cell, session = min(opposite, key=lambda each: each[1].latency_s.typical)
        how = f"{notes[0]}, and" if is_resumed else f"resumed by {cell.resume}, it"
        source = f", as run with {cell.suite.name}" * (cell.suite_id != chosen.suite_id)
        stale = "; that gives no fresh forward secrecy" * (
            needs.pfs and skips_key_agreement(cell.variant)
        )
        notes = [f"{how} takes {time_text(session.latency_s)}{source}{stale}"]
    return Section(frame_of(rows, shown), shown, caption, "Other ways to connect"), notes


def _times(session: Session) -> Row:
    return {
        **range_columns("latency_ms", session.latency_s * 1000),
        **range_columns("cpu_ms", session.cpu_s * 1000),
        **range_columns("network_ms", session.network_s * 1000),
    }
