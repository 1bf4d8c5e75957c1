"""Lists: marked up as such, or drawn as a row of like boxes."""

import re
from collections.abc import Iterator
from itertools import groupby

from browsergate.extract.language.places import is_only_a_place
from browsergate.extract.page.outline import Box, Line, Outline
from browsergate.extract.sources.facts import Fact
from browsergate.extract.sources.offers import offer
from browsergate.extract.sources.records import Record, Series, lead_in, name_fact

DASH = re.compile(r" [–—-] |: ")


def lists(page: Outline) -> Iterator[Series]:
    for box in page.forks:
        for items in _items(box, page):
            if not items or (first := page.lines[items[0].start]).style.chrome or first.style.quoted:
                continue
            records = [_item(page.within(item), page.decimal_comma) for item in items]
            caption = _parent_item(page, box) or lead_in(page.lines, items[0].start)
            yield Series("list", records, caption, first.headings, items[0].start, items[-1].end, items[0].tag)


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
    # Headings with nothing under them are a list.
    if (
        not line
        or (line.style.heading and box.tag != "section")
        or not 0 < len(line.live) <= 80
        or line.live.endswith((":", "."))
    ):
        return None
    return box.tag, box.classes.partition(" ")[0]


def _parent_item(page: Outline, box: Box) -> str:
    """The item that a nested list hangs from."""
    before = page.lines[box.start - 1] if box.start else None
    return before.live if before and before.style.item and before.leads else ""


def _item(lines: list[Line], decimal_comma: bool) -> Record:
    first = next((line for line in lines if any(map(str.isalnum, line.live))), lines[0])
    record = Record(name_fact(first, first.main or None), lines=lines, decimal_comma=decimal_comma)
    name, record.listed_prices = offer(first, decimal_comma)
    head, *rest = DASH.split(first.live, maxsplit=1)
    if record.listed_prices:
        record.name = name_fact(first, name) if name else None
    elif rest and first.style.link and not first.style.control:
        # A link, then its particulars.
        record.name = name_fact(first, head)
        record.cells = [Fact("description", rest[0], first.text)]
        record.cells += [
            Fact("location", p, first.text) for p in DASH.split(rest[0]) if p == "Remote" or is_only_a_place(p)
        ]
    elif rest and len(rest[0].split()) > 3 and len(head.split()) <= 4:
        # A name, then a blurb.
        record.name, record.cells = name_fact(first, head), [Fact("description", rest[0], first.text)]
    return record
