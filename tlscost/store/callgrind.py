"""Reads and writes callgrind's profile format, at the grain of functions."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import zip_longest
from operator import add, sub
from pathlib import Path
from typing import NamedTuple

from tlscost.errors import InputError
from tlscost.text.files import decode, read_bytes

LIMIT_BYTES = 256 * 2**20

Costs = list[int]

_COST_LINE_START = frozenset("0123456789+-*")
_HEADING = re.compile(r"(\n(?:fn=|[a-zA-Z][a-zA-Z0-9]*:).*)")
_NO_CALL_COSTS = "'calls=' is not followed by its costs"
# Files, objects, jumps and comments say nothing about what a function costs.
_PASSED_OVER = ("cfi=", "cob=", "fl=", "ob=", "fi=", "fe=", "cfl=", "jfi=", "jump=", "jcnd=", "#")


def add_costs(total: Costs, costs: Sequence[int], sign: int = 1) -> None:
    """`costs` may be the shorter: the format leaves out zeros at the end."""
    total[: len(costs)] = map(add if sign > 0 else sub, total, costs)


@dataclass
class Call:
    count: int
    costs: Costs  # inclusive


@dataclass
class Profile:
    """Functions are told apart by name alone. Every list of costs follows `events`."""

    events: list[str]
    descriptions: list[str] = field(default_factory=list)
    own: dict[str, Costs] = field(default_factory=dict)
    calls: dict[str, dict[str, Call]] = field(default_factory=dict)  # by caller, then callee
    headers: dict[str, str] = field(default_factory=dict, compare=False)  # `cmd` and the like

    def zero(self) -> Costs:
        return [0] * len(self.events)

    def own_costs(self, function: str) -> Costs:
        if function not in self.own:
            self.own[function] = self.zero()
            self.calls[function] = {}
        return self.own[function]

    def call(self, caller: str, callee: str) -> Call:
        if callee not in self.calls.get(caller, ()):
            self.add_call(caller, callee, Call(0, []))
        return self.calls[caller][callee]

    def add_call(self, caller: str, callee: str, call: Call) -> None:
        self.own_costs(caller)
        if merged := self.calls[caller].get(callee):
            merged.count += call.count
            add_costs(merged.costs, call.costs)
        else:
            zeros = [0] * (len(self.own_costs(callee)) - len(call.costs))
            self.calls[caller][callee] = Call(call.count, call.costs + zeros)

    def call_count(self, function: str) -> int:
        return sum(calls[function].count for calls in self.calls.values() if function in calls)

    def total(self) -> Costs:
        return list(map(sum, zip(self.zero(), *self.own.values(), strict=True)))

    def inclusive(self, function: str) -> Costs:
        """Raises KeyError if the function never ran: that is not a cost of zero."""
        callees = [call.costs for name, call in self.calls[function].items() if name != function]
        return list(map(sum, zip(self.own[function], *callees, strict=True)))


def read_profile(path: Path) -> Profile:
    try:
        return parse_profile(decode(read_bytes(path, LIMIT_BYTES)))
    except ValueError as error:
        raise InputError(f"{path} is no whole callgrind file: {error}. Make it again.") from error


def parse_profile(text: str) -> Profile:
    """Sums all parts. Raises ValueError, with the line, for a malformed or truncated profile."""
    parser = _Parser()
    lines = text.splitlines()
    pieces = _HEADING.split("\n".join(["", *lines]))
    for index, piece in enumerate(pieces):
        try:
            if index % 2:
                parser.read_heading(piece.strip())
            elif piece:
                parser.read_body(piece)
        except ValueError as error:
            number = "".join(pieces[:index]).count("\n") + getattr(error, "line", 1)
            is_cut = number == len(lines) > 1 and not text.endswith("\n")
            raise ValueError(f"line {number}: {'it is truncated' if is_cut else error}") from error
    if not parser.profile.events or not parser.closed:
        raise ValueError("it is truncated, and ends before its 'totals:' line")
    return parser.profile


class _Body(NamedTuple):
    """The lines between two headings, summed. Names are as they are written there."""

    own: Costs
    names: list[str]
    calls: list[tuple[str, int, Costs]]


class _BodyError(ValueError):
    def __init__(self, cause: ValueError, line: int) -> None:
        super().__init__(*cause.args)
        self.line = line


# The dumps of one sweep share most of their functions' bodies.
@lru_cache(maxsize=2**13)
def _read_body(text: str, positions: int, event_count: int, *, has_function: bool) -> _Body:
    own: list[tuple[int, ...]] = []
    names: list[str] = []
    counts: Counter[str] = Counter()
    called: dict[str, list[tuple[int, ...]]] = {}
    callee, rows = None, own
    for number, line in enumerate(text.split("\n")):
        try:
            if line[:1] in _COST_LINE_START:
                if not has_function:
                    raise ValueError("costs come before any 'fn='")
                rows.append(row := _numbers(line, positions))
                if len(row) > event_count:
                    raise ValueError("more costs than events")
                rows = own
            elif line.startswith(_PASSED_OVER) or not line.strip():
                continue
            elif rows is not own:
                raise ValueError(_NO_CALL_COSTS)
            elif line.startswith(("cfn=", "jfn=")):
                names.append(line[4:].strip())
                callee = names[-1] if line[0] == "c" else callee
            elif line.startswith("calls="):
                if not has_function or callee is None or not (words := line[6:].split()):
                    raise ValueError("'calls=' lacks its caller, callee or count")
                counts[callee] += _numbers(words[0])[0]
                rows = called.setdefault(callee, [])
            elif (key := line.partition("=")[0]) != line and key.isalpha():
                raise ValueError(f"unknown specification '{key[:20]}='")
            else:
                raise ValueError("not a line of the callgrind format")
        except ValueError as error:
            raise _BodyError(error, number) from error
    if rows is not own:
        raise _BodyError(ValueError(_NO_CALL_COSTS), number)
    return _Body(_sum(own), names, [(n, counts[n], _sum(each)) for n, each in called.items()])


def _sum(rows: list[tuple[int, ...]]) -> Costs:
    return list(rows[0] if len(rows) == 1 else map(sum, zip_longest(*rows, fillvalue=0)))


class _Parser:
    def __init__(self) -> None:
        self.profile = Profile([])
        self.closed = False
        self._position_count = 1
        self._names: dict[str, str] = {}
        self._function: str | None = None
        self._earlier_parts: Costs = []

    def read_body(self, text: str) -> None:
        profile, function = self.profile, self._function
        body = _read_body(
            text, self._position_count, len(profile.events), has_function=function is not None
        )
        names = {name: self._expand(name) for name in body.names}
        if function is not None and (body.own or body.calls):
            add_costs(profile.own[function], body.own)
            for callee, count, costs in body.calls:
                profile.add_call(function, names[callee], Call(count, costs))
            self.closed = False

    def read_heading(self, line: str) -> None:
        if not line.startswith("fn="):
            self._read_header(line)
        elif not self.profile.events:
            raise ValueError("a function comes before the 'events:' line")
        else:
            self._function = self._expand(line[3:].lstrip())
            self.profile.own_costs(self._function)

    def _read_header(self, line: str) -> None:
        key, _, value = line.partition(":")
        if key == "events":
            if self.profile.events not in ([], value.split()):
                raise ValueError("this part has other events than the one before")
            self.profile.events = value.split()
            self.closed = False
        elif key == "positions":
            self._position_count = len(value.split())
        elif key == "desc" and value.strip() not in self.profile.descriptions:
            self.profile.descriptions.append(value.strip())
        elif key == "totals":
            expected = self.profile.zero()
            add_costs(expected, self._earlier_parts)
            if len(totals := _numbers(value)) > len(expected):
                raise ValueError("more costs than events")
            add_costs(expected, totals)
            if expected != self.profile.total():
                raise ValueError("the functions' costs do not add up to 'totals:'")
            self._earlier_parts = expected
            self.closed = True
        else:
            self.profile.headers.setdefault(key, value.strip())

    def _expand(self, value: str) -> str:
        """`(7) name` gives a name its number, and a bare `(7)` stands for it from then on."""
        number, bracket, name = value[1:].partition(")")
        if not (value.startswith("(") and bracket and number.isdigit()):
            return value
        if name:
            self._names[number] = name.lstrip()
        elif number not in self._names:
            raise ValueError(f"the name ({number}) was never defined")
        return self._names[number]


# And most of the other lines.
@lru_cache(maxsize=2**16)
def _numbers(text: str, positions: int = 0) -> tuple[int, ...]:
    words = text.split()[positions:]
    if "x" not in text:
        return tuple(map(int, words))
    return tuple(int(word, 16 if "x" in word else 10) for word in words)


def format_profile(profile: Profile, command: str) -> str:
    template = " ".join(["%d"] * len(profile.events))

    def row(costs: Costs) -> str:
        return template % tuple(costs)

    total = row(profile.total())
    lines = ["# callgrind format", "version: 1", "creator: tlscost", f"cmd: {command}"]
    lines += [f"desc: {description}" for description in profile.descriptions]
    lines += ["positions: line", f"events: {' '.join(profile.events)}", f"summary: {total}"]
    lines += ["", "fl=???"]
    for function in sorted(profile.own):
        lines += [f"fn={function}", f"0 {row(profile.own[function])}"]
        for callee, call in sorted(profile.calls[function].items()):
            lines += [f"cfn={callee}", f"calls={call.count} 0", f"0 {row(call.costs)}"]
    return "\n".join([*lines, "", f"totals: {total}", ""])


def reachable(start: Iterable[str], edges: Mapping[str, Iterable[str]]) -> set[str]:
    """Those functions, and all that lie along `edges` from them."""
    found, pending = set(), list(start)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += edges[name]
    return found
