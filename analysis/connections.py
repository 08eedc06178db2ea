"""Whole connections: a measured handshake, plus the predicted cost of the data."""

from dataclasses import dataclass

from tlscost.analysis.dataset import Dataset
from tlscost.analysis.footprint import Flash, flash_of, no_footprints
from tlscost.analysis.record_costs import Curves, RecordCurve, record_curves
from tlscost.analysis.sections import Row, rows_of
from tlscost.cost_model import BOTH, COMPONENTS, DEFAULT_PAYLOAD_BYTES, PEERS, SEND
from tlscost.errors import InputError
from tlscost.folder import Footprints
from tlscost.needs import Needs
from tlscost.suites import Suite, catalogue
from tlscost.wording import counted

DATA = "data"


@dataclass(frozen=True)
class Connection:
    """Its costs, heap and flash are those of the side that is being optimised for."""

    suite: Suite
    labels: Row  # the handshake's row, for its axes and origin
    parts: dict[str, float]  # the handshake's components, and the data
    setup: int | None
    heap_peak_bytes: int | None
    wire_bytes: int | None  # both directions
    flash: Flash | None
    encrypt_then_mac: bool | None  # as the data's cost assumes it

    @property
    def warning(self) -> str:
        too_small = self.level == "low" and self.suite.key_exchange != "PSK"
        return "; ".join(filter(None, [self.suite.warning, "keys too small to ship" * too_small]))

    @property
    def flash_bytes(self) -> int | None:
        return self.flash.size_bytes if self.flash else None

    @property
    def level(self) -> str:
        return str(self.labels["level"])

    @property
    def cost(self) -> float:
        return sum(self.parts.values())


@dataclass(frozen=True)
class Pool:
    connections: list[Connection]  # cheapest first
    payload_bytes: int
    unranked_ciphers: dict[str, int]  # the data's cost with sound ciphers that no cell uses
    remarks: list[str]


def cost_connections(data: Dataset, metric: str, needs: Needs) -> Pool:
    data.require_measured(metric)
    curves = record_curves(data.records, metric)
    cells: dict[tuple[int, str], dict[str, Row]] = {}
    for row in rows_of(data.measured("handshakes", metric)):
        cells.setdefault((row["suite_id"], row["level"]), {})[row["peer"]] = row
    sides = PEERS if needs.optimize_for == BOTH else (needs.optimize_for,)
    whole = [peers for peers in cells.values() if peers.keys() >= set(sides)]
    if not whole:
        raise InputError(
            f"{data.folder} holds no cell with its {' and its '.join(sides)}. "
            "Import that peer's files too, or change --optimize-for."
        )
    remarks = []
    if one_sided := len(cells) - len(whole):
        remarks.append(f"Left out, for want of a peer: {counted(one_sided, 'cell')}.")
    payload_bytes = DEFAULT_PAYLOAD_BYTES if needs.payload_bytes is None else needs.payload_bytes
    ciphers = {catalogue()[peers[sides[0]]["suite_id"]].cipher for peers in whole}
    if payload_bytes and (lacking := sorted(ciphers - curves.keys())):
        which = ", ".join(lacking) if curves else "any cipher"
        gap = f"These results lack the cost of records for {which}"
        refused = (
            r for k, r in data.records.items() if k[0] in lacking and r.status == "unsupported"
        )
        reason = next((each.reason for each in refused), "")
        gap += f" ({reason})" * bool(reason)
        if needs.payload_bytes is None:
            payload_bytes = 0
            remarks.append(f"{gap}, so handshakes alone are ranked.")
        elif len(lacking) < len(ciphers):
            fix = "; `tlscost run` adds it" * (not reason)
            remarks.append(f"{gap}, so those suites are left out{fix}.")
        else:
            raise InputError(
                f"--bytes cannot be costed. {gap}. Leave it out, or measure with `tlscost run`."
            )
    costed = (_connection(p, sides, curves, data.footprints, payload_bytes, needs) for p in whole)
    connections = [connection for connection in costed if connection]
    if needs.max_flash_bytes is not None:
        sized = [each for each in connections if each.flash]
        if not sized:
            raise no_footprints(data)
        if unsized := len(connections) - len(sized):
            remarks.append(f"Left out, for want of a footprint: {counted(unsized, 'cell')}.")
        connections = sized
    suites = catalogue().values()
    unranked = {s.cipher for s in suites if s.cipher in curves and not s.is_weak}
    unranked -= {catalogue()[suite_id].cipher for suite_id in data.whole.suite_ids}
    return Pool(
        sorted(connections, key=lambda each: each.cost),
        payload_bytes,
        {c: len(sides) * _exchange(curves[c], payload_bytes, needs.record_bytes) for c in unranked},
        remarks,
    )


def _exchange(both_ways: dict[str, RecordCurve], payload_bytes: int, record_bytes: int) -> int:
    """What one peer pays to send the payload and to receive as much."""
    return round(sum(curve.predict(payload_bytes, record_bytes) for curve in both_ways.values()))


def _connection(
    peers: dict[str, Row],
    sides: tuple[str, ...],
    curves: Curves,
    footprints: Footprints,
    payload_bytes: int,
    needs: Needs,
) -> Connection | None:
    rows = [peers[side] for side in sides]
    suite = catalogue()[rows[0]["suite_id"]]
    data_cost, data_wire_bytes, encrypt_then_mac = 0, 0, None
    if payload_bytes:
        if suite.cipher not in curves:
            return None
        both_ways = curves[suite.cipher]
        data_cost = _exchange(both_ways, payload_bytes, needs.record_bytes)
        data_wire_bytes = both_ways[SEND].wire_bytes(payload_bytes, needs.record_bytes)
        encrypt_then_mac = both_ways[SEND].encrypt_then_mac
    parts = {name: sum(row[name] for row in rows) for name in COMPONENTS}
    setups, heaps = ([row[name] for row in rows] for name in ("setup", "heap_peak_bytes"))
    sent = [peers.get(peer, {}).get("sent_bytes") for peer in PEERS]
    flashes = [flash_of(footprints, suite, rows[0]["level"], side) for side in sides]
    return Connection(
        suite,
        rows[0],
        {**parts, DATA: data_cost * len(sides)},
        None if None in setups else sum(setups),
        None if None in heaps else max(heaps),
        None if None in sent else sum(filter(None, sent)) + data_wire_bytes * len(PEERS),
        None if None in flashes else max(filter(None, flashes)),
        encrypt_then_mac,
    )
