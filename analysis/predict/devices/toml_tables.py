"""Reads a TOML file strictly, with errors that name the file, the key and the fix."""

import difflib
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from tlscost.errors import InputError

# The parser is slow, and a profile has a few thousand characters.
_MOST_CHARACTERS = 100_000


@dataclass(frozen=True)
class Table:
    entries: dict[str, Any]
    file: str
    path: str = ""

    @staticmethod
    def parse(text: str, file: str) -> "Table":
        if len(text) > _MOST_CHARACTERS:
            raise InputError(
                f"{file} has more than {_MOST_CHARACTERS:,} characters. "
                "Check that it is the right file."
            )
        try:
            return Table(tomlkit.parse("\n".join(text.splitlines())).unwrap(), file)
        except (TOMLKitError, ValueError, RecursionError) as error:
            raise InputError(
                f"{file} is no valid TOML: {str(error)[:200]}. Text and quantities take "
                'straight quotes, as in "160 MHz".'
            ) from error

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def place(self, key: str = "") -> str:
        return f"{self.file}: {'.'.join(filter(None, (self.path, key[:40])))}"

    def error(self, key: str, problem: str) -> InputError:
        return InputError(f"{self.place(key)} {problem}")

    def allow(self, keys: Collection[str]) -> "Table":
        for key in self.entries:
            if key not in keys:
                raise self.error(key, f"is an unknown key. {suggestion(key, keys)}")
        return self

    def value(self, key: str, kind: Any, example: str) -> Any:
        if key not in self.entries:
            raise self.error(key, f"is missing. Add it, like {key} = {example}.")
        found = self.entries[key]
        if not isinstance(found, kind) or (isinstance(found, bool) and kind is not bool):
            raise self.error(key, f"has the wrong type. Write it like {key} = {example}.")
        return found

    def text(self, key: str, example: str = '"some text"') -> str:
        text = " ".join(self.value(key, str, example).split())
        if not text:
            raise self.error(key, f"is empty. Write it like {key} = {example}.")
        return text

    def texts(self, key: str, example: str) -> tuple[str, ...]:
        items = self.value(key, list, example)
        if not all(isinstance(item, str) for item in items):
            raise self.error(key, f"must list texts. Write it like {key} = {example}.")
        return tuple(" ".join(item.split()) for item in items)

    def number(self, key: str) -> float:
        number = self.value(key, int | float, "1.5")
        if abs(number) > 10**15 or math.isnan(number):
            raise self.error(key, f"is no usable number. Write it like {key} = 1.5.")
        return float(number)

    def table(self, key: str) -> "Table":
        """An absent one is empty."""
        entries = self.value(key, dict, "{ ... }") if key in self else {}
        return Table(entries, self.file, ".".join(filter(None, (self.path, key[:40]))))

    def tables(self, key: str) -> list["Table"]:
        items = self.entries.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise self.error(key, f"must be a list of tables. Head each one [[{key}]].")
        return [Table(item, self.file, f"{key}[{n}]") for n, item in enumerate(items, start=1)]


def suggestion(word: str, choices: Collection[str]) -> str:
    near = difflib.get_close_matches(word[:80].lower(), list(choices), n=1)
    return f"Did you mean '{near[0]}'?" if near else f"Choose from {', '.join(choices)}."
