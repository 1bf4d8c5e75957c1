"""Proposes the groups that could be a price list: repeated records with prices, and those that only prices reveal."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import groupby, islice, pairwise

from browsergate.extract.language.numbers import sums_in
from browsergate.extract.language.prices import PRICE_WORDS, is_price_tag, stand_in
from browsergate.extract.language.vocabulary import concepts, names_a_plan
from browsergate.extract.lists.json_lists import json_groups, script_groups
from browsergate.extract.lists.lead_price import bare_amount
from browsergate.extract.lists.records import Group, Record, fragment
from browsergate.extract.lists.repeats import Cards, repeated_boxes
from browsergate.extract.lists.tables import same_tables, tables
from browsergate.extract.page.outline import DomBox, TextLine
from browsergate.extract.page.page_type import page_type
from browsergate.extract.page.parsed_page import ParsedPage

_MAX_CARD_LINES = 150
# Only the groups with most price tags are read as plans.
_MAX_GROUPS = 14
_NAME = re.compile(
    r"(?!(?:The|Our|A|An|All|Any|Each|Every|And|With|For|Der|Die|Das|Le|La|El) )"
    r"(?<![\w-])[A-ZÀ-Ý][\w+-]*(?: [A-ZÀ-Ý][\w+]*)?"
)
# "$15 a month for the Hatch plan", and "Atom is $5 a month".
_NAMED_AFTER = re.compile(rf"[a-z/ ]{{0,25}}(?: for| on|,) (?:the|our) ({_NAME.pattern}) (?:plan|tier)\b")
_NAMED_FIRST = re.compile(
    rf"(?:^|[.;,] (?:and |while )?)({_NAME.pattern})(?: [–—-]|:| is| costs| starts at| kostet| coûte| cuesta) $"
)
_NO_NAMES = PRICE_WORDS | {"addon", "plan", "support", "storage", "shipping", "everything"}
_MAX_PARAGRAPH = 1_500


def priced_lines(page: ParsedPage) -> list[TextLine]:
    """The lines outside the navigation that have an amount."""
    lines = page.outline.lines
    shown = (line for line in lines if not (line.style.chrome or line.style.quoted))
    return [
        line
        for line in shown
        if sums_in(line.live[:_MAX_PARAGRAPH]) or bare_amount(line, "", lines[line.index + 1 : line.index + 2])
    ]


def plan_groups(page: ParsedPage) -> list[Group]:
    marked_up = [group for group in page.derived(json_groups) if _is_about_prices(group)]
    if page.json is not None:
        return marked_up
    priced = page.derived(priced_lines)
    if not priced or page.derived(page_type).shell:
        marked_up += [group for group in page.derived(script_groups) if _is_about_prices(group)]
    grids = [group for group in page.derived(tables) if _has_amounts(group)]
    grids = [*grids[: 2 * _MAX_GROUPS], *islice(same_tables(grids), _MAX_GROUPS)]
    if not priced and not any("plan" in concepts(line.live) for line in page.outline.lines if line.style.heading):
        return [*grids, *marked_up]
    places = [line.index for line in priced]
    repeated = page.derived(repeated_boxes)
    cards = [group for group in [*repeated, *_around_prices(page, priced)] if _could_be_plans(group, places)]
    tags = [line.index for line in priced if _is_tag(line)]
    ranks = {group: (_priced_records(group, tags), _priced_records(group, places)) for group in cards}
    # Among price tags, a group of sentences with amounts is no rival.
    rivals = [group for group in ranks if ranks[group][0] or len(tags) < 2 or len(group.records[0].lines) == 1]
    cards = sorted(rivals, key=lambda group: (-min(ranks[group][0], 3), -ranks[group][1] / len(group.sample)))
    del cards[_MAX_GROUPS:]
    shown = [
        *cards,
        *_with_banner(page, cards),
        *_zipped(cards, repeated),
        *islice(_flat_grids(page, places), _MAX_GROUPS),
        *grids,
        *islice(_sentences(priced), _MAX_GROUPS),
    ]
    return [*shown, *marked_up]


def _is_tag(line: TextLine) -> bool:
    """Whether a line with an amount is mainly that, or a heading, or a bare number."""
    return is_price_tag(line.live) or line.style.heading > 0 or not sums_in(line.live[:_MAX_PARAGRAPH])


def _is_about_prices(group: Group) -> bool:
    if group.origin == "script" and not concepts(group.caption) & {"plan", "price"}:
        return False
    return any(concepts(label) & {"price", "month", "year"} for label in group.records[0].labels)


def _has_amounts(group: Group) -> bool:
    cells = (cell for record in group.sample for cell in record.labelled())
    return any(sums_in(line.live[:100]) or bare_amount(line, label) for line, label in cells)


def _priced_records(group: Group, places: Sequence[int]) -> int:
    spans = ((record.lines[0].index, record.lines[-1].index + 1) for record in group.sample)
    return sum(bisect_left(places, start) < bisect_left(places, end) for start, end in spans)


def _could_be_plans(group: Group, places: Sequence[int]) -> bool:
    sample = group.sample
    if any(len(record.lines) > _MAX_CARD_LINES for record in sample):
        return False
    if 4 * _priced_records(group, places) >= len(sample):
        return True
    headed = "plan" in concepts(" ".join((group.caption, *group.headings[-1:])))
    return headed and sum(names_a_plan(record.lines[0].live) for record in sample) > 1


def _around_prices(page: ParsedPage, priced: Sequence[TextLine]) -> Iterator[Group]:
    """For the price tags of one style, the largest boxes that hold one each. A lone tag gives the boxes around it."""
    cards, by_style = page.derived(Cards), defaultdict(list)
    tags = [line for line in priced if _is_tag(line)]
    for line in tags:
        by_style[line.tag, line.classes.partition(" ")[0]].append(line)
    for alike in (*by_style.values(), tags):
        limits = [-1, *(line.index for line in alike), len(page.outline.lines)]
        around = [_boxes_around(line, limits[at], limits[at + 2]) for at, line in enumerate(alike)]
        if len(boxes := [each[-1] for each in around if each]) > 1:
            yield cards.group(boxes, "around prices")
        elif len(alike) > 2 and all(1 < after - before <= 12 for before, after in pairwise(limits[1:-1])) and limits[1]:
            # Cards with no box of their own: a name, its price, perhaps more, then the next name.
            starts = [line.index - 1 for line in alike]
            spans = pairwise([*starts, starts[-1] + 2])
            yield cards.group([DomBox("flat", "", start, end) for start, end in spans], "flat")
        if len(alike) <= 2:
            yield from (cards.group([box], "alone") for each in around for box in each[:3])


def _boxes_around(line: TextLine, after: int, before: int) -> list[DomBox]:
    boxes = (box for box in line.box.path() if 1 < len(box) <= _MAX_CARD_LINES and after < box.start)
    return list({len(box): box for box in boxes if box.end <= before}.values())


def _with_banner(page: ParsedPage, groups: Sequence[Group]) -> Iterator[Group]:
    """The cards, with the banner after them that says "Enterprise: contact sales"."""
    for group in groups:
        after = page.outline.lines[group.end : group.end + 4]
        named = after and after[0].style.heading and names_a_plan(after[0].live) and not after[0].live.endswith("?")
        if named and len(group.records) > 1 and not any(sums_in(line.live) for line in after):
            for end in [at for at, line in enumerate(after) if at and stand_in(line.live, "")][:1]:
                yield replace(group, records=[*group.records, Record(after[: end + 1])], end=group.end + end + 1)


def _zipped(priced: Sequence[Group], every: Sequence[Group]) -> Iterator[Group]:
    """A row of names above a row of prices, read as columns."""
    rows = sorted((group for group in every if group.origin == "siblings"), key=lambda group: group.end)
    for prices in priced:
        count = len(prices.records)
        if prices.origin != "siblings" or not 1 < count <= 8:
            continue
        at = bisect_left(rows, prices.start + 1, key=lambda group: group.end)
        for names in rows[max(at - 12, 0) : at]:
            tops = [record.lines[0].live for record in names.records[:9]]
            apart = _parent(names) is not _parent(prices) and not any(map(sums_in, tops))
            if (
                apart
                and prices.start - names.end < 6
                and abs(len(names.records) - count) < 2
                and any(map(names_a_plan, tops))
            ):
                # Either row may start with a label.
                pairs = list(zip(reversed(names.records), reversed(prices.records), strict=False))[::-1]
                records = [Record([*name.lines, *price.lines]) for name, price in pairs]
                yield replace(names, records=records, origin="zipped", end=prices.end)


def _parent(group: Group) -> DomBox | None:
    box = group.records[0].box
    return None if box is None else box.parent


def _flat_grids(page: ParsedPage, places: Sequence[int]) -> Iterator[Group]:
    """A grid whose cells are siblings: first each plan's name, then each plan's price."""
    lines = page.outline.lines
    for box in page.outline.forks:
        cells = [cell for cell in box.children[:14] if len(cell)] if len(box.children) > 3 else []
        for start in range(min(len(cells), 2)):
            names = list(next(groupby(cells[start:], lambda cell: (lines[cell.start].tag, len(cell) < 4)))[1])
            prices = cells[start + len(names) : start + 2 * len(names)]
            if len(prices) < max(len(names), 2) or not any(names_a_plan(lines[cell.start].live) for cell in names):
                continue
            if (
                bisect_left(places, names[0].start)
                == bisect_left(places, prices[0].start)
                < bisect_left(places, prices[-1].end)
            ):
                records = [
                    Record(lines[a.start : a.end] + lines[b.start : b.end]) for a, b in zip(names, prices, strict=True)
                ]
                yield Group(
                    "cards",
                    records,
                    "zipped",
                    "grid",
                    "",
                    lines[names[0].start].headings,
                    names[0].start,
                    prices[-1].end,
                )
                break


def _sentences(priced: Sequence[TextLine]) -> Iterator[Group]:
    """Plans that are only written out: "Starter costs $9 a month, and the Team plan is $49"."""
    for headings, section in groupby(priced, lambda line: line.headings):
        lines = [line for line in section if "respectively" not in line.live and line.tag != "li"]
        records = [record for line in lines for record in _written_plans(line)]
        # If the dearest amount has no name that could be read, the list would lack its top.
        if records and "name" in max(records, key=_largest_rate).labels:
            yield Group("sentence", records, "sentence", "sentence", "", headings, lines[0].index, lines[-1].index + 1)


def _largest_rate(record: Record) -> Decimal:
    price = record.lines["name" in record.labels].live
    recurs = "name" in record.labels or concepts(price) & {"month", "year"}
    return max((number.value for number in sums_in(price) if recurs), default=Decimal(0))


def _written_plans(line: TextLine) -> Iterator[Record]:
    """A record for each amount of a line. One that has a name is labelled as a table row would be."""
    text, at = line.live[:_MAX_PARAGRAPH], 0
    amounts, named = sums_in(text), None
    for number, following in zip(amounts, [*(each.start for each in amounts[1:]), len(text)], strict=False):
        before, after = text[at : number.start], _NAMED_AFTER.match(text, number.end)
        at = after.end() if after else number.end
        terms = re.split(r"[.;,] | and | while ", text[number.start : following])[0]
        price = fragment(line, " ".join([*before.split()[-1:], terms]))
        if name := after[1] if after else _name_before(before):
            named = Record([fragment(line, name), price], ["name", "price"])
            yield named
        elif named and ". " not in before:
            # "..., or $490 a year".
            named.lines, named.labels = [*named.lines, price], [*named.labels, "price"]
        else:
            yield Record([price], ["price"])


def _name_before(words: str) -> str | None:
    subject = _NAMED_FIRST.search(words, max(len(words) - 70, 0))
    if subject and concepts(subject[1]) and not concepts(subject[1]) & _NO_NAMES:
        return subject[1]
    clause = words.rpartition(". ")[2][-70:]
    for match in reversed(list(_NAME.finditer(clause))):
        name = re.sub(r" (?:Plan|Tier)$", "", match[0])
        called_a_plan = name != match[0] or "plan" in concepts(clause[match.end() :].strip().partition(" ")[0])
        if (called_a_plan or names_a_plan(name)) and not concepts(name) <= {"plan", "price", "paid"}:
            return name
    return None
