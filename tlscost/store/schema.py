"""What all stored types share: strict reading, which tells damage from a newer tlscost's work."""

import re
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar, cast

import msgspec

Value = TypeVar("Value")
Self = TypeVar("Self", bound="Stored")

# No larger than a spreadsheet or a script can hold exactly.
COUNT_LIMIT = 2**53
Count = Annotated[int, msgspec.Meta(ge=0, lt=COUNT_LIMIT)]

_UNKNOWN_TO_MSGSPEC = re.compile(r"(?:unknown field|Invalid enum value) [`'](.*?)[`']")


class UnknownNameError(ValueError):
    """Well-formed data holds a field or a value that this tlscost does not know."""


class Stored(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A field that is at its default is not written, unless `written` gave it that default."""

    def replace(self: Self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)

    def as_dict(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)

    def to_fields(self) -> dict[str, Any]:
        """As it is stored, in plain dictionaries and lists."""
        return cast(dict[str, Any], msgspec.to_builtins(self, enc_hook=dict))


def written(default: Value) -> Value:
    return msgspec.field(default_factory=lambda: default)


@contextmanager
def decoding() -> Iterator[None]:
    """Turns each of msgspec's errors into a ValueError, or an UnknownNameError."""
    try:
        yield
    except (msgspec.MsgspecError, RecursionError) as error:
        if unknown := _UNKNOWN_TO_MSGSPEC.search(str(error)):
            raise UnknownNameError(f"'{unknown[1][:40]}'") from error
        raise ValueError(str(error)[:200]) from error


def require_known(what: str, name: object, names: Container[object]) -> None:
    if name not in names:
        raise UnknownNameError(f"the {what} '{str(name)[:40]}'")


def require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"unusable {what}")
