"""Writes docs/reference/commands.md from the commands' own help."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import typer

from tlscost.cli import contents, help, make_app

PAGE = Path(__file__).parents[1] / "docs/reference/commands.md"
INTRODUCTION = """\
# Commands

<!-- `python scripts/commands_page.py` writes this page from the code. -->

`tlscost COMMAND --help` prints the same for one command."""
CONVENTIONS = """\
## Exit statuses

| Status | Meaning |
| --- | --- |
| 0 | Done. Unsupported test cases do not fail a run. |
| 1 | A measurement failed, or the disk or the memory is full. |
| 2 | The input was bad, or a tool is missing. |
| 3 | Nothing meets your requirements or limits, or a budget is exceeded. |
| 128 + signal | The command was stopped, for example by Ctrl-C. |

Data goes to standard output, and progress to standard error.

## Units

Write a quantity with its unit, as in `40kB` (40,000 bytes), `40KiB`, `250ms`, `1h30min`,
`50kbit/s`, `2.4Ah`, `5uA` or `160MHz`. A size may also be a bare number of bytes. The times, rates
and currents of a network or a device may be ranges, such as `20..200ms`, whose middle is the
typical value. tlscost refuses a spelling that could mean several things, such as `10m`."""
COMPLETION = """\
## Shell completion

```sh
tlscost --install-completion
```

Run that once in bash, zsh or fish, and start a new shell. Tab then completes commands, flags, and
values such as devices, targets and suites. It adds a script under your home folder, and for bash
and zsh a line in the shell's start-up file. `tlscost --show-completion` only prints it."""

Subjects = Mapping[str, list[help.Item]]


def page() -> str:
    program: Any = typer.main.get_command(make_app())
    flags = {name: help.flags_by_subject(program.commands[name]) for name in contents.COMMANDS}
    shared = shared_flags(flags.values())
    tasks = (
        (task if index == 0 else "", f"[`{name}`](#{name})", entry.summary)
        for task, entries in contents.TASKS.items()
        for index, (name, entry) in enumerate(entries.items())
    )
    overview = table(("Task", "Command", "What it does"), tasks)
    blocks = [INTRODUCTION, overview, CONVENTIONS, COMPLETION]
    for name, subjects in flags.items():
        blocks += command_blocks(program.commands[name], subjects, shared)
    blocks.append("## Shared flags")
    for title, items in shared.items():
        blocks += [f"### {title}", flag_table(items)]
    return "\n\n".join(blocks) + "\n"


def shared_flags(commands: Iterable[Subjects]) -> Subjects:
    """Those that several commands have alike. Under one title, only a flag's commonest form."""
    uses = Counter(
        (title, item) for each in commands for title, items in each.items() for item in items
    )
    commonest = {(title, name_of(item)): item for (title, item), _ in reversed(uses.most_common())}
    shared: dict[str, list[help.Item]] = {}
    for (title, item), count in uses.items():
        if count > 1 and title != help.ARGUMENTS and commonest[title, name_of(item)] == item:
            shared.setdefault(title, []).append(item)
    return shared


def command_blocks(command: Any, subjects: Subjects, shared: Subjects) -> Iterator[str]:
    yield f"## {command.name}"
    yield f"`tlscost {command.name} {' '.join(help.usage(command))}`"
    for text, is_verbatim in help.paragraphs(command):
        yield f"```text\n{text}\n```" if is_verbatim else escaped(text)
    examples = contents.COMMANDS[command.name].examples.items()
    yield "\n".join(["```sh", *(f"# {why}\ntlscost {words}" for why, words in examples), "```"])
    own, links = [], []
    for title, items in subjects.items():
        common = [item for item in items if item in shared.get(title, ())]
        own += [item for item in items if item not in common]
        if common:
            names = ", ".join(f"`{name_of(item)}`" for item in common)
            links.append(f"- [{title}](#{title.lower().replace(' ', '-')}): {names}")
    if own:
        yield flag_table(own)
    if links:
        yield "\n".join(["Shared flags:", "", *links])


def name_of(item: help.Item) -> str:
    return item.term.split()[0].rstrip(",")


def flag_table(items: Iterable[help.Item]) -> str:
    return table(("Flag", "Meaning"), ((f"`{term}`", escaped(text)) for term, text in items))


def table(head: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = (
        " | ".join(x.replace("|", r"\|") for x in row) for row in (head, ["---"] * len(head), *rows)
    )
    return "\n".join(f"| {line} |" for line in lines)


def escaped(text: str) -> str:
    """What is in backticks stays as it is, and flags join it."""

    def replacement(match: re.Match[str]) -> str:
        return match[1] or (f"`{match[2]}`" if match[2] else f"\\{match[0]}")

    return re.sub(r"(`[^`]*`)|(--[a-z][a-z-]*)|[*<>\[\]]", replacement, text)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
