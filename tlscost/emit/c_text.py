"""The pieces of C that are the same for any library."""

from collections.abc import Iterable
from textwrap import indent

from tlscost.emit.prose import beware, comment, listed, subject
from tlscost.emit.settings import Settings


def heading(settings: Settings, library: str, duties: Iterable[str], warnings: list[str]) -> str:
    paragraphs = [
        f"Settings from tlscost for {subject(settings)}, on {library}.",
        *listed("The application must:", duties),
        *beware(settings, warnings),
    ]
    return f"/*\n{comment(' *', paragraphs)}\n */"


def only_if(condition: str, code: str) -> str:
    return f"#if {condition}\n{code}\n#endif"


def refusal(condition: str, needed: str) -> str:
    return only_if(condition, f'#error "These settings need {needed}"')


def array(declaration: str, entries: Iterable[str], end: str) -> str:
    body = indent("\n".join([*entries, end]), "    ")
    return f"static const {declaration}[] = {{\n{body}\n}};"


def function(declaration: str, statements: Iterable[str]) -> str:
    body = indent("\n".join(statements), "    ", lambda line: line[0] != "#")
    return f"static inline {declaration}\n{{\n{body}\n}}"
