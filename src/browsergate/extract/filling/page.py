"""Fills the fields of a schema from one page."""

from browsergate.extract.candidates import Found, Items, Leaf
from browsergate.extract.filling.arrays import PAGE_EACH, array, count, listed, mapping
from browsergate.extract.filling.desk import Desk
from browsergate.extract.filling.matching import GENERIC, SUBJECTS, core
from browsergate.extract.filling.pricing import extreme_of, of_extreme, of_named, of_price_list, own_price
from browsergate.extract.filling.prose import stated
from browsergate.extract.filling.record import is_price
from browsergate.extract.filling.selection import PLACES, topic_of
from browsergate.extract.sources.sheet import SHELL, Sheet
from browsergate.extract.target import Field


def fill(sheet: Sheet, root: Field) -> Found | None:
    return _value(Desk(sheet, root), root.meaning(root.described or root.prompted) if root.is_scalar else root)


def _value(desk: Desk, field: Field) -> Found | None:
    if field.is_array:
        return of_named(desk, field) or array(desk, field) or _page_as_item(desk, field)
    if field.is_map:
        return mapping(desk, field)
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
    return found or (None if core(field.terms) <= GENERIC else _value(desk, field))


def _scalar(desk: Desk, field: Field) -> Leaf | None:
    sheet, terms = desk.sheet, field.terms
    if core(terms) == {"name"} and ("organization" in field.described or desk.of_vendor):
        field = field.meaning(frozenset({"organization"}))
    if is_price(field):
        return own_price(desk, field)
    if found := of_price_list(desk, field) or count(desk, field) or listed(desk, field):
        return found
    if sheet.genre.editorial and desk.of_vendor and core(field.terms) != {"organization"}:
        return None
    subject = sheet.subject
    if field.types == {"boolean"} and "plan" in terms:
        return desk.filler.best(field, stated(field, subject.lines, subject.decimal_comma), named=True)
    return (
        desk.filler.best(field, subject.facts)
        or desk.filler.best(field, stated(field, subject.lines, subject.decimal_comma), named=True)
        or _from_scripts(desk, field)
    )


def _from_scripts(desk: Desk, field: Field) -> Leaf | None:
    """A value in script data counts if the page or its address has it too, or if the page shows nothing."""
    if core(field.terms) <= GENERIC or not (leaf := desk.filler.best(field, desk.sheet.embedded.cells)):
        return None
    echoed = len(leaf.written) > 4 and (leaf.written in desk.source.text or leaf.written in desk.source.url)
    return leaf if echoed or len(desk.sheet.outline.lines) < SHELL else None


def _page_as_item(desk: Desk, field: Field) -> Items | None:
    """One page for each item, as a shop or a job board has."""
    if not (field.items and field.items.properties) or field.terms & (PLACES | {"plan"}):
        return None
    if not desk.sheet.kinds & frozenset().union(*topic_of(field)) & SUBJECTS - {"page"}:
        return None
    one = desk.filler.members({name: _value(desk, part) for name, part in field.items.properties.items()})
    return Items([one], desk.source, 0.5, PAGE_EACH) if one else None
