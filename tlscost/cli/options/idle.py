"""Notes flags that were typed, and that change nothing in the mode that was chosen."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import typer

from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.cli.output import say


@dataclass
class Typed:
    """The flags on the command line, even those at their default value."""

    unnoted: set[str]

    def note_idle(self, flags: Iterable[str], when: str) -> None:
        """Each flag gets the first reason alone. `when` is as `without --device`."""
        if idle := [each for each in flags if each in self.unnoted]:
            self.unnoted -= set(idle)
            say(f"{', '.join(idle)} {'have' if idle[1:] else 'has'} no effect {when}.")


def _typed(context: typer.Context) -> Typed:
    sources = (
        (each, context.get_parameter_source(each.name or "")) for each in context.command.params
    )
    given = (each for each, source in sources if source and source.name == "COMMANDLINE")
    return Typed({name for each in given for name in each.opts})


TypedFlags = Annotated[Typed, FlagGroup(_typed)]
