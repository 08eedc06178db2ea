"""Reads `--suites-file`: a plain list, a spreadsheet, C source, or a tool's pasted output."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from tlscost.errors import InputError
from tlscost.text.files import decode, read_bytes
from tlscost.text.formatting import some
from tlscost.tls import cipher_strings, selection
from tlscost.tls.selection import Selection

LIMIT_BYTES = 2**20
MOST_CIPHER_STRINGS = 16

_WORD = re.compile(r"[\w*?][\w*?-]*(?:\.\d+)*")
_FIELD_SEPARATOR = re.compile(r"[,;\t|]")
_ID_HEADER = re.compile(r"((cipher)?[ _-]?suite[ _-]?)?id|hex|code|value", re.IGNORECASE)
_NAME_HEADER = re.compile(r"(cipher[ _-]?)?(suite|cipher)s?([ _-]?name)?|name", re.IGNORECASE)
_VERDICT_HEADER = re.compile(r"accepted|allowed|enabled|offered|supported|used?", re.IGNORECASE)
_NAME_SHAPE = re.compile(r"(MBEDTLS_)?TLS[-_].*WITH.*|.*\w[-_](SHA\d*|MD5|POLY1305)", re.IGNORECASE)
# These end in a hash as a suite's name does, and have no cipher.
_SIGNATURE = re.compile(
    r"(?<![\w+!-])((RSA|(EC)?DSA|PSS|RSAE|PKCS1|SECP\d+R1|WITH|HMAC)[-_+]){1,4}(SHA\d*|MD5)(?![\w+-])",
    re.IGNORECASE,
)
_ALGORITHM = re.compile(r"AES|SHA|RSA|PSK|DH|DSA|CBC|GCM|CCM", re.IGNORECASE)
# These stand among the suites of a captured ClientHello, but are only signals.
_SIGNAL = re.compile(r"_SCSV\b|\bGREASE\b", re.IGNORECASE)
_END_OF_C_ARRAY = re.compile(r"0|0x0+", re.IGNORECASE)
_REFUSED = (
    r"(rejected|refused|failed|disabled|denied|excluded|forbidden|unsupported"
    r"|not[ _](accepted|allowed|offered|supported|a/v))"
)
# As a scanner or a policy says it: first, last, in a cell of its own, or as a key. Not in a remark.
_REFUSAL = re.compile(
    rf"(?:^|[,;\t|{{(\[._])[ \"'*+-]{{0,99}}{_REFUSED}(?!\W{{1,4}}(false|no)\b)"
    rf"|\b{_REFUSED}\W{{0,9}}$|\b({_VERDICT_HEADER.pattern})\"? ?[:=] ?(false|no)\b"
    r"|(?-i:\.\.\. ?NO\b)",
    re.IGNORECASE,
)
# Below TLS 1.3's, an id in decimal could as well be a rank or a number of bits.
_FIRST_UNMISTAKABLE_ID = 0x1301
# The suites up to here are all broken, and ranks begin here.
_LAST_LIKELY_RANK = 10

_LABELS = "lines without a suite, read as labels"
_REFUSED_LINES = "lines with a suite that is rejected or turned off, left out"
_COMMENTS = "lines that begin with ';', read as comments"
_NUMBERS = "numbers beside a suite, read as labels and not as ids"
_GUESSED_IDS = "numbers beside a suite, read as the ids of more suites"
_FAMILIES = "read as all the suites of that kind"
_FOREIGN = "skipped, since no mbedTLS has them"


def read_suite_list(path: Path, note: Callable[[str], None]) -> Selection:
    """`note` is told of all that was skipped or guessed."""
    text = decode(read_bytes(path, LIMIT_BYTES))
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as plain text or CSV.")
    lines = [selection.join_byte_pairs(line) for line in _plain_lines(text)]
    reader = _ListReader(path, lines)
    chosen = Selection()
    for string, number in reader.cipher_strings.items():
        with _at(path, number):
            chosen |= cipher_strings.expand(string, note)
    for word, number in reader.selectors().items():
        with _at(path, number):
            chosen |= selection.select(word)
    for what, items in reader.remarks.items():
        note(f"{path}: {what}: {some(list(dict.fromkeys(items)))}.")
    if chosen == Selection():
        raise InputError(f"{path} names no suite of mbedTLS. List names or ids, one to a line.")
    return chosen


@contextmanager
def _at(path: Path, number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {number}: {error}") from error


@dataclass(frozen=True)
class _ListedRow:
    number: int
    words: list[str]  # those that may choose suites
    is_below_heading: bool

    @property
    def doubtful(self) -> list[str]:
        return [w for w in self.words if w.isdecimal() and float(w) < _FIRST_UNMISTAKABLE_ID]

    @property
    def sure_ids(self) -> set[int]:
        found = map(selection.try_select, set(self.words).difference(self.doubtful))
        return {suite_id for each in found if each for suite_id in each.named}


class _ListReader:
    """Sorts a file's lines into rows of suites, cipher strings and what is only remarked on."""

    def __init__(self, path: Path, lines: list[str]) -> None:
        self.cipher_strings: dict[str, int] = {}
        self.remarks: dict[str, list[object]] = defaultdict(list)
        self._rows: list[_ListedRow] = []
        self._has_names = any(map(selection.is_name, _WORD.findall("\n".join(lines))))
        self._headings: list[str] = []
        self._refused_depth: int | None = None  # the indentation of a heading such as `rejected:`
        has_semicolons = any(re.search(r"[^\s;];.*[\w;]|^;\S+;", line[:1000]) for line in lines)
        for number, line in enumerate(lines, 1):
            if line.lstrip().startswith(";") and re.search(r"\w", line) and not has_semicolons:
                self.remarks[_COMMENTS].append(number)
            elif line.strip():
                with _at(path, number):
                    self._read(number, line)

    def selectors(self) -> dict[str, int]:
        """Each with its line. In a table of one suite to a row, small numbers are other columns."""
        counts = [(len(row.sure_ids), bool(row.doubtful)) for row in self._rows]
        is_table = all(sure <= 1 for sure, _ in counts)
        has_column = counts.count((1, True)) > 1
        chosen: dict[str, int] = {}
        for row in self._rows:
            ids, doubtful = row.sure_ids, set(row.doubtful)
            has_name = any(map(selection.is_name, row.words))
            for word in dict.fromkeys(row.words):
                if selection.is_foreign(word):
                    self.remarks[_FOREIGN].append(word)
                    continue
                if word in doubtful and ids and float(word) not in ids:
                    is_rank = has_name and len(ids) == 1 and float(word) <= _LAST_LIKELY_RANK
                    if is_rank or (is_table and (has_column or row.is_below_heading)):
                        self.remarks[_NUMBERS].append(word)
                        continue
                    if has_name:
                        self.remarks[_GUESSED_IDS].append(word)
                elif self._has_names and word.upper() in ("ALL", "RSA", "PSK"):
                    self.remarks[_FAMILIES].append(word)
                chosen.setdefault(word, row.number)
        return chosen

    def _read(self, number: int, line: str) -> None:
        without_signatures = _SIGNATURE.sub(" ", line)
        string = cipher_strings.found_in(without_signatures, among_names=self._has_names)
        if string and without_signatures != line:  # `RSA+SHA256` is then a part of it
            string = cipher_strings.found_in(line, among_names=self._has_names) or string
        fields = [field.strip(" \"'") for field in _FIELD_SEPARATOR.split(line)]
        if string:
            words = [word for word in _WORD.findall(string) if _is_meant_as_name(word)]
        else:
            words = self._words(without_signatures, fields)
        if self._is_refused(line, fields, words or _WORD.findall(string)):
            self.remarks[_REFUSED_LINES].append(number)
        elif string:
            # OpenSSL would pass over a misspelt name.
            for word in words:
                if not (selection.is_foreign(word) or _SIGNATURE.fullmatch(word)):
                    selection.select(word)
            self.cipher_strings.setdefault(string, number)
            if len(self.cipher_strings) > MOST_CIPHER_STRINGS:
                raise InputError(f"that is over the limit of {MOST_CIPHER_STRINGS} cipher strings.")
        elif words:
            self._rows.append(_ListedRow(number, words, len(self._headings) > 1))
        elif re.search(r"\w", line):
            self.remarks[_LABELS].append(number)

    def _is_refused(self, line: str, fields: list[str], words: list[str]) -> bool:
        """Whether its suites are turned down: by itself, by its column, or by a heading above."""
        depth, refusal = len(line) - len(line.lstrip()), _REFUSAL.search(line)
        # A list may be as far left as its heading, but then its lines begin with their suites.
        is_item = bool(words) and _WORD.findall(line)[0] in words
        if self._refused_depth is not None and depth <= self._refused_depth and not is_item:
            self._refused_depth = None
        if not words:
            if refusal and self._refused_depth is None and line.rstrip().endswith((":", "[", "{")):
                self._refused_depth = depth
            return False
        if refusal:
            before, after = line[: refusal.start()], line[refusal.end() :]
            sides = [set(words).intersection(_WORD.findall(side)) for side in (before, after)]
            if all(sides) or (len(sides[0]) > 3 and not after.strip(" )]\"'")):
                raise InputError(
                    "cannot tell which of its suites are turned down. Put each on its own line."
                )
        verdicts = self._below(_VERDICT_HEADER, fields)
        is_off = any(verdict.lower() in ("no", "n", "false", "off", "0") for verdict in verdicts)
        return bool(refusal) or is_off or self._refused_depth is not None

    def _below(self, heading: re.Pattern[str], fields: list[str]) -> list[str]:
        pairs = zip(self._headings, fields, strict=False)
        return [field for title, field in pairs if heading.fullmatch(title)]

    def _words(self, line: str, fields: list[str]) -> list[str]:
        """The words of a line that may be meant to choose suites. The others are labels."""
        words = [word for word in _WORD.findall(line) if not _END_OF_C_ARRAY.fullmatch(word)]
        if names := [word for word in dict.fromkeys(words) if _is_meant_as_name(word)]:
            others = set(words).difference(names)
            is_mixed_list = all(map(selection.try_select, others))
            return _without_descriptions(words if is_mixed_list else names, line)
        is_heading = (
            len(words) == 1 and line.rstrip().endswith(":") and not selection.is_id(words[0])
        )
        if not words or is_heading or _SIGNAL.search(line):
            return []
        is_header = any(_ID_HEADER.fullmatch(f) or _NAME_HEADER.fullmatch(f) for f in fields)
        if is_header and not any(map(selection.is_id, fields)):
            self._headings = fields
            return []
        cells = [*self._below(_ID_HEADER, fields), *self._below(_NAME_HEADER, fields)]
        if ids := [c for cell in cells if selection.is_id(c := cell.removesuffix(".0"))]:
            return ids[:1]
        if len(self._headings) == len(fields) > 1:
            # What stands in another column, as a priority does, is no suite.
            words = [w for w in words if not w.isdecimal() or float(w) >= _FIRST_UNMISTAKABLE_ID]
            fields = [field for field in fields if field in words]
        if all(_is_selector(word) or _is_typo(word) for word in words):
            return words
        if not self._has_names:
            return _labelled_selectors(words, fields)
        return words[:1] if words[0].lower().startswith("0x") else []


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
_DECORATION = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\*\*+|\\(?=[-_+.!*|()\[\]])")
_SPACED_NAME = re.compile(
    r"\bTLS( [A-Z]+){1,2} WITH( [A-Z0-9]+){1,3}? (SHA\d*|MD5|CCM( 8)?)\b", re.IGNORECASE
)
_COMMENT = re.compile(
    r"<!--(?s:.*?)(-->|\Z)|~~[^~\n]+~~|"
    r"/\*(?s:.*?)(\*/|\Z)|#\s*if\s+0\b(?s:.*?)(#\s*(else|endif)|\Z)|(#(?!define)|//).*"
)
_LIST_MARKER = re.compile(r"^(\s*)(\d+[.)]|\*)\s")
_LEADING_NUMBER = re.compile(r"^[\s|\"]*(\d{1,6})\"?(?=[\s,;:|])")


def _plain_lines(text: str) -> list[str]:
    """Without colour codes, Markdown, comments, disabled C code and row numbers."""
    text = "\n".join(unicodedata.normalize("NFKC", text).translate(_DASHES).splitlines())
    text = _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)
    text = _SPACED_NAME.sub(lambda name: name[0].replace(" ", "_"), _DECORATION.sub("", text))
    return _without_row_numbers([_LIST_MARKER.sub(r"\1 ", line) for line in text.split("\n")])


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
