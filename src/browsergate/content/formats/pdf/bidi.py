"""Right-to-left text. A PDF stores letters where they are seen, so their reading order has to be worked out."""

import re
import unicodedata
from itertools import groupby

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_SHAPED = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]+")
_LEADING_MARKS = re.compile(r"^([.,:;!?،؛؟]+)(.+)")
_CLOSING = dict(zip("([{", ")]}", strict=True))
_OPENING = dict(zip(")]}", "([{", strict=True))
_CLOSING_FIRST = re.compile(r"^[)\]}]")
_LAST_BRACKET = re.compile(r"[(\[{](?=\W*$)")
_JOINS_NUMBERS = ".,:/-٫٬"


def is_right_to_left(text: str) -> bool:
    """Whether a third or more of the letters are, since such text often quotes long Latin names."""
    return not text.isascii() and 3 * len(RIGHT_TO_LEFT.findall(text)) >= max(1, sum(map(str.isalpha, text)))


def reading_order(words: list[str]) -> list[str]:
    """The words of a line, given from left to right."""
    if not RIGHT_TO_LEFT.search(text := "".join(words)):
        return words
    # Numbers and marks go with the words around them, and otherwise with the line.
    line = is_right_to_left(text)
    own = [True if RIGHT_TO_LEFT.search(word) else False if any(map(str.isalpha, word)) else None for word in words]
    ways = []
    for at, way in enumerate(own):
        if way is None:
            left = next((each for each in reversed(own[:at]) if each is not None), line)
            right = next((each for each in own[at:] if each is not None), line)
            # A number after a Latin word belongs to it, as in "Windows 11".
            way = left if left == right or (not left and words[at][0].isdigit()) else line
        ways.append(way)
    if not line:
        return _reordered(words, ways, line)
    # The full stop after a number or a Latin word stands to its left.
    words = [word if way else _LEADING_MARKS.sub(r"\2\1", word) for word, way in zip(words, own, strict=True)]
    return _reordered(words, ways, line)


def word_text(glyphs: list[str]) -> str:
    """A word from its glyphs, given from left to right. Digits and Latin letters in it keep their own order."""
    if not RIGHT_TO_LEFT.search(text := "".join(glyphs)):
        return text
    forward = [glyph[0].isalnum() and not RIGHT_TO_LEFT.match(glyph) for glyph in glyphs]
    for at in range(1, len(glyphs) - 1):
        forward[at] |= glyphs[at] in _JOINS_NUMBERS and forward[at - 1] and forward[at + 1]
    text = "".join(_reordered(glyphs, [not each for each in forward], True))
    # Files differ in whether they store a bracket as it is drawn or as it was typed, so its place decides.
    text = _LAST_BRACKET.sub(lambda last: _CLOSING[last[0]], _CLOSING_FIRST.sub(lambda first: _OPENING[first[0]], text))
    return _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text)


def _reordered(parts: list[str], right_to_left: list[bool], whole: bool) -> list[str]:
    runs = [
        [part for part, _ in run][:: -1 if way else 1]
        for way, run in groupby(zip(parts, right_to_left, strict=True), key=lambda pair: pair[1])
    ]
    return [part for run in runs[:: -1 if whole else 1] for part in run]
