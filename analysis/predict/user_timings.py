"""Times of primitives that a user took on a board of their own, from a CSV file."""

import difflib
from pathlib import Path

from tlscost.analysis.predict.calibration import Case
from tlscost.errors import InputError
from tlscost.text.quantities import parse_duration
from tlscost.text.sheet import Line, read_lines
from tlscost.tls.primitives import MOST_BYTES, catalogue, patterns_of

MOST_TIMINGS = 1000


def read_timings(path: Path, clock_hz: int) -> list[tuple[Case, float]]:
    """Each with its cycles. Work that is listed twice counts twice."""
    lines = read_lines(path, ("operation", "time"), ("size_bytes",))
    if not 0 < len(lines) <= MOST_TIMINGS:
        raise InputError(
            f"{path} has {len(lines):,} timings. Give it from 1 to {MOST_TIMINGS:,} rows like "
            "`ecdsa_p256_verify,,321 ms` below the header `operation,size_bytes,time`."
        )
    return [
        (_case(line), parse_duration(f"{path}, line {line.number}:", line.text("time")) * clock_hz)
        for line in lines
    ]


def _case(line: Line) -> Case:
    name = "_".join(patterns_of([line.text("operation").replace(" ", "_")]))
    operation = catalogue().get(name)
    if operation is None:
        close = difflib.get_close_matches(name, list(catalogue()), 3)
        hint = f"Did you mean {', '.join(close)}? " * bool(close)
        raise line.error("operation", f"{hint}`tlscost primitives --list` shows the names")
    if not operation.block_bytes:
        if line.text("size_bytes"):
            raise line.error("size_bytes", f"Leave it blank, since {name} has no size")
        return name, None
    size = line.whole("size_bytes", MOST_BYTES)
    if size % operation.block_bytes:
        raise line.error("size_bytes", f"Write a multiple of {operation.block_bytes} for {name}")
    return name, size
