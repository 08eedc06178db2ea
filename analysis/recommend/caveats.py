"""What to know before shipping the cheapest connection. Each takes those that fit, in order."""

from collections.abc import Callable

from tlscost.analysis.recommend.connections import DATA, CostedConnection, Pool
from tlscost.analysis.recommend.needs import Needs
from tlscost.analysis.recommend.requirements import Constraint, cheapest_without
from tlscost.metrics import Engine
from tlscost.text.formatting import TIMINGS_DRIFT, counted, excess
from tlscost.tls.selection import Selection
from tlscost.tls.suites import Suite, catalogue

_NEAR_TIE_PERCENT = 1


def warnings(fitting: list[CostedConnection], needs: Needs) -> list[str]:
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


def near_misses(best: CostedConnection, pool: Pool, requirements: list[Constraint]) -> list[str]:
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


def notes(fitting: list[CostedConnection], pool: Pool, needs: Needs) -> list[str]:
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
