"""A manifest's `certificates`: the chain behind each cell of level `own`."""

from typing import Any

from tlscost.manifest import Manifest
from tlscost.measurements import Cell

Described = list[dict[str, Any]]  # for each certificate: subject, issuer, key, signature, bytes


def chain_label(cell: Cell) -> str:
    """A server may hold several chains, and picks one by these."""
    return f"{cell.protocol} {cell.suite.key_exchange}"


def chain_of(manifest: Manifest, cell: Cell) -> Described:
    """Empty if the manifest has no usable description."""
    try:
        section = manifest["certificates"]
        chain = section.get("chains", {}).get(chain_label(cell)) or section["chain"]
        return [
            {
                **{name: str(each[name]) for name in ("subject", "issuer", "key", "signature")},
                "bytes": int(each["bytes"]),
            }
            for each in chain
        ]
    except (KeyError, TypeError, AttributeError, ValueError):
        return []


def shape_of(chain: Described) -> list[tuple[str, str, str]]:
    """What stays the same when a certificate is renewed."""
    return [(each["subject"], each["key"], each["signature"]) for each in chain]
