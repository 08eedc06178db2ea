"""Timings from a CSV file, in the form of the paper's Tables 2 and 3."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from tlscost.analysis.studies.cross_processor.model import (
    MESSAGE_BYTES,
    TIME,
    Algorithm,
    Point,
    Processor,
    Sample,
    algorithm_named,
)
from tlscost.errors import InputError
from tlscost.text.formatting import printable, some
from tlscost.text.sheet import SheetLine, bare, read_lines

COLUMNS = ("algorithm", "size_bytes", "platform", "word_bits", "mhz", "multiply", "isa", TIME)
OPTIONAL_COLUMNS = ("action", "block_bytes", "uses_multiply")
MOST_PLATFORMS = 100

_SPAN = re.compile(
    r"(\d{1,9})(?:[.,]0{1,2})?(?: ?(?:[-\u2010-\u2015]|to|\.\.) ?(\d{1,9}))?", re.ASCII
)
_SET_UP = re.compile(r"^(init(iali[sz]e|iali[sz]ation)?|setkey|keysetup|setup)")
_ACTIONS = {
    **dict.fromkeys(("digest", "hash"), ""),
    **dict.fromkeys(("enc", "encryption"), "encrypt"),
    **dict.fromkeys(("dec", "decryption"), "decrypt"),
}


@dataclass(frozen=True)
class _TimedLine:
    line: SheetLine
    algorithm: str
    action: str  # of a set-up, the action that it serves; empty if it serves all
    is_set_up: bool
    processor: Processor
    time_us: float


def read_times(path: Path) -> Sample:
    """A key's set-up is a point of no blocks, and is added to the time of each message."""
    remarks: list[str] = []
    lines = read_lines(path, COLUMNS, OPTIONAL_COLUMNS, remarks.append)
    _require_actions(lines)
    spellings: dict[str, str] = {}
    timings = [_timing(line, spellings) for line in lines if line.text(TIME)]
    if len({timing.processor.name for timing in timings}) > MOST_PLATFORMS:
        raise InputError(f"{path} has more than the limit of {MOST_PLATFORMS} platforms.")
    set_ups: dict[tuple[str, str, Processor], list[float]] = {}
    for each in timings:
        if each.is_set_up:
            key = each.algorithm, each.action, each.processor
            set_ups.setdefault(key, []).append(each.time_us)
    messages = [each for each in timings if not each.is_set_up]
    if not messages:
        raise InputError(f"{path} has no timing of a message. Add rows below its header.")
    source = f"Fitted to the times in {printable(path.name)}."
    if set_ups:
        source += " A cipher's time includes its key's set-up, which alone is no blocks."
    remarks += _remarks(path, lines, timings)
    return Sample(_points(messages, set_ups), TIME, source, remarks)


def _require_actions(lines: list[SheetLine]) -> None:
    """Without its actions, a cipher's set-up and its messages would be fitted as repeats."""
    first_alike: dict[tuple[str, ...], SheetLine] = {}
    for line in (each for each in lines if "action" not in each.cells):
        key = tuple(bare(line.text(column)) for column in COLUMNS if column != TIME)
        first = first_alike.setdefault(key, line)
        for column in (c for c in line.cells if c not in (*COLUMNS, *OPTIONAL_COLUMNS)):
            # Numbered runs are repeats.
            words = {re.sub(r"\d", "", bare(each.text(column))) for each in (first, line)}
            if len(words - {""}) > 1:
                raise InputError(
                    f"{line.path} has an unknown column, {column}, and only that tells line "
                    f"{line.number} from line {first.number}. Head it `action` if it says what was "
                    "timed, or remove it if they are repeats."
                )


def _timing(line: SheetLine, spellings: dict[str, str]) -> _TimedLine:
    def name(column: str) -> str:
        if not bare(line.text(column)):
            raise line.error(column, "Fill it in on every row")
        return spellings.setdefault(bare(line.text(column)), line.text(column))

    isa = bare(line.text("isa"))
    if isa not in ("risc", "cisc"):
        raise line.error("isa", "Write RISC or CISC")
    processor = Processor(
        name("platform"),
        line.whole("word_bits", 1024),
        line.positive("mhz") * 1e6,
        line.holds("multiply"),
        isa == "cisc",
    )
    action, is_set_up = _SET_UP.subn("", bare(line.text("action")))
    action = _ACTIONS.get(action, action)
    return _TimedLine(
        line, name("algorithm"), action, bool(is_set_up), processor, line.positive(TIME)
    )


def _points(
    messages: list[_TimedLine], set_ups: dict[tuple[str, str, Processor], list[float]]
) -> list[Point]:
    points: list[Point] = []
    keyed = {key[:2] for key in set_ups}
    algorithms: dict[tuple[str, str], Algorithm] = {}
    started: set[Point] = set()
    for each in messages:
        algorithm = _algorithm(each)
        if algorithms.setdefault((each.algorithm, each.action), algorithm) != algorithm:
            raise each.line.error(
                "algorithm", "Give all its rows the same block_bytes and uses_multiply"
            )
        keys = [(each.algorithm, action) for action in (each.action, "")]
        times = next(filter(None, (set_ups.get((*key, each.processor)) for key in keys)), None)
        if not times and not keyed.isdisjoint(keys):
            raise each.line.error(
                "platform", f"Add its init row for {each.algorithm}, as other platforms have one"
            )
        set_up_us = sum(times) / len(times) if times else 0
        start = Point(algorithm, each.processor, "", 0, set_up_us, "measured")
        if times and start not in started:
            started.add(start)
            points.append(start)
        sizes = _sizes(each.line)
        size = "-".join(map(str, sizes))
        points += [
            replace(start, size=size, blocks=blocks, cost=set_up_us + each.time_us)
            for blocks in dict.fromkeys(map(algorithm.blocks, sizes))
        ]
    return points


def _algorithm(timing: _TimedLine) -> Algorithm:
    line = timing.line
    algorithm = replace(
        algorithm_named(timing.algorithm), name=f"{timing.algorithm} {timing.action}".strip()
    )
    if line.text("block_bytes"):
        algorithm = replace(algorithm, block_bytes=line.whole("block_bytes", 2**16))
    if line.text("uses_multiply"):
        algorithm = replace(algorithm, multiplies=line.holds("uses_multiply"))
    return algorithm


def _sizes(line: SheetLine) -> list[int]:
    """One, or the two ends of a span."""
    if not line.text("size_bytes"):
        return [MESSAGE_BYTES]
    if match := _SPAN.fullmatch(line.text("size_bytes")):
        return [int(end) for end in match.groups() if end]
    raise line.error(
        "size_bytes", "Write bytes like 1024, or a span like 1-26 in a column formatted as text"
    )


def _remarks(path: Path, lines: list[SheetLine], timings: list[_TimedLine]) -> list[str]:
    messages = [each for each in timings if not each.is_set_up]
    blank = [str(line.number) for line in lines if not line.text(TIME)]
    sizeless = {each.algorithm for each in messages if not each.line.text("size_bytes")}
    unused = {each.algorithm for each in timings} - {each.algorithm for each in messages}
    lists = {
        "lines without a time, left out": blank,
        f"without a size, taken as the paper's {MESSAGE_BYTES} bytes": sorted(sizeless),
        "with a set-up and no message, left out": sorted(unused),
    }
    return [f"{path}: {what}: {some(names, 20)}." for what, names in lists.items() if names]
