"""Fills an array, or an object of names and prices, from the list that the scorers choose."""

from dataclasses import replace

from browsergate.extract.candidates import Found, Items, Leaf, Members, plain
from browsergate.extract.language.prices import PRICE_WORDS
from browsergate.extract.language.vocabulary import names_a_plan
from browsergate.extract.lists.any_list import choose_list
from browsergate.extract.lists.items import FieldReader, ItemReader
from browsergate.extract.lists.paging import with_paging
from browsergate.extract.lists.places import choose_places
from browsergate.extract.lists.plan_groups import priced_lines
from browsergate.extract.lists.plans import choose_plans
from browsergate.extract.lists.request import ListRequest
from browsergate.extract.lists.selection import Row, Selection
from browsergate.extract.page.parsed_page import ParsedPage
from browsergate.extract.target import Field

# How many of the rows that were left out are read, to be offered as candidates.
_MAX_OFFERED = 40
_PASSAGE_LENGTH = 2_400


class Selections:
    """The list that a page has for each request. A list and its count or highest price share one."""

    def __init__(self, page: ParsedPage) -> None:
        self._page = page
        self._chosen: dict[Field, Selection | None] = {}

    def of(self, request: ListRequest) -> Selection | None:
        if request.array not in self._chosen:
            self._chosen[request.array] = self._choose(request)
        return self._chosen[request.array]

    def _choose(self, request: ListRequest) -> Selection | None:
        page = self._page
        if request.kind == "any":
            return choose_list(page, request)
        chosen = page.derived(choose_plans) if request.kind == "plans" else choose_places(page, request)
        if (
            (not chosen or chosen.doubt)
            and len(request.fields) > 1
            and not (request.priced or request.array.terms & {"price"})
        ):
            # Software packages are no price plans, and the locations of a chain are no cloud regions.
            other = choose_list(page, request) if not any(part.terms & {"code"} for part in request.fields) else None
            chosen = other if other and not other.doubt and other.group.kind != "cards" else chosen
        if chosen and request.kind == "plans" and "paid" in request.array.terms:
            paid = [
                row for row in chosen.rows if not row.pricing or not row.pricing.lead or row.pricing.lead.amount != 0
            ]
            return replace(chosen, rows=paid)
        return chosen


def propose_array(page: ParsedPage, field: Field) -> Items | None:
    request = ListRequest(field)
    chosen = page.derived(Selections).of(request)
    if chosen is None:
        return None
    coded = request.item.is_scalar and "code" in request.item.terms
    return as_items(page, chosen, ItemReader(page, chosen).reader(request.item, coded), request.kind)


def as_items(page: ParsedPage, chosen: Selection, read: FieldReader, kind: str) -> Items | None:
    """The selection's rows as items, with its doubts and what else the page says about the list's length."""
    rows = chosen.rows[:_MAX_OFFERED] if chosen.doubt else chosen.rows
    found = [(row, item) for row in rows if (item := read(row)) and not _is_null(item)]
    if not found:
        return None
    offered = {repr(plain(item)): item for row in chosen.left_out[:_MAX_OFFERED] if (item := read(row))}
    items = Items(
        [item for _, item in found],
        page.source,
        chosen.confidence,
        chosen.key,
        chosen.doubt,
        chosen.short,
        tuple(offered.values()),
        identities=tuple(_identity(row) for row, _ in found),
        passage=_passage(page, chosen, kind) if chosen.doubt or chosen.short else "",
    )
    # A page about plans or regions that has a next page is a manual, unless the list itself is long.
    return with_paging(page, items, chosen.group.end) if kind == "any" or len(found) >= 10 else items


def _identity(row: Row) -> tuple[str, str]:
    """Plans and places are the same wherever they have one name, and other records where they say the same."""
    return (row.name.text, repr(row.key)) if row.name else row.record.identity


def _is_null(item: Found) -> bool:
    return isinstance(item, Leaf) and item.value is None


def _passage(page: ParsedPage, chosen: Selection, kind: str) -> str:
    """The first lines of the rows that are in doubt and, for plans, the lines around each amount."""
    lines = page.outline.lines
    rows = [*(chosen.rows if chosen.doubt else ()), *chosen.left_out][:_MAX_OFFERED]
    shown = {line.index for row in rows for line in row.record.lines[:4] if line.offset >= 0}
    if kind == "plans":
        tags = [line for line in page.derived(priced_lines) if len(line.live) < 80][:_MAX_OFFERED]
        shown.update(at for line in tags for at in range(max(line.index - 3, 0), line.index + 1))
        span = lines[max(tags[0].index - 12, 0) : tags[-1].index + 30] if tags else []
        shown.update(
            line.index for line in span if len(line.live) < 30 and (line.style.heading or names_a_plan(line.live))
        )
    return "\n".join(dict.fromkeys(lines[at].text[:60] for at in sorted(shown)))[:_PASSAGE_LENGTH]


def propose_price_map(page: ParsedPage, field: Field) -> Members | None:
    """An object with open keys, from each plan's name to its price or to the plan."""
    assert field.items
    chosen = page.derived(choose_plans)
    if chosen is None:
        return None
    item = field.items.meaning(field.terms & PRICE_WORDS | {"price"} if field.items.is_scalar else frozenset())
    read = ItemReader(page, chosen).reader(item)
    members = {row.name.text: found for row in chosen.rows if row.name and (found := read(row))}
    doubt = chosen.doubt or chosen.short
    return Members(page.source, chosen.confidence, members, whole=True, doubt=doubt) if members else None
