"""What every command does with its words before Typer converts them."""

import inspect
import os
from collections import Counter
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any, get_args

from tlscost.cli.output import say
from tlscost.errors import InputError


def value_type(command: Any, parameter: Any) -> type:
    """Of one value: `Path` for `Annotated[list[Path] | None, ...]`."""
    kind = inspect.signature(command.callback).parameters[parameter.name].annotation
    while parts := get_args(kind):
        kind = parts[0]
    assert isinstance(kind, type)
    return kind


def check_words(command: Any, context: Any, words: list[str]) -> None:
    """No flag is empty or overridden in silence. Once converted, an empty path is this folder."""
    typed, _, order = command.make_parser(context).parse_args(args=list(words))
    if "help" in typed:
        return
    times = Counter(parameter.name for parameter in order)
    for parameter in command.params:
        name, flag = parameter.name or "", parameter.opts[0]
        value = typed.get(name)
        values = value if isinstance(value, list | tuple) else [value]
        if "" in values and parameter.metavar != "TEXT" and not _takes_words(command, parameter):
            shown = flag if flag.startswith("-") else f"the argument {parameter.metavar}"
            raise InputError(
                f"{shown} is empty, as it is when a shell variable is not set. Give it a value."
            )
        if times[name] > 1 and isinstance(value, str):
            say(
                f"{flag} takes one value, and was given {times[name]}. "
                f"Only the last counts: '{value[:60]}'."
            )


def _takes_words(command: Any, parameter: Any) -> bool:
    """Such a flag's values are joined into one list, which its own parser judges."""
    return _repeats(parameter) and value_type(command, parameter) is str


def _repeats(parameter: Any) -> bool:
    return bool(parameter.multiple or parameter.nargs == -1)


def spare_pydantic(parameters: list[Any]) -> None:
    """Newer releases of Typer load pydantic to convert any value, which doubles the start-up.

    So plainly valid values are converted here. Typer still judges all others, and words the errors.
    """
    for parameter in parameters:
        if hasattr(parameter, "type_descriptor"):  # only those releases have one
            parameter.process_value = partial(_process, parameter)


def _process(parameter: Any, context: Any, value: Any) -> Any:
    by_typer = partial(type(parameter).process_value, parameter, context, value)
    if parameter.required and not value:
        return by_typer()
    try:
        if _repeats(parameter):
            plain: object = [_plain(context.command, parameter, each) for each in value or ()]
        else:
            plain = _plain(context.command, parameter, value)
    except ValueError:
        return by_typer()
    return parameter.callback(context, parameter, plain) if parameter.callback else plain


def _plain(command: Any, parameter: Any, value: Any) -> Any:
    if type(value) is not str:  # a default, or a switch
        return value
    kind = value_type(command, parameter)
    if kind is str or issubclass(kind, Enum):
        return kind(value)
    if kind is Path and (os.access(value, os.R_OK) or not os.access(value, os.F_OK)):
        return Path(value)
    if kind is int and value.isascii() and value.isdecimal():
        number = int(value)
        if (parameter.min or 0) <= number and (parameter.max is None or number <= parameter.max):
            return number
    raise ValueError(value)
