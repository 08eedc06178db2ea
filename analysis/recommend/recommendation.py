"""The cheapest connections that meet stated needs, why, and what to know before shipping one."""

from collections.abc import Callable
from dataclasses import dataclass

from tlscost.analysis.data.axes import SCENARIO
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.sections import Section
from tlscost.analysis.predict.deployment import Payload
from tlscost.analysis.predict.record_limits import RecordLimits
from tlscost.analysis.recommend import snippets
from tlscost.analysis.recommend.connections import (
    DATA,
    CostedConnection,
    Pool,
    competing,
    cost_connections,
)
from tlscost.analysis.recommend.needs import Needs
from tlscost.analysis.recommend.other_modes import other_modes
from tlscost.analysis.recommend.requirements import (
    Constraint,
    cheapest_without,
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
from tlscost.metrics import METRICS, Engine, amount
from tlscost.store.cell import Cell
from tlscost.store.manifest import DEFAULT_PEER
from tlscost.text.formatting import SIDE_NAMES, TIMINGS_DRIFT, counted, excess
from tlscost.text.ranges import time_text
from tlscost.tls.levels import LEVELS
from tlscost.tls.protocols import Variant
from tlscost.tls.selection import Selection
from tlscost.tls.suites import Suite, catalogue

_NEAR_TIE_PERCENT = 1
_TUNE = "`tlscost tune` takes the same limits, and searches for a build that meets them."


@dataclass(frozen=True)
class Recommendation:
    best: CostedConnection
    payload: Payload  # as it was costed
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
    record_terms: list[str]  # those warnings and notes that the cost of the data rests on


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
    foreign = []
    if (peer := data.manifest.default_peer) in needs.sides:
        foreign = [f"the {peer}'s figures are not your build's: it is {DEFAULT_PEER}"]
        rows = [r | {"warning": "; ".join(filter(None, [r["warning"], *foreign]))} for r in rows]
    # Anything else needs other credentials or settings, so a list to paste keeps to these.
    shared = ("key_exchange", "level", *SCENARIO)
    alike = [c for c in fitting[:top] if all(c.labels[n] == best.labels[n] for n in shared)]
    # Each further cipher takes flash, and no such build was held against the limit.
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
    limits, sizes = RecordLimits(data.manifest, best.cell.protocol, needs.sides), pool.payload.sizes
    conditions, record_sizes = limits.conditions(sizes), limits.assumptions(sizes)
    return Recommendation(
        best,
        pool.payload,
        f"{best.suite.name} at level {best.level} ({_keys(best.cell, server_key, pool)})",
        _cost_line(best, metric, needs, pool),
        rows[0]["reason"],
        [*foreign, *_warnings(fitting, needs), *conditions],
        [
            *record_sizes,
            *resumption_notes,
            *_near_misses(best, pool, requirements),
            *_notes(fitting, pool, needs),
        ],
        ranking_table(rows[:top], len(rows), needs, caption),
        [section for section in comparisons if len(section.table)],
        snippets.c_settings(pasted, best.cell, server_key),
        snippets.openssl_string(list(pasted)),
        snippets.openssl_notes(list(pasted), best.cell, server_key),
        pool.remarks,
        [*conditions, *record_sizes],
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


def _warnings(fitting: list[CostedConnection], needs: Needs) -> list[str]:
    """What speaks against the first, and the flag that avoids it."""
    best = fitting[0]
    found = [best.warning] if best.warning else []
    if best.suite.ietf_objects:
        found.append(_instead(fitting, "--no-deprecated", lambda suite: not suite.ietf_objects))
    if best.suite.is_cbc:
        condition = (
            "this cost is without encrypt-then-MAC, which RFC 9325 advises against"
            if best.encrypt_then_mac is False
            else "if the other side declines encrypt-then-MAC, records cost far more to open"
        )
        found.append(f"{condition}; {_instead(fitting, '--aead', lambda suite: suite.is_aead)}")
    if needs.accepted is not None and _assumes_a_psk(best.suite, needs.accepted):
        instead = _instead(fitting, "--asymmetric-auth", lambda suite: suite.has_certificate)
        found.append(
            f"a list of TLS 1.3's suites does not show that the other side takes a PSK; {instead}"
        )
    return found


def _near_misses(best: CostedConnection, pool: Pool, requirements: list[Constraint]) -> list[str]:
    """A limit may be the real reason for the choice, and may be missed by little."""
    found = []
    for limit in requirements:
        if limit.demand_of is not None:
            barred = cheapest_without(limit, requirements, pool.connections)
            if barred.cost < best.cost:
                found.append(
                    f"{limit.name} decides it: {barred.name} would save "
                    f"{100 * (1 - barred.cost / best.cost):.3g}%, but needs "
                    f"{limit.demand_of(barred)}"
                )
    return found


def _notes(fitting: list[CostedConnection], pool: Pool, needs: Needs) -> list[str]:
    """How far the order can be trusted."""
    best = fitting[0]
    is_timed = best.labels["engine"] == Engine.PAPI
    found = [TIMINGS_DRIFT] if is_timed else _near_ties(fitting)
    if best.labels["target"] == "host" and best.suite.cipher.endswith("SHA384"):
        found.append("SHA-384 gains from the host's 64-bit words, which a 32-bit core lacks")
    if needs.accepted is not None and best.suite.has_certificate:
        kind = "an elliptic-curve" if best.suite.has_ec_key else "an RSA"
        found.append(
            f"the server's certificate must hold {kind} key, which its suite list may not show"
        )
    if needs.accepted is None:
        found += _missed_cipher(best, pool)
    return found


def _assumes_a_psk(suite: Suite, accepted: Selection) -> bool:
    is_named = suite.key_exchange in accepted.key_exchanges
    return suite.is_tls13 and not suite.has_certificate and not is_named


def _instead(fitting: list[CostedConnection], flag: str, holds: Callable[[Suite], bool]) -> str:
    other = next((each for each in fitting if holds(each.suite)), None)
    if other is None:
        return f"with {flag}, nothing fits"
    return f"{flag} gives {other.name}, which costs {excess(other.cost, fitting[0].cost)}"


def _near_ties(fitting: list[CostedConnection]) -> list[str]:
    most = fitting[0].cost * (1 + _NEAR_TIE_PERCENT / 100)
    close = {each.suite for each in fitting if each.cost <= most} - {fitting[0].suite}
    note = f"within {_NEAR_TIE_PERCENT}% of it, and so a toss-up on another processor"
    return [f"{note}: {counted(len(close), 'more suite')}"] if close else []


def _missed_cipher(best: CostedConnection, pool: Pool) -> list[str]:
    """A default sweep has ChaCha20's records, but none of its handshakes."""
    family = catalogue()[best.suite.id].key_exchange  # none, in TLS 1.3
    costs = {c: cost for (p, c), cost in pool.unranked_ciphers.items() if p == best.cell.protocol}
    savings = {
        suite: 100 * (best.parts[DATA] - costs[suite.cipher]) / best.cost
        for suite in catalogue().values()
        if suite.key_exchange == family and suite.cipher in costs
    }
    return [
        f"{suite.name} is not in these results, but its cipher would save about "
        f"{saving:.0f}% of the connection; your `tlscost run` with --suites {suite.id} adds it"
        for suite, saving in savings.items()
        if saving > _NEAR_TIE_PERCENT
    ]
