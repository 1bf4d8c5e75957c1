"""Positioned text. Coordinates are in points, with y growing upwards, on a page turned so that its text is upright."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from browsergate.content.formats.pdf.bidi import reading_order

# In line heights.
CELL_GAP = 0.7
_SAME_LINE = 0.45

BULLET = re.compile(r"[•◦▪●\uf0b7]\s*")
ITEM = re.compile(r"[-–*] |\d+[.)] ")
# The row of dots that leads to a page number or a price.
_LEADER = re.compile(r"(?: ?\.){5,} ?")
DOTS = " … "
SOFT_HYPHEN = "\u00ad"
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")


class Bounds(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top


class Word(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    height: float

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.bottom + self.height / 2


@dataclass(frozen=True)
class PdfLine:
    """Words on one baseline, from left to right."""

    words: list[Word]

    @cached_property
    def bottom(self) -> float:
        return self._longest.bottom

    @cached_property
    def height(self) -> float:
        return self._longest.height

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right

    @cached_property
    def text(self) -> str:
        text = " ".join(reading_order([word.text for word in self.words]))
        return _LEADER.sub(DOTS, text) if text.count(".") > 4 else text

    @cached_property
    def cells(self) -> list["PdfLine"]:
        """Runs of words with wide gaps between them. A bullet or item number belongs to the text after it."""
        runs = [[self.words[0]]]
        gap = CELL_GAP * self.height
        for before, word in pairwise(self.words):
            if word.left - before.right > gap and not (before is self.words[0] and _is_marker(before.text)):
                runs.append([])
            runs[-1].append(word)
        return [PdfLine(run) for run in runs] if len(runs) > 1 else [self]

    @cached_property
    def is_monospaced(self) -> bool:
        widths = [(word.right - word.left) / len(word.text) for word in self.words if word.text.isascii()]
        return len(widths) > 1 and max(widths) < 1.03 * min(widths) and not self.text.replace(" ", "").isdigit()

    @cached_property
    def _longest(self) -> Word:
        """It stands for the line, which may begin with a footnote mark or a large initial."""
        return max(self.words, key=lambda word: len(word.text))


def on_one_line(one: Word, other: Word) -> bool:
    apart = abs(one.bottom + one.height / 2 - other.bottom - other.height / 2)
    return apart < _SAME_LINE * max(one.height, other.height)


def lines_of(words: Iterable[Word]) -> list[PdfLine]:
    """Joins the words that follow one another on a baseline, and keeps their order otherwise."""
    runs: list[list[Word]] = []
    for word in words:
        if runs and on_one_line(runs[-1][-1], word):
            runs[-1].append(word)
        else:
            runs.append([word])
    return [PdfLine(sorted(run, key=lambda word: word.left)) for run in runs]


def lines_from_top(words: Iterable[Word]) -> list[PdfLine]:
    """The lines that these words make, whatever order they were drawn in."""
    return lines_of(sorted(words, key=lambda word: -word.centre[1]))


def spans_of(lines: Iterable[PdfLine], gap: float = 0) -> list[tuple[float, float]]:
    """The stretches of the page's width that these lines cover, with more than `gap` between them."""
    return merged(((line.left, line.right) for line in lines), gap)


def merged(stretches: Iterable[tuple[float, float]], gap: float) -> list[tuple[float, float]]:
    spans: list[tuple[float, float]] = []
    for start, end in sorted(stretches):
        if spans and start <= spans[-1][1] + gap:
            spans[-1] = spans[-1][0], max(spans[-1][1], end)
        else:
            spans.append((start, end))
    return spans


def joined(first: str, second: str) -> str:
    """Text that a line break divided."""
    if first.endswith(SOFT_HYPHEN):
        # A hyphen before a capital or a digit is part of the word, as in "non-ASCII".
        return first[:-1] + ("" if second[:1].islower() else "-") + second
    return first + second if is_unspaced(first[-1:] + second[:1]) else f"{first} {second}".strip()


def is_unspaced(text: str) -> bool:
    """Whether the text has Chinese or Japanese in it, which put no spaces between words."""
    return _UNSPACED.search(text) is not None


def _is_marker(text: str) -> bool:
    return bool(BULLET.fullmatch(text) or ITEM.fullmatch(f"{text} "))
