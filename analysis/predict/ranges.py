"""A predicted figure, with the bounds that the true one should lie within."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Range:
    """Never negative. Bounds combine as their worst cases do, so no error is taken to cancel."""

    low: float
    typical: float
    high: float

    @staticmethod
    def exactly(value: float) -> "Range":
        return Range(value, value, value)

    def __add__(self, other: "Range | float") -> "Range":
        other = _as_range(other)
        return Range(self.low + other.low, self.typical + other.typical, self.high + other.high)

    def __mul__(self, other: "Range | float") -> "Range":
        other = _as_range(other)
        return Range(self.low * other.low, self.typical * other.typical, self.high * other.high)

    def __truediv__(self, other: "Range | float") -> "Range":
        other = _as_range(other)
        return Range(self.low / other.high, self.typical / other.typical, self.high / other.low)

    __radd__ = __add__
    __rmul__ = __mul__

    def less(self, other: "Range") -> "Range":
        """What is left of this once the other is taken away, if anything."""
        pairs = ((self.low, other.high), (self.typical, other.typical), (self.high, other.low))
        return Range(*(max(whole - part, 0) for whole, part in pairs))

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


ZERO = Range.exactly(0)


def largest(ranges: Collection[Range]) -> Range:
    return Range(
        max(each.low for each in ranges),
        max(each.typical for each in ranges),
        max(each.high for each in ranges),
    )


def _as_range(value: Range | float) -> Range:
    return value if isinstance(value, Range) else Range.exactly(value)
