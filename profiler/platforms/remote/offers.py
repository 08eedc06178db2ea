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
from tlscost.tls.libraries import LIBRARY_TITLES, why_not_in
from tlscost.tls.protocols import PROTOCOL_NAMES, has_tls13_handshake
from tlscost.tls.suites import Suite, catalogue, suite_with

MOST_OFFERS = 40


@dataclass(frozen=True)
class Offer:
    # With no group where the server may choose. Its suite decides whether roots are loaded.
    asked: Cell
    suite_ids: tuple[int, ...]
    is_default: bool

    @property
    def needs_key_curve(self) -> bool:
        """In TLS 1.2 a list of groups must hold the curve of the server's certificate, too."""
        return bool(self.asked.group) and not self.asked.is_tls13 and self.needs_roots

    @property
    def needs_roots(self) -> bool:
        return self.asked.suite.has_certificate or not self.asked.suite.has_psk

    @property
    def needs_psk(self) -> bool:
        return self.asked.suite.has_psk or any(catalogue()[i].has_psk for i in self.suite_ids)

    @property
    def words(self) -> str:
        suite = "" if self.is_default else self.asked.suite.name
        return ", ".join(
            filter(
                None, [self.asked.variant.words, suite, self.asked.key_exchange, self.asked.group]
            )
        )


def make_offers(
    plan: HandshakePlan,
    version: str,
    available: Sequence[int],
    *,
    names_suites: bool,
    has_psk: bool,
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
        if why := why_not_in(plan.build.library_name, protocol, group):
            raise InputError(f"{why}.")
        if names_suites:
            lists = [[suite] for suite in _one_by_one(chosen[protocol], plan, has_psk=has_psk)]
        else:
            lists = _default_lists(plan, protocol, group, available, has_psk=has_psk)
        if not lists:
            hint = "`tlscost suites` lists the build's" if has_psk else "a PSK needs --psk-file"
            if has_tls13_handshake(protocol) and not any(
                catalogue()[i].is_tls13 for i in available
            ):
                hint = "--library 3.6 has TLS 1.3"
            raise InputError(
                f"{LIBRARY_TITLES[plan.build.library_name]} {version} has none of those suites to "
                f"offer in {PROTOCOL_NAMES[protocol]}. Choose others; {hint}."
            )
        for suites, resume, client_auth in product(lists, axes.resumptions, axes.client_auths):
            first = next((suite for suite in suites if suite.has_certificate), suites[0])
            asked = Cell(
                library=version,
                protocol=protocol,
                resume=resume,
                client_auth=client_auth,
                suite_id=first.id,
                key_exchange=first.key_exchange if first.is_tls13 and first.has_psk else None,
                level=OWN,
                group=group if _takes_curve(first) else "",
                payload_bytes=plan.payload_bytes,
            )
            offers.append(Offer(asked, tuple(suite.id for suite in suites), not names_suites))
    offers = list(dict.fromkeys(offers))
    if len(offers) > MOST_OFFERS:
        raise InputError(
            f"that is {len(offers)} offers, and one run asks a server for at most {MOST_OFFERS}. "
            "Choose fewer, or sweep its chain without the server, with --chain."
        )
    return offers


def may_need_roots(plan: HandshakePlan, *, names_suites: bool) -> bool:
    """Whether a client with a pre-shared key may be shown a certificate too, on any build."""
    if not names_suites:
        return any("RSA" in name or "ECDSA" in name for name in plan.axes.key_exchanges)
    selected = suites_by_protocol(plan.suites, plan.axes, catalogue()).values()
    return any(
        s.has_certificate for each in selected for s in _one_by_one(each, plan, has_psk=True)
    )


def why_not(offer: Offer, plan: HandshakePlan, *, has_psk: bool) -> str:
    """Empty if the offer can be made."""
    asked = offer.asked
    if offer.needs_psk and not has_psk:
        return "no generated pre-shared key is ever shown to a real server; pass --psk-file"
    if asked.suite.is_tls13 and not asked.key_exchange:
        # It is ECDHE in any case, and only the server's key will tell which.
        asked = asked.replace(key_exchange="ECDHE-RSA")
    return why_impossible(
        asked,
        replace(LEVELS["normal"], curve=asked.group),
        plan.record_options,
        backend_named(plan.build.library_name),
    )


def _one_by_one(selected: list[Suite], plan: HandshakePlan, *, has_psk: bool) -> list[Suite]:
    """A suite of TLS 1.3 comes with each key exchange, and goes with the key if there is one."""
    keyed = {suite.id for suite in selected if suite.has_psk == has_psk}
    return [
        suite
        for suite in selected
        if suite.has_psk == has_psk
        or (suite.id not in keyed and (has_psk or suite.id in plan.suites.named))
    ]


def _default_lists(
    plan: HandshakePlan, protocol: str, group: str, available: Sequence[int], *, has_psk: bool
) -> list[list[Suite]]:
    """Our builds hold NULL and broken ciphers for the sweep, which no real client offers."""
    wanted = plan.axes.key_exchanges
    known = (catalogue()[each] for each in available if each in catalogue())
    suites = [s for s in known if s.is_tls13 == has_tls13_handshake(protocol) and not s.is_weak]

    def is_wanted(suite: Suite) -> bool:
        if wanted:
            return suite.key_exchange in wanted and (has_psk or not suite.has_psk)
        # A client with a key trusts no roots, which RSA-PSK would need.
        return suite.has_psk == has_psk and not (has_psk and suite.has_certificate)

    if not has_tls13_handshake(protocol):
        lists = [[s for s in suites if is_wanted(s) and (not group or _takes_curve(s))]]
    else:
        # The ClientHello differs by the mode, and so each is an offer of its own.
        modes = [name for name in ("ECDHE-PSK", "PSK") if name in (wanted or ["ECDHE-PSK"])]
        keyed = [s for s in suites if has_psk and not s.cipher.endswith("SHA384")]
        lists = [[suite_with(suite.id, mode) for suite in keyed] for mode in modes]
        if any("PSK" not in name for name in wanted) or not (wanted or has_psk):
            lists.append(suites)
    return [each for each in lists if each]


def _takes_curve(suite: Suite) -> bool:
    return suite.key_exchange != "PSK" if suite.is_tls13 else suite.key_exchange.startswith("ECDHE")
