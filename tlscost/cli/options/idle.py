"""Hands a command all its flags, for a workflow to read, and to note those without effect."""

from typing import Annotated

import typer

from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.output import say
from tlscost.workflows.flags import Flags


def _typed(context: typer.Context) -> Flags:
    values: dict[str, object] = {}
    given: set[str] = set()
    for parameter in context.command.params:
        name = parameter.name or ""
        value, source = context.params.get(name), context.get_parameter_source(name)
        values |= dict.fromkeys(parameter.opts, None if value in ((), []) else value)
        if source and source.name == "COMMANDLINE":
            given.update(parameter.opts)
    return Flags(values, given, say)


TypedFlags = Annotated[Flags, FlagGroup(_typed)]
