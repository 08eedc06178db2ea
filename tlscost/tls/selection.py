"""Turns what a user typed for `--suites` into suites."""

import difflib
import fnmatch
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache

from tlscost.errors import InputError
from tlscost.tls.suites import KEY_EXCHANGES, Suite, catalogue

_BYTE_PAIR = re.compile(r"\b0x([0-9a-f]{2})\s*,\s*0x([0-9a-f]{2})\b", re.IGNORECASE)
_ID = re.compile(r"0x[0-9a-f]{1,8}|[0-9]{1,9}", re.IGNORECASE)
_FOREIGN = frozenset(
    ("ADH", "AECDH", "ANON", "DH", "DSS", "EXP", "EXPORT", "IDEA", "KRB5", "SEED", "SM4", "SRP")
)
_LONGEST_SELECTOR = 100


@dataclass(frozen=True)
class Selection:
    """A named suite is kept even if a library lacks it; a family means those that it has."""

    named: frozenset[int] = frozenset()
    families: frozenset[int] = frozenset()
    key_exchanges: frozenset[str] = frozenset()  # in TLS 1.3, each stands for all of its suites

    def __or__(self, other: "Selection") -> "Selection":
        return Selection(
            self.named | other.named,
            self.families | other.families,
            self.key_exchanges | other.key_exchanges,
        )

    @property
    def ids(self) -> frozenset[int]:
        return self.named | self.families

    def holds(self, suite: Suite) -> bool:
        """`suite` is a configuration's, and so has a key exchange in TLS 1.3 too."""
        return (
            suite.id in self.named
            or suite.id in self.families
            or suite.key_exchange in self.key_exchanges
        )

    def among(self, available: Collection[int]) -> list[Suite]:
        ids = self.named | self.families.intersection(available)
        return [catalogue()[suite_id] for suite_id in sorted(ids)]


def classic_suites() -> Selection:
    return _family(suite for suite in catalogue().values() if suite.is_classic)


def default_suites() -> Selection:
    """The classic ones, and TLS 1.3's for when that protocol is asked for."""
    return _family(suite for suite in catalogue().values() if suite.is_classic or suite.is_tls13)


def all_suites() -> Selection:
    return _family(catalogue().values())


def selector_words(text: str) -> list[str]:
    return [word for word in re.split(r"[\s,:;]+", join_byte_pairs(text)) if word]


def parse_selectors(text: str) -> Selection:
    words = selector_words(text)
    if not words:
        raise InputError("--suites is empty. Give ids, names, key exchanges, globs or 'all'.")
    selection = Selection()
    for word in words:
        selection |= select(word)
    return selection


def select(word: str) -> Selection:
    """The suites that one id, name, key exchange, glob or `all` stands for."""
    selection = try_select(word)
    if selection is not None:
        return selection
    shown = word[:_LONGEST_SELECTOR]
    if is_foreign(word):
        raise InputError(f"no mbedTLS has {shown}. Leave it out; --suites-file would skip it.")
    if is_id(word):
        raise InputError(f"no mbedTLS suite has the id {word}. `tlscost suites` lists them.")
    nearest = nearest_names(shown)
    hint = f"Did you mean {' or '.join(nearest)}?" if nearest else "`tlscost suites` lists them."
    if "." in word or "/" in word:
        hint = "For a file, use --suites-file."
    raise InputError(f"no suite matches '{shown}'. {hint}")


def try_select(word: str) -> Selection | None:
    key = _normalise(word)
    suites = catalogue()
    if len(word) > _LONGEST_SELECTOR:
        return None
    if is_id(word):
        suite_id = int(word, 16 if key.startswith("0X") else 10)
        return Selection(named=frozenset({suite_id})) if suite_id in suites else None
    if is_name(word):
        return Selection(named=frozenset({_spellings()[key][0]}))
    if key == "ALL" or key in KEY_EXCHANGES:
        family = _family(suite for suite in suites.values() if key in ("ALL", suite.key_exchange))
        return family | Selection(key_exchanges=frozenset({key} - {"ALL"}))
    matches = fnmatch.filter(_spellings(), key) if re.search(r"[*?[]", key) else []
    return _family(suites[_spellings()[name][0]] for name in matches) if matches else None


def is_id(word: str) -> bool:
    return _ID.fullmatch(word) is not None


def is_name(word: str) -> bool:
    return _normalise(word) in _spellings()


def is_foreign(word: str) -> bool:
    """Whether it names a suite with an algorithm that mbedTLS never had."""
    return "-" in _normalise(word) and not _FOREIGN.isdisjoint(_normalise(word).split("-"))


def nearest_names(word: str, likeness: float = 0.6) -> list[str]:
    shown = {key: name for key, (_, name) in _spellings().items()}
    shown.update((name, name) for name in KEY_EXCHANGES)
    matches = difflib.get_close_matches(_normalise(word), shown, n=3, cutoff=likeness)
    return list(dict.fromkeys(shown[match] for match in matches))


def join_byte_pairs(text: str) -> str:
    """Rewrites `0xC0,0x2B` as `0xC02B`, but leaves two short ids such as `0x2F,0x35` apart."""
    first_bytes = {suite_id >> 8 for suite_id in catalogue()}
    return _BYTE_PAIR.sub(
        lambda pair: f"0x{pair[1]}{pair[2]}" if int(pair[1], 16) in first_bytes else pair[0], text
    )


def _family(suites: Iterable[Suite]) -> Selection:
    return Selection(families=frozenset(suite.id for suite in suites))


def _normalise(word: str) -> str:
    # nmap writes TLS 1.3's suites with a key exchange of its own invention.
    key = word.upper().replace("_", "-").removeprefix("MBEDTLS-")
    return key.replace("TLS-AKE-WITH-", "TLS-")


@cache
def _spellings() -> dict[str, tuple[int, str]]:
    """From a normalised name to its suite's id, and to the name as it is really written."""
    return {
        _normalise(name): (suite.id, name)
        for suite in catalogue().values()
        for name in (suite.openssl_name, suite.mbedtls_name, suite.name)
        if name
    }
