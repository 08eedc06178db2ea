"""What holds for the flags of every command: none is empty or overridden in silence."""

import inspect
from collections import Counter
from typing import Any, get_args

from typer.core import TyperCommand

from tlscost.cli.output import say
from tlscost.errors import InputError


class CheckedCommand(TyperCommand):
    """Looks at the words as they were typed. Once converted, an empty path is this folder."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        typed, _, order = self.make_parser(ctx).parse_args(args=list(args))
        if "help" in typed:
            return super().parse_args(ctx, args)
        times = Counter(parameter.name for parameter in order)
        for parameter in self.params:
            name, flag = parameter.name or "", parameter.opts[0]
            value = typed.get(name)
            values = value if isinstance(value, list | tuple) else [value]
            if "" in values and parameter.metavar != "TEXT" and not self._takes_words(name):
                shown = flag if flag.startswith("-") else f"the argument {parameter.metavar}"
                raise InputError(
                    f"{shown} is empty, as it is when a shell variable is not set. Give it a value."
                )
            if times[name] > 1 and isinstance(value, str):
                say(
                    f"{flag} takes one value, and was given {times[name]}. "
                    f"Only the last counts: '{value[:60]}'."
                )
        return super().parse_args(ctx, args)

    def _takes_words(self, name: str) -> bool:
        """Such a flag's values are joined into one list, which its own parser judges."""
        assert self.callback
        annotation = inspect.signature(self.callback).parameters[name].annotation
        return bool(get_args(annotation)[0] == list[str] | None)
