"""The help of the program and of every command."""

import os
import re
import runpy
import shlex
import subprocess

import pytest
import typer

from support import DEADLINE_S, ROOT, TLSCOST, tlscost
from tlscost.cli import contents, help, make_app

PROGRAM = typer.main.get_command(make_app())
every_command = pytest.mark.parametrize("name", contents.COMMANDS)


def help_of(name, width=100):
    if name is None:
        return help.program_help(PROGRAM, width)
    return help.command_help(PROGRAM.commands[name], width)


def squeezed(text):
    return "".join(text.replace("\b", "").split())


def test_the_program_lists_each_command_under_its_task():
    text = tlscost("--help").stdout
    for task, entries in contents.TASKS.items():
        block = text.split(f"\n{task}:\n")[1].split("\n\n")[0]
        assert [line.split(None, 1) for line in block.splitlines()] == [
            [name, entry.summary] for name, entry in entries.items()
        ]
    assert tlscost(status=2).stderr == text


def test_help_needs_no_other_flag_to_be_right():
    assert tlscost("run", "--out", "", "--jobs", "0", "-h").stdout == f"{help_of('run')}\n"


def test_a_misspelt_command_is_named_though_none_is_loaded():
    assert "'table'" in tlscost("tabel", status=2).stderr


@every_command
def test_every_flag_has_a_subject_and_whole_sentences(name):
    subjects = help.flags_by_subject(PROGRAM.commands[name])
    assert subjects.get(help.UNSORTED) is None, "give these a subject in tlscost/cli/contents.py"
    assert [each.opts for each in PROGRAM.commands[name].params if not each.help] == []
    items = [item for items in subjects.values() for item in items]
    assert [item for item in items if not item.text.endswith(".") or "None" in item.term] == []


def test_every_flag_of_a_subject_exists():
    known = {each.opts[0] for command in PROGRAM.commands.values() for each in command.params}
    subjects = {subject for entry in contents.COMMANDS.values() for subject in entry.subjects}
    assert {flag for subject in subjects for flag in subject.flags.split()} - known == set()


@every_command
@pytest.mark.parametrize("width", [80, 100])
def test_help_fits_and_is_whole(name, width):
    text, command = help_of(name, width), PROGRAM.commands[name]
    assert [line for line in text.splitlines() if len(line) > width] == []
    assert squeezed(command.help) in squeezed(text)
    for parameter in command.params:
        assert squeezed(parameter.help) in squeezed(text)
        if parameter.param_type_name == "option":
            assert f"\n  {', '.join(parameter.opts)}" in text


@pytest.mark.parametrize(("columns", "width"), [(72, 72), (200, 100)])
def test_help_fits_the_terminal(columns, width):
    ours, theirs = os.openpty()
    with os.fdopen(ours, "rb") as screen:
        environment = os.environ | {"COLUMNS": str(columns)}
        subprocess.run([*TLSCOST, "-h"], stdout=theirs, env=environment, timeout=DEADLINE_S)
        os.close(theirs)
        longest = max(map(len, screen.read1(2**16).splitlines()))
    assert width - 20 < longest <= width


@pytest.mark.parametrize("name", [None, *contents.COMMANDS])
def test_the_examples_parse_as_they_are_printed(name):
    lines = re.findall(r"^    tlscost (.*)", help_of(name, 60).replace("\\\n", ""), re.MULTILINE)
    assert lines
    for line in lines:
        first, *words = shlex.split(line.split(" > ")[0])
        assert first == name or name is None
        if words != ["--help"]:
            PROGRAM.commands[first].make_context(first, words)


def test_the_page_of_commands_is_up_to_date():
    script = runpy.run_path(str(ROOT / "scripts/commands_page.py"))
    text = script["PAGE"].read_text(encoding="utf-8")
    assert text == script["page"](), "run: python scripts/commands_page.py"
    for name, command in PROGRAM.commands.items():
        section = text.split(f"\n## {name}\n")[1].split("\n## ")[0]
        flags = {each.opts[0] for each in command.params if each.param_type_name == "option"}
        assert flags <= set(re.findall(r"--[\w-]+", section))
