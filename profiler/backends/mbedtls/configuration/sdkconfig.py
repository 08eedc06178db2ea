"""Reads an ESP-IDF `sdkconfig`, or a file of defaults for one, into mbedTLS's macros."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.configuration import sdkconfig_options as table
from tlscost.profiler.backends.mbedtls.configuration.config_file import ConfigFile
from tlscost.targets import Target
from tlscost.text.formatting import printable

_PREFIX = "CONFIG_MBEDTLS_"
_LINE = re.compile(r"\s*(?:(CONFIG_\w+)\s*=(.*)|#\s*(CONFIG_\w+) is not set\s*)", re.I | re.ASCII)
_NUMBER = re.compile(r"0|[1-9]\d{0,8}|0x[\da-f]{1,7}", re.ASCII)
_RELEASE = re.compile(r"\(ESP-IDF\) +v?(\d+\.\d+)")
_TABLES_RELEASE = "5.5"

Settings = dict[str, str]
Options = tuple[table.KconfigOption, ...]


@dataclass(frozen=True)
class SdkConfig:
    macros: dict[str, str | None]  # laid over the tree's default; None turns one off
    not_reproduced: dict[str, list[str]]  # the options of each kind
    remarks: list[str]


def read_release(file: ConfigFile) -> str:
    """Of ESP-IDF: as its first lines say, or else 4 or 6 by an option that only that one has."""
    if release := _RELEASE.search(file.text):
        return release[1]
    settings = _settings(file.text)
    if f"{_PREFIX}VER_4_X_SUPPORT" in settings:
        return "6"
    is_4 = any(_PREFIX + option.name in settings for option in table.OF_RELEASE_4)
    return "4" if is_4 else _TABLES_RELEASE


def read_sdkconfig(file: ConfigFile, series: tuple[int, int], target: Target) -> SdkConfig:
    everything, release = _settings(file.text), read_release(file)
    settings = {n.removeprefix(_PREFIX): v for n, v in everything.items() if n.startswith(_PREFIX)}
    options, selected = table.OPTIONS, _selected(everything)
    if is_4 := release.partition(".")[0] == "4":
        options += table.OF_RELEASE_4
        selected |= dict.fromkeys(table.ON_IN_RELEASE_4, "y")
        selected["RC4_DISABLED"] = "n" if settings.get("RC4_ENABLED") == "y" else "y"
    values = _values(settings | selected, options, file)
    macros: dict[str, str | None] = dict.fromkeys(table.ALWAYS_OFF)
    macros |= dict.fromkeys(table.ALWAYS_ON, "")
    # Those that are on come last, since two options may set one macro.
    for option in sorted(options, key=lambda option: values[option.name] is not False):
        value = values[option.name]
        text = None if value is False else "" if value is True else str(value)
        macros |= dict.fromkeys(option.macros, text)
    macros["ECP_FIXED_POINT_OPTIM"] = str(int(values["ECP_FIXED_POINT_OPTIM"]))

    remarks = []
    if not values["ASYMMETRIC_CONTENT_LEN"]:
        macros["SSL_MAX_CONTENT_LEN"] = length = str(values["SSL_MAX_CONTENT_LEN"])
        if series >= (3, 0) and length != "16384":
            remarks.append(
                f"{_PREFIX}SSL_MAX_CONTENT_LEN sets a macro that mbedTLS 3 does not read, so both "
                f"buffers hold 16384 bytes. {_PREFIX}ASYMMETRIC_CONTENT_LEN can shrink them."
            )
    if release != _TABLES_RELEASE:
        remarks.append(
            f"{file.name} is of ESP-IDF {release}{', which has mbedTLS 2' if is_4 else ''}. What "
            f"it leaves out has the default of {_TABLES_RELEASE}; your build folder as --config "
            "would be exact."
        )
    chip = everything.get("CONFIG_IDF_TARGET", "n").strip('"')
    if chip not in ("n", target.name):
        remarks.append(
            f"{file.name} is for the {printable(chip[:20])}, and the target is {target}: "
            "the options are the file's, and the counts are not that chip's."
        )
    return SdkConfig(
        {f"MBEDTLS_{name}": value for name, value in macros.items()},
        _not_reproduced(settings, options),
        remarks,
    )


def read_optimisation(file: ConfigFile) -> str:
    levels = {f"CONFIG_COMPILER_OPTIMIZATION_{n}": flag for n, flag in table.OPTIMISATIONS.items()}
    return levels[_choice(_settings(file.text), list(levels))]


def _settings(text: str) -> Settings:
    """In the order of their last mention, which is the one that counts."""
    settings: Settings = {}
    for match in filter(None, map(_LINE.fullmatch, text.split("\n"))):
        name = (match[1] or match[3]).upper()
        settings.pop(name, None)
        settings[name] = (match[2] or "").partition("#")[0].strip().lower() or "n"
    return settings


def _choice(settings: Settings, names: list[str]) -> str:
    chosen = [name for name, value in settings.items() if name in names and value == "y"]
    return chosen[-1] if chosen else names[0]


def _selected(everything: Settings) -> Settings:
    """mbedTLS's options that others turn on. One may select another that selects more."""
    selected: Settings = {}
    for name, names in table.SELECTS.items():
        if "y" in (everything.get(f"CONFIG_{name}"), selected.get(name.removeprefix("MBEDTLS_"))):
            selected |= dict.fromkeys(names.split(), "y")
    return selected


def _values(settings: Settings, options: Options, file: ConfigFile) -> dict[str, bool | int]:
    """As Kconfig has them: what is set, else the default, and off if it needs what is off."""
    roles = table.ROLES[_choice(settings, list(table.ROLES))]
    settings = settings | {n: "yn"[n not in roles] for n in ("TLS_CLIENT", "TLS_SERVER")}
    settings.pop("TLS_ENABLED", None)
    if "y" in (settings.get("ATCA_HW_ECDSA_SIGN"), settings.get("ATCA_HW_ECDSA_VERIFY")):
        settings = dict.fromkeys(table.OTHER_CURVES, "n") | settings
    values: dict[str, bool | int] = {}
    for option in options:
        value = _value(option, settings.get(option.name), file)
        is_met = all(any(values[name] for name in need.split("|")) for need in option.needs)
        values[option.name] = is_met and value
    return values


def _value(option: table.KconfigOption, text: str | None, file: ConfigFile) -> bool | int:
    is_switch = isinstance(option.default, bool)
    if text is None or (text == "n" and not is_switch):
        return option.default
    if is_switch and text in ("y", "n"):
        return text == "y"
    if not is_switch and _NUMBER.fullmatch(text):
        return int(text, 0)
    raise InputError(
        f"{file.path} sets {_PREFIX}{option.name} to '{printable(text[:40])}'. "
        f"Give it {'y or n' if is_switch else 'a number'}."
    )


def _not_reproduced(settings: Settings, options: Options) -> dict[str, list[str]]:
    mapped = {*(option.name for option in options), *table.ROLES}
    # A whole sdkconfig names every option that its chip has.
    implied = () if "TLS_ENABLED" in settings else table.ON_UNLESS_SET
    on = (name for name, value in (dict.fromkeys(implied, "y") | settings).items() if value != "n")
    left = [
        _PREFIX + n for n in sorted(on) if n not in mapped and not re.fullmatch(table.DETAILS, n)
    ]
    found = beyond_the_library(left)
    unknown = [name for name in left if not any(name in each for each in found.values())]
    return found | ({"unknown options": unknown} if unknown else {})


def beyond_the_library(options: Collection[str]) -> dict[str, list[str]]:
    """Those of these options that turn on Espressif's own code, under their kind."""
    found = {
        kind: sorted(name for name in options if re.fullmatch(f"{_PREFIX}(?:{names})", name))
        for kind, names in table.NOT_REPRODUCIBLE.items()
    }
    return {kind: names for kind, names in found.items() if names}
