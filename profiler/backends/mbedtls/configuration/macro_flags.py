"""`--define` and `--undefine`: reads them, and holds them against the options that a tree has."""

import difflib
import re
from collections.abc import Mapping
from functools import cache as remembered

from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.source import Source
from tlscost.profiler.backends.mbedtls.wants import DERIVED, option_for
from tlscost.profiler.build.preprocessor import conditions, names_in

_NAME = r"(?:MBEDTLS|PSA|TF_PSA_CRYPTO)_\w+"
_OPTION = re.compile(rf"^(?://\s*)?#define +({_NAME})(.*?)(?:/[/*].*)?$", re.MULTILINE)
_RETIRED = re.compile(rf'error "({_NAME}) (?:was removed|is an internal|is not a valid)')


def check_macro_flags(source: Source, flags: Mapping[str, str | None]) -> None:
    """A slip must not measure the default under another name. None is --undefine."""
    for name, value in flags.items():
        if name.endswith("_CONFIG_FILE") and source.layout.has_crypto_apart and value is not None:
            raise InputError(f"{name} names a header. Pass your configuration as --config.")
        if name in retired_options(source):
            raise InputError(
                f"{name} is an option of mbedTLS 2 or 3, which {source.version} refuses. "
                f"{successor(source, name)}"
            )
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
    if name in retired_options(source):
        return False
    return bool(re.fullmatch(rf"{_NAME}(?<!_H)", name)) and name in tested_macros(source)


def successor(source: Source, name: str) -> str:
    if is_option(source, option_for(name)):
        return f"Use {option_for(name)} in its place."
    return "Leave it out, or pass --library 3.6."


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
    return _options_in(source, *source.layout.default_headers)


@remembered
def options_of_tls(source: Source) -> frozenset[str]:
    """Those of the main header."""
    return frozenset(_options_in(source, source.layout.default_headers[0]))


def _options_in(source: Source, *names: str) -> dict[str, str]:
    headers = [source.folder / name for name in names]
    text = "\n".join(file.read_text("utf-8", "replace") for file in headers if file.exists())
    return {name: value.strip() for name, value in _OPTION.findall(text)}


@remembered
def retired_options(source: Source) -> frozenset[str]:
    """Those of earlier series, which the checks of 4.x turn into errors."""
    folders = source.folders(source.layout.code_folders)
    checks = (file for folder in folders for file in folder.glob("*_config_check_user.h"))
    text = "\n".join(file.read_text("utf-8", "replace") for file in checks)
    return frozenset(_RETIRED.findall(text)).difference(documented_options(source))


@remembered
def settled_by_configuration(source: Source) -> frozenset[str]:
    """The options that are off for good, once the configuration has been read without them."""
    options = {name for name in documented_options(source) if name.startswith("MBEDTLS_")}
    if source.layout.has_crypto_apart:
        options |= {*documented_options(source), *DERIVED, "MBEDTLS_BIGNUM_C"}
    folders = source.folders(source.layout.include_folders)
    later = (file for each in folders for file in each.rglob("*.h") if "config" not in file.name)
    text = "\n".join(file.read_text("utf-8", "replace") for file in later)
    return frozenset(options.difference(re.findall(rf"#\s*define\s+({_NAME})", text)))


@remembered
def tested_macros(source: Source) -> frozenset[str]:
    """All that the tree's code asks the preprocessor about, documented or not."""
    texts = (file.read_text("utf-8", "replace") for file in source.folder.rglob("*.[ch]"))
    return frozenset(names_in(*(each for text in texts for each in conditions(text))))
