"""Picks the groups that could be a price list, and proposes those that only the places of the prices reveal."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from browsergate.extract.language import concepts, is_price_tag, names_a_plan, stand_in, sums_in
from browsergate.extract.lists.groups import PageGroups
from browsergate.extract.lists.json_lists import script_groups
from browsergate.extract.lists.lead_price import bare_amount
from browsergate.extract.lists.records import Group, Record, mean, slot
from browsergate.extract.lists.repeats import Cards
from browsergate.extract.lists.written_plans import written_plans
from browsergate.extract.page import DomBox, ParsedPage, TextLine

_MAX_CARD_LINES = 150
_MAX_LINE = 1_500
# Of each sort of group, only so many are read as plans.
_MAX_GROUPS = 6
_MAX_COLUMNS = 8


def priced_lines(page: ParsedPage) -> list[TextLine]:
    """The lines outside the navigation that have an amount."""
    lines = page.outline.lines if page.json is None else []
    shown = (line for line in lines if not (line.style.chrome or line.style.quoted))
    return [x for x in shown if sums_in(x.live[:_MAX_LINE]) or bare_amount(x, "", lines[x.index + 1 : x.index + 2])]


def price_tags(page: ParsedPage) -> list[TextLine]:
    """The priced lines that are little else, or a heading, or a bare number."""
    priced = page.derived(priced_lines)
    return [line for line in priced if is_price_tag(line.live) or line.style.heading or not sums_in(line.live)]


def plan_groups(page: ParsedPage) -> list[Group]:
    """The cards that most often have a price tag, and the tables, markup and sentences with prices."""
    groups, tags = page.derived(PageGroups).all, page.derived(price_tags)
    if not (priced := page.derived(priced_lines)):
        named = (each for each in page.derived(script_groups) if concepts(each.caption) & {"plan", "price"})
        groups = list(dict.fromkeys([*groups, *named]))
    places, tag_places = [line.index for line in priced], [line.index for line in tags]
    cards = dict.fromkeys([*(group for group in groups if group.kind == "cards"), *_around_prices(page, tags)])
    tagged = {group: _priced_records(group, tag_places) for group in cards if _could_be_plans(group, places)}
    # Among price tags, a group of sentences with amounts is no rival.
    rivals = [group for group in tagged if tagged[group] or len(tags) < 2 or len(group.records[0].lines) == 1]
    rivals.sort(key=lambda group: (-min(tagged[group], 3), -_priced_records(group, places) / len(group.sample)))
    labelled = (group for group in groups if group.kind != "cards" and mean(map(_has_a_price, group.sample)) > 0.25)
    del rivals[_MAX_GROUPS if tags else _MAX_GROUPS // 2 :]
    return [*rivals, *islice(labelled, 3 * _MAX_GROUPS), *islice(written_plans(priced), _MAX_GROUPS)]


def _has_a_price(record: Record) -> bool:
    return any(sums_in(line.live[:100]) or bare_amount(line, label) for line, label in record.labelled())


def _priced_records(group: Group, places: Sequence[int]) -> int:
    """How many of a group's sample records hold one of some lines."""
    spans = ((record.lines[0].index, record.lines[-1].index + 1) for record in group.sample)
    return sum(bisect_left(places, start) < bisect_left(places, end) for start, end in spans)


def _could_be_plans(group: Group, places: Sequence[int]) -> bool:
    if places and 4 * _priced_records(group, places) >= len(group.sample):
        return all(len(record.lines) <= _MAX_CARD_LINES for record in group.sample)
    headed = "plan" in concepts(group.caption) | concepts("".join(group.headings[-1:]))
    return headed and sum(names_a_plan(record.lines[0].live) for record in group.sample) > 1


def _around_prices(page: ParsedPage, tags: Sequence[TextLine]) -> Iterator[Group]:
    """For the price tags of one style, the largest boxes that hold one each. A lone tag gives the boxes around it."""
    cards, by_slot = page.derived(Cards), defaultdict(list)
    # The cells of a table are read by its rows and columns.
    for line in (line for line in tags if line.tag not in ("td", "th")):
        by_slot[slot(line)].append(line)
    for alike in by_slot.values():
        limits = [-1, *(line.index for line in alike), len(page.outline.lines)]
        around = [_boxes_around(line, limits[at], limits[at + 2]) for at, line in enumerate(alike)]
        if len(boxes := [each[-1] for each in around if each]) > 1:
            yield cards.group(boxes, "around prices")
        if len(alike) <= 2:
            yield from (cards.group([box], "alone") for each in around for box in each[:3])
        if len(alike) > 1:
            yield from _names_over_prices(page, alike[0], alike[1])


def _boxes_around(line: TextLine, after: int, before: int) -> list[DomBox]:
    boxes = (box for box in line.box.path() if 1 < len(box) <= _MAX_CARD_LINES and after < box.start)
    return list({len(box): box for box in boxes if box.end <= before}.values())


def _names_over_prices(page: ParsedPage, first: TextLine, second: TextLine) -> Iterator[Group]:
    """A grid that has first each plan's name and then each plan's price, read by column."""
    lines = page.outline.lines
    row = next(box for box in first.box.path() if box.end > second.index)
    at = bisect_left(row.children, first.index + 1, key=lambda cell: cell.end)
    while at and len(row.children[at - 1]) and stand_in(lines[row.children[at - 1].start].live, ""):
        at -= 1
    cells = [cell for cell in row.children[at : at + _MAX_COLUMNS] if len(cell)]
    # A cell that starts with words has its own name.
    if row.tag == "tr" or len(cells) < 2 or not any(cell.start == first.index for cell in cells):
        return
    by_slot = defaultdict(list)
    for line in lines[max(cells[0].start - 3 * _MAX_COLUMNS, 0) : cells[0].start]:
        by_slot[slot(line)].append(line)
    for names in by_slot.values():
        if 1 < len(names) <= len(cells) and all(len(line.live) < 30 for line in names):
            records = [Record([name, *lines[cell.start : cell.end]]) for name, cell in zip(names, cells, strict=False)]
            yield Group("cards", records, "zipped", "", "", names[0].headings, names[0].index, cells[-1].end)
