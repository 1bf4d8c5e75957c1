"""Fills the fields of a schema from one page."""

from browsergate.extract.candidates import Found, Items, Leaf
from browsergate.extract.fields.choice import propose
from browsergate.extract.filling.arrays import PAGE_EACH, array, count, listed, mapping
from browsergate.extract.filling.desk import Desk
from browsergate.extract.filling.matching import GENERIC, SUBJECTS, core
from browsergate.extract.filling.pricing import extreme_of, of_extreme, of_named, of_price_list, own_price
from browsergate.extract.filling.record import is_price
from browsergate.extract.filling.selection import PLACES, topic_of
from browsergate.extract.sources.sheet import Sheet
from browsergate.extract.target import Field


def fill(sheet: Sheet, root: Field) -> Found | None:
    return _value(Desk(sheet, root), root.meaning(root.described or root.prompted) if root.is_scalar else root)


def _value(desk: Desk, field: Field) -> Found | None:
    if field.is_array:
        return of_named(desk, field) or array(desk, field) or _page_as_item(desk, field)
    if field.is_map:
        return (
            mapping(desk, field)
            if core(field.said | field.prompted) & {"price", "plan"}
            else propose(desk.sheet, field)
        )
    if extreme := extreme_of(field):
        return of_extreme(desk, field, extreme)
    if found := of_named(desk, field):
        return found
    if field.properties:
        return desk.filler.members({name: _member(desk, field, part) for name, part in field.properties.items()})
    return _scalar(desk, field)


def _member(desk: Desk, parent: Field, field: Field) -> Found | None:
    """`author.name` is looked for as "author name", and `contact.email` also as plain "email"."""
    context = parent.terms - SUBJECTS
    if not context or field.is_array:
        return _value(desk, field)
    found = _value(desk, field.meaning(field.terms | context))
    if (found and not found.doubt) or core(field.terms) <= GENERIC:
        return found
    return _value(desk, field) or found


def _scalar(desk: Desk, field: Field) -> Leaf | None:
    sheet, terms = desk.sheet, field.terms
    if core(terms) == {"name"} and ("organization" in field.described or desk.of_vendor):
        field = field.meaning(frozenset({"organization"}))
    if is_price(field) and desk.of_vendor:
        return own_price(desk, field)
    if found := of_price_list(desk, field) or count(desk, field) or listed(desk, field):
        return found
    if sheet.genre.editorial and desk.of_vendor and core(field.terms) != {"organization"}:
        return None
    proposed = propose(sheet, field)
    return proposed if isinstance(proposed, Leaf) else None


def _page_as_item(desk: Desk, field: Field) -> Items | None:
    """One page for each item, as a shop or a job board has."""
    if not (field.items and field.items.properties) or field.terms & (PLACES | {"plan"}):
        return None
    if not desk.sheet.kinds & frozenset().union(*topic_of(field)) & SUBJECTS - {"page"}:
        return None
    one = desk.filler.members({name: _value(desk, part) for name, part in field.items.properties.items()})
    return Items([one], desk.source, 0.5, PAGE_EACH) if one else None
