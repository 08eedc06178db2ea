"""Reads `--suites-file`: a plain list, a spreadsheet, C source, or a tool's pasted output."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from tlscost import selection
from tlscost.errors import InputError
from tlscost.selection import Selection
from tlscost.suites import catalogue
from tlscost.text_files import decode, read_bytes

LIMIT_BYTES = 2**20

_COMMENT = re.compile(r"/\*.*?(\*/|$)|(#(?!define)|//).*")
_WORD = re.compile(r"!?[\w*?][\w*?-]*(?:\.\d+)*")
_FIELD_SEPARATOR = re.compile(r"[,;\t|]")
_ID_HEADER = re.compile(r"((cipher)?[ _-]?suite[ _-]?)?id|hex|code|value", re.IGNORECASE)
_NAME_SHAPE = re.compile(r"(MBEDTLS_)?TLS[-_].*WITH.*|.*\w[-_](SHA\d*|MD5|POLY1305)", re.IGNORECASE)
# These stand among the suites of a captured ClientHello, but are only signals.
_SIGNAL = re.compile(r"_SCSV\b|\bGREASE\b", re.IGNORECASE)
_DECORATION = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\*\*+")
_SPACED_NAME = re.compile(
    r"\bTLS( [A-Z]+){1,2} WITH( [A-Z0-9]+){1,3}? (SHA\d*|MD5|CCM( 8)?)\b", re.IGNORECASE
)
_ALGORITHM = re.compile(r"AES|SHA|RSA|PSK|DH|DSA|CBC|GCM|CCM", re.IGNORECASE)
_DASHES = dict.fromkeys(range(0x2010, 0x2016), "-")


@dataclass(frozen=True)
class SuiteList:
    selection: Selection
    skipped_lines: list[int]  # those with words, but no suite


def read_suite_list(path: Path) -> SuiteList:
    text = _plain_text(decode(read_bytes(path, LIMIT_BYTES)))
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as plain text or CSV.")
    lines = [selection.join_byte_pairs(_COMMENT.sub("", line)) for line in text.splitlines()]
    reader = _LineReader(has_names=any(map(selection.is_name, _WORD.findall("\n".join(lines)))))
    chosen, skipped = Selection(), []
    for number, line in enumerate(lines, 1):
        try:
            words = reader.selectors(line)
            for word in dict.fromkeys(words):
                chosen |= selection.select(word)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
        if not words and re.search(r"\w", line):
            skipped.append(number)
    if chosen == Selection():
        raise InputError(f"{path} names no suite. List names or ids, one to a line.")
    return SuiteList(chosen, skipped)


def _plain_text(text: str) -> str:
    """Undoes what terminals, word processors and Markdown do to a name."""
    text = _DECORATION.sub("", unicodedata.normalize("NFKC", text).translate(_DASHES))
    return _SPACED_NAME.sub(lambda name: name[0].replace(" ", "_"), text)


@dataclass
class _LineReader:
    has_names: bool
    id_column: int | None = None

    def selectors(self, line: str) -> list[str]:
        """The words of a line that choose suites. The others are labels."""
        words = _WORD.findall(line)
        fields = [field.strip(" \"'") for field in _FIELD_SEPARATOR.split(line)]
        names = [word for word in dict.fromkeys(words) if _is_meant_as_name(word)]
        if names:
            return names
        if not words or _SIGNAL.search(line):
            return []
        headers = [index for index, field in enumerate(fields) if _ID_HEADER.fullmatch(field)]
        if headers:
            self.id_column = headers[0]
            return []
        if self.id_column is not None and self.id_column < len(fields):
            field = fields[self.id_column].removesuffix(".0")
            if selection.is_id(field):
                return [field]
        if all(map(_is_selector, words)):
            return words
        return self._labelled_selectors(words, fields)

    def _labelled_selectors(self, words: list[str], fields: list[str]) -> list[str]:
        filled = [field for field in fields if field]
        if all(_is_selector(word) or _is_typo(word) for word in words):
            return words
        if self.has_names:
            return []
        hexadecimal = [word for word in words if selection.is_id(word) and "x" in word.lower()]
        whole_fields = [field for field in filled if _is_selector(field)]
        if hexadecimal or len(whole_fields) == 1:
            return hexadecimal or whole_fields
        if whole_fields or selection.is_id(words[0]):
            raise InputError(
                f"cannot tell whether '{(whole_fields or words)[0]}' chooses a suite. Put # "
                "before titles and labels, or head the column of ids with 'id'."
            )
        return []


def _is_selector(word: str) -> bool:
    if selection.is_id(word) or word.startswith("!"):
        return True
    # A row of stars is a ruler, not a glob.
    return bool(word.strip("*?-")) and selection.try_select(word) is not None


def _is_meant_as_name(word: str) -> bool:
    """A misspelt name must be an error; passed over as a label, it would drop a suite unseen."""
    if "*" in word or "?" in word or word.upper().replace("_", "-") in _ciphers():
        return False
    if selection.is_name(word.lstrip("!")) or _NAME_SHAPE.fullmatch(word):
        return True
    return len(re.findall("[-_]", word)) >= 2 and _is_typo(word)


@cache
def _ciphers() -> frozenset[str]:
    """A listing may show a suite's cipher in a column of its own."""
    return frozenset(suite.cipher for suite in catalogue().values())


@lru_cache(maxsize=4096)
def _is_typo(word: str) -> bool:
    is_candidate = re.search("[-_]", word) and _ALGORITHM.search(word)
    return bool(is_candidate and selection.nearest_names(word[:100], 0.85))
