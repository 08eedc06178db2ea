"""The cheapest connections that meet stated needs, and why."""

from dataclasses import dataclass

from tlscost.analysis import caveats, other_ways, snippets
from tlscost.analysis.axes import SCENARIO, SETTING, with_axes
from tlscost.analysis.connections import DATA, Connection, Pool, competing, cost_connections
from tlscost.analysis.dataset import Dataset
from tlscost.analysis.requirements import (
    Requirement,
    cheapest_without,
    default_level,
    obstacles,
    passing,
    requirements_of,
)
from tlscost.analysis.sections import Row, Section, frame_of, percent
from tlscost.cost_model import FULL_RECORD_BYTES, METRICS
from tlscost.described_chains import chain_of
from tlscost.errors import LimitError
from tlscost.levels import LEVELS
from tlscost.manifest import optimisation_of
from tlscost.measurements import Cell
from tlscost.needs import Needs
from tlscost.variants import Variant
from tlscost.wording import SIDE_NAMES, UNITS, amount, counted, excess, yes_no

DEFAULT_TOP = 5

_COLUMNS = [
    *("rank", "library", "protocol", "resume", "suite_id", "suite", "key_exchange", "level"),
    *("group", "metric", "cost", "origin", "handshake", "handshake_origin", "data", "setup"),
    *("target", "optimize_for", "payload_bytes", "heap_peak_bytes", "wire_bytes", "reason"),
    *(
        "security",
        "security_note",
        "removed_in",
        "warning",
        "encrypt_then_mac",
        "macro",
        "openssl_name",
    ),
    *("flash_bytes", "flash_origin", "client_auth", "group_choice", "round_trips"),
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
    DATA: "the data",
}


@dataclass(frozen=True)
class Recommendation:
    best: Connection
    headline: str
    cost_line: str
    reason: str
    warnings: list[str]
    notes: list[str]
    ranking: Section
    comparisons: list[
        Section
    ]  # other key exchanges and ways to connect, and the price of each requirement
    c_list: str
    openssl_string: str
    openssl_notes: list[str]
    remarks: list[str]


def recommend(data: Dataset, metric: str, needs: Needs, top: int | None) -> Recommendation:
    """Raises LimitError, naming what is in the way, if nothing fits."""
    pool = cost_connections(competing(data, needs), metric, needs)
    requirements = requirements_of(needs, pool.connections)
    fitting = passing(pool.connections, requirements)
    if not fitting:
        in_the_way = obstacles(pool.connections, requirements)
        smaller = [_smaller_code(data)] * ("--max-flash" in in_the_way)
        raise LimitError(" ".join(["nothing fits.", in_the_way, *smaller, *pool.remarks]).strip())
    best = fitting[0]
    rows = [_row(rank, each, fitting, needs, pool) for rank, each in enumerate(fitting, 1)]
    # Anything else needs other credentials or settings, so a list to paste keeps to these.
    shared = ("key_exchange", "level", *SCENARIO)
    alike = [c for c in fitting[:top] if all(c.labels[n] == best.labels[n] for n in shared)]
    # Each further cipher takes flash, which no link has held against the limit.
    alike = alike if needs.max_flash_bytes is None else [best]
    pasted = {each.suite: each.warning for each in alike}
    ways = other_ways.other_ways(data.whole, metric, best.cell, needs)
    comparisons = [
        _runners_up(rows, ["key_exchange"], "The cheapest of each other key exchange"),
        _runners_up(rows, SCENARIO, "The cheapest with each other protocol or group"),
        other_ways.section(ways),
        _prices(pool, requirements, best),
    ]
    server_key = _server_key(data, best.cell)
    side = SIDE_NAMES[needs.optimize_for]
    origins = f"handshake {best.labels['origin']}" + ", data predicted" * bool(pool.payload_bytes)
    return Recommendation(
        best,
        f"{best.suite.name} at level {best.level} ({_keys(best.cell, server_key, pool)})",
        f"{amount(best.cost, metric)} per connection for {side} ({origins})",
        rows[0]["reason"],
        caveats.warnings(fitting, needs),
        [
            *other_ways.resumption_notes(ways, best.cell, metric, needs),
            *caveats.near_misses(best, pool, requirements),
            *caveats.notes(fitting, pool, needs),
        ],
        _ranking(rows[:top], len(rows), _caption(data, metric, needs, pool, rows[:top])),
        [section for section in comparisons if len(section.frame)],
        snippets.c_settings(pasted, best.cell, server_key),
        snippets.openssl_string(list(pasted)),
        snippets.openssl_notes(list(pasted), best.cell, server_key),
        pool.remarks,
    )


def at_default_level(data: Dataset, metric: str, needs: Needs) -> Dataset:
    """All that an answer needs where no level is named, and far quicker to cost than the rest."""
    done = (each for each in data.measurements.values() if each.engine in METRICS[metric])
    level = default_level({each.cell.level for each in done if each.status == "ok"})
    if needs.levels or level not in data.levels:
        return data
    return data.where(lambda cell: cell.level == level)


def _smaller_code(data: Dataset) -> str:
    level = optimisation_of(data.manifest)
    advice = f"; `tlscost run --target {data.target} --opt Os` builds smaller code"
    return f"These sizes are for the {data.target}, at {level}{advice * (level != '-Os')}."


def _server_key(data: Dataset, cell: Cell) -> str:
    """As `secp256r1` or `RSA-2048`. Empty if it has none, or the folder does not say."""
    if not cell.suite.has_certificate:
        return ""
    if level := LEVELS.get(cell.level):
        return level.curve if cell.suite.has_ec_key else f"RSA-{level.modulus_bits}"
    return next((str(leaf["key"]) for leaf in chain_of(data.manifest, cell)), "")


def _keys(cell: Cell, server_key: str, pool: Pool) -> str:
    is_classic = all(each.cell.variant == Variant() for each in pool.connections)
    parts = [
        cell.variant.words * (not is_classic),
        cell.key_exchange,
        "a pre-shared key" * ("PSK" in cell.suite.key_exchange),
        f"server key {server_key}" * bool(server_key),
        f"group {cell.group}" * cell.suite.forward_secrecy,
    ]
    return ", ".join(filter(None, parts)) or "your own certificates"


def _row(rank: int, each: Connection, fitting: list[Connection], needs: Needs, pool: Pool) -> Row:
    suite, origin = each.suite, each.labels["origin"]
    return {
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
        "wire_bytes": each.wire_bytes,
        "flash_bytes": each.flash_bytes,
        "flash_origin": each.flash and each.flash.origin,
        "reason": _why_first(fitting) if rank == 1 else _why_dearer(each, fitting[0]),
        "security": suite.security[0],
        "security_note": suite.security[1] or None,
        "removed_in": suite.removed_in or None,
        "warning": each.warning or None,
        "encrypt_then_mac": yes_no(each.encrypt_then_mac),
        "macro": suite.macro,
        "openssl_name": suite.openssl_name if suite.in_openssl_3 else None,
    }


def _why_first(fitting: list[Connection]) -> str:
    best = fitting[0]
    largest = max(best.parts, key=best.parts.__getitem__)
    standing = (
        f"the cheapest of {len(fitting)} that fit" if fitting[1:] else "the only one that fits"
    )
    reason = f"{standing}; {percent(best.parts[largest], best.cost) or 0:.0f}% is {_PARTS[largest]}"
    if rival := next((c for c in fitting if c.suite.key_exchange != best.suite.key_exchange), None):
        reason += f"; {rival.suite.key_exchange} costs {_why_dearer(rival, best)}"
    return reason


def _why_dearer(each: Connection, best: Connection) -> str:
    if each.cost == best.cost:
        return "the same"
    largest = max(each.parts, key=lambda part: each.parts[part] - best.parts[part])
    return f"{excess(each.cost, best.cost)}, mostly in {_PARTS[largest]}"


def _present(rows: list[Row], *columns: str) -> list[str]:
    return [column for column in columns if any(row[column] is not None for row in rows)]


def _flash_origins(rows: list[Row]) -> list[str]:
    return [name for name in _FLASH_ORIGINS if any(row["flash_origin"] == name for row in rows)]


def _ranking(rows: list[Row], count: int, caption: str) -> Section:
    levels = ["level"] * (len({row["level"] for row in rows}) > 1)
    figures = _present(
        rows, "cost", "handshake", "data", "heap_peak_bytes", "flash_bytes", "wire_bytes", "warning"
    )
    if len(_flash_origins(rows)) > 1:
        figures.insert(figures.index("flash_bytes") + 1, "flash_origin")
    title = f"The cheapest {len(rows)} of {count}" if len(rows) < count else "All that fit"
    frame = frame_of(rows, _COLUMNS)
    return Section(frame, with_axes(frame, ["rank", "suite", *levels, *figures]), caption, title)


def _runners_up(rows: list[Row], axes: list[str], title: str) -> Section:
    cheapest: dict[tuple[str, ...], Row] = {}
    for row in rows:
        cheapest.setdefault(tuple(row[name] for name in axes), row)
    listed = [{**row, "against_first": row["reason"]} for row in cheapest.values()]
    shown = ["rank", "suite", "cost", "against_first", *_present(listed[1:], "warning")]
    # The first row is not shown, but helps to decide which axes are.
    frame = frame_of(listed, [*shown, "key_exchange", *SETTING])
    return Section(frame.iloc[1:], with_axes(frame, shown), title=title)


def _prices(pool: Pool, requirements: list[Requirement], best: Connection) -> Section:
    rows = []
    for requirement in (each for each in requirements if each.is_priced):
        freer = cheapest_without(requirement, requirements, pool.connections)
        # Among equals the cheapest is chance: PSK costs the same at every level.
        extra = max(best.cost - freer.cost, 0)
        at_level = f" at {freer.level}" * (freer.level != best.level)
        rows.append(
            {
                "requirement": requirement.name,
                "adds": extra,
                "adds_percent": percent(extra, freer.cost),
                "cheapest_without_it": freer.name + at_level if extra else "the same",
            }
        )
    columns = ["requirement", "adds", "adds_percent", "cheapest_without_it"]
    title = "What each requirement costs, with the others kept"
    return Section(frame_of(rows, columns), columns, "adds is in the unit of cost.", title)


def _caption(data: Dataset, metric: str, needs: Needs, pool: Pool, rows: list[Row]) -> str:
    lines = [f"Cost per connection for {SIDE_NAMES[needs.optimize_for]}, in {UNITS[metric]}."]
    if pool.payload_bytes:
        origin = pool.connections[0].labels["origin"]
        is_split = needs.record_bytes < min(pool.payload_bytes, FULL_RECORD_BYTES)
        records = f", in records of {needs.record_bytes:,}" * is_split
        lines.append(
            f"data is predicted from {origin} records, for {counted(pool.payload_bytes, 'byte')} "
            f"each way{records}; cost = handshake + data."
        )
    if how := " or ".join(_FLASH_ORIGINS[origin] for origin in _flash_origins(rows)):
        lines.append(
            f"flash_bytes is for that suite alone, {how}; each further cipher adds to it, and an "
            "SDK's build differs."
        )
    return "\n".join([*lines, f"{data.provenance(metric)} {data.caveat}".strip()])
