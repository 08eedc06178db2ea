"""Turns flags into a choice among results: of handshakes or primitives, and of a metric."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tlscost.errors import InputError
from tlscost.metrics import METRICS
from tlscost.store.cell import AXIS_FLAGS, CellFilter, HandshakeChoice
from tlscost.text.quantities import parse_size
from tlscost.tls.groups import parse_groups
from tlscost.tls.levels import LEVEL_NAMES, OWN, Level, parse_levels
from tlscost.tls.primitives import MOST_BYTES, patterns_of
from tlscost.tls.protocols import CLIENT_AUTHS, PROTOCOLS, RESUMPTIONS, parse_choices
from tlscost.tls.selection import Selection, parse_selectors, selector_words
from tlscost.tls.suites import KEY_EXCHANGES
from tlscost.workflows.flags import Flags
from tlscost.workflows.results import PrimitiveChoice


def metric(flags: Flags) -> str | None:
    return flags.choice("--metric", METRICS)


def chosen_levels(levels: list[str] | None, default: str = "all") -> list[Level]:
    return parse_levels(",".join(levels or [default]))


def named_levels(levels: list[str] | None) -> list[str]:
    """Those of results that were asked for by name, which `all` is not. One may be `own`."""
    words = _level_words(levels)
    if levels and not words:
        chosen_levels(levels)  # which refuses an empty list
    usual = [word for word in words if word not in ("all", OWN)]
    named = [level.name for level in chosen_levels(usual)] if usual else []
    return [*named, OWN] if OWN in words else named


def levels_to_read(levels: list[str] | None) -> list[str]:
    named = named_levels(levels)
    return named if named and "all" not in _level_words(levels) else list(LEVEL_NAMES)


def levels_beside_own(levels: list[str] | None, *, has_own: bool) -> list[str] | None:
    """For `run`, which measures `own` whenever it has certificates. None if no other is named."""
    words = _level_words(levels)
    if OWN not in words:
        return levels
    if not has_own:
        raise InputError(f"the level {OWN} is that of your certificates. Pass --chain too.")
    return [word for word in words if word != OWN] or None


def _level_words(levels: list[str] | None) -> list[str]:
    return [word.strip().lower() for word in ",".join(levels or []).split(",") if word.strip()]


def suite_selection(flags: Flags) -> Selection | None:
    """None if neither flag was given. It reads files, which may be pipes, so call it once."""
    texts, files = flags.texts("--suites"), flags.paths("--suites-file")
    if not texts and not files:
        return None
    # Late, since most commands name no suite.
    from tlscost.text.suite_lists import read_suite_list
    from tlscost.tls.cipher_strings import expand, is_cipher_string

    selection = Selection()
    for text in texts:
        selection |= expand(text, flags.note) if is_cipher_string(text) else parse_selectors(text)
    for file in files:
        selection |= read_suite_list(file, flags.note)
    return selection


def protocols(flags: Flags) -> tuple[str, ...]:
    return _chosen("--protocol", flags.texts("--protocol"), PROTOCOLS)


def axes(flags: Flags) -> CellFilter:
    """An axis is empty where its flag was not given."""
    groups, auths = flags.texts("--groups"), flags.texts("--client-auth")
    auths = ["all" if text.strip().lower() == "both" else text for text in auths]
    return CellFilter(
        protocols(flags),
        _chosen("--resume", flags.texts("--resume"), RESUMPTIONS),
        _chosen("--client-auth", auths, CLIENT_AUTHS),
        tuple(parse_groups(",".join(groups))) if groups else (),
        _chosen("--key-exchanges", flags.texts("--key-exchanges"), KEY_EXCHANGES),
    )


def named_axes(flags: Flags) -> CellFilter:
    """`all` stands for what the folders hold, and names nothing."""
    unnamed = (f for f in AXIS_FLAGS if "all" in selector_words(",".join(flags.texts(f)).lower()))
    return axes(replace(flags, values={**flags.values, **dict.fromkeys(unnamed)}))


def _chosen(flag: str, texts: list[str], choices: Sequence[str]) -> tuple[str, ...]:
    return tuple(parse_choices(flag, ",".join(texts), choices)) if texts else ()


def handshake_choice(
    selection: Selection | None, axes: CellFilter, levels: list[str] | None = None
) -> HandshakeChoice:
    to_read = levels_to_read(levels) if levels else ()
    return HandshakeChoice(selection, axes, to_read, named_levels(levels))


def flags_of(choice: HandshakeChoice) -> dict[str, object]:
    """Each with a value that is true if it was given."""
    return {"--suites": choice.suites, "--levels": choice.levels, **choice.axes.by_flag}


def refuse_handshake_flags(given: Mapping[str, object]) -> None:
    if flags := [flag for flag, value in given.items() if value]:
        raise InputError(
            f"{flags[0]} is for handshakes, and this shows primitives. "
            "Leave it out; --operations and --sizes choose among primitives."
        )


def chosen_patterns(operations: list[str] | None) -> list[str]:
    """Empty if the flag was not given."""
    patterns = patterns_of(operations or [])
    if operations and not patterns:
        raise InputError("--operations names nothing. Pass a name such as sha256, or all.")
    return patterns


def chosen_sizes(sizes: list[str] | None, most: int = MOST_BYTES) -> list[int]:
    """Ascending. Empty if the flag was not given."""
    text = ",".join(sizes or [])
    # 1,600 would be read as two sizes.
    if grouped := re.search(r"(?<!\d)\d,\d{3}(?!\d)|\d+,0\d+", text):
        raise InputError(
            f"--sizes '{grouped[0][:40]}' may be one size or two. Write sizes without a "
            "thousands separator, or put a space after the comma between two."
        )
    words = [word for word in re.split(r"[,;]|\s+(?=\d)", text) if word.strip()]
    if sizes and not words:
        raise InputError("--sizes names nothing. Pass bytes such as 16,256,4096.")
    return sorted({parse_size("--sizes", word, least=1, most=most) for word in words})


def primitive_choice(flags: Flags) -> PrimitiveChoice:
    patterns = chosen_patterns(flags.texts("--operations"))
    return PrimitiveChoice(patterns, chosen_sizes(flags.texts("--sizes")))
