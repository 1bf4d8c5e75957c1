"""Proposes lists that are written out in a sentence, such as "We run in Paris, Ohio and Tokyo"."""

import re
from collections.abc import Iterator

from browsergate.extract.language import concepts
from browsergate.extract.language.places import could_lie_in, kind_of_place, names_a_place
from browsergate.extract.lists.records import Group, Record, fragment, lead_in
from browsergate.extract.page import ParsedPage, TextLine

_SENTENCE = re.compile(r"(?:(?<=[^A-Z\s][.!?])|(?<=[A-Z]{2}\.)) (?=[A-ZÀ-Ý])|; (?=[a-z]+ [a-z])")
_AND = r"(?:and|or|&|und|oder|sowie|et|ou|y|e|en) "
_SEPARATOR = re.compile(rf"(?:(?:,(?!\d{{3}})|[;、，]| [·•|/])\s*(?:{_AND})?| {_AND})(?:the )?(?![^()]{{0,60}}\))")
# A name is some capitalised words or a code, with a note in brackets.
_WORD = r"(?:[A-ZÀ-Ý][\w.+#'’-]*|[a-z]+(?:-[a-z]+)*-?\d\w*|[a-z]{2,3}-[a-z]+|i[A-Z]\w*)"
_NAME = rf"{_WORD}(?: (?:(?:de|of|am|del) )?(?:{_WORD}|\d[\w.]*)){{0,4}}(?: \([^(),]{{1,40}}\))?"
_NAMES = re.compile(rf"(?<![\w-]){_NAME}(?:(?:{_SEPARATOR.pattern}|, (?:{_AND})?){_NAME})*")
# A few examples are not the list.
_PARTIAL = re.compile(r"\b(?:including|such as|and (?:\d+ |many )?(?:more|others?)|etc|e\.g|u\. ?a)\b|more,|\?$")
_INTRODUCES_A_PLACE = re.compile(r"(?:\bin|:|\bis) (?:the )?$")
_MAX_LINE = 3_000


def enumerations(page: ParsedPage, line: TextLine) -> Iterator[Group]:
    """The lists that one line writes out. A known place counts alone, as in "We also run in Mumbai"."""
    if line.style.chrome or line.style.quoted or line.style.heading or len(line.live) > _MAX_LINE:
        return
    for sentence in _SENTENCE.split(line.live.removeprefix("A: ")):
        for caption, names in () if _PARTIAL.search(sentence) else _runs(sentence.rstrip(".!")):
            records = [Record([fragment(line, name)]) for name in names]
            caption = caption.strip() or lead_in(page.outline.lines, line.index)
            origin = "sentence" if len(names) > 1 else "lone place"
            yield Group("sentence", records, origin, "sentence", caption, line.headings, line.index, line.index + 1)


def _runs(sentence: str) -> Iterator[tuple[str, list[str]]]:
    """Each run of names in a sentence, with the words before it and the rest of its clause."""
    label, _, rest = sentence.partition(": ")
    if len(names := names_in(rest)) > 1 and all(name.partition(" (")[0].count(" ") < 4 for name in names):
        # "None found, add some" lists nothing.
        yield from [] if "no" in concepts(names[0]) else [(label, names)]
        return
    for run in _NAMES.finditer(sentence):
        before, names = sentence[: run.start()], names_in(run[0])
        after = re.split(",| — | with | but ", sentence[run.end() :], maxsplit=1)[0]
        if len(names) > 1 or (_INTRODUCES_A_PLACE.search(before[-10:]) and names_a_place(run[0])):
            yield f"{before.rstrip()} {after}", names


def names_in(text: str) -> list[str]:
    """The items of a text that is only a list. "Bosnia and Herzegovina" and "Sydney, Australia" are one each."""
    names: list[str] = []
    for name in filter(None, map(str.strip, _SEPARATOR.split(text))):
        if names and kind_of_place(both := f"{names[-1]} and {name}") and both in text:
            names[-1] = both
        else:
            names.append(name)
    pairs = [f"{inner}, {outer}" for inner, outer in zip(names[::2], names[1::2], strict=False)]
    # With commas alone, "Frankfurt, Ireland, Tokyo, Oregon" may well be four places.
    parted = len(names) % 2 == 0 and (len(pairs) == 1 or ", ".join(pairs) not in text)
    nested = all(map(could_lie_in, names[::2], names[1::2])) and all(pair in text for pair in pairs)
    return pairs if parted and nested else names
