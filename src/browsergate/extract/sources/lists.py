"""Lists: marked up as such, drawn as a row of like boxes, or written out in a sentence."""

import re
from collections.abc import Iterator
from itertools import groupby

from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.sources.facts import Fact
from browsergate.extract.sources.outline import Box, Line, Outline
from browsergate.extract.sources.prices import is_price_tag, prices_in, stand_in
from browsergate.extract.sources.records import Record, Series, lead_in, name_fact

_SENTENCE = re.compile(r"(?<=[^A-Z\s][.!?]) (?=[A-ZÀ-Ý])")
_AND = r"and|or|&|und|oder|sowie|et|ou|y|e|en"
_SEPARATOR = re.compile(rf"(?:[,;、]| [·•|/])\s*(?:(?:{_AND}) )?(?![^()]{{0,60}}\))")
_LAST = re.compile(rf" (?:{_AND}) (?![^()]{{0,60}}\))")
# A name: capitalised words or a code, with a note in brackets.
_WORD = r"(?:[A-ZÀ-Ý][\w.+#'’-]*|[a-z]+(?:-[a-z]+)*-?\d\w*|[a-z]{2,3}-[a-z]+|i[A-Z]\w*)"
_NAME = rf"{_WORD}(?: (?:(?:de|of|am|del) )?(?:{_WORD}|\d[\w.]*)){{0,4}}(?: \([^()]{{1,40}}\))?"
_NAME_AT_END = re.compile(rf"(?<= ){_NAME}$")
_NAME_AT_START = re.compile(rf"(?:the )?({_NAME})")
# A few examples are not the list.
_PARTIAL = re.compile(r"\b(?:including|such as|and (?:\d+ |many )?(?:more|others?)|etc|e\.g|unter anderem)\b")
_DASH = re.compile(r" [–—-] |: ")
_LONGEST_SENTENCE = 1_000


def lists(page: Outline) -> Iterator[Series]:
    for box in page.root.walk():
        for items in _items(box, page):
            if not items or (first := page.lines[items[0].start]).setting.chrome or first.setting.quoted:
                continue
            records = [_item(page.within(item), page.decimal_comma) for item in items]
            caption = _parent_item(page, box) or lead_in(page.lines, items[0].start)
            yield Series("list", records, caption, first.headings, items[0].start, items[-1].end, items[0].tag)
    for line in page.lines:
        if not (line.setting.chrome or line.setting.quoted or line.setting.heading):
            yield from _written_out(line, page)


def _items(box: Box, page: Outline) -> Iterator[list[Box]]:
    if box.tag in ("ul", "ol"):
        yield [child for child in box.children if any(line.live for line in page.lines[child.start : child.end][:3])]
    elif len(box.children) > 1 and box.tag not in ("tr", "li"):
        for build, run in groupby(box.children, lambda child: _build(child, page)):
            if build and len(items := list(run)) >= (2 if build[1] or len(box.children) <= 4 else 3):
                yield items


def _build(box: Box, page: Outline) -> tuple[str, str] | None:
    """What an item of a drawn list has in common with its neighbours; None for a box that is no item."""
    line = page.lines[box.start] if len(box) == 1 else None
    if not line or line.setting.heading or not 0 < len(line.live) <= 80 or line.live.endswith((":", ".")):
        return None
    return box.tag, box.classes.partition(" ")[0]


def _parent_item(page: Outline, box: Box) -> str:
    """The item that a nested list hangs from."""
    before = page.lines[box.start - 1] if box.start else None
    return before.live if before and before.setting.item and before.leads else ""


def _item(lines: list[Line], decimal_comma: bool) -> Record:
    first = next((line for line in lines if any(map(str.isalnum, line.live))), lines[0])
    record = Record(name_fact(first), lines=lines, decimal_comma=decimal_comma)
    if len(first.live) < 200 and not is_price_tag(first.live):
        record.listed_prices = prices_in(first.live, first.text, decimal_comma)
    head, *rest = _DASH.split(first.live, maxsplit=1)
    if record.listed_prices:
        head = head.partition(record.listed_prices[0].written)[0].rstrip("(, ")
        record.name = name_fact(first, head) if 0 < len(head.split()) <= 5 else None
    elif rest and (price := stand_in(rest[0], first.text)):
        record.name, record.listed_prices = name_fact(first, head), [price]
    elif rest and len(rest[0].split()) > 3 and len(head.split()) <= 4:
        # A name, then a blurb.
        record.name, record.cells = name_fact(first, head), [Fact("description", rest[0], first.text)]
    return record


def _written_out(line: Line, page: Outline) -> Iterator[Series]:
    if not (_SEPARATOR.search(line.live) or _LAST.search(line.live)):
        return
    for sentence in _SENTENCE.split(line.live):
        if len(sentence) > _LONGEST_SENTENCE or sentence.endswith("?") or _PARTIAL.search(sentence):
            continue
        for caption, names in _runs(sentence.rstrip(".!")):
            records = [Record(name_fact(line, name)) for name in names]
            caption = caption or lead_in(page.lines, line.index)
            yield Series("sentence", records, caption, line.headings, line.index, line.index + 1)


def _runs(sentence: str) -> Iterator[tuple[str, list[str]]]:
    """Each run of names in a sentence, with the words around it."""
    label, colon, rest = sentence.partition(": ")
    parts = _split(rest if colon else sentence)
    short = all(0 < len(re.sub(r"\(.*\)", "", part).split()) <= 4 for part in parts)
    if len(parts) > 1 and short and (colon or _NAME_AT_START.fullmatch(parts[0])):
        yield (label if colon else ""), parts
        return
    parts = _split(sentence)
    at = 0
    while at < len(parts) - 1:
        opening = _NAME_AT_END.search(" " + parts[at])
        names, after, end = [opening[0]] if opening else [], "", at + 1
        while opening and end < len(parts) and not after and (name := _NAME_AT_START.match(parts[end])):
            names.append(name[1])
            after, end = parts[end][name.end() :], end + 1
        # "..., and Osaka is coming soon" starts a clause of its own.
        if len(names) > 2 and concepts(after) & {"upcoming", "retired"} and opening and opening.start() > 1:
            names, after = names[:-1], ""
        if opening and len(names) > 1:
            before = " ".join([*parts[:at], parts[at][: opening.start() - 1]])
            yield f"{before} {after}".strip(), names
        at = max(end - 1, at + 1) if after else end


def _split(text: str) -> list[str]:
    return [name.strip() for part in _SEPARATOR.split(text) for name in _LAST.split(part) if name.strip()]
