"""Finds the few texts of a page that mention some words, so that only those are read closely."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

from browsergate.extract.language.vocabulary import fold
from browsergate.extract.page.parsed_page import ParsedPage

# A shorter word stands inside many others, and counts only at the start of a word that is little longer.
_MIN_INNER = 4


class WordSearch:
    def __init__(self, texts: Iterable[str]) -> None:
        folded = [fold(text) for text in texts]
        self._text, self._starts = (
            "\n".join(["", *folded]),
            [*accumulate((len(text) + 1 for text in folded), initial=1)],
        )

    def having(self, stems: Iterable[str]) -> list[int]:
        """The positions of the texts that contain any of some lower-case stems, in order."""
        found, text = set(), self._text
        for stem in stems:
            at = text.find(stem)
            while at >= 0:
                if len(stem) >= _MIN_INNER or not stem.isascii() or _opens_a_short_word(text, at, len(stem)):
                    found.add(number := bisect_right(self._starts, at) - 1)
                    at = self._starts[number + 1] - 1
                at = text.find(stem, at + 1)
        return sorted(found)


def _opens_a_short_word(text: str, at: int, length: int) -> bool:
    return not (text[at - 1].isalpha() or text[at : at + length + 4].ljust(length + 4).isalpha())


def in_lines(page: ParsedPage) -> WordSearch:
    return WordSearch(line.live for line in page.outline.lines if page.json is None)
