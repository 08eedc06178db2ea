"""Strips a suite list of what is surely no choice of suites. Line numbers stay as they were."""

import re
import unicodedata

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
