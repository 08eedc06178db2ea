"""A quick command loads only what it uses, and reads its flags as Typer alone would."""

import subprocess
import sys
from enum import Enum

import pytest
import typer
from typer.core import TyperCommand

from support import DEADLINE_S, FIXTURE
from tlscost.cli import MODULE_OF_COMMAND, make_app
from tlscost.cli.parsing import value_type

LIST_MODULES = """
import atexit, sys
atexit.register(lambda: print("\\nmodules:", *sys.modules))
from tlscost.cli import main
main()
"""
SLOW = {
    "pydantic",
    "rich",
    "cryptography",
    "matplotlib",
    "jinja2",
    "pandas",
    "numpy",
    "tomlkit",
    "tlscost.profiler",
}


def loaded_by(line):
    command = [sys.executable, "-c", LIST_MODULES, *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_S, check=True)
    return set(done.stdout.rpartition("modules:")[2].split())


@pytest.mark.parametrize("line", ["--help", "--version"])
def test_the_programs_own_flags_load_no_command(line):
    modules = loaded_by(line)
    assert "typer" in modules
    assert modules & {*SLOW, "tlscost.cli.options", "tlscost.store", "tlscost.tls"} == set()


@pytest.mark.parametrize(
    "line",
    [
        "recommend --pfs --top 3 --optimize-for server",
        "recommend --device esp32c3",
        "predict --device esp32c3",
        "tree --levels normal",
        f"table {FIXTURE} --by key-exchange",
    ],
    ids=lambda line: line.split()[0],
)
def test_a_quick_answer_loads_nothing_slow(line):
    modules = loaded_by(line)
    assert modules & set(MODULE_OF_COMMAND.values()) == {MODULE_OF_COMMAND[line.split()[0]]}
    assert modules & SLOW == set()


def outcome(parse, command, words):
    context = typer.Context(command)
    try:
        parse(command, context, list(words))
    except Exception as error:
        return type(error), str(error)
    # Typer hands a command a list, or None, whichever sequence its parameter holds.
    return {
        k: (list(v) or None) if isinstance(v, tuple | list) else v
        for k, v in context.params.items()
    }


@pytest.mark.parametrize("name", MODULE_OF_COMMAND)
def test_values_are_converted_as_typer_alone_converts_them(name, tmp_path):
    ours, plain = (typer.main.get_command(make_app([name])).commands[name] for _ in range(2))
    (tmp_path / "closed").touch(mode=0)
    required = [each.opts[0] for each in ours.params if each.required]
    base = [word for each in required for word in ([each, "x"] if "--" in each else ["x"])]
    lines = [[], base]
    for parameter in ours.params:
        kind, flag = value_type(ours, parameter), parameter.opts[0]
        values = [" x", str(tmp_path / "closed")] if kind is not str else ["0"]
        if kind is int:
            values = ["0", "1", "007", "257", "-1", "1.5", "1_0", "\u0663", str(2**32)]
        elif issubclass(kind, Enum):
            values = [*(each.value for each in kind), next(iter(kind)).value.upper(), "x"]
        words = [[f"{flag}={value}" if "--" in flag else value] for value in values]
        if kind is bool:
            words = [[each] for each in (flag, *parameter.secondary_opts)]
        lines += ([*base, *each] for each in words)
    for words in lines:
        expected = outcome(TyperCommand.parse_args, plain, words)
        assert outcome(type(ours).parse_args, ours, words) == expected, words
