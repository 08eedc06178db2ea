"""What the chosen connection's handshake costs when resumed, or with a client certificate."""

from dataclasses import dataclass

from tlscost.analysis.data.axes import skips_key_agreement
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.sections import Section, frame_of, percent
from tlscost.analysis.recommend.connections import sides_of, wire_bytes_of
from tlscost.analysis.recommend.needs import Needs
from tlscost.metrics import amount
from tlscost.store.cell import Cell, group_choice
from tlscost.text.formatting import brief
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.protocols import PROTOCOL_NAMES, Variant

_COLUMNS = ["way", "suite", "group", "handshake", "change_percent", "wire_bytes", "round_trips"]


@dataclass(frozen=True)
class Way:
    cell: Cell
    cost: int
    base_cost: int  # of the same suite and group, connected as the choice is
    wire_bytes: int | None
    round_trips: int | None


def other_ways(data: Dataset, metric: str, chosen: Cell, needs: Needs) -> list[Way]:
    """Where the choice's own suite was not run that way, another of its key exchange stands in."""
    kin = data.where(
        lambda cell: (
            (cell.protocol, cell.level) == (chosen.protocol, chosen.level)
            and cell.suite.key_exchange == chosen.suite.key_exchange
        )
    )
    if len({cell.variant for cell in kin.cells}) == 1:
        return []
    sides = sides_of(needs)
    rows = {c: p for c, p in kin.measured_cells(metric).items() if p.keys() >= set(sides)}
    costs = {
        (c.variant, c.suite_id, c.group): sum(rows[c][s]["total"] for s in sides) for c in rows
    }

    def distance(cell: Cell) -> tuple[bool, ...]:
        is_usual = group_choice(cell) == OF_THE_LEVEL
        return cell.group != chosen.group, cell.suite_id != chosen.suite_id, not is_usual

    ways: dict[Variant, Way] = {}
    for cell in sorted(rows, key=distance):
        base = costs.get((chosen.variant, cell.suite_id, cell.group))
        if cell.variant != chosen.variant and cell.variant not in ways and base is not None:
            cost, trips = costs[cell.variant, cell.suite_id, cell.group], rows[cell][sides[0]]
            ways[cell.variant] = Way(
                cell, cost, base, wire_bytes_of(rows[cell]), trips["round_trips"]
            )
    return [ways[variant] for variant in sorted(ways, key=lambda each: each.rank)]


def section(ways: list[Way]) -> Section:
    rows = [
        {
            **vars(way),
            "way": way.cell.variant.words,
            "suite": way.cell.suite.name,
            "group": way.cell.group or None,
            "handshake": way.cost,
            "change_percent": percent(way.cost - way.base_cost, way.base_cost),
        }
        for way in ways
    ]
    shown = [column for column in _COLUMNS if any(row[column] is not None for row in rows)]
    caption = (
        "Handshakes alone. change_percent is against that suite and group, connected as the "
        "choice is."
    )
    return Section(frame_of(rows, _COLUMNS), shown, caption, "Other ways to connect")


def resumption_notes(ways: list[Way], chosen: Cell, metric: str, needs: Needs) -> list[str]:
    alike = [way for way in ways if way.cell.client_auth == chosen.client_auth]
    if chosen.resume != "none":
        full = next((way for way in alike if way.cell.resume == "none"), None)
        price = f", which costs {amount(full.cost, metric)}{_source(full, chosen)}" if full else ""
        return [f"a full handshake must come first{price}"]
    if not alike:
        return []
    way = min(alike, key=lambda each: each.cost / (each.base_cost or 1))
    note = (
        f"resumed by {way.cell.resume}, the handshake costs {amount(way.cost, metric)} instead of "
        f"{brief(way.base_cost, metric)}{_source(way, chosen)}"
    )
    if needs.pfs and skips_key_agreement(way.cell.variant):
        protocol = PROTOCOL_NAMES[chosen.protocol]
        note += f"; a resumed {protocol} connection gives no fresh forward secrecy"
    return [note]


def _source(way: Way, chosen: Cell) -> str:
    cell = way.cell
    others = [cell.suite.name] * (cell.suite_id != chosen.suite_id)
    others += [cell.group] * (cell.group != chosen.group)
    return f", as run with {' and '.join(others)}" * bool(others)
