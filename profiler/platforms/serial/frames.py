"""The serial protocol's lines: `~tlscost JOB INDEX body *CRC`. All else on the line is noise."""

import re
import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

BOOT_JOB = 0
MARKER = b"~tlscost "

_FRAME = re.compile(rb"((\d{1,10}) (\d{1,5}) ([ -~]{1,1000}?)) \*([0-9a-f]{8})")
_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;?]{0,30}[A-Za-z]")


class Frame(NamedTuple):
    job: int
    number: int  # within its job, from 0
    body: str


def encode(job: int, body: str, number: int = 0) -> bytes:
    text = f"{job} {number} {body}".encode("ascii")
    return b"%s%s *%08x\n" % (MARKER, text, zlib.crc32(text))


def decode(line: bytes) -> list[Frame]:
    """The intact frames of a line. There are two where a line ending was lost."""
    matches = map(_FRAME.match, _COLOUR_CODE.sub(b"", line).split(MARKER)[1:])
    return [
        Frame(int(match[2]), int(match[3]), match[4].decode())
        for match in matches
        if match and zlib.crc32(match[1]) == int(match[5], 16)
    ]


@dataclass
class Response:
    """Collects one job's frames."""

    job: int
    bodies: list[str] = field(default_factory=list)
    has_gap: bool = False
    has_ended: bool = False

    def add(self, frame: Frame) -> None:
        self.has_gap |= frame.number != len(self.bodies)
        self.has_ended = frame.body == "end"
        self.bodies.append(frame.body)

    @property
    def is_whole(self) -> bool:
        return self.has_ended and not self.has_gap
