"""Breaks prose into lines."""

import re

WIDTH = 100
# An item of a list, or a label of a word or two, after any indentation.
_LEAD = re.compile(r" *(?:- |[A-Z][\w-]*(?: [\w-]+)?: +)?")
_LONGEST_LABEL = 16
# A number belongs with its unit, and these words with what follows them.
_NO_BREAK = r"(?<=\d) (?=(?:[kMG]|[kMmµn]?(?:B|s|Hz|J|A))\b)|(?<=TLS) (?=\d)|(?<=Default:) (?=\S)"
# What stands in backticks is there to be copied.
_PIECE = re.compile(rf"( *)((?:`[^`]*`|{_NO_BREAK}|[^ ])+)")


def wrapped(text: str, width: int = WIDTH, *, hanging: bool = True) -> list[str]:
    """Later lines hang under the text of `Label: text` and `- text`. No word or path is split."""
    if len(text) <= width:
        return [text]
    lead = _LEAD.match(text if hanging else "")
    assert lead
    hang = lead.end() if lead.end() <= _LONGEST_LABEL else len(text) - len(text.lstrip()) + 2
    lines = [""]
    for gap, piece in _PIECE.findall(text):
        if len(lines[-1]) > hang and len(lines[-1] + gap + piece) > width:
            lines.append(" " * hang + piece)
        else:
            lines[-1] += gap + piece
    return lines
