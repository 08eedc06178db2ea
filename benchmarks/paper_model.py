"""Retraces Tables 4 to 6 of Venugopalan et al. from their timings, one assumption at a time.

Usage: python benchmarks/paper_model.py TIMES.csv
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from tlscost.analysis.studies.cross_processor.model import Point, Processor, fit, published
from tlscost.analysis.studies.cross_processor.times_file import read_times
from tlscost.cli.output import Format, Row, print_rows

HASH_BLOCKS = {
    # Five sizes: 0, 1, 26, 62 and 80 bytes.
    "MD5": {"0": [0], "1-26": [1, 1], "62-80": [2, 2]},
    "SHA-1": {"1": [1], "3": [1], "56": [1], "64": [2]},
}
Subset = Callable[[Processor], bool]
ADJUSTMENTS: list[tuple[str, str, Subset, int, int]] = [
    ("Table 5, with multiply", "IDEA encrypt", lambda each: not each.has_multiply, 19016, -1143),
    ("Table 5, without", "IDEA encrypt", lambda each: each.has_multiply, -14330, 8252),
    ("Table 6, RISC", "MD5", lambda each: not each.is_cisc, 3207, 1661),
    ("Table 6, CISC", "MD5", lambda each: each.is_cisc, 77175, -103593),
]


def with_papers_blocks(points: list[Point]) -> list[Point]:
    if hashed := HASH_BLOCKS.get(points[0].algorithm.name):
        return [replace(point, blocks=n) for point in points for n in hashed[point.size]]
    return [replace(point, blocks=min(point.blocks, 1)) for point in points]


def with_slower_sparc(points: list[Point]) -> list[Point]:
    return [
        replace(point, processor=replace(point.processor, clock_hz=400e6))
        if "SPARC" in point.processor.name
        else point
        for point in points
    ]


def row(name: str, step: str, ours: tuple[float, float], paper: tuple[object, object]) -> Row:
    names = ("algorithm", "step", "a", "b", "paper_a", "paper_b")
    return dict(zip(names, (name, step, *ours, *paper), strict=True))


def a_and_b(points: list[Point]) -> tuple[float, float]:
    parameters = fit(points).parameters
    return parameters["a"], parameters["b"]


def steps(name: str, points: list[Point]) -> Iterator[Row]:
    yield row(name, "true blocks", a_and_b(points), published(name))
    points = with_papers_blocks(points)
    yield row(name, "paper's blocks", a_and_b(points), published(name))
    if name not in HASH_BLOCKS:
        points = with_slower_sparc(points)
        yield row(name, "SPARC at 400 MHz", a_and_b(points), published(name))
    # Each adjustment is Table 4 less the fit to some of the platforms.
    for table, algorithm, holds, *adjustment in ADJUSTMENTS:
        base_a, base_b = published(name)
        if algorithm == name and base_a and base_b:
            a, b = a_and_b([point for point in points if holds(point.processor)])
            yield row(name, table, (base_a - a, base_b - b), (adjustment[0], adjustment[1]))


def main(path: Path) -> None:
    points = read_times(path).points
    rows = [
        each
        for name in dict.fromkeys(point.algorithm.name for point in points)
        for each in steps(name, [point for point in points if point.algorithm.name == name])
    ]
    print_rows(rows, list(rows[0]), Format.TABLE)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
