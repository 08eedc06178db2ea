"""Lets a command take several flags as one value, which Typer by itself cannot."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any


@dataclass(frozen=True)
class FlagGroup:
    """As `Annotated[T, FlagGroup(gather)]`: the flags are `gather`'s parameters, and T its result.

    Groups may nest. Parameters of one name are one flag, and a group is gathered once.
    """

    gather: Callable[..., object]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer wants it, with a parameter for each flag."""

    @wraps(command)
    def flat(**flags: object) -> None:
        _call(command, flags, {})

    parameters = _flags_of(command)
    flat.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    flat.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    return flat


def _parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    return list(inspect.signature(function, eval_str=True).parameters.values())


def _group_of(parameter: inspect.Parameter) -> FlagGroup | None:
    marks = getattr(parameter.annotation, "__metadata__", ())
    return next((mark for mark in marks if isinstance(mark, FlagGroup)), None)


def _flags_of(function: Callable[..., object]) -> dict[str, inspect.Parameter]:
    flags: dict[str, inspect.Parameter] = {}
    for parameter in _parameters(function):
        group = _group_of(parameter)
        own = {parameter.name: parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)}
        for name, flag in (_flags_of(group.gather) if group else own).items():
            flags.setdefault(name, flag)
    return flags


def _call(
    function: Callable[..., object], flags: dict[str, Any], gathered: dict[FlagGroup, object]
) -> object:
    arguments = {}
    for parameter in _parameters(function):
        group = _group_of(parameter)
        if group and group not in gathered:
            gathered[group] = _call(group.gather, flags, gathered)
        arguments[parameter.name] = gathered[group] if group else flags[parameter.name]
    return function(**arguments)
