"""The cheapest connections that meet stated needs, and why."""

from dataclasses import dataclass

from tlscost.analysis.data.axes import SCENARIO
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.sections import Section
from tlscost.analysis.recommend import caveats, snippets
from tlscost.analysis.recommend.connections import (
    CostedConnection,
    Pool,
    competing,
    cost_connections,
)
from tlscost.analysis.recommend.needs import Needs
from tlscost.analysis.recommend.other_modes import other_modes
from tlscost.analysis.recommend.requirements import (
    default_level,
    obstacles,
    passing,
    requirements_of,
)
from tlscost.analysis.recommend.tables import (
    prices,
    ranked_row,
    ranking_caption,
    ranking_table,
    runners_up,
)
from tlscost.errors import LimitError
from tlscost.metrics import METRICS, amount
from tlscost.store.cell import Cell
from tlscost.text.formatting import SIDE_NAMES
from tlscost.text.ranges import time_text
from tlscost.tls.levels import LEVELS
from tlscost.tls.protocols import Variant

DEFAULT_TOP = 5
_TUNE = "`tlscost tune` takes the same limits, and searches for a build that meets them."


@dataclass(frozen=True)
class Recommendation:
    best: CostedConnection
    headline: str
    cost_line: str
    reason: str
    warnings: list[str]
    notes: list[str]
    ranking: Section
    # Other key exchanges and connection modes, and the price of each requirement.
    comparisons: list[Section]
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
        sentences = ["nothing fits.", in_the_way := obstacles(pool.connections, requirements)]
        if "--max-flash" in in_the_way:
            sentences.append(_smaller_code(data))
        if "--max-flash" in in_the_way or "--max-heap" in in_the_way:
            sentences.append(_TUNE)
        raise LimitError(" ".join([*sentences, *pool.remarks]))
    best = fitting[0]
    rows = [ranked_row(rank, each, fitting, needs, pool) for rank, each in enumerate(fitting, 1)]
    # Anything else needs other credentials or settings, so a list to paste keeps to these.
    shared = ("key_exchange", "level", *SCENARIO)
    alike = [c for c in fitting[:top] if all(c.labels[n] == best.labels[n] for n in shared)]
    # Each further cipher takes flash, which no link has held against the limit.
    alike = alike if needs.max_flash_bytes is None else [best]
    pasted = {each.suite: each.warning for each in alike}
    modes, resumption_notes = other_modes(data.whole, metric, best.cell, needs, pool.payload)
    comparisons = [
        runners_up(rows, ["key_exchange"], needs, "The cheapest of each other key exchange"),
        runners_up(rows, SCENARIO, needs, "The cheapest with each other protocol or group"),
        modes,
        prices(pool, requirements, best, needs),
    ]
    server_key = _server_key(data, best.cell)
    caption = ranking_caption(data, metric, needs, pool, rows[:top])
    return Recommendation(
        best,
        f"{best.suite.name} at level {best.level} ({_keys(best.cell, server_key, pool)})",
        _cost_line(best, metric, needs, pool),
        rows[0]["reason"],
        caveats.warnings(fitting, needs),
        [
            *resumption_notes,
            *caveats.near_misses(best, pool, requirements),
            *caveats.notes(fitting, pool, needs),
        ],
        ranking_table(rows[:top], len(rows), needs, caption),
        [section for section in comparisons if len(section.frame)],
        snippets.c_settings(pasted, best.cell, server_key),
        snippets.openssl_string(list(pasted)),
        snippets.openssl_notes(list(pasted), best.cell, server_key),
        pool.remarks,
    )


def at_default_level(data: Dataset, metric: str, needs: Needs) -> Dataset:
    """All that an answer needs where no level is named, and far quicker to cost than the rest."""
    done = (each for each in data.measurements.values() if each.engine in METRICS[metric].engines)
    level = default_level({each.cell.level for each in done if each.status == "ok"})
    if needs.levels or level not in data.levels:
        return data
    return data.where(lambda cell: cell.level == level)


def _cost_line(best: CostedConnection, metric: str, needs: Needs, pool: Pool) -> str:
    side = SIDE_NAMES[needs.optimize_for]
    if needs.cpu and (session := best.session):
        return (
            f"{time_text(session.latency_s)} per connection, predicted for {side} on the "
            f"{needs.cpu.device.text}: {time_text(session.cpu_s)} of CPU and "
            f"{time_text(session.network_s)} of network"
        )
    origins = f"handshake {best.labels['origin']}"
    if pool.payload_bytes:
        origins += ", data predicted"
    return f"{amount(best.cost, metric)} per connection for {side} ({origins})"


def _smaller_code(data: Dataset) -> str:
    level = data.manifest.build.optimisation
    text = f"These sizes are for the {data.target}, at {level}"
    if level != "-Os":
        text += f"; `tlscost run --target {data.target} --opt Os` builds smaller code"
    return f"{text}."


def _server_key(data: Dataset, cell: Cell) -> str:
    """As `secp256r1` or `RSA-2048`. Empty if it has none, or the folder does not say."""
    if not cell.suite.has_certificate:
        return ""
    if level := LEVELS.get(cell.level):
        return level.curve if cell.suite.has_ec_key else f"RSA-{level.modulus_bits}"
    return next((leaf.key for leaf in data.manifest.certificates.chain_of(cell)), "")


def _keys(cell: Cell, server_key: str, pool: Pool) -> str:
    is_classic = all(each.cell.variant == Variant() for each in pool.connections)
    parts = [
        None if is_classic else cell.variant.words,
        cell.key_exchange,
        "a pre-shared key" if cell.suite.has_psk else None,
        f"server key {server_key}" if server_key else None,
        f"group {cell.group}" if cell.suite.forward_secrecy else None,
    ]
    return ", ".join(filter(None, parts)) or "your own certificates"
