"""What the chosen connection's handshake costs when resumed, or with a client certificate."""

from dataclasses import dataclass, replace

from tlscost.analysis.data.axes import skips_key_agreement
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.sections import Section, Table, percent
from tlscost.analysis.predict.deployment import Payload
from tlscost.analysis.predict.sessions import Session, cell_sessions
from tlscost.analysis.recommend.connections import wire_bytes_of
from tlscost.analysis.recommend.needs import Needs
from tlscost.analysis.recommend.tables import TIMES, against, time_columns
from tlscost.metrics import amount
from tlscost.store.cell import Cell, group_choice
from tlscost.text.ranges import time_text
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.protocols import Variant

_FULL_FIRST = "a full handshake must come first"
_NO_NEW_KEY = ", but agrees on no new key"
_TITLE = "Other connection modes"
_COLUMNS = ["mode", "suite", "group", "handshake", "change_percent", "wire_bytes", "round_trips"]


@dataclass(frozen=True)
class OtherMode:
    cell: Cell
    cost: int
    base_cost: int  # of the same suite and group, connected as the choice is
    wire_bytes: int | None
    round_trips: int | None


def other_modes(
    data: Dataset, metric: str, chosen: Cell, needs: Needs, payload: Payload
) -> tuple[Section, list[str]]:
    """A table, and a note on resumption."""
    modes = _other_modes(data, metric, chosen, needs)
    if needs.cpu is None:
        return _cost_table(modes, metric), _cost_notes(modes, chosen, metric)
    cells = [mode.cell for mode in modes]
    cpu = replace(needs.cpu, data=data.where(set(cells).__contains__))
    found = cell_sessions(cpu, needs.network, payload, needs.sides)
    sessions = {cell: found[cell] for cell in cells if cell in found}
    return _time_table(sessions), _time_notes(sessions, chosen)


def _other_modes(data: Dataset, metric: str, chosen: Cell, needs: Needs) -> list[OtherMode]:
    """Where the chosen suite was not run in a mode, another of its key exchange serves."""
    kin = data.where(
        lambda cell: (
            (cell.protocol, cell.level) == (chosen.protocol, chosen.level)
            and cell.suite.key_exchange == chosen.suite.key_exchange
        )
    )
    if len({cell.variant for cell in kin.cells}) == 1:
        return []
    sides = needs.sides
    rows = {c: p for c, p in kin.measured_cells(metric).items() if p.keys() >= set(sides)}
    costs = {
        (c.variant, c.suite_id, c.group): sum(rows[c][s]["total"] for s in sides) for c in rows
    }

    def distance(cell: Cell) -> tuple[bool, ...]:
        is_usual = group_choice(cell) == OF_THE_LEVEL
        return cell.group != chosen.group, cell.suite_id != chosen.suite_id, not is_usual

    modes: dict[Variant, OtherMode] = {}
    for cell in sorted(rows, key=distance):
        base = costs.get((chosen.variant, cell.suite_id, cell.group))
        if cell.variant != chosen.variant and cell.variant not in modes and base is not None:
            cost, trips = costs[cell.variant, cell.suite_id, cell.group], rows[cell][sides[0]]
            modes[cell.variant] = OtherMode(
                cell, cost, base, wire_bytes_of(rows[cell]), trips["round_trips"]
            )
    return [modes[variant] for variant in sorted(modes, key=lambda each: each.rank)]


def _cost_table(modes: list[OtherMode], metric: str) -> Section:
    rows = [
        {
            **vars(mode),
            "mode": mode.cell.variant.words,
            "suite": mode.cell.suite.name,
            "group": mode.cell.group or None,
            "metric": metric,
            "handshake": mode.cost,
            "change_percent": percent(mode.cost - mode.base_cost, mode.base_cost),
        }
        for mode in modes
    ]
    shown = [column for column in _COLUMNS if any(row[column] is not None for row in rows)]
    caption = (
        "Handshakes alone. The change is against that suite and group, connected as the choice is."
    )
    return Section(Table.of(rows, [*_COLUMNS, "metric"]), shown, caption, _TITLE)


def _cost_notes(modes: list[OtherMode], chosen: Cell, metric: str) -> list[str]:
    alike = [mode for mode in modes if mode.cell.client_auth == chosen.client_auth]
    if chosen.resume != "none":
        full = next((mode for mode in alike if mode.cell.resume == "none"), None)
        price = (
            f", which costs {amount(full.cost, metric)}{_source(full.cell, chosen)}" if full else ""
        )
        return [_FULL_FIRST + price]
    if not alike:
        return []
    mode = min(alike, key=lambda each: each.cost / (each.base_cost or 1))
    note = (
        f"resumed by session {mode.cell.resume} (--resume), the handshake costs "
        f"{against(mode.cost, mode.base_cost)}{_source(mode.cell, chosen)}"
    )
    if chosen.suite.forward_secrecy and skips_key_agreement(mode.cell.variant):
        note += _NO_NEW_KEY
    return [note]


def _source(cell: Cell, chosen: Cell) -> str:
    pairs = ((cell.suite.name, chosen.suite.name), (cell.group, chosen.group))
    others = [its for its, chosen_one in pairs if its != chosen_one]
    return f", as run with {' and '.join(others)}" if others else ""


def _time_table(sessions: dict[Cell, Session]) -> Section:
    rows = [
        {"mode": cell.variant.words, "suite": cell.suite.name, "group": cell.group or None}
        | time_columns(session)
        for cell, session in sessions.items()
    ]
    shown = ["mode", "suite", "group", *TIMES]
    caption = "Predicted. `tlscost predict` adds energy, traffic and battery life."
    return Section(Table.of(rows, shown), shown, caption, _TITLE)


def _time_notes(sessions: dict[Cell, Session], chosen: Cell) -> list[str]:
    is_resumed = chosen.resume != "none"
    opposite = [
        cell
        for cell in sessions
        if cell.client_auth == chosen.client_auth and (cell.resume != "none") != is_resumed
    ]
    if not opposite:
        return [_FULL_FIRST] if is_resumed else []
    cell = min(opposite, key=lambda each: sessions[each].latency_s.typical)
    note = (
        f"{_FULL_FIRST}, and" if is_resumed else f"resumed by session {cell.resume} (--resume), it"
    )
    note += f" takes {time_text(sessions[cell].latency_s)}{_source(cell, chosen)}"
    if chosen.suite.forward_secrecy and skips_key_agreement(cell.variant):
        note += _NO_NEW_KEY
    return [note]
