"""Reads and writes callgrind's profile format, at the grain of functions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import zip_longest
from operator import add, sub
from pathlib import Path

from tlscost.errors import InputError
from tlscost.text.files import decode, read_bytes

LIMIT_BYTES = 256 * 2**20

Costs = list[int]

_COST_LINE_START = frozenset("0123456789+-*")
_FUNCTION_KEYS = ("fn", "cfn", "jfn")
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
        if caller not in self.calls or callee not in self.calls[caller]:
            self.own_costs(caller)
            self.own_costs(callee)
            self.calls[caller][callee] = Call(0, self.zero())
        return self.calls[caller][callee]

    def add_call(self, caller: str, callee: str, call: Call) -> None:
        merged = self.call(caller, callee)
        merged.count += call.count
        add_costs(merged.costs, call.costs)

    def call_count(self, function: str) -> int:
        return sum(calls[function].count for calls in self.calls.values() if function in calls)

    def total(self) -> Costs:
        return [sum(column) for column in zip(self.zero(), *self.own.values(), strict=True)]

    def inclusive(self, function: str) -> Costs:
        """Raises KeyError if the function never ran: that is not a cost of zero."""
        callees = [call.costs for name, call in self.calls[function].items() if name != function]
        return [sum(column) for column in zip(self.own[function], *callees, strict=True)]


def read_profile(path: Path) -> Profile:
    try:
        return parse_profile(decode(read_bytes(path, LIMIT_BYTES)))
    except ValueError as error:
        raise InputError(f"{path} is no whole callgrind file: {error}. Make it again.") from error


def parse_profile(text: str) -> Profile:
    """Sums all parts. Raises ValueError, with the line, for a malformed or truncated profile."""
    parser = _Parser()
    lines = text.splitlines()
    for number, line in enumerate(lines, 1):
        try:
            if line and line[0] in _COST_LINE_START:
                parser.read_costs(line)
            elif not line.startswith(_PASSED_OVER) and line.strip():
                parser.read_specification(line.rstrip())
        except ValueError as error:
            is_cut = number == len(lines) > 1 and not text.endswith("\n")
            raise ValueError(f"line {number}: {'it is truncated' if is_cut else error}") from error
    if not parser.profile.events or not parser.closed:
        raise ValueError("it is truncated, and ends before its 'totals:' line")
    return parser.profile


class _Parser:
    def __init__(self) -> None:
        self.profile = Profile([])
        self.closed = False
        self._position_count = 1
        self._names: dict[str, str] = {}
        self._function: str | None = None
        self._callee: str | None = None
        self._awaited_call: Call | None = None
        self._own_rows: list[tuple[int, ...]] = []
        self._earlier_parts: Costs = []

    def read_costs(self, line: str) -> None:
        if self._function is None:
            raise ValueError("costs come before any 'fn='")
        row = _numbers(line, self._position_count)
        if len(row) > len(self.profile.events):
            raise ValueError("more costs than events")
        if self._awaited_call is None:
            self._own_rows.append(row)
        else:
            add_costs(self._awaited_call.costs, row)
            self._awaited_call = None
        self.closed = False

    def _add_own_rows(self) -> None:
        """Summing a function's many lines at once is much faster than adding each."""
        if self._function is not None and self._own_rows:
            columns = zip_longest(*self._own_rows, fillvalue=0)
            add_costs(self.profile.own[self._function], list(map(sum, columns)))
            self._own_rows.clear()

    def read_specification(self, line: str) -> None:
        if self._awaited_call is not None:
            raise ValueError("'calls=' is not followed by its costs")
        key, equals, value = line.partition("=")
        if not equals or not key.isalpha():
            self._read_header(line)
        elif key in _FUNCTION_KEYS:
            self._read_function(key, self._expand(value.lstrip()))
        elif key == "calls":
            if self._function is None or self._callee is None or not value.split():
                raise ValueError("'calls=' lacks its caller, callee or count")
            self._awaited_call = self.profile.call(self._function, self._callee)
            self._awaited_call.count += _numbers(value.split()[0])[0]
        else:
            raise ValueError(f"unknown specification '{key[:20]}='")

    def _read_function(self, key: str, name: str) -> None:
        if not self.profile.events:
            raise ValueError("a function comes before the 'events:' line")
        if key == "fn":
            self._add_own_rows()
            self._function = name
            self.profile.own_costs(name)
        elif key == "cfn":
            self._callee = name

    def _read_header(self, line: str) -> None:
        key, colon, value = line.partition(":")
        if not colon or not key.isalnum():
            raise ValueError("not a line of the callgrind format")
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
            self._add_own_rows()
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


# The dumps of one sweep share most of their lines.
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
