"""The report's chapters, in their order. One that the results cannot fill says why."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from tlscost.analysis.data.axes import SCENARIO
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.query import Query
from tlscost.analysis.report import contents
from tlscost.analysis.report.chapter import Chapter, Item, Part, Statement
from tlscost.analysis.report.chart import Chart
from tlscost.analysis.report.subjects import Subject, charted_subjects
from tlscost.errors import InputError

Filler = Callable[[Query], Iterable[Item]]


def chapters(query: Query, counterpart: Dataset | None) -> list[Chapter]:
    """`counterpart` is the other side of the cross-check: a device's results, or the host's."""
    is_host = query.data.target.is_host
    outline = [
        *_CHAPTERS,
        (_ENGINES, contents.of_engines) if is_host else (_FOOTPRINT, contents.of_footprint),
    ]
    outline.insert(
        len(outline) * is_host, (_CROSSCHECK, partial(contents.of_crosscheck, counterpart))
    )
    subjects = charted_subjects(query.data, query.metric)
    built = [
        replace(chapter, parts=_parts(fill, query, subjects, counterpart))
        for chapter, fill in outline
    ]
    if len(query.measured().drop_duplicates(SCENARIO)) > 1:
        everything = Subject(query.data)
        built.insert(
            0, replace(_VARIANTS, parts=[_part(contents.of_variants, query, everything, None)])
        )
    return built


def _parts(
    fill: Filler, query: Query, subjects: list[Subject], counterpart: Dataset | None
) -> list[Part]:
    """A gap that every protocol has is told once."""
    parts = [_part(fill, query, each, counterpart) for each in subjects]
    is_empty = not any(part.charts or part.tables for part in parts)
    return [Part(gap=parts[0].gap)] if is_empty and len({p.gap for p in parts}) == 1 else parts


def _part(fill: Filler, query: Query, subject: Subject, counterpart: Dataset | None) -> Part:
    part = Part(subject.protocol)
    if subject.words:
        part.statements.append(Statement(subject.statement, "caption"))
    try:
        for item in fill(replace(query, data=subject.data)):
            if isinstance(item, Chart):
                part.charts.append(subject.labelled(item))
            elif isinstance(item, Statement):
                part.statements.append(item)
            elif len(item.frame):
                part.tables.append(item)
    except InputError as error:
        gap = query.data.without_path(error)
        gap = gap.replace(f"{counterpart.folder} ", "the other run ") if counterpart else gap
        return replace(part, gap=gap)
    return part


_VARIANTS = Chapter(
    "variants",
    "Protocols, resumption and groups",
    "Each way to connect, beside the others of its key exchange. A resumed handshake is the second "
    "connection alone. The charts are of one level, and the table of all. The chapters below keep "
    "to one way for each protocol.",
)
_CROSSCHECK = Chapter(
    "crosscheck",
    "Host against device",
    "Costs on a PC are often taken to keep their proportions on a microcontroller. This sets the "
    "two side by side, over the cells that both hold.",
    shows_first_table=True,
)
_FOOTPRINT = Chapter(
    "footprint",
    "Flash and static RAM",
    "Each program holds one peer, one key exchange and one cipher, and no other module.",
)
_ENGINES = Chapter(
    "engines",
    "The two engines compared",
    "Callgrind counts events, and repeats exactly. PAPI times the same handshakes on the "
    "real processor.",
)
_CHAPTERS: list[tuple[Chapter, Filler]] = [
    (
        Chapter(
            "components",
            "Where the cost goes",
            "Each instruction of a handshake belongs to one component. Static ECDH (ECDH-RSA, "
            "ECDH-ECDSA) pays for key agreement, but gives no forward secrecy.",
        ),
        contents.of_components,
    ),
    (
        Chapter(
            "suites",
            "All suites",
            "The suites of one key exchange differ only in cipher and hash.",
        ),
        contents.of_suites,
    ),
    (
        Chapter("growth", "Growth by level", "What larger keys do to each key exchange."),
        contents.of_growth,
    ),
    (
        Chapter(
            "operations",
            "Operations",
            "The server signs or decrypts, and the client verifies or encrypts. Both agree on a "
            "key. The check of the CA's signature is an operation apart.",
        ),
        contents.of_operations,
    ),
    (
        Chapter(
            "records",
            "Record cost",
            "After the handshake, data costs an amount per record and an amount per byte. "
            "NULL, RC4 and CBC without encrypt-then-MAC pay dearly to receive a record, for a "
            "constant-time check of its MAC.",
        ),
        contents.of_records,
    ),
    (
        Chapter(
            "break-even",
            "Break-even",
            "Well below this many bytes per connection, choose by the key exchange. "
            "Well above it, choose by the cipher.",
        ),
        contents.of_break_even,
    ),
    (
        Chapter(
            "memory",
            "Memory and wire bytes",
            "The heap includes mbedTLS's two record buffers. Pointers and stack frames have "
            "the target's width. Bytes sent include record headers, but not TCP's.",
        ),
        contents.of_memory,
    ),
]
