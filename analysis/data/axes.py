"""The columns that tell unlike configurations apart, so that no mean or fit mixes them."""

from collections.abc import Iterable, Sequence

from tlscost.analysis.data.sections import Row, Table
from tlscost.store.cell import Cell, group_choice
from tlscost.tls.groups import GROUPS, OF_THE_LEVEL
from tlscost.tls.levels import LEVELS, OWN
from tlscost.tls.protocols import Variant, has_tls13_handshake

VARIANT = list(Variant._fields)
# A kind of connection, at whatever level: `level` is one choice of group, and `x25519` another.
SCENARIO = [*VARIANT, "group_choice"]
# With a level and a key exchange, these name what a mean over suites may span.
SETTING = [*SCENARIO, "group"]
# With a peer, these name a handshake, whatever payload followed it.
HANDSHAKE = ["suite_id", "key_exchange", "level", *SETTING]

_USUAL = {**Variant()._asdict(), "group_choice": OF_THE_LEVEL}
_STRONGEST_BITS = 256


def variant_of(row: Row) -> Variant:
    return Variant(*(row[name] for name in VARIANT))


def with_axes(table: Table, shown: Sequence[str]) -> list[str]:
    """Adds each axis that varies or is not the default, and drops the others."""
    values = table.distinct
    axes = [name for name, usual in _USUAL.items() if values(name) - {usual}]
    if values("group") and (OWN in values("level") or "group_choice" in axes):
        axes = [*(name for name in axes if name in VARIANT), "group"]
    columns = [name for name in shown if name not in SETTING]
    is_unnamed = "suite" in columns and "key_exchange" not in columns and "key_exchange" in table
    if is_unnamed and any(map(has_tls13_handshake, values("protocol"))):
        columns.insert(columns.index("suite") + 1, "key_exchange")
    after = next((name for name in ("level", "key_exchange", "suite") if name in columns), "")
    place = columns.index(after) + 1 if after else 1
    return [*columns[:place], *axes, *columns[place:]]


def name_of(cell: Cell) -> str:
    """Its suite, and whatever else sets it apart from a full TLS 1.2 handshake at its level."""
    variant = cell.variant.words if cell.variant != Variant() else ""
    group = cell.group if group_choice(cell) != OF_THE_LEVEL else ""
    return with_details(cell.suite.name, [variant, cell.key_exchange, group])


def with_details(name: str, details: Iterable[str | None]) -> str:
    """Those that are not empty follow it in brackets."""
    listed = ", ".join(filter(None, details))
    return f"{name} ({listed})" if listed else name


def skips_key_agreement(variant: Variant) -> bool:
    """TLS 1.3 alone can agree on a new key when it resumes."""
    return variant.resume != "none" and not has_tls13_handshake(variant.protocol)


def is_weaker(group: str | None, level_name: str) -> bool:
    """Than the level's usual group of that kind. X25519 counts as 128 bits, like P-256."""
    known, level = GROUPS.get(group or ""), LEVELS.get(level_name)
    if known is None or level is None:
        return False
    if known.agreement == "DH":
        return known.bits < level.modulus_bits
    return (known.bits + 1) // 2 < min(level.curve_bits // 2, _STRONGEST_BITS)
