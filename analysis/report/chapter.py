"""What a chapter of the report is made of."""

from dataclasses import dataclass, field
from itertools import groupby

from tlscost.analysis.data.sections import Section
from tlscost.analysis.report.chart import Chart


@dataclass(frozen=True)
class Statement:
    text: str
    style: str = ""  # a class of the style sheet


Item = Chart | Section | Statement


@dataclass(frozen=True)
class Part:
    """A chapter's content for one protocol, or for all."""

    protocol: str = ""
    statements: list[Statement] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    tables: list[Section] = field(default_factory=list)
    gap: str = ""

    @property
    def charts_by_level(self) -> list[tuple[str, list[Chart]]]:
        return [(level, list(run)) for level, run in groupby(self.charts, lambda c: c.level)]


@dataclass(frozen=True)
class Chapter:
    anchor: str
    title: str
    lead: str
    shows_first_table: bool = False
    parts: list[Part] = field(default_factory=list)
