"""Which of the connections that fit to ship, and what else a reader should hear of.

Every list here is cheapest first.
"""

from collections.abc import Sequence

from tlscost.analysis.recommend.connections import CostedConnection
from tlscost.tls.soundness import Risk

# Costs this close change places on another processor or with another compiler.
NEAR_TIE_PERCENT = 1
# Every TLS 1.3 server has the first, and chips accelerate it. Most servers have the second.
_USUAL_CIPHERS = ("AES-128-GCM-SHA256", "CHACHA20-POLY1305-SHA256")


def choose(fitting: Sequence[CostedConnection]) -> CostedConnection:
    """A sound one with certificates, or else any sound one, or else the cheapest."""
    rivals = contenders(fitting)
    return preferred(rivals) if rivals[0].is_sound else rivals[0]


def contenders(fitting: Sequence[CostedConnection]) -> Sequence[CostedConnection]:
    sound = [each for each in fitting if each.is_sound]
    return [each for each in sound if each.suite.has_certificate] or sound or fitting


def preferred(connections: Sequence[CostedConnection]) -> CostedConnection:
    """Of those that cost about the least, the safest, and then the one with the usual cipher."""
    close = [each for each in connections if not saves(connections[0], each)]
    return min(close, key=lambda each: (len(each.risks), _cipher_rank(each)))


def saves(cheaper: CostedConnection, other: CostedConnection) -> bool:
    """By more than a near tie."""
    return other.cost > cheaper.cost * (1 + NEAR_TIE_PERCENT / 100)


def is_as_safe(other: CostedConnection, best: CostedConnection) -> bool:
    """Whether it could take the place of `best`, and give up nothing."""
    keeps_certificates = other.suite.has_certificate or not best.suite.has_certificate
    return set(other.risks) <= set(best.risks) and (keeps_certificates or not best.is_sound)


def offered(best: CostedConnection, fitting: Sequence[CostedConnection]) -> list[CostedConnection]:
    """The list to paste: the choice, and the usual ciphers with the same keys and settings."""
    alike = [
        each
        for each in fitting
        if each.suite.cipher in _USUAL_CIPHERS
        and each is not best
        and _setting(each) == _setting(best)
        and is_as_safe(each, best)
    ]
    return [best, *sorted(alike, key=_cipher_rank)]


def with_psk(
    best: CostedConnection, fitting: Sequence[CostedConnection]
) -> CostedConnection | None:
    """The best sound one with a pre-shared key, if the choice has certificates."""
    sound = [each for each in fitting if each.is_sound and not each.suite.has_certificate]
    return preferred(sound) if sound and best.suite.has_certificate else None


def unsound_saving(
    best: CostedConnection, fitting: Sequence[CostedConnection]
) -> CostedConnection | None:
    """The cheapest that undercuts a sound choice by being unsound, and not by a pre-shared key."""
    psk = with_psk(best, fitting)
    cheaper = [
        each
        for each in fitting
        if each.risks
        and each.cost < best.cost
        and (Risk.RARE_CIPHER not in each.risks or saves(each, best))
        and (psk is None or each.suite.has_certificate or saves(each, psk))
    ]
    return preferred(cheaper) if cheaper and best.is_sound else None


def alternatives(
    best: CostedConnection, fitting: Sequence[CostedConnection]
) -> list[CostedConnection]:
    """The server often decides the protocol and the kind of key, and the user cannot."""
    like = (best.level, best.cell.resume, best.cell.client_auth)
    alike = [c for c in contenders(fitting) if (c.level, c.cell.resume, c.cell.client_auth) == like]
    return best_of_each(best, alike, ["key_exchange", "protocol"])


def best_of_each(
    best: CostedConnection, connections: Sequence[CostedConnection], axes: Sequence[str]
) -> list[CostedConnection]:
    """The choice, and then what would be chosen for each other value of those columns."""
    kinds: dict[tuple[str, ...], list[CostedConnection]] = {}
    for each in connections:
        kinds.setdefault(tuple(each.labels[name] for name in axes), []).append(each)
    return [best, *(choose(kind) for kind in kinds.values() if not any(c is best for c in kind))]


def _cipher_rank(connection: CostedConnection) -> int:
    return (*_USUAL_CIPHERS, connection.suite.cipher).index(connection.suite.cipher)


def _setting(connection: CostedConnection) -> tuple[object, ...]:
    cell = connection.cell
    return cell.suite.key_exchange, cell.level, cell.variant, cell.group
