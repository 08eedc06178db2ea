"""Reads the harness's result lines: a word, then `key=value` fields, and last a free `message`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from tlscost.errors import MeasurementError
from tlscost.metrics import REPEAT

Fields = dict[str, str]


@dataclass(frozen=True)
class Lines:
    by_kind: dict[str, list[Fields]]

    def all(self, kind: str) -> list[Fields]:
        return self.by_kind.get(kind, [])

    def one(self, kind: str) -> Fields:
        found = self.all(kind)
        if len(found) != 1:
            raise MeasurementError(f"the harness printed {len(found)} '{kind}' lines, not one")
        return found[0]


def parse_lines(lines: Iterable[str]) -> Lines:
    by_kind: dict[str, list[Fields]] = {}
    for line in lines:
        head, has_message, message = line.rstrip().partition(" message=")
        kind, *words = head.split(" ")
        fields = {key: value for key, _, value in (word.partition("=") for word in words)}
        if has_message:
            fields["message"] = " ".join(message.split())
        by_kind.setdefault(kind, []).append(fields)
    return Lines(by_kind)


def region_names(lines: Lines) -> list[str]:
    """A name that comes again gets its number, since each is a step of its own."""
    if not lines.all("regions"):
        raise MeasurementError("the harness printed no 'regions' line")
    seen: Counter[str] = Counter()
    names = []
    for name in (name for line in lines.all("regions") for name in line["names"].split(",")):
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}{REPEAT}{seen[name]}")
    return names
