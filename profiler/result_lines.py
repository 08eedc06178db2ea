"""Reads the harness's result lines: a word, then `key=value` fields, and last a free `message`."""

from collections.abc import Iterable
from dataclasses import dataclass

from tlscost.errors import MeasurementError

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
    return lines.one("regions")["names"].split(",")
