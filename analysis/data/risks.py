"""The risks of a measured configuration: those of its suite, its keys and its group."""

import re
from functools import cache

from tlscost.analysis.data.axes import is_weaker
from tlscost.emit.settings import keys_of
from tlscost.store.cell import Cell
from tlscost.store.manifest import Manifest
from tlscost.tls.levels import LEVELS
from tlscost.tls.soundness import LEAST_PSK_BYTES, Risk, Risks, suite_risks

_NORMAL = LEVELS["normal"]


def risks_of(cell: Cell, manifest: Manifest) -> Risks:
    """None, if it is sound. A resumed connection has the labels of its full handshake."""
    suite, offer = cell.suite, manifest.offer
    server, client = (keys_of(cell, manifest.certificates, peer) for peer in ("server", "client"))
    found = suite_risks(suite) + _key_risks(cell.level, cell.group, *server, *client)
    if suite.has_psk and offer and 0 < offer.psk_bytes < LEAST_PSK_BYTES:
        found += (Risk.SMALL_PSK,)
    if suite.has_certificate and not server:
        found += (Risk.UNKNOWN_KEYS,)
    return _gravest_first(found)


@cache
def _key_risks(level: str, group: str, *keys: str) -> Risks:
    rules = {
        # A pre-shared key is the same at every level, so plain PSK has no other key to be small.
        Risk.SMALL_KEYS: any(map(_is_small, keys)) or (level == "low" and bool(group)),
        Risk.SMALL_GROUP: level != "low" and _is_small(group),
        Risk.DEPRECATED_CURVE: "secp256k1" in (group, *keys),
    }
    return tuple(risk for risk, holds in rules.items() if holds)


@cache
def _gravest_first(risks: Risks) -> Risks:
    return tuple(risk for risk in Risk if risk in risks)


def _is_small(key_or_group: str) -> bool:
    if modulus := re.match(r"(?:RSA-|dh)([0-9]{1,5})", key_or_group):
        return int(modulus[1]) < _NORMAL.modulus_bits
    return is_weaker(key_or_group, _NORMAL.name)
