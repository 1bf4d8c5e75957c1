"""A site's template for one schema: what each example page taught, and what that gives on another page."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from browsergate.extract.candidates import Found, Items, Leaf, Members, leaves, map_fields, plain
from browsergate.extract.evidence import evidence_of
from browsergate.extract.fields import value_types
from browsergate.extract.joining import summarize
from browsergate.extract.merging import PAGE_EACH
from browsergate.extract.missing import Missing
from browsergate.extract.page import ParsedPage
from browsergate.extract.price_fields import terms_of
from browsergate.extract.result import Extraction
from browsergate.extract.target import Field
from browsergate.extract.templates.locators import Region, is_same, occurrences, take
from browsergate.extract.templates.rules import FieldRule, apply, learn, part_of
from browsergate.extract.templates.text_nodes import TextIndex
from browsergate.pointers import join, split

MAX_LAYOUTS = 8
# What a model chose gives way to a value that the scorer is surer of than this.
_BY_MODEL = 0.9


@dataclass(frozen=True, slots=True)
class TemplateLayout:
    """What one example page taught."""

    url: str
    rule: FieldRule
    by_model: bool = False


@dataclass(frozen=True, slots=True)
class Template:
    """What the examples of one site have taught for one schema."""

    # Those from a caller's examples before those from a model, and then the newest first.
    layouts: tuple[TemplateLayout, ...] = ()

    def taught(self, layout: TemplateLayout) -> "Template":
        others = [each for each in self.layouts if (each.url, each.by_model) != (layout.url, layout.by_model)]
        return Template(tuple(sorted([layout, *others], key=lambda each: each.by_model)[:MAX_LAYOUTS]))

    @property
    def is_callers(self) -> bool:
        """True if no part of it comes from a model's choice."""
        return not any(layout.by_model for layout in self.layouts)

    @property
    def pointers(self) -> list[str]:
        return list(dict.fromkeys(pointer for layout in self.layouts for pointer in _rules(layout.rule, "")))


@dataclass(frozen=True, slots=True)
class Lesson:
    """What became of one example."""

    layout: TemplateLayout | None
    # The evidence of each given value that stands on the page. Any other is in its `missing`.
    checked: Extraction
    # The pointers of values that are on the page, but that no rule gives back.
    unlearned: tuple[str, ...]


def learn_example(page: ParsedPage, root: Field, data: Any, *, by_model: bool = False) -> Lesson:
    index = page.derived(TextIndex)
    whole = Region(range(len(index.lines)))

    def given_back(rule: FieldRule | None) -> Iterator[tuple[str, Field, Any, Leaf | None]]:
        return _given(root, data, _with_extremes(root, apply(index, root, rule, whole)) if rule else None, "")

    rule = learn(index, root, [(data, whole)])
    if rule and (extremes := {name for name in rule.members if _ranked_column(root, name, rule.members)}):
        # A highest price that the list gives is worked out on each page, and needs no place of its own.
        rest = FieldRule(members={name: part for name, part in rule.members.items() if name not in extremes})
        derived = extremes & {split(pointer)[0] for pointer, *_, leaf in given_back(rest) if leaf}
        rule = FieldRule(members={name: part for name, part in rule.members.items() if name not in derived})
    found: dict[str, Leaf] = {}
    missing, unlearned = list[Missing](), list[str]()
    for pointer, wanted, value, leaf in given_back(rule):
        places = () if leaf else occurrences(index, wanted, value, whole)
        if shown := leaf or next((taken[0] for each in places if (taken := take(index, wanted, *each))), None):
            found[pointer] = shown
            unlearned += [] if leaf else [pointer]
        else:
            missing.append(Missing(pointer, (), "the page does not show this value"))
    evidence, texts = evidence_of(found)
    layout = TemplateLayout(page.source.url, rule, by_model) if rule else None
    return Lesson(layout, Extraction(data, evidence, tuple(missing), texts, ()), tuple(unlearned))


def _given(
    wanted: Field, value: Any, found: Found | None, pointer: str
) -> Iterator[tuple[str, Field, Any, Leaf | None]]:
    """Each scalar of an example, with the leaf that its rule gives back for it, if any."""
    if isinstance(value, dict):
        members = found.members if isinstance(found, Members) else {}
        for name, part in value.items():
            yield from _given(part_of(wanted, name), part, members.get(name), join(pointer, name))
    elif isinstance(value, list):
        items = list(found.items) if isinstance(found, Items) else []
        for at, part in enumerate(value):
            parts = (
                list(_given(wanted.items or wanted, part, item, f"{pointer}/{at}")) for item in [*items[:200], None]
            )
            best, given = max(enumerate(parts), key=lambda pair: sum(each[3] is not None for each in pair[1]))
            items = items[best + 1 :] if any(each[3] for each in given) else items
            yield from given
    elif value is not None:
        if isinstance(found, Items):
            found = summarize(wanted, found)
        yield pointer, wanted, value, found if isinstance(found, Leaf) and is_same(found.value, value) else None


def apply_template(page: ParsedPage, root: Field, template: Template) -> tuple[Found | None, list[str]]:
    """The values of the layouts that fit the page, and the pointers of the template's fields that got none."""
    index, best = page.derived(TextIndex), None
    for layout in template.layouts:
        found, pointers = apply(index, root, layout.rule, Region(range(len(index.lines)))), _rules(layout.rule, "")
        filled = {pointer: each for pointer in pointers if (each := _at(found, pointer))}
        # Every page of a site has a heading in the same place, so one value in two is not yet a fit.
        labelled = any(each.labelled for pointer in filled for each in pointers[pointer].locators)
        if 2 * len(filled) > len(pointers) or labelled or any(isinstance(each, Items) for each in filled.values()):
            best = overlaid(map_fields(root, found, _as_models) if layout.by_model else found, best)
    unfit = [pointer for pointer in template.pointers if not _at(best, pointer)]
    return _with_extremes(root, map_fields(root, best, _keyed)), unfit


def overlaid(below: Found | None, above: Found | None) -> Found | None:
    """The values of `above`, and those of `below` where it has none or is less sure."""
    if isinstance(below, Members) and isinstance(above, Members) and not above.whole:
        members = {name: overlaid(below.members.get(name), member) or member for name, member in above.members.items()}
        return replace(above, members={**below.members, **members})
    if isinstance(below, Leaf) and above and not below.doubt and above.confidence < min(below.confidence, 1):
        return below
    return above or below


def _as_models(_: Field, found: Found) -> Found:
    return replace(found, confidence=min(found.confidence, _BY_MODEL))


def _rules(rule: FieldRule, pointer: str) -> dict[str, FieldRule]:
    """The rule of each field that is not an object, by its pointer."""
    inner = (_rules(part, join(pointer, name)) for name, part in rule.members.items())
    return {at: each for rules in inner for at, each in rules.items()} or {pointer: rule}


def _at(found: Found | None, pointer: str) -> Found | None:
    for step in split(pointer):
        found = found.members.get(step) if isinstance(found, Members) else None
    return found


def _keyed(wanted: Field, found: Found) -> Found:
    """Marks a list that goes on over a site's pages. A vendor's plans and regions are whole on one page."""
    goes_on = wanted.items and wanted.items.properties and not wanted.terms & {"plan", "region"}
    return replace(found, key=PAGE_EACH) if isinstance(found, Items) and goes_on else found


def _ranked_column(root: Field, name: str, lists: Any) -> tuple[str, str] | None:
    """For a field such as `highest_price`: the one of some lists, and its price column, that it is an extreme of."""
    wanted = root.properties.get(name)
    if not (wanted and wanted.terms & {"highest", "lowest"} and "price" in value_types(wanted).named):
        return None
    for key in lists:
        item = root.properties[key].items if key in root.properties and root.properties[key].is_array else None
        for column, part in item.properties.items() if item else ():
            if part.is_numeric and "price" in value_types(part).named and terms_of(part) == terms_of(wanted):
                return key, column
    return None


def _with_extremes(root: Field, found: Found | None) -> Found | None:
    if not isinstance(found, Members):
        return found
    members = dict(found.members)
    for name, wanted in root.properties.items():
        if (place := _ranked_column(root, name, found.members)) and isinstance(items := members[place[0]], Items):
            prices = [leaf for at, leaf in leaves(items) if at.endswith(join("", place[1])) and leaf.value is not None]
            prices = [leaf for leaf in prices if leaf.value or "paid" not in wanted.said]
            sign = 1 if "highest" in wanted.terms else -1
            ranked: list[Found] = [replace(leaf, rank=sign * Decimal(str(leaf.value))) for leaf in prices]
            if name not in members:
                members[name] = replace(items, items=ranked, summary="top", identities=())
            elif plain(members[name]) not in map(plain, prices):
                members[place[0]] = replace(items, short=items.short or f"{name} is the price of none of its items")
    return replace(found, members=members)
