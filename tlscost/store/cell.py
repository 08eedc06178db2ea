"""A cell is one configuration that was measured. Readers choose among them with a filter."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property

from tlscost.store.schema import Count, Stored, require, require_known, written
from tlscost.targets import HOST, TARGETS
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.levels import LEVEL_NAMES, LEVELS, OWN
from tlscost.tls.libraries import MBEDTLS, library_flag
from tlscost.tls.protocols import (
    CLIENT_AUTHS,
    DTLS13,
    PROTOCOLS,
    RESUMPTIONS,
    TLS12,
    Variant,
    has_tls13_handshake,
    uses_datagrams,
)
from tlscost.tls.selection import Selection
from tlscost.tls.suites import KEY_EXCHANGES, TLS13_KEY_EXCHANGES, Suite, catalogue, suite_with


class Cell(Stored, frozen=True, kw_only=True, cache_hash=True):
    target: str = written(HOST.name)
    library: str  # its version
    protocol: str = written(TLS12)
    resume: str = written("none")
    client_auth: str = written("no")
    suite_id: Count
    key_exchange: str | None = None  # only in TLS 1.3, whose suites name none
    level: str
    group: str
    payload_bytes: Count
    reply_bytes: Count | None = None  # what the server sends, where that is not `payload_bytes`

    @property
    def suite(self) -> Suite:
        if self.key_exchange:
            return suite_with(self.suite_id, self.key_exchange)
        return catalogue()[self.suite_id]

    @property
    def variant(self) -> Variant:
        return Variant(self.protocol, self.resume, self.client_auth)

    @property
    def is_tls13(self) -> bool:
        """DTLS 1.3 has that handshake too."""
        return has_tls13_handshake(self.protocol)

    @property
    def is_dtls(self) -> bool:
        return uses_datagrams(self.protocol)

    @property
    def server_bytes(self) -> int:
        return self.payload_bytes if self.reply_bytes is None else self.reply_bytes

    @property
    def rank(self) -> tuple[int | str, ...]:
        """Orders cells the same way whatever order they were measured in."""
        return (
            LEVEL_NAMES.index(self.level),
            *self.variant.rank,
            (*KEY_EXCHANGES, "").index(self.suite.key_exchange),
            self.suite_id,
            self.group,
            self.payload_bytes,
            self.server_bytes,
        )

    def check(self) -> None:
        require_known("target", self.target, TARGETS)
        require_known("suite", self.suite_id, catalogue())
        check_labels(self.level, self.variant)
        if self.key_exchange is not None:
            require_known("key exchange", self.key_exchange, TLS13_KEY_EXCHANGES)
            require(catalogue()[self.suite_id].is_tls13, "key exchange")


def check_labels(level: str, variant: Variant) -> None:
    require_known("level", level, LEVEL_NAMES)
    require_known("protocol", variant.protocol, PROTOCOLS)
    require_known("resumption", variant.resume, RESUMPTIONS)
    require_known("client authentication", variant.client_auth, CLIENT_AUTHS)


def group_choice(cell: Cell) -> str:
    """The word of `--groups` that leads to a cell: `level`, unless it has another group.

    Cells with no key agreement count as the level's, and `own` has the groups of `normal`.
    """
    level = LEVELS.get(cell.level, LEVELS["normal"])
    usual = ("", level.curve, level.dh_group, f"dh{level.modulus_bits}")
    return OF_THE_LEVEL if cell.group in usual else cell.group


def run_command(cell: Cell, others: Mapping[str, object], library_name: str = MBEDTLS) -> str:
    """The command that measures it, with these flags too. A flag without a value is left out."""
    flags = {
        "--target": cell.target,
        "--port": None,
        "--library": library_flag(library_name, cell.library),
        "--suites": cell.suite_id,
        "--levels": cell.level if cell.level != OWN else None,
        "--protocol": cell.protocol if cell.protocol != TLS12 else None,
        "--key-exchanges": cell.key_exchange,
        "--client-auth": "yes" if cell.client_auth == "yes" else None,
        "--groups": cell.group if group_choice(cell) != OF_THE_LEVEL else None,
        "--resume": cell.resume if cell.resume != "none" else None,
    }
    given = (item for item in {**flags, **others}.items() if item[1])
    return shlex.join(["tlscost", "run", *(str(word) for item in given for word in item)])


@dataclass(frozen=True)
class CellFilter:
    """An axis with no choices lets everything through."""

    protocols: tuple[str, ...] = ()
    resumptions: tuple[str, ...] = ()
    client_auths: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    key_exchanges: tuple[str, ...] = ()

    @cached_property
    def by_flag(self) -> dict[str, tuple[str, ...]]:
        """The flags that were given."""
        return {flag: words for flag, words in zip(AXIS_FLAGS, astuple(self), strict=True) if words}

    @property
    def flags(self) -> list[str]:
        return [f"{flag} {','.join(words)}" for flag, words in self.by_flag.items()]

    def holds(self, cell: Cell) -> bool:
        return all(
            not _words_for(flag, cell).isdisjoint(words) for flag, words in self.by_flag.items()
        )

    def absent_from(self, cells: Collection[Cell]) -> list[str]:
        """Each choice that no cell has, as a flag."""
        return [
            f"{flag} {word}"
            for flag, words in self.by_flag.items()
            for word in words
            if not any(word in _words_for(flag, cell) for cell in cells)
            # `all` names it too, and not every library has it.
            and not (word == DTLS13 and words == PROTOCOLS)
        ]


ANY_CELL = CellFilter()
AXIS_FLAGS = ("--protocol", "--resume", "--client-auth", "--groups", "--key-exchanges")


def _words_for(flag: str, cell: Cell) -> set[str]:
    if flag == "--groups":
        return {cell.group, group_choice(cell)}
    return {(*cell.variant, "", cell.suite.key_exchange)[AXIS_FLAGS.index(flag)]}


@dataclass(frozen=True)
class HandshakeChoice:
    """Among the configurations of a folder. What is left empty chooses all."""

    suites: Selection | None = None
    axes: CellFilter = ANY_CELL
    levels: Sequence[str] = ()
    named_levels: Sequence[str] = ()  # those of them that were asked for by name, and not as `all`

    def holds(self, cell: Cell) -> bool:
        has_suite = not self.suites or self.suites.holds(cell.suite)
        return has_suite and cell.level in (self.levels or LEVEL_NAMES) and self.axes.holds(cell)

    def absent_from(self, cells: Collection[Cell]) -> list[str]:
        """What was asked for by name, and none of these has."""
        ids = self.suites.named - {cell.suite_id for cell in cells} if self.suites else ()
        levels = {cell.level for cell in cells}
        return [
            *(catalogue()[suite_id].name for suite_id in sorted(ids)),
            *(level for level in self.named_levels if level not in levels),
            *self.axes.absent_from(cells),
        ]
