"""What our client proposes to a user's server: one offer for each test case that may come of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from tlscost.errors import InputError
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.sweep.matrix import suites_by_protocol, why_impossible
from tlscost.profiler.sweep.plan import HandshakePlan
from tlscost.store.cell import Cell
from tlscost.tls.groups import GROUPS, OF_THE_LEVEL
from tlscost.tls.levels import LEVELS, OWN
from tlscost.tls.protocols import PROTOCOL_NAMES, TLS13
from tlscost.tls.suites import Suite, catalogue

MOST_OFFERS = 40


@dataclass(frozen=True)
class Offer:
    asked: Cell  # with the first suite, and with no group where the server may choose
    suite_ids: tuple[int, ...]
    is_default: bool

    @property
    def needs_key_curve(self) -> bool:
        """In TLS 1.2 a list of groups must hold the curve of the server's certificate, too."""
        return bool(self.asked.group) and self.asked.protocol != TLS13

    @property
    def words(self) -> str:
        suite = "" if self.is_default else self.asked.suite.name
        return ", ".join(filter(None, [self.asked.variant.words, suite, self.asked.group]))


def make_offers(
    plan: HandshakePlan, version: str, available: Sequence[int], *, names_suites: bool
) -> list[Offer]:
    """`available` is in the library's order of preference."""
    axes = plan.axes
    groups = [name if name != OF_THE_LEVEL else "" for name in axes.groups] or [""]
    if any(name and GROUPS[name].agreement == "DH" for name in groups):
        raise InputError(
            "a server alone picks its DH group. With --connect, --groups takes curves."
        )
    chosen = suites_by_protocol(plan.suites, axes, available)
    offers = []
    for protocol, group in product(axes.protocols, groups):
        lists: list[tuple[int, ...]]
        if names_suites:
            usable = (s for s in chosen[protocol] if not s.has_psk or s.id in plan.suites.named)
            lists = [(suite_id,) for suite_id in dict.fromkeys(suite.id for suite in usable)]
        else:
            lists = [_default_list(plan, protocol, group, available)]
        if not any(lists):
            hint = "--library 3.6 has TLS 1.3" if protocol == TLS13 else "PSK suites cannot be used"
            raise InputError(
                f"mbedTLS {version} has none of those suites to offer in "
                f"{PROTOCOL_NAMES[protocol]}. Choose others; {hint}."
            )
        for ids, resume, client_auth in product(lists, axes.resumptions, axes.client_auths):
            asked = Cell(
                library=version,
                protocol=protocol,
                resume=resume,
                client_auth=client_auth,
                suite_id=ids[0],
                level=OWN,
                group=group if _takes_curve(catalogue()[ids[0]]) else "",
                payload_bytes=plan.payload_bytes,
            )
            offers.append(Offer(asked, ids, not names_suites))
    offers = list(dict.fromkeys(offers))
    if len(offers) > MOST_OFFERS:
        raise InputError(
            f"that is {len(offers)} offers, and one run asks a server for at most {MOST_OFFERS}. "
            "Choose fewer, or sweep its chain without the server, with --chain."
        )
    return offers


def why_not(offer: Offer, plan: HandshakePlan) -> str:
    """Empty if the offer can be made."""
    asked = offer.asked
    if asked.suite.has_psk:
        return "no generated pre-shared key is ever shown to a real server"
    if asked.suite.is_tls13:
        # It is ECDHE in any case, and only the server's key will tell which.
        asked = asked.replace(key_exchange="ECDHE-RSA")
    return why_impossible(
        asked,
        replace(LEVELS["normal"], curve=asked.group),
        plan.record_options,
        backend_named(plan.build.library_name),
    )


def _default_list(
    plan: HandshakePlan, protocol: str, group: str, available: Sequence[int]
) -> tuple[int, ...]:
    """Our builds hold NULL and broken ciphers for the sweep, which no real client offers."""
    wanted = plan.axes.key_exchanges
    return tuple(
        suite.id
        for suite in (catalogue()[each] for each in available if each in catalogue())
        if suite.is_tls13 == (protocol == TLS13)
        and not (suite.is_weak or suite.has_psk)
        and (not group or _takes_curve(suite))
        and (not wanted or suite.is_tls13 or suite.key_exchange in wanted)
    )


def _takes_curve(suite: Suite) -> bool:
    return suite.is_tls13 or suite.key_exchange.startswith("ECDHE")
