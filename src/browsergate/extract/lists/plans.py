"""Reads groups as price lists: each record's name and prices, and the features of a list of plans."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from browsergate.extract.fields.matching import all_concepts
from browsergate.extract.language import (
    PERIODS,
    PRICE_WORDS,
    Price,
    concepts,
    is_price_tag,
    kind_of_place,
    names_a_plan,
    numbers_in,
    sequence,
    sums_in,
    words,
)
from browsergate.extract.lists.groups import list_topics
from browsergate.extract.lists.lead_price import Pricing, pricing_of, with_inferred_periods
from browsergate.extract.lists.plan_groups import plan_groups, price_tags
from browsergate.extract.lists.plan_names import NameOption, best_names, name_options
from browsergate.extract.lists.records import STATUSES, Group, Record, mean, slot
from browsergate.extract.lists.request import PRICING, SIDELINES, ListRequest
from browsergate.extract.lists.selection import ListReading, Name, Row, Selection
from browsergate.extract.page import ParsedPage, TextLine, page_type
from browsergate.extract.scoring import Features

_RANK = re.compile(r"#?\d\d?[.)] ")
_MAX_PRICES = 24
_LABELS = PRICE_WORDS | {"addon"}
# A plan in a banner of its own stands within so many lines of the cards.
_NEARBY_LINES = 12


class PlanCards:
    """Reads the records of one page as plans. Groups share records, so each is read once."""

    def __init__(self, page: ParsedPage) -> None:
        self._decimal_comma = page.source.decimal_comma
        self._cards: dict[Record, tuple[Pricing, list[NameOption]]] = {}

    def card(self, record: Record) -> tuple[Pricing, list[NameOption]]:
        if record not in self._cards:
            pricing = pricing_of(record, self._decimal_comma)
            self._cards[record] = pricing, name_options(record, pricing)
        return self._cards[record]

    def rows(self, records: Sequence[Record]) -> list[Row]:
        """A row for each record. Its confidence is that of its name, which is None if it has none."""
        cards = [self.card(record) for record in records]
        names = best_names([options for _, options in cards])
        return [
            Row(record, None, name, pricing, confidence)
            for record, (pricing, _), (name, confidence) in zip(records, cards, names, strict=True)
        ]


def plan_readings(page: ParsedPage, request: ListRequest) -> Iterator[ListReading]:
    """Each group as plans, with and without its records that have no price."""
    tags = [line for line in page.derived(price_tags) if not list_topics(line.headings[-2:]) & request.other_lists]
    cards = PlanCards(page)
    for group in plan_groups(page):
        rows = cards.rows(_own_sections(page, request, group))
        announced = [row for row in rows if row.name and row.price and "upcoming" in row.record.status]
        rows = [row for row in rows if not row.name or _is_on_offer(row.record, row.name)]
        named = [row for row in rows if row.name]
        priced = [row for row in named if row.price]
        for chosen in (named, priced) if len(priced) < len(named) else (named,):
            if plans := _merged(group, [_with_group_period(group, row) for row in chosen]):
                features = {
                    **_name_features(page, group, plans),
                    **_price_features(plans),
                    **_coverage_features(rows, chosen, tags),
                    **_page_features(page, group, plans),
                }
                yield ListReading(group, plans, features, announced)


def _own_sections(page: ParsedPage, request: ListRequest, group: Group) -> list[Record]:
    """Records from all over the page, without the sections of add-ons, support tiers or competitors' plans."""
    paths, kind = [group.headings_over[record][-2:] for record in group.records], page.derived(page_type)
    own = {path for path in set(paths) if kind.compares and kind.names_the_owner("".join(path[-1:]))}
    own = own or {path for path in set(paths) if not list_topics(path) & request.other_lists}
    return [record for record, path in zip(group.records, paths, strict=True) if path in own] or group.records


def _is_on_offer(record: Record, name: Name) -> bool:
    """False for a plan that is withdrawn or announced, and for an add-on or a question among the plans."""
    said = sequence(name.text)
    extra = "addon" in (*said[:1], *said[-1:]) and not names_a_plan(name.text)
    aside = name.text.endswith("?") or (len(said) < 3 and {"question", "rival", "testimonial"}.intersection(said[-1:]))
    withheld = record.status or STATUSES.intersection(said) or concepts(record.section) & {"addon", "rival"}
    return not (extra or aside or withheld)


def _with_group_period(group: Group, row: Row) -> Row:
    """The row with the period that only its heading or its name states, as under "Billed yearly"."""
    assert row.name and row.pricing
    pricing, (name, _, side) = row.pricing, row.name.text.rpartition(" / ")
    if group.kind == "columns" and name:
        # Under stacked headers "Teams / Pro" is the plan "Pro", and "Pro / Monthly" is too.
        row = replace(row, name=replace(row.name, text=name if concepts(side) <= PRICE_WORDS else side))
    for text in (*group.headings_over[row.record][-1:], side):
        if len(periods := concepts(text) & PERIODS) == 1 and concepts(text) <= PRICE_WORDS | {"plan"}:
            dated = [replace(a, price=replace(a.price, period=a.price.period or min(periods))) for a in pricing.amounts]
            return replace(row, pricing=replace(pricing, amounts=dated))
    return row


def plan_key(name: str) -> str:
    """A plan's name in the form in which two spellings of it compare equal."""
    return " ".join(word for word in name.lower().split() if word != "plan")


def _merged(group: Group, rows: Sequence[Row]) -> list[Row]:
    """One row for each plan. A plan that is shown again, as on the other side of a toggle, gets both prices."""
    plans: list[Row] = []
    by_name: dict[str, Row] = {}
    names = [plan_key(row.name.text) if row.name else "" for row in rows]
    shown_again = min(Counter(names).values(), default=0) > 1 and len(set(names)) > 1
    for name, row in zip(names, rows, strict=True):
        known = by_name.get(name)
        if known and known.pricing and row.pricing and not _is_another_plan(group, known, row, shown_again):
            amounts = with_inferred_periods([*known.pricing.amounts, *row.pricing.amounts][:_MAX_PRICES])
            known.pricing = replace(known.pricing, amounts=amounts)
        else:
            by_name[name] = replace(row, key=(name, row.price and row.price.amount))
            plans.append(by_name[name])
    return plans


def _is_another_plan(group: Group, known: Row, row: Row, shown_again: bool) -> bool:
    """Whether a second row of the same name is another product's plan."""
    if not (known.price and row.price and _conflict(known.price, row.price)):
        return False
    first, second = group.headings_over[known.record], group.headings_over[row.record]
    return not shown_again or (first != second and not concepts("".join(second[-1:])) & (PRICE_WORDS | {"action"}))


def _conflict(one: Price, other: Price) -> bool:
    """Whether two prices are different amounts on the same terms."""
    return (one.role, one.terms) == (other.role, other.terms) and one.amount != other.amount


def _has_usual_name(row: Row) -> bool:
    return bool(row.name and names_a_plan(row.name.text))


def _price_line(row: Row) -> TextLine | None:
    """The line of a row's price, if that is an amount."""
    return row.pricing.amounts[0].line if row.pricing and row.price and row.price.amount else None


def _name_features(page: ParsedPage, group: Group, plans: Sequence[Row]) -> Features:
    names = [row.name.text for row in plans[:40] if row.name]
    kind = page.derived(page_type)
    companies = group.kind == "rows" and concepts(group.records[0].labels[0]) & {"organization", "tool"}
    beside_rivals = len(names) > 1 and sum("".join(words(name)) in kind.owners for name in names) == 1
    return {
        "one plan": len(plans) == 1,
        "the page is a plan": len(plans) == 1 and names == [page.source.title] and names_a_plan(names[0]),
        "plans": math.log(min(len(plans), 4)),
        "plans over six": math.log(min(max(len(plans) / 6, 1), 4)),
        "least sure name": math.log(min(row.confidence for row in plans)),
        "usual names": mean(map(names_a_plan, names)),
        "long names": mean(name.count(" ") > 3 for name in names),
        "names are sentences": mean(name[-1] in ".!" for name in names),
        "names repeat": 1 - len(set(names)) / len(names),
        "lower-case names": mean(name[0].islower() for name in names),
        "names are places": mean(bool(kind_of_place(name.partition(",")[0])) for name in names),
        "names are labels": any(said & {"price", "billed"} and said <= _LABELS for said in map(concepts, names)),
        "names have amounts": any(map(sums_in, names)),
        "names are companies": bool(companies or beside_rivals or any("rival" in concepts(name) for name in names)),
        "ranked": any(map(_RANK.match, group.headings)) or all(map(_RANK.match, names)),
    }


def _price_features(plans: Sequence[Row]) -> Features:
    paid = [row.price for row in plans if row.price and row.price.amount]
    amounts = [price.amount or 0 for price in paid]
    lines = list(filter(None, map(_price_line, plans[:40])))
    odd = [row for row in plans if not (row.price or _has_usual_name(row))]
    return {
        "least sure price": math.log(min(row.pricing.confidence for row in plans if row.pricing) + 0.01),
        "unpriced without a button": any(not any(line.style.control for line in row.record.lines) for row in odd),
        "unpriced before the last": any(not row.price for row in plans[:-1]) and bool(paid),
        "millions": any(amount >= 1_000_000 for amount in amounts) and paid[0].currency in ("USD", "EUR", "GBP"),
        "recurring": mean(price.period in ("month", "year") for price in paid),
        "tags": mean(is_price_tag(line.live) for line in lines),
        "prices differ in style": len(set(map(slot, lines))) > 1,
        "rising": len(amounts) > 1 and amounts == sorted(set(amounts)),
        "free or custom plan": any(row.price and not row.price.amount for row in plans),
        "several free plans": sum(row.price is not None and row.price.amount == 0 for row in plans) > 1,
        "several prices in a card": mean(map(_holds_several_plans, plans[:12])),
    }


def _holds_several_plans(row: Row) -> bool:
    """Whether a card has several like prices on the same terms, as a box around several cards has."""
    if not (row.pricing and row.pricing.amounts):
        return False
    lead = row.pricing.amounts[0]
    alike = (each for each in (*row.pricing.amounts, *row.pricing.rivals) if slot(each.line) == slot(lead.line))
    return any(_conflict(each.price, lead.price) and abs(each.line.index - lead.line.index) > 1 for each in alike)


def _coverage_features(rows: Sequence[Row], chosen: Sequence[Row], tags: Sequence[TextLine]) -> Features:
    """What a reading leaves out, of its group's rows and of the page's price tags, and what its cards hold."""
    dropped = set(rows).difference(chosen)
    dropped_cards = [row for row in dropped if len(row.record.lines) > 2]
    inside = {line.index for row in rows for line in row.record.lines}
    amounts = {each.price.amount for row in chosen if row.pricing for each in row.pricing.amounts}
    slots = {slot(line) for line in map(_price_line, chosen) if line}
    outside = (line for line in tags if line.index not in inside)
    strays = [line for line in outside if amounts.isdisjoint([number.value for number in numbers_in(line.live)])]
    name_slots = {slot(row.name.line) for row in chosen if row.name}
    cards = [row.record.lines[1:60] for row in chosen[:12]]
    return {
        "dropped a usual name": any(map(_has_usual_name, dropped)),
        "dropped a like card": any(row.name and slot(row.name.line) in name_slots for row in dropped_cards),
        "dropped a price": any(row.price for row in dropped),
        "like tags outside": math.log1p(sum(slot(line) in slots for line in strays)),
        "share of tags outside": len(strays) / max(len(tags), 1),
        "buttons": mean(any(line.style.control for line in lines) for lines in cards),
        "cart buttons": mean(any(line.style.buys or "cart" in line.live for line in lines[:8]) for lines in cards),
    }


def _page_features(page: ParsedPage, group: Group, plans: Sequence[Row]) -> Features:
    """Whether the page is one on which a vendor states its own prices."""
    kind = page.derived(page_type)
    headings = [group.caption, *group.headings[-1:]]
    ours = kind.compares and (
        all(row.name and kind.names_the_owner(row.name.text) for row in plans)
        or any(kind.names_the_owner(text) or {"our", "your"}.intersection(words(text)) for text in headings)
    )
    said = kind.topics | all_concepts([group.caption, *group.headings, *plans[0].record.labels])
    # A long page has many things with amounts, so a bare list or a sentence needs more to speak for it.
    length = math.log(max((len(page.outline.lines) - group.end + group.start) / 30, 1))
    return {
        "nothing says it": not (said & PRICING or any(map(_has_usual_name, plans))),
        "bare on a long page": length
        * mean(len(row.record.lines) < 3 for row in plans[:12])
        * (group.origin != "zipped"),
        "sentence on a long page": length * (group.kind == "sentence"),
        "page says another list": bool(kind.topics & {"addon", "retired"}) or kind.careers,
        "editorial": kind.editorial,
        "paragraphs": math.log1p(page.derived(_paragraphs) / 4),
        "shop": kind.shop,
        "compares, and unclaimed": kind.compares and not ours,
    }


def _paragraphs(page: ParsedPage) -> int:
    return sum(len(line.live) > 250 for line in page.outline.lines)


def stray_plans(page: ParsedPage, request: ListRequest, chosen: Selection, others: Sequence[ListReading]) -> list[Row]:
    """The plans that the list may lack: cards of its style, the rows under "Plan", and an "Enterprise" banner."""
    names = {word for row in chosen.rows if row.name for word in (plan_key(row.name.text), *words(row.name.text))}
    amounts = {each.price.amount for row in chosen.rows if row.pricing for each in row.pricing.amounts} - {None}
    styles = set(map(_card_style, chosen.rows)) - {None}
    rows = [row for reading in others for row in reading.rows if _card_style(row) in styles]
    rows += [row for reading in others if _is_another_table(reading.group, chosen.group) for row in reading.rows]
    lines, end = page.outline.lines, chosen.group.end
    for line in lines[end : end + _NEARBY_LINES] if end else ():
        if line.style.heading and names_a_plan(line.live) and line.live[-1] != "?" and line.live.count(" ") < 2:
            rows += PlanCards(page).rows([Record(lines[line.index : line.index + 4])])
    found = {}
    for row in rows:
        if row.name and row.price and row.price.amount not in amounts and row.confidence > 0.5:
            aside = list_topics(row.name.line.headings[-2:]) & request.other_lists
            if (name := plan_key(row.name.text)) not in names and aside <= (SIDELINES if row.record.labels else set()):
                found[name] = replace(row, key=(name, row.price.amount), confidence=0.3)
    return list(found.values())


def _is_another_table(group: Group, chosen: Group) -> bool:
    return group.kind == "rows" and group.start != chosen.start and concepts(group.records[0].labels[0]) == {"plan"}


def _card_style(row: Row) -> Hashable | None:
    line, box = _price_line(row), row.record.box
    if not (row.name and line and box) or row.record.labels:
        return None
    return slot(row.name.line), slot(line), box.classes.partition(" ")[0]
