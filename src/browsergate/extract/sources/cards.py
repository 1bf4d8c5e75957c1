"""Repeated cards, found by their likeness and not by what their classes are called."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from browsergate.extract.language.vocabulary import concepts, names_a_plan
from browsergate.extract.page.outline import Box, Line, Outline
from browsergate.extract.sources.offers import offer
from browsergate.extract.sources.prices import (
    PRICE_WORDS,
    is_price_tag,
    is_qualifier,
    prices_in,
    prices_of,
    recurring_in,
    stand_in,
)
from browsergate.extract.sources.records import Record, Series, lead_in, name_fact

_NAMED = re.compile(r"name|title|heading")
_NO_TITLE = re.compile(r"^(?:(?:best|ideal|perfect|great|built|made) )?(?:for|für|pour|para) ", re.IGNORECASE)
_NO_NAME = PRICE_WORDS | {"badge", "action", "buy", "discount", "former", "trial", "percent", "upcoming", "upto"}
_NO_NAME |= {"instock", "soldout", "plan", "name"}
_TABLE_PARTS = frozenset({"table", "thead", "tbody", "tr"})
_LONGEST_CARD = 150
# A card's name is among its first lines.
_HEAD = 12


def priced_cards(page: Outline) -> Iterator[Series]:
    return _PricedCards(page).series()


def cards(page: Outline) -> Iterator[Series]:
    for box in page.forks:
        if len(box.children) < 2 or box.tag in _TABLE_PARTS:
            continue
        alike: dict[tuple[str, str], list[Box]] = defaultdict(list)
        for child in box.children:
            if 1 < len(child) <= _LONGEST_CARD:
                alike[child.tag, child.classes.partition(" ")[0]].append(child)
        for boxes in alike.values():
            if len(boxes) > 1 and not page.lines[boxes[0].start].style.chrome:
                names = [_names(page.lines[box.start : min(box.end, box.start + 4)], ()) for box in boxes]
                yield from _series(boxes, names, page, priced=False)


class _PricedCards:
    """Cards with a price each. They get their own search, since one is often wrapped or styled apart."""

    def __init__(self, page: Outline) -> None:
        self._page = page
        self._tags = [_is_tag(line) for line in page.lines]
        for box in page.forks:
            # A table's prices belong to its rows, unless the table is one card, with a row labelled "Price".
            if box.tag == "table":
                labels = [page.lines[at - 1].live for at in range(box.start, box.end) if self._tags[at]]
                if not all(concepts(label) and concepts(label) <= PRICE_WORDS for label in labels):
                    self._tags[box.start : box.end] = [False] * len(box)
        self._before = [0, *accumulate(self._tags)]
        self._found: list[list[Box]] = []
        self._named: dict[tuple[int, int], list[Line]] = {}

    def series(self) -> Iterator[Series]:
        self._found.append(self._search(self._page.root))
        for boxes in sorted(filter(None, self._found), key=lambda boxes: boxes[0].start):
            yield from _series(boxes, [self._names(box) for box in boxes], self._page, priced=True)

    def _priced(self, box: Box) -> bool:
        return self._before[box.end] > self._before[box.start]

    def _names(self, box: Box) -> list[Line]:
        if (span := (box.start, box.end)) not in self._named:
            head = slice(box.start, min(box.end, box.start + _HEAD))
            self._named[span] = _names(self._page.lines[head], self._tags[head]) if len(box) <= _LONGEST_CARD else []
        return self._named[span]

    def _search(self, box: Box) -> list[Box]:
        """The one card that this box is or holds, if it has no peers inside the box. Runs of cards are kept."""
        if not self._priced(box):
            return []
        if box.tag == "table":
            return [box] if self._names(box) else []
        kept = len(self._found)
        inner = [(child, card) for child in box.children for card in self._search(child)]
        runs: list[dict[Box, Box]] = []
        for at, (child, card) in enumerate(inner):
            if not at or not self._alike(inner[at - 1][1], card):
                runs.append({})
            runs[-1][child] = card
        if len(runs) < len(inner) or len(self._found) > kept:
            self._found += [self._with_unpriced(run, box) for run in runs]
            return []
        names = self._names(box)
        if not inner and (flat := self._flat_cards(box)):
            self._found.append(flat)
            return []
        if not inner:
            return [box] if names else []
        # A card grows to take in its features, but not the heading of the section around it.
        own = self._names(inner[0][1])[0]
        yields = not own.style.heading or (self._tags[own.index] and own not in names)
        if names and (names[0] is own or yields) and names[0].style.heading != 1:
            return [box]
        self._found += [[card] for _, card in inner[1:]]
        return [inner[0][1]]

    def _flat_cards(self, box: Box) -> list[Box]:
        """Cards with no box of their own: a name, its price, perhaps more, then the next name."""
        lines = self._page.lines
        singles = {child.start for child in box.children if len(child) == 1}
        heads = [lines[at - 1] for at in sorted(singles) if self._tags[at] and at - 1 in singles]
        if len(heads) < 3 or len({(line.tag, line.classes) for line in heads}) > 1:
            return []
        if not all(_could_name(line) and len(line.live.split()) <= 3 and not self._tags[line.index] for line in heads):
            return []
        starts = [line.index for line in heads]
        return [Box("flat", "", start, end) for start, end in pairwise([*starts, min(box.end, starts[-1] + _HEAD)])]

    def _with_unpriced(self, run: dict[Box, Box], parent: Box) -> list[Box]:
        """The run with the like cards beside it that name no price at all."""
        model = next(iter(run))
        if len(run) < 2:
            return list(run.values())
        twins = (box for box in parent.children if (box.tag, box.classes) == (model.tag, model.classes))
        unpriced = [box for box in twins if len(box) > 1 and not self._priced(box) and self._alike(model, box)]
        if not model.classes or model.tag == "section":
            # Such boxes are alike by chance, as a section of questions is.
            unpriced = [box for box in unpriced if self._is_negotiated(box)]
        return sorted([*run.values(), *unpriced], key=lambda card: card.start)

    def _is_negotiated(self, box: Box) -> bool:
        name = self._names(box)[0].live
        invites = any("custom" in concepts(line.live) for line in self._page.within(box)[1:4])
        return (len(name.split()) <= 2 and names_a_plan(name)) or (" " not in name and invites)

    def _alike(self, one: Box, other: Box) -> bool:
        names = self._names(one), self._names(other)
        if not all(names) or names[0][0].style.heading != names[1][0].style.heading:
            return False
        marks = [
            {mark for line in self._page.within(box)[:8] for mark in (line.tag, *line.classes.split())}
            for box in (one, other)
        ]
        return bool(names[0][0].style.heading) or len(marks[0] & marks[1]) >= 0.4 * min(map(len, marks))


def _is_tag(line: Line) -> bool:
    if line.style.chrome or line.style.quoted:
        return False
    if stand_in(line.live, ""):
        return True
    if not (prices := prices_in(line.live[:300], "", False)):
        return bool(line.style.heading and offer(line, False)[1])
    named = (line.style.heading or line.lead) and len(line.live) < 60 and prices[0].role == "price"
    return bool(named or is_price_tag(line.live) or recurring_in(line, False))


def _names(lines: Sequence[Line], tags: Sequence[bool]) -> list[Line]:
    """The lines that could name a card, likeliest first. `tags` says which lines are prices."""
    found: list[Line] = []
    after_price = False
    for at, line in enumerate(lines):
        tag = bool(tags) and tags[at]
        # "Free" is a name when more follows it, and a price when a name came first.
        first_word = not found and len(lines) > 1 and (bool(line.lead) or stand_in(line.live, "") is not None)
        named = bool(found) and " " not in found[-1].live and names_a_plan(found[-1].live)
        if tag and not (_could_name(line) and ((line.style.heading and not named) or first_word)):
            after_price = True
        elif _could_name(line) and not (tags and line.live.endswith("?")):
            marked = line.style.heading or _NAMED.search(line.classes) or at < 2
            if not after_price or (marked and not found):
                found.append(line)

    def rank(line: Line) -> tuple[bool, ...]:
        # A sentence as a heading is a slogan under the name.
        slogan = bool(tags) and len(line.live.split()) > 4 and line is not found[0] and names_a_plan(found[0].live)
        heading = bool(line.style.heading) and not slogan
        doubtful = bool(_NO_TITLE.search(line.live) and not heading) or line.live.endswith(":")
        doubtful |= concepts(line.live) == {"badge", "plan"}
        return doubtful, not heading, ": " in line.live, not _NAMED.search(line.classes), not line.link

    return sorted(found, key=rank)


def _could_name(line: Line) -> bool:
    text = line.live
    if not 0 < len(text) <= 200 or not any(map(str.isalpha, text)):
        return False
    said = {word for word in concepts(text) if not word.isdigit()}
    if line.style.heading:
        return said != {"badge"} and not is_price_tag(text) and not (said <= PRICE_WORDS and " " in text and said)
    if said == {"badge", "plan"} or (said == {"billed"} and names_a_plan(text)):
        return True
    if (said and said <= _NO_NAME) or is_price_tag(text) or is_qualifier(text):
        return False
    return not (line.style.control and len(said) < 4 and said & {"action", "buy", "custom"})


def _series(boxes: list[Box], names: list[list[Line]], page: Outline, priced: bool) -> Iterator[Series]:
    first = page.lines[boxes[0].start]
    # What most of the cards say, such as a brand or "Compare", tells none of them apart.
    counts = Counter(text for lines in names for text in {line.live for line in lines})
    chosen = [min(lines, key=lambda line: 2 * counts[line.live] > len(boxes) + 1, default=None) for lines in names]
    named = [(line, box) for line, box in zip(chosen, boxes, strict=True) if line]
    if len(named) >= min(len(boxes), 2) and not first.style.quoted:
        records = [_record(line, page.within(box), priced, page.decimal_comma) for line, box in named]
        build = f"{named[0][0].tag} {named[0][0].classes.partition(' ')[0]}"
        caption = lead_in(page.lines, first.index)
        yield Series("cards", records, caption, first.headings, first.index, boxes[-1].end, build, priced)


def _record(name: Line, lines: list[Line], priced: bool, decimal_comma: bool) -> Record:
    label, _, value = name.live.partition(": ")
    text = value if value and concepts(label) <= {"plan", "name", "region", "title"} else name.main or name.live
    record = Record(name_fact(name, text), lines=lines, decimal_comma=decimal_comma)
    # "Pro – $29/month" as one heading.
    offered, prices = offer(name, decimal_comma) if priced else ("", [])
    if prices and (prices[0].amount or not prices_of(lines, decimal_comma)):
        record.name = name_fact(name, name.lead or offered or text.partition(prices[0].written)[0])
        record.listed_prices = prices if not any(is_price_tag(line.live) for line in lines) else []
    return record
