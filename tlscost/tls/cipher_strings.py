"""OpenSSL's cipher strings, such as `HIGH:!aNULL`. The machine's `openssl` says what they mean."""

import re
import subprocess
from collections.abc import Callable
from functools import cache

from tlscost.errors import InputError
from tlscost.tls import selection
from tlscost.tls.selection import Selection
from tlscost.tls.suites import catalogue

MOST_KEYWORDS = 64
_DEADLINE_S = 30
_EVERYTHING = "ALL:COMPLEMENTOFALL"
# Those that are no selector of tlscost's as well, as ALL, RSA and PSK are.
_KEYWORD = re.compile(
    r"HIGH|MEDIUM|LOW|DEFAULT|FIPS|COMPLEMENTOF(ALL|DEFAULT)|SUITEB\w+|TLSv1(\.[02])?|SSLv3"
    r"|[ake](NULL|RSA|DSS|ECDSA|E?ECDHE?|DHE|EDH|(ECDHE|DHE|RSA)?PSK)|E?ECDHE?|DHE|EDH|ECDSA"
    r"|AES(128|256|GCM|CCM8?)?|CHACHA20|(ARIA|CAMELLIA)(128|256)?|3DES|RC4"
)
_EXCLUSION = re.compile(r"![ake]?[A-Z0-9][A-Z0-9v.+-]+")
_TOKEN = re.compile(r"(?:[\w!+.:-]|@\w+=?)+")
_ID = re.compile(r"0x([0-9A-F]{2}),0x([0-9A-F]{2}) - ")


def is_cipher_string(text: str) -> bool:
    """Whether what was typed for `--suites` has a keyword or an operator."""
    return any(_KEYWORD.fullmatch(word) or _has_operator(word) for word in _words(text))


def found_in(line: str, *, among_names: bool) -> str:
    """The cipher string in a line of a file, or nothing.

    One word, as HIGH or ECDHE+RSA, is more often a label. It counts only as all that a line or
    its setting holds, and a plain keyword only in a file that has no names of suites.
    """
    tokens = [token.strip(".") for token in _TOKEN.findall(line)]
    sure = [token for token in tokens if _is_surely_one(token)]
    parts = [token for token in tokens if _has_operator(token) or _is_known(token)]
    values = tokens[1:] if tokens and "cipher" in tokens[0].lower() else tokens
    is_all = [value for value in values if value.strip(":-")] == parts and any(
        _has_operator(part) or (_KEYWORD.fullmatch(part) and not among_names) for part in parts
    )
    # OpenSSL takes blanks and commas for colons.
    taken = {*sure, *parts} if sure or is_all else ()
    return ":".join(token for token in tokens if token in taken)


def expand(text: str, note: Callable[[str], None]) -> Selection:
    """As if the output of `openssl ciphers` had been passed."""
    words, shown = _words(text), text if len(text) <= 60 else f"{text[:57]}..."
    adding = [word for word in dict.fromkeys(words) if word[0] not in "!+-@"]
    # A string chooses among the suites up to TLS 1.2, and those of TLS 1.3 are always listed.
    named = {word: selection.select(word).named for word in adding if _is_openssl_name(word)}
    keywords = [word for word in adding if word not in named]
    if len(keywords) > MOST_KEYWORDS:
        raise InputError(f"'{shown}' has more than the limit of {MOST_KEYWORDS} keywords.")
    idle = [word for word in keywords if not _older_ids(word)]
    if ours := [word for word in idle if selection.try_select(word)]:
        raise InputError(
            f"'{shown}' is a cipher string of OpenSSL, which does not know '{ours[0]}'. "
            "Spell it as `openssl ciphers` does, or choose it with a --suites of its own."
        )
    known = _ids(_EVERYTHING) if named else frozenset()
    idle += [word for word, ids in named.items() if not ids <= known]
    listed = _ids(":".join(words))
    if not _older_ids(":".join(words)) & catalogue().keys():
        raise InputError(
            f"this machine's `openssl ciphers` finds no suite of mbedTLS in '{shown}'. "
            "Give the whole cipher string on one line, or name the suites."
        )
    ids = frozenset(listed & catalogue().keys())
    tls13 = sum(catalogue()[each].is_tls13 for each in ids)
    remark = f"This machine's `openssl ciphers` makes {len(ids)} suites of '{shown}'"
    if tls13:
        remark += f", {tls13} of them of TLS 1.3"
    if listed != ids:
        remark += f", and {len(listed - ids)} that no mbedTLS has"
    note(f"{remark}. Another OpenSSL may differ.")
    if idle:
        note(f"That OpenSSL has no suite for {', '.join(word[:60] for word in idle)}.")
    return Selection(named=ids)


def _words(text: str) -> list[str]:
    return re.findall(r"@?[^\s,:;@]+", text)


def _is_openssl_name(word: str) -> bool:
    return any(word == suite.openssl_name for suite in catalogue().values())


def _is_known(word: str) -> bool:
    is_shared = word in ("ALL", "RSA", "PSK")
    return bool(is_shared or _KEYWORD.fullmatch(word) or selection.is_name(word))


def _has_operator(word: str) -> bool:
    parts = word.lstrip("!-").split("+")
    return bool(_EXCLUSION.fullmatch(word)) or (parts != [word] and any(map(_is_known, parts)))


def _is_surely_one(token: str) -> bool:
    words = _words(token)
    known = [word for word in words if _is_known(word) or word.startswith("@")]
    if any(_has_operator(word) and (words[1:] or word[0] in "!+-") for word in words):
        return True
    return len(known) > 1 and any(map(_KEYWORD.fullmatch, words))


def _older_ids(string: str) -> frozenset[int]:
    return frozenset(each for each in _ids(string) if each >> 8 != 0x13)


@cache
def _ids(string: str) -> frozenset[int]:
    """Empty if OpenSSL refuses the string."""
    try:
        listing = subprocess.run(
            ["openssl", "ciphers", "-V", "--", string],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_DEADLINE_S,
            check=False,
        ).stdout
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        cause = getattr(error, "strerror", None) or "no answer"
        raise InputError(
            f"a cipher string needs the program `openssl`, which did not run ({cause}). "
            "Install it, or name the suites."
        ) from error
    return frozenset(int(high + low, 16) for high, low in _ID.findall(listing))
