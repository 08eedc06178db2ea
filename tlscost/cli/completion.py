"""The values that a shell offers after a flag, for Typer's `autocompletion`."""

from collections.abc import Callable, Iterable

Completer = Callable[[str], list[str]]
Choices = Iterable[str] | Callable[[], Iterable[str]]


def one_of(choices: Choices) -> Completer:
    """Choices that take time to find are given as a function."""

    def complete(incomplete: str) -> list[str]:
        found = choices() if callable(choices) else choices
        return [each for each in dict.fromkeys(found) if each.startswith(incomplete)]

    return complete


def several_of(choices: Choices) -> Completer:
    """For a comma-separated list, of which the last word is completed."""

    def complete(incomplete: str) -> list[str]:
        *chosen, last = incomplete.split(",")
        return [",".join([*chosen, each]) for each in one_of(choices)(last) if each not in chosen]

    return complete
