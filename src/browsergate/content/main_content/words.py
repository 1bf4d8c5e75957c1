"""The characters and words of a page's blocks, counted all at once.

The model knows no language. It sees classes of characters, how far blocks share their words, and a few cue words such
as "comments" and "related", each of which stands for its translations.
"""

from functools import cache
from string import ascii_uppercase, digits

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Indices = NDArray[np.intp]

# Class 0 is every other character, which is mostly lower-case letters. The last class is for Chinese, Japanese and
# Korean, where a character says about as much as three letters.
_MARKS = (
    *(" \n\t\xa0", digits, ascii_uppercase, ",，、،;", ".。।۔", "?!？！؟", ":：", "$€£¥₹", "\"“”„«「」'’"),
    *("|/·•–—-", "…»→›>", "©@#%", "()[]（）"),
)
CLASSES = len(_MARKS) + 2
CURRENCY, DENSE = _MARKS.index("$€£¥₹") + 1, CLASSES - 1
# A word is known by its first letters, so that its inflections count as the same word.
_STEM_LENGTH = 6
# Of a very long text, this many characters at each end stand for the whole.
_SAMPLE = 2_000
_MULTIPLIER = 1_000_003
_MIN_TOPIC_LETTERS = 4
# Most alphabets with capitals end here, and general punctuation and symbols lie in this range.
_CASED, _SYMBOLS = 0x700, slice(0x2000, 0x3040)


class PageWords:
    """The words of a list of texts, none of which may be empty."""

    def __init__(self, texts: list[str]) -> None:
        classes, letters = _character_tables()
        self.lengths = np.fromiter(map(len, texts), np.intp, len(texts))
        lengths = np.minimum(self.lengths, 2 * _SAMPLE)
        texts = [text if len(text) <= 2 * _SAMPLE else text[:_SAMPLE] + text[-_SAMPLE:] for text in texts]
        joined = " ".join(["", *texts, " " * _STEM_LENGTH])
        codes = np.minimum(np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32), 0xFFFF)
        kind, letter = classes.take(codes), letters.take(codes)
        ends = np.cumsum(lengths + 1)
        owner = np.repeat(np.arange(len(texts)), lengths + 1)
        counts = np.bincount(owner * CLASSES + kind[1 : ends[-1] + 1], minlength=len(texts) * CLASSES)
        # For each class of character, how many each text has; then the class of each text's first and last one.
        self.class_counts = floats(counts.reshape(-1, CLASSES).T * (self.lengths / lengths))
        self.first_class, self.last_class = kind[ends - lengths], kind[ends - 1]

        # Scripts without spaces give a word for each pair of characters.
        dense, is_letter = kind == DENSE, letter > 0
        starts = np.flatnonzero(is_letter[1:] & (dense[1:] | dense[:-1] | ~is_letter[:-1])) + 1
        stems = letter.take(starts + np.arange(_STEM_LENGTH)[:, None])
        stems[2] *= ~dense[starts]
        for row in range(2, _STEM_LENGTH):
            stems[row] *= stems[row - 1] > 0
        # For each word: its hash, the text that it is in, its distance from that text's start, and whether it is
        # long enough to say something of the subject.
        self.hashes: Indices = _MULTIPLIER ** np.arange(_STEM_LENGTH) @ stems
        self.text: Indices = owner[starts - 1]
        self.offset: Indices = starts - (ends - lengths)[self.text]
        self.is_topic: NDArray[np.bool_] = (stems[_MIN_TOPIC_LETTERS - 1] > 0) | dense[starts]

    def cues(self, lines: str) -> Indices:
        """For each word, the number of the line that lists it, or -1."""
        hashes, cues = _cue_table(lines)
        found = np.searchsorted(hashes, self.hashes) % len(hashes)
        return np.where(hashes[found] == self.hashes, cues[found], -1)


@cache
def _character_tables() -> tuple[NDArray[np.uint8], NDArray[np.uint16]]:
    """By code point: its class, and its lower-case form or 0 if it is no letter."""
    classes, letters = np.zeros(0x10000, np.uint8), np.arange(0x10000, dtype=np.uint16)
    letters[:_CASED] = [ord(each.lower()[0]) * each.isalpha() for each in map(chr, range(_CASED))]
    letters[_SYMBOLS] = letters[0xD7B0:] = 0
    classes[0x3040:0xD7B0] = DENSE
    for number, marks in enumerate(_MARKS, 1):
        classes[list(map(ord, marks))] = number
    return classes, letters


@cache
def _cue_table(lines: str) -> tuple[Indices, Indices]:
    """The hashes of the cue words and their translations in order, and the cue that each stands for."""
    words = PageWords(lines.splitlines())
    order = np.argsort(words.hashes)
    # The last character of a pair also comes out as a word of its own, which is no cue.
    order = order[words.hashes[order] > 0xFFFF]
    return words.hashes[order], words.text[order]


def floats(values: object) -> Floats:
    return np.asarray(values, np.float32)
