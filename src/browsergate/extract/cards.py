"""Repeated cards, found by their likeness and not by what their classes are called."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from browsergate.extract.outline import Box, Line, Outline
from browsergate.extract.prices import PRICE_WORDS, is_price_tag, is_qualifier, prices_in, stand_in
from browsergate.extract.records import Record, Series, lead_in, name_fact
from browsergate.extract.vocabulary import concepts

_NAMED = re.compile(r"name|title|heading")
_NO_NAME = PRICE_WORDS | {"badge", "action", "buy", "discount", "former", "trial", "percent", "upcoming", "instock"}
_TABLE_PARTS = frozenset({"table", "thead", "tbody", "tr"})
_LONGEST_CARD = 150


def cards(page: Outline) -> Iterator[Series]:
    yield from _PricedCards(page).series()
    for box in page.root.walk():
        if len(box.children) < 2 or box.tag in _TABLE_PARTS:
            continue
        alike: dict[tuple[str, str], list[Box]] = defaultdict(list)
        for child in box.children:
            if 1 < len(child) <= _LONGEST_CARD:
                alike[child.tag, child.classes.partition(" ")[0]].append(child)
        for boxes in alike.values():
            if len(boxes) > 1 and (series := _series(boxes, page, priced=False)):
                yield series


class _PricedCards:
    """Cards with a price each. They get their own search, since one is often wrapped or styled apart."""

    def __init__(self, page: Outline) -> None:
        self._page = page
        self._tags = [0, *accumulate(_is_tag(line) for line in page.lines)]
        self._found: list[list[Box]] = []

    def series(self) -> Iterator[Series]:
        if lone := self._search(self._page.root):
            self._found.append(lone)
        for boxes in sorted(self._found, key=lambda boxes: boxes[0].start):
            if series := _series(boxes, self._page, priced=True):
                series.build = f"priced {series.build}"
                yield series

    def _search(self, box: Box) -> list[Box]:
        """The one card that this box is or holds, if it has no peers inside the box. Runs of cards are kept."""
        if self._tags[box.end] == self._tags[box.start] or box.tag in _TABLE_PARTS:
            return []
        kept = len(self._found)
        inner = [(child, card) for child in box.children for card in self._search(child)]
        runs: list[list[tuple[Box, Box]]] = []
        for child, card in inner:
            if runs and self._alike(runs[-1][-1][1], card):
                runs[-1].append((child, card))
            else:
                runs.append([(child, card)])
        if any(len(run) > 1 for run in runs) or len(self._found) > kept:
            self._found += [self._with_unpriced(run, box) for run in runs]
            return []
        lines = self._page.within(box) if len(box) <= _LONGEST_CARD else []
        name = _name_line(lines, priced=True)
        if not inner:
            return [box] if name else []
        # A card grows to take in its features, but not the heading of the section around it.
        own = _name_line(self._page.within(inner[0][1]), priced=True)
        if name and own and (name is own or not own.setting.heading) and name.setting.heading != 1:
            return [box]
        self._found += [[card] for _, card in inner[1:]]
        return [inner[0][1]]

    def _with_unpriced(self, run: list[tuple[Box, Box]], parent: Box) -> list[Box]:
        """The run with the like cards beside it that name no price at all."""
        cards = dict(run)
        model = run[0][0]
        if len(run) > 1 and model.classes:
            for child in parent.children:
                unpriced = self._tags[child.end] == self._tags[child.start]
                if unpriced and len(child) > 1 and (child.tag, child.classes) == (model.tag, model.classes):
                    if model.tag != "section" and self._alike(model, child):
                        cards[child] = child
        return sorted(cards.values(), key=lambda card: card.start)

    def _alike(self, one: Box, other: Box) -> bool:
        names = [_name_line(self._page.within(box), priced=True) for box in (one, other)]
        if not (names[0] and names[1]) or names[0].setting.heading != names[1].setting.heading:
            return False
        marks = [
            {mark for line in self._page.within(box)[:8] for mark in (line.tag, *line.classes.split())}
            for box in (one, other)
        ]
        return bool(names[0].setting.heading) or len(marks[0] & marks[1]) >= 0.4 * min(map(len, marks))


def _is_tag(line: Line) -> bool:
    if line.setting.chrome or line.setting.quoted:
        return False
    if line.setting.heading and len(line.live) < 60 and prices_in(line.live, "", False):
        return True
    return is_price_tag(line.live) or stand_in(line.live, "") is not None


def _name_line(lines: Sequence[Line], priced: bool) -> Line | None:
    candidates: list[Line] = []
    tag_seen = False
    for at, line in enumerate(lines[:12]):
        tag = priced and _is_tag(line)
        # "Free" is a name when a price or a list follows it, and a price when a name came first.
        if _could_name(line) and not (tag and (candidates or len(lines) == 1) and not line.setting.heading):
            if not tag_seen or (not candidates and (line.setting.heading or _NAMED.search(line.classes) or at < 2)):
                candidates.append(line)
        elif tag:
            tag_seen = True
    headed = next((line for line in candidates if line.setting.heading), None)
    first = candidates[0] if candidates else None
    # A sentence as a heading is a slogan under the name.
    if headed and (headed is first or len(headed.live.split()) <= 4 or not priced):
        return headed
    return next((line for line in candidates if _NAMED.search(line.classes)), first)


def _could_name(line: Line) -> bool:
    text = line.live
    if not 0 < len(text) <= 140 or not any(map(str.isalpha, text)) or is_price_tag(text) or is_qualifier(text):
        return bool(line.setting.heading) and concepts(text) in ({"month"}, {"year"}, {"once"})
    if line.setting.heading:
        return concepts(text) != {"badge"}
    said = {word for word in concepts(text) if not word.isdigit()}
    return not (said and said <= _NO_NAME) and not (line.setting.control and said & {"action", "buy", "custom"})


def _series(boxes: list[Box], page: Outline, priced: bool) -> Series | None:
    first = page.lines[boxes[0].start]
    if first.setting.chrome or first.setting.quoted:
        return None
    records = []
    for box in boxes:
        lines = page.within(box)
        if line := _name_line(lines, priced):
            records.append(_record(line, lines, priced, page.decimal_comma))
    if len(records) < min(len(boxes), 2):
        return None
    caption = lead_in(page.lines, boxes[0].start)
    build = f"{boxes[0].tag} {boxes[0].classes.partition(' ')[0]}"
    return Series("cards", records, caption, first.headings, boxes[0].start, boxes[-1].end, build)


def _record(name: Line, lines: list[Line], priced: bool, decimal_comma: bool) -> Record:
    record = Record(name_fact(name), lines=lines, decimal_comma=decimal_comma)
    # "Pro – $29/month" as one heading.
    if priced and (prices := prices_in(name.live, name.text, decimal_comma)):
        record.name = name_fact(name, name.live.partition(prices[0].written)[0].rstrip("(, "))
        record.listed_prices = prices
    return record
