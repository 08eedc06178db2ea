"""What a peer's result lines say of its memory, and of the bytes that it moved."""

from dataclasses import dataclass, fields

from tlscost.profiler.sweep.result_lines import Lines
from tlscost.store.measurements import Resources


@dataclass(frozen=True)
class Traffic:
    encrypt_then_mac: bool
    transfers: list[tuple[int, int, int]]  # each one's size, records and bytes on the wire

    @property
    def sizes(self) -> list[int]:
        return [size for size, _, _ in self.transfers]


def read_traffic(client: Lines) -> Traffic:
    transfers = [
        (int(line["bytes"]), int(line["records"]), int(line["wire_bytes"]))
        for line in client.all("transfer")
    ]
    return Traffic(client.one("connected")["encrypt_then_mac"] == "yes", transfers)


def read_resources(lines: Lines) -> Resources:
    reported = {**lines.one("connected"), **lines.one("memory")}
    return Resources(*(int(reported[field.name]) for field in fields(Resources)))
