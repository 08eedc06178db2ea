"""Reads the harness's result lines: a word, then `key=value` fields, and last a free `message`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tlscost.errors import MeasurementError
from tlscost.metrics import REPEAT
from tlscost.store.measurements import Resources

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


@dataclass(frozen=True)
class RecordTraffic:
    encrypt_then_mac: bool
    transfers: list[tuple[int, int, int]]  # each one's size, records and bytes on the wire

    @property
    def sizes(self) -> list[int]:
        return [size for size, _, _ in self.transfers]


def read_traffic(client: Lines) -> RecordTraffic:
    transfers = [
        (int(line["bytes"]), int(line["records"]), int(line["wire_bytes"]))
        for line in client.all("transfer")
    ]
    return RecordTraffic(client.one("connected")["encrypt_then_mac"] == "yes", transfers)


def read_resources(lines: Lines) -> Resources:
    reported = {**lines.one("connected"), **lines.one("memory")}
    return Resources(*(int(reported[name]) for name in Resources.__struct_fields__))


@dataclass(frozen=True)
class Features:
    """What a program says that it can run."""

    suite_ids: frozenset[int] = frozenset()
    operations: Mapping[str, int] = field(default_factory=dict)  # with each one's block size

    @staticmethod
    def of(hello: Lines) -> "Features":
        lists = (line["ids"].split(",") for line in hello.all("suites"))
        return Features(
            frozenset(int(each) for ids in lists for each in ids),
            {line["name"]: int(line["block_bytes"]) for line in hello.all("operation")},
        )
