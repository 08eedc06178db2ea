"""Lays out `--help`. Typer's own layout either has no groups or takes Rich's time to load."""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from typing import Any, NamedTuple

from tlscost.cli import contents
from tlscost.cli.parsing import value_type
from tlscost.text.prose import wrapped

ARGUMENTS, UNSORTED = "Arguments", "Other flags"
_WIDEST_TERM = 28
_VERBATIM = "\b\n"  # Typer's mark for a paragraph whose lines are to be kept


class Item(NamedTuple):
    """A flag, an argument or a command, as it is listed."""

    term: str
    text: str


def usage(command: Any) -> list[str]:
    """The words after the command's name."""
    arguments = (each for each in command.params if each.param_type_name == "argument")
    pieces = [(each.metavar.strip("[]"), each.required) for each in arguments]
    return [*(name if required else f"[{name}]" for name, required in pieces), "[FLAGS]"]


def paragraphs(command: Any) -> Iterator[tuple[str, bool]]:
    """Those of the command's docstring, each with whether its lines are to be kept."""
    for text in inspect.cleandoc(command.help).split("\n\n"):
        is_verbatim = text.startswith(_VERBATIM)
        yield text.removeprefix(_VERBATIM) if is_verbatim else " ".join(text.split()), is_verbatim


def flags_by_subject(command: Any) -> dict[str, list[Item]]:
    flags = {each.opts[0]: each for each in command.params if not each.hidden}
    arguments = [name for name, each in flags.items() if each.param_type_name == "argument"]
    subjects = contents.COMMANDS[command.name].subjects
    listed = {ARGUMENTS: arguments, **{title: names.split() for title, names in subjects}}
    found = {
        title: [_item(command, flags.pop(name)) for name in names if name in flags]
        for title, names in (listed | {UNSORTED: list(flags)}).items()
    }
    return {title: items for title, items in found.items() if items}


def _item(command: Any, parameter: Any) -> Item:
    kind, text = value_type(command, parameter), parameter.help or ""
    if parameter.param_type_name == "argument":
        return Item(parameter.metavar.strip("[]"), text)
    term = ", ".join([*parameter.opts, *parameter.secondary_opts])
    default = getattr(parameter.default, "value", parameter.default)
    if kind is bool:
        default = parameter.opts[0] if default else None
    elif issubclass(kind, Enum) and not parameter.metavar:
        term += " " + "|".join(each.value for each in kind)
    else:
        term += f" {parameter.metavar}"
    if parameter.required:
        text += " Required."
    elif default is not None and "Default:" not in text:
        text += f" Default: {default}."
    return Item(term, text)


def program_help(program: Any, width: int) -> str:
    tasks = {
        title: [Item(name, entry.summary) for name, entry in entries.items()]
        for title, entries in contents.TASKS.items()
    }
    flags = [Item(each.opts[0], each.help) for each in program.params]
    return _page(
        ["Usage: tlscost COMMAND [FLAGS]"],
        wrapped(contents.PURPOSE, width),
        *_lists(tasks, width),
        *_lists({"Flags": [Item("-h, --help", "Show this help, or a command's."), *flags]}, width),
        _examples(contents.EXAMPLES, width),
        wrapped(contents.EXIT_STATUS, width),
    )


def command_help(command: Any, width: int) -> str:
    """The examples come before the flags, of which there may be several screens."""
    return _page(
        [" ".join(["Usage: tlscost", command.name, *usage(command)])],
        *(
            [line for each in text.splitlines() for line in wrapped(each, width)]
            for text, _ in paragraphs(command)
        ),
        _examples(contents.COMMANDS[command.name].examples, width),
        *_lists(flags_by_subject(command), width),
    )


def _page(*blocks: Iterable[str]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks)


def _lists(lists: Mapping[str, list[Item]], width: int) -> Iterator[list[str]]:
    terms = (len(item.term) for items in lists.values() for item in items)
    column = 4 + max((n for n in terms if n <= min(_WIDEST_TERM, width // 3)), default=0)
    for title, items in lists.items():
        lines = [f"{title}:"]
        for term, text in items:
            texts = wrapped(text, width - column, hanging=False)
            if len(term) + 4 <= column:
                lines.append(f"  {term}".ljust(column) + texts.pop(0))
            else:
                lines += wrapped(f"  {term}", width)
            lines += (" " * column + each for each in texts)
        yield lines


def _examples(examples: Mapping[str, str], width: int) -> Iterator[str]:
    """A long one is continued as in a shell, so that it can still be pasted."""
    yield "Examples:" if len(examples) > 1 else "Example:"
    for purpose, words in examples.items():
        yield from wrapped(f"  {purpose}:", width)
        line, *flags = f"    tlscost {words}".split(" --")
        for flag in flags:
            if len(f"{line} --{flag} \\") > width:
                yield f"{line} \\"
                line = " " * 7
            line += f" --{flag}"
        yield line
