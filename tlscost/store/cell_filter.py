"""Which cells a reader is asked for, by protocol, resumption, client authentication and group."""

from collections.abc import Collection
from dataclasses import dataclass

from tlscost.store.measurements import Cell
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.levels import LEVELS


def group_choice(cell: Cell) -> str:
    """The word of `--groups` that leads to a cell: `level`, unless it has another group.

    Cells with no key agreement count as the level's, and `own` has the groups of `normal`.
    """
    level = LEVELS.get(cell.level, LEVELS["normal"])
    usual = ("", level.curve, level.dh_group, f"dh{level.modulus_bits}")
    return OF_THE_LEVEL if cell.group in usual else cell.group


@dataclass(frozen=True)
class CellFilter:
    """An axis with no choices lets everything through."""

    protocols: tuple[str, ...] = ()
    resumptions: tuple[str, ...] = ()
    client_auths: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    key_exchanges: tuple[str, ...] = ()

    @property
    def by_flag(self) -> dict[str, tuple[str, ...]]:
        """The flags that were given."""
        return {
            flag: words for flag, words in zip(_FLAGS, vars(self).values(), strict=True) if words
        }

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
        ]


ANY_CELL = CellFilter()
_FLAGS = ("--protocol", "--resume", "--client-auth", "--groups", "--key-exchanges")


def _words_for(flag: str, cell: Cell) -> set[str]:
    if flag == "--groups":
        return {cell.group, group_choice(cell)}
    return {(*cell.variant, "", cell.suite.key_exchange)[_FLAGS.index(flag)]}
