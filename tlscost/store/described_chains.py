"""A manifest's `certificates`: the chain behind each cell of level `own`."""

from typing import Any

from tlscost.store.manifest import Manifest
from tlscost.store.measurements import Cell

Described = list[dict[str, Any]]  # for each certificate: subject, issuer, key, signature, bytes
_UNUSABLE = (KeyError, TypeError, AttributeError, ValueError)


def chain_label(cell: Cell) -> str:
    """A server may hold several chains, and picks one by these."""
    return f"{cell.protocol} {cell.suite.key_exchange}"


def chain_of(manifest: Manifest, cell: Cell) -> Described:
    """Empty if the manifest has no usable description."""
    try:
        section = manifest["certificates"]
        chain = section.get("chains", {}).get(chain_label(cell)) or section["chain"]
        return list(map(_certificate, chain))
    except _UNUSABLE:
        return []


def keys_of(manifest: Manifest, cell: Cell, owner: str) -> list[str]:
    """That peer's own key, and then the key of each signature that leads to the trusted root."""
    try:
        section = manifest["certificates"]
        if owner == "server":
            chain = chain_of(manifest, cell)
        else:
            section = section[owner]
            chain = list(map(_certificate, section["chain"]))
        roots = [_certificate(section["root"])] if "root" in section else []
    except _UNUSABLE:
        return []
    keys = [each["key"] for each in chain[:1]]
    for signed, issuer in zip(chain, [*chain[1:], *roots], strict=False):
        # The way ends at the root, even if the chain goes on with a copy or a cross-signature.
        if roots and signed["issuer"] == roots[0]["subject"]:
            return [*keys, roots[0]["key"]]
        keys.append(issuer["key"])
    return keys


def shape_of(chain: Described) -> list[tuple[str, str, str]]:
    """What stays the same when a certificate is renewed."""
    return [(each["subject"], each["key"], each["signature"]) for each in chain]


def _certificate(entry: Any) -> dict[str, Any]:
    texts = {name: str(entry[name]) for name in ("subject", "issuer", "key", "signature")}
    return {**texts, "bytes": int(entry["bytes"])}
