"""The one table that a program gets of an answer: as CSV, as JSON or as a frame."""

from collections.abc import Sequence

from tlscost.analysis.data.sections import Section, Table


def one_table(sections: Sequence[Section]) -> Table:
    """Sections that have names follow one another, told apart by a first column, `section`."""
    names = list(dict.fromkeys(name for each in sections for name in each.table.columns))
    if not sections[0].name:
        return sections[0].table.select(names)
    tables = [each.table.select(names).assign(section=each.name) for each in sections]
    return Table(
        {name: [value for each in tables for value in each[name]] for name in ("section", *names)}
    )
