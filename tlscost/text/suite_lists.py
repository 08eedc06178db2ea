"""Reads `--suites-file`: a plain list, a spreadsheet, C source, or a tool's pasted output."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from tlscost.errors import InputError
from tlscost.text.files import decode, read_bytes
from tlscost.tls import selection
from tlscost.tls.selection import Selection

LIMIT_BYTES = 2**20

_WORD = re.compile(r"[\w*?][\w*?-]*(?:\.\d+)*")
_FIELD_SEPARATOR = re.compile(r"[,;\t|]")
_CIPHER_STRING = re.compile(r"[\w!+:-]+")
_ID_HEADER = re.compile(r"((cipher)?[ _-]?suite[ _-]?)?id|hex|code|value", re.IGNORECASE)
_NAME_SHAPE = re.compile(r"(MBEDTLS_)?TLS[-_].*WITH.*|.*\w[-_](SHA\d*|MD5|POLY1305)", re.IGNORECASE)
_ALGORITHM = re.compile(r"AES|SHA|RSA|PSK|DH|DSA|CBC|GCM|CCM", re.IGNORECASE)
# These stand among the suites of a captured ClientHello, but are only signals.
_SIGNAL = re.compile(r"_SCSV\b|\bGREASE\b", re.IGNORECASE)
_END_OF_C_ARRAY = re.compile(r"0|0x0+", re.IGNORECASE)


@dataclass(frozen=True)
class SuiteList:
    selection: Selection
    skipped_lines: list[int]  # those with words, but no suite
    foreign_suites: list[str]  # real suites that no mbedTLS has


def read_suite_list(path: Path) -> SuiteList:
    text = decode(read_bytes(path, LIMIT_BYTES))
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as plain text or CSV.")
    lines = [selection.join_byte_pairs(line) for line in plain_lines(text)]
    reader = _LineReader(has_names=any(map(selection.is_name, _WORD.findall("\n".join(lines)))))
    chosen, skipped, foreign = Selection(), [], []
    for number, line in enumerate(lines, 1):
        try:
            words = reader.selectors(line)
            for word in dict.fromkeys(words):
                if selection.is_foreign(word):
                    foreign.append(word)
                else:
                    chosen |= selection.select(word)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
        if not words and re.search(r"\w", line):
            skipped.append(number)
    if chosen == Selection():
        raise InputError(f"{path} names no suite of mbedTLS. List names or ids, one to a line.")
    return SuiteList(chosen, skipped, list(dict.fromkeys(foreign)))


@dataclass
class _LineReader:
    has_names: bool
    id_column: int | None = None

    def selectors(self, line: str) -> list[str]:
        """The words of a line that are meant to choose suites. The others are labels."""
        words = [word for word in _WORD.findall(line) if not _END_OF_C_ARRAY.fullmatch(word)]
        fields = [field.strip(" \"'") for field in _FIELD_SEPARATOR.split(line)]
        if operators := _openssl_operators(line):
            return operators
        if names := [word for word in dict.fromkeys(words) if _is_meant_as_name(word)]:
            is_mixed_list = all(word in names or selection.try_select(word) for word in words)
            return _without_descriptions(words if is_mixed_list else names, line)
        is_heading = (
            len(words) == 1 and line.rstrip().endswith(":") and not selection.is_id(words[0])
        )
        if not words or is_heading or _SIGNAL.search(line):
            return []
        headers = [index for index, field in enumerate(fields) if _ID_HEADER.fullmatch(field)]
        if headers:
            self.id_column = headers[0]
            return []
        if self.id_column is not None and self.id_column < len(fields):
            field = fields[self.id_column].removesuffix(".0")
            if selection.is_id(field):
                return [field]
        if all(_is_selector(word) or _is_typo(word) for word in words):
            return words
        if not self.has_names:
            return _labelled_selectors(words, fields)
        return words[:1] if words[0].lower().startswith("0x") else []


def _openssl_operators(line: str) -> list[str]:
    """Read as labels, these would turn an exclusion into a choice."""
    for string in _CIPHER_STRING.findall(line):
        chooses = any(_is_selector(word) for word in _WORD.findall(string))
        operators = [part for part in string.split(":") if selection.is_openssl_syntax(part)]
        if chooses and operators:
            return operators
    return []


def _without_descriptions(words: list[str], line: str) -> list[str]:
    """A row about one suite may show its key exchange or cipher, which can look like a name."""
    if re.search(r"\w:\w", line):  # a cipher string is no such row
        return words
    names = [word for word in words if selection.is_name(word)]
    if not names:
        return words
    (suite,) = selection.select(names[0]).among(())
    descriptions = {suite.key_exchange, *suite.key_exchange.split("-"), suite.cipher}
    return [w for w in words if w == names[0] or w.upper().replace("_", "-") not in descriptions]


def _labelled_selectors(words: list[str], fields: list[str]) -> list[str]:
    hexadecimal = [word for word in words if selection.is_id(word) and "x" in word.lower()]
    whole_fields = [field for field in fields if _is_selector(field)]
    if hexadecimal or len(whole_fields) == 1:
        return hexadecimal or whole_fields
    if whole_fields or selection.is_id(words[0]):
        raise InputError(
            f"cannot tell whether '{(whole_fields or words)[0]}' chooses a suite. Put # "
            "before titles and labels, or head the column of ids with 'id'."
        )
    return []


def _is_selector(word: str) -> bool:
    # A lone star is a bullet, not a glob.
    return selection.is_id(word) or bool(word.strip("*?-") and selection.try_select(word))


def _is_meant_as_name(word: str) -> bool:
    """A misspelt name must be an error; passed over as a label, it would drop a suite unseen."""
    if "*" in word or "?" in word:
        return False
    if selection.is_name(word) or _NAME_SHAPE.fullmatch(word):
        return True
    return len(re.findall("[-_]", word)) >= 2 and _is_typo(word)


@lru_cache(maxsize=4096)
def _is_typo(word: str) -> bool:
    if not _ALGORITHM.search(word):
        return False
    return "*" in word or bool(
        re.search("[-_]", word) and selection.nearest_names(word[:100], 0.85)
    )


_DASHES = dict.fromkeys(range(0x2010, 0x2016), "-")
_DECORATION = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\*\*+|\\(?=_)")
_SPACED_NAME = re.compile(
    r"\bTLS( [A-Z]+){1,2} WITH( [A-Z0-9]+){1,3}? (SHA\d*|MD5|CCM( 8)?)\b", re.IGNORECASE
)
_COMMENT = re.compile(
    r"/\*(?s:.*?)(\*/|\Z)|#\s*if\s+0\b(?s:.*?)(#\s*(else|endif)|\Z)|(#(?!define)|//).*"
)
_LIST_MARKER = re.compile(r"^\s*(\d+[.)]|\*)\s")
_LEADING_NUMBER = re.compile(r"^[\s|\"]*(\d{1,6})\"?(?=[\s,;:|])")


def plain_lines(text: str) -> list[str]:
    """Without colour codes, Markdown, comments, disabled C code and row numbers."""
    text = "\n".join(unicodedata.normalize("NFKC", text).translate(_DASHES).splitlines())
    text = _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)
    text = _SPACED_NAME.sub(lambda name: name[0].replace(" ", "_"), _DECORATION.sub("", text))
    return _without_row_numbers([_LIST_MARKER.sub("", line) for line in text.split("\n")])


def _without_row_numbers(lines: list[str]) -> list[str]:
    """Small ids look like row numbers, but no row's number exceeds that of its line."""
    leading = {
        n: match for n, line in enumerate(lines, 1) if (match := _LEADING_NUMBER.match(line))
    }
    labelled = [n for n, match in leading.items() if re.search(r"\w", match.string[match.end() :])]
    if len(labelled) < 2 or any(int(leading[n][1]) > n for n in labelled):
        return lines
    return [
        line[leading[n].end() :] if n in leading and int(leading[n][1]) <= n else line
        for n, line in enumerate(lines, 1)
    ]
