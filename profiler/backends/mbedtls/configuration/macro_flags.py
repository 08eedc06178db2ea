"""`--define` and `--undefine`: reads them, and holds them against the options that a tree has."""

import difflib
import re
from collections.abc import Mapping
from functools import cache as remembered

from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.source import Source
from tlscost.profiler.build.preprocessor import conditions, names_in

_CONFIG_HEADERS = ("mbedtls/mbedtls_config.h", "mbedtls/config.h", "psa/crypto_config.h")
_OPTION = re.compile(r"^(?://\s*)?#define +((?:MBEDTLS|PSA)_\w+)(.*?)(?:/[/*].*)?$", re.MULTILINE)


def check_macro_flags(source: Source, flags: Mapping[str, str | None]) -> None:
    """A slip must not measure the default under another name. None is --undefine."""
    for name, value in flags.items():
        if not is_option(source, name):
            raise InputError(
                f"mbedTLS {source.version} has no option {name}. {_hint(source, name)}"
            )
        if value is None:
            continue
        example = documented_options(source).get(name)
        if example == "" and value not in ("", "1"):
            raise InputError(
                f"{name} is a switch, which any value turns on, even 0. "
                f"Pass --define {name} or --undefine {name}."
            )
        if example and not value and not name.startswith("PSA_WANT_"):
            raise InputError(f"{name} needs a value, as --define '{name}={example}'.")


def is_option(source: Source, name: str) -> bool:
    if name in documented_options(source):
        return True
    return bool(re.fullmatch(r"(MBEDTLS|PSA)_\w+(?<!_H)", name)) and name in tested_macros(source)


def _hint(source: Source, name: str) -> str:
    def bare(text: str) -> str:
        return text.upper().removeprefix("CONFIG_").removeprefix("MBEDTLS_")

    options = {bare(option): option for option in documented_options(source)}
    near = [bare(name)] if bare(name) in options else difflib.get_close_matches(bare(name), options)
    if not near:
        return "Its configuration header, in include/mbedtls, lists the options."
    return f"Did you mean {' or '.join(options[each] for each in near)}?"


@remembered
def documented_options(source: Source) -> dict[str, str]:
    """Each option in the tree's configuration headers, on or off, with the value shown there."""
    headers = [source.folder / "include" / name for name in _CONFIG_HEADERS]
    text = "\n".join(file.read_text("utf-8", "replace") for file in headers if file.exists())
    return {name: value.strip() for name, value in _OPTION.findall(text)}


@remembered
def tested_macros(source: Source) -> frozenset[str]:
    """All that the tree's code asks the preprocessor about, documented or not."""
    texts = (file.read_text("utf-8", "replace") for file in source.folder.rglob("*.[ch]"))
    return frozenset(names_in(*(each for text in texts for each in conditions(text))))
