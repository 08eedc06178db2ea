"""What a backend tells the search: the options that it may change, and the files that result."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum

from tlscost.errors import InputError
from tlscost.text.formatting import printable

ON, OFF = "on", "off"
OPTIMISATION = "opt"  # every library has this option, with values such as `Os`


class Reach(Enum):
    """How an option's effect combines with the others'."""

    APART = "adds a constant"
    ARITHMETIC = "scales the big-number work, as the others of its kind do"
    EVERYTHING = "changes what every other option is worth"


@dataclass(frozen=True)
class Option:
    name: str
    values: tuple[str, ...]  # the first is the start's
    reach: Reach = Reach.APART
    # Of candidates that are about as fast, the one with the least of this wins.
    reluctance: Mapping[str, int] = field(default_factory=dict)
    replaced_by: str = ""  # the option beside which this one does nothing, when that is ON
    is_size: bool = False  # its values are falling numbers, and its effects in proportion to them

    @property
    def short_name(self) -> str:
        """Without the library's prefix."""
        return self.name.partition("_")[2] or self.name


@dataclass(frozen=True)
class TunedBuild:
    identity: str  # the same for equal configurations
    files: Mapping[str, str]  # the text of each of the tuner's `file_names`
    remarks: list[str]  # what whoever ships it must know
    peer_must: tuple[str, ...]  # what it needs of the other peer, beyond the suite and curves
    # For an SDK that takes no header: as much as its options can say, and the remarks on that.
    sdk_options: Mapping[str, bool | int] = field(default_factory=dict)
    sdk_remarks: Sequence[str] = ()


class Tuner(ABC):
    """One library, with all taken out that one peer of one connection does not use."""

    file_names: tuple[str, ...]  # `--config` takes the first, and finds any other header beside it
    options: list[Option]  # those that can make a difference to this connection

    @abstractmethod
    def configure(self, settings: Mapping[str, str], changed: Collection[str]) -> TunedBuild:
        """`settings` has a value for each option, and `changed` names those not the start's."""


def named_options(flag: str, texts: Sequence[str], spellings: Mapping[str, str]) -> set[str]:
    """The short names of the options that a user typed."""

    def plain(text: str) -> str:
        return text.upper().replace("-", "").replace("_", "")

    known = {plain(spelling): name for spelling, name in spellings.items()}
    words = ",".join(texts).replace(",", " ").split()
    unknown = [word for word in words if plain(word) not in known]
    if unknown or (texts and not words):
        raise InputError(
            f"{flag}: the search has no option '{printable(''.join(unknown[:1])[:60])}'. "
            f"Choose from {', '.join(dict.fromkeys(spellings.values()))}."
        )
    return {known[plain(word)] for word in words}
