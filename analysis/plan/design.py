"""One way to build a product's connection, and the suites that may compete for it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tlscost.analysis.predict.connection_modes import CONNECTION_ID, FULL, KEPT, RESUMED
from tlscost.analysis.predict.deployment import Deployment
from tlscost.store.cell import Cell, group_choice
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.protocols import has_tls13_handshake
from tlscost.tls.selection import Selection
from tlscost.tls.soundness import Risk, suite_risks
from tlscost.tls.suites import Suite, catalogue, suite_with

SERVER_CERTIFICATE, MUTUAL, PSK = AUTHS = ("server-certificate", "mutual", "psk")
# The simplest to build comes first.
CONNECTION_MODES = (FULL, RESUMED, CONNECTION_ID, KEPT)
ALLOWANCES = {
    "no-forward-secrecy": Risk.NO_FORWARD_SECRECY,
    "short-tag": Risk.SHORT_TAG,
    "cbc": Risk.CBC,
}
# In the order of preference. No other is cheaper, so others serve only where none of these can.
CIPHERS = (
    "AES-128-GCM-SHA256",
    "CHACHA20-POLY1305-SHA256",
    "AES-128-CCM-8",
    "AES-128-CCM-8-SHA256",
)


@dataclass(frozen=True, kw_only=True)
class ProductBudget:
    heap_bytes: int | None = None
    flash_bytes: int | None = None
    latency_s: float | None = None
    monthly_bytes: float | None = None
    life_s: float | None = None


@dataclass(frozen=True, kw_only=True)
class Design:
    name: str
    protocols: tuple[str, ...]
    auth: str
    suites: tuple[Suite, ...]  # each with its key exchange
    group: str = OF_THE_LEVEL
    connection_id_bytes: int = 0
    client_key_type: str = "ecdsa"
    modes: tuple[str, ...] = CONNECTION_MODES
    resumptions: tuple[str, ...] = ("ticket",)  # those to measure. The first that works is taken
    allowed: frozenset[Risk] = frozenset()
    use: Deployment
    budget: ProductBudget = ProductBudget()
    has_battery: bool = False
    is_always_made: bool = False  # beside whichever design is shipped, and not in its place
    obstacle: str = ""  # what rules it out before anything is measured

    @property
    def client_auth(self) -> str:
        return "yes" if self.auth == MUTUAL else "no"

    def holds(self, cell: Cell) -> bool:
        """Whether it is one of its configurations, full or resumed."""
        return (
            cell.protocol in self.protocols
            and cell.client_auth == self.client_auth
            and cell.resume in ("none", *self.resumptions)
            and cell.suite in self.suites
            and (not cell.group or self.group in (cell.group, group_choice(cell)))
        )


def key_exchanges_of(auth: str) -> tuple[str, ...]:
    return ("ECDHE-PSK", "PSK") if auth == PSK else ("ECDHE-ECDSA", "ECDHE-RSA")


def suites_with(protocol: str, key_exchange: str) -> Iterator[Suite]:
    for suite in catalogue().values():
        if suite.is_tls13 and has_tls13_handshake(protocol):
            yield suite_with(suite.id, key_exchange)
        elif suite.key_exchange == key_exchange and not has_tls13_handshake(protocol):
            yield suite


def usual_suites(
    suites: Collection[Suite], allowed: Collection[Risk], accepted: Selection | None
) -> list[Suite]:
    """Of one key exchange's suites, those that are worth measuring."""
    usable = [
        suite
        for suite in suites
        if set(suite_risks(suite)) <= set(allowed) and (accepted is None or accepted.holds(suite))
    ]
    usual = [suite for suite in usable if suite.cipher in CIPHERS]
    if any(suite.cipher.startswith("AES") for suite in usual):
        return usual
    # Chips accelerate AES, so it always competes if it can.
    others = sorted(set(usable) - set(usual), key=_oddness)
    return usual + others[:1]


def _oddness(suite: Suite) -> tuple[object, ...]:
    return len(suite_risks(suite)), "-256" in suite.cipher, "SHA256" not in suite.cipher, suite.id
