"""Reads each group that could be a price list as plans, and scores the readings."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import fmean

from browsergate.extract.fields.matching import all_concepts
from browsergate.extract.language.numbers import sums_in
from browsergate.extract.language.places import kind_of_place
from browsergate.extract.language.prices import PERIODS, PRICE_WORDS, Price, is_price_tag
from browsergate.extract.language.vocabulary import concepts, names_a_plan, sequence, words
from browsergate.extract.lists.lead_price import Pricing, pricing_of, with_inferred_periods
from browsergate.extract.lists.plan_groups import plan_groups, priced_lines
from browsergate.extract.lists.plan_names import NameOption, name_options, with_sibling_features
from browsergate.extract.lists.records import STATUSES, Group, Record
from browsergate.extract.lists.selection import ListReading, Row, Selection, select
from browsergate.extract.page.outline import TextLine
from browsergate.extract.page.page_type import folder_of, page_type
from browsergate.extract.page.parsed_page import ParsedPage
from browsergate.extract.scoring import Features, scorer

# A plan is data when the readings that have it, with that price, are together this likely.
BAR = 0.45
# On a page about something else, a lone plan is often a teaser for the others.
LONE_BAR = 0.8
_PRICING = frozenset({"price", "plan"})
_OTHER_LISTS = frozenset(
    {"addon", "rival", "testimonial", "related", "retired", "past", "shipping", "question", "salary"}
)
_SIDELINES = frozenset({"support", "usage", "training", "consulting", "storage", "example"})
_ELSEWHERE = ("heading says another list", "heading says a sideline", "names are companies")
_RANK = re.compile(r"#?\d\d?[.)] ")
_MAX_PRICES = 24


@dataclass(frozen=True)
class PlanReading(ListReading):
    features: Features
    # Plans with a price that are marked as coming.
    announced: Sequence[Row] = ()


class PlanReader:
    """Reads the groups of one page. Groups share records, so each record's prices and names are worked out once."""

    def __init__(self, page: ParsedPage) -> None:
        self._page, self.decimal_comma = page, page.source.decimal_comma
        self._cards: dict[Record, tuple[Pricing, list[NameOption]]] = {}
        self._tags = [line for line in page.derived(priced_lines) if is_price_tag(line.live)]
        self._own_tags = [line for line in self._tags if not _is_aside(line.headings[-2:])]

    def card(self, record: Record) -> tuple[Pricing, list[NameOption]]:
        if record not in self._cards:
            pricing = pricing_of(record, self.decimal_comma)
            self._cards[record] = pricing, name_options(record, pricing, self._page.source.text)
        return self._cards[record]

    def readings(self) -> list[PlanReading]:
        found = []
        for group in self._page.derived(plan_groups):
            rows = self._own_sections(list(self._rows(group)))
            named = [row for row in rows if row.name and _is_on_offer(row)]
            priced = [row for row in named if _lead(row)]
            announced = [row for row in rows if row.name and _lead(row) and "upcoming" in row.record.status]
            for chosen in (named, priced) if len(priced) < len(named) else (named,):
                if plans := _merged([_with_group_period(group, row) for row in chosen]):
                    found.append(PlanReading(group, plans, self._features(group, rows, chosen, plans), announced))
        return found

    def _own_sections(self, rows: list[Row]) -> list[Row]:
        """A group from all over the page, without its sections of add-ons, support tiers or competitors' plans."""
        headings = [row.record.lines[0].headings[-2:] for row in rows]
        if len(distinct := set(headings)) < 2:
            return rows
        kind = self._page.derived(page_type)
        own = {text for text in distinct if kind.compares and kind.names_the_owner("".join(text[-1:]))}
        own = own or {text for text in distinct if not _is_aside(text)}
        return [row for row, text in zip(rows, headings, strict=True) if text in own] or rows

    def _rows(self, group: Group) -> Iterator[Row]:
        cards = [self.card(record) for record in group.records]
        rivals = with_sibling_features([options for _, options in cards])
        for record, (pricing, options), features in zip(group.records, cards, rivals, strict=True):
            odds = scorer("plan_name").probabilities(features)
            best = max(odds, default=0.0)
            name = options[odds.index(best)].name if best > 0.1 else None
            same = (odd for odd, option in zip(odds, options, strict=True) if name and option.name.text == name.text)
            yield Row(record, None, name, pricing, sum(same))

    def _features(self, group: Group, every: list[Row], chosen: list[Row], plans: list[Row]) -> Features:
        names = [row.name.text for row in plans if row.name]
        leads = [price for row in plans if (price := _lead(row))]
        paid = [price for price in leads if price.amount]
        amounts = [price.amount or 0 for price in paid]
        lines = [row.pricing.amounts[0].line for row in chosen if row.pricing and row.pricing.amounts]
        unpriced = [row for row in plans if not _lead(row)]
        dropped = [row for row in every if row not in chosen] if len(every) < 200 else []
        dropped = [row for row in dropped if not row.name or _is_on_offer(row)]
        inside = {line.index for row in every for line in row.record.lines}
        slots = {_slot(line) for line in lines if is_price_tag(line.live)}
        strays = [line for line in self._own_tags if line.index not in inside]
        own_texts = {line.live for line in lines}
        sizes = [len(row.record.lines) for row in chosen]
        sample = chosen[:12]
        features: dict[str, float] = {
            "bias": 1,
            f"kind {group.kind}": 1,
            f"origin {group.origin}": 1,
            "one plan": len(plans) == 1,
            "two plans": len(plans) == 2,
            "plans": math.log(min(len(plans), 5)),
            "plans over six": math.log(max(len(plans) / 6, 1)),
            "no amount": not any(price.sign or price.amount for price in leads),
            "millions": any(amount >= 1_000_000 for amount in amounts) and paid[0].currency in ("USD", "EUR", "GBP"),
            "lower-case names": fmean(name[0].islower() for name in names),
            "unpriced share": len(unpriced) / len(plans),
            "unpriced with an odd name": min(sum(not _has_usual_name(row) for row in unpriced), 2),
            "dropped a usual name": any(map(_has_usual_name, dropped)),
            "dropped a price": any(_lead(row) for row in dropped),
            "dropped a named card": any(row.name and len(row.record.lines) > 2 for row in dropped),
            "least sure name": math.log(min(row.confidence for row in chosen)),
            "least sure price": math.log(min(row.pricing.confidence for row in chosen if row.pricing) + 0.01),
            "usual names": fmean(map(names_a_plan, names)),
            "long names": fmean(name.count(" ") > 3 for name in names),
            "one long name": len(names) > 2 and sum(name.count(" ") > 2 for name in names) == 1,
            "names are places": fmean(bool(kind_of_place(name)) for name in names),
            "names are labels": any(
                concepts(name) <= PRICE_WORDS | {"addon"} and "price" in concepts(name) for name in names
            ),
            "names have amounts": any(sums_in(name) for name in names),
            "merged": len(plans) < len(chosen),
            "names differ in style": len({row.name.line.tag for row in chosen if row.name}) > 1,
            "recurring": sum(price.period in ("month", "year") for price in paid) / max(len(paid), 1),
            "periods differ": len({price.period in ("month", "year") for price in paid}) > 1,
            "tags": sum(is_price_tag(line.live) for line in lines) / max(len(paid), len(lines), 1),
            "rising": len(amounts) > 1 and amounts == sorted(set(amounts)),
            "free or custom plan": len(paid) < len(leads),
            "feature lists": fmean(sum(line.style.item for line in row.record.lines[1:]) > 1 for row in sample),
            "buttons": fmean(any(line.style.control for line in row.record.lines[1:]) for row in sample),
            "cart buttons": fmean(
                any(line.style.buys or "cart" in line.live for line in row.record.lines[:9]) for row in sample
            ),
            "card lines": math.log(min(fmean(sizes), 12)),
            "uneven cards": math.log(max(sizes) / min(sizes)),
            "several prices in a card": fmean(map(_holds_several_plans, sample)),
            "like tags outside": math.log1p(
                sum(_slot(line) in slots and line.live not in own_texts for line in strays)
            ),
            "share of tags outside": sum(line.live not in own_texts for line in strays) / max(len(self._tags), 1),
            "has the first tag": bool(self._tags) and self._tags[0].index in inside,
            "some cards lack a button": len({any(line.style.control for line in row.record.lines) for row in sample})
            > 1,
        }
        return features | _context_features(self._page, group, chosen, names)


def choose_plans(page: ParsedPage) -> Selection | None:
    if page.derived(page_type).posted:
        return None
    readings = PlanReader(page).readings()
    odds = scorer("plans").probabilities([reading.features for reading in readings])
    chosen = select(readings, odds, BAR)
    if chosen and len(chosen.rows) == 1 and not page.derived(page_type).topics & _PRICING:
        chosen = select(readings, odds, LONE_BAR)
    if chosen is None:
        return None
    if (
        not chosen.doubt
        and not chosen.short
        and (
            strays := _strays(
                chosen,
                [each for each, odd in zip(readings, odds, strict=True) if odd > 0.01 or each.group is chosen.group],
            )
        )
    ):
        others = [row for row in chosen.left_out if row.key not in {each.key for each in strays}]
        short = f"cards that look like plans, but are not in the list: {len(strays)}"
        chosen = replace(chosen, short=short, left_out=[*strays, *others])
    # `/plans/basic` and `/plans/pro` each hold a part of one price list, if they are on the same terms.
    folder = folder_of(page.source.url)
    terms = next(
        ((price.currency, price.period) for row in chosen.rows if (price := _lead(row)) and price.amount), None
    )
    return (
        replace(chosen, key=f"{folder} {terms}") if terms and concepts(folder.rpartition("/")[2]) & _PRICING else chosen
    )


def _strays(chosen: Selection, readings: Sequence[PlanReading]) -> list[Row]:
    """A check that needs no labels: the cards of other readings that are built like the plans, and named like plans."""
    names = {plan_key(row.name.text) for row in chosen.rows if row.name}
    slots = {_slot(row.name.line) for row in chosen.rows if row.name}
    rows = (row for each in readings if not any(each.features[name] for name in _ELSEWHERE) for row in each.rows)
    found = {
        row.key: replace(row, confidence=0.3)
        for row in rows
        if row.name and _has_usual_name(row) and row.confidence > 0.5 and (price := _lead(row)) and price.amount
        if _slot(row.name.line) in slots and names.isdisjoint([plan_key(row.name.text), *words(row.name.text)])
    }
    own = next(each for each in readings if each.group is chosen.group)
    return [*found.values(), *(replace(row, confidence=0.1) for row in own.announced)]


def _context_features(page: ParsedPage, group: Group, rows: Sequence[Row], names: Sequence[str]) -> dict[str, float]:
    """What the page, and the headings over a group, say that it lists."""
    kind = page.derived(page_type)
    paths = list(dict.fromkeys(row.record.lines[0].headings for row in rows[:40]))
    near = [group.caption, *(path[-1] if path and path[-1] != page.source.title else "" for path in paths)]
    near += [label for label in rows[0].record.labels[:1] if group.kind == "rows"]
    brief = _brief(near)
    said = all_concepts(brief)
    above = frozenset().union(*(concepts(text) for text in group.headings if text.count(" ") < 8))
    ours = [name for name in names if kind.names_the_owner(name)]
    claimed = len(ours) == len(names) or any(kind.names_the_owner(text) or "our" in words(text) for text in brief)
    return {
        "heading says plans": bool(said & _PRICING),
        "page says plans": bool(kind.topics & _PRICING),
        "heading says another list": bool(
            said & _OTHER_LISTS or (above - concepts(page.source.title)) & {"rival", "addon"}
        ),
        "heading says a sideline": bool(said & _SIDELINES),
        "page says another list": bool(kind.topics & {"addon", "retired"}) or kind.careers,
        "post": kind.posted,
        "editorial": kind.editorial,
        "shop": kind.shop,
        "compares, and unclaimed": kind.compares and not claimed,
        "ranked": any(map(_RANK.match, group.headings)) or all(map(_RANK.match, names)),
        "names are companies": (
            group.kind == "rows" and bool(concepts(rows[0].record.labels[0]) & {"organization", "tool"})
        )
        or any("rival" in concepts(name) for name in names)
        or (len(names) > 1 and len(ours) == 1 and "".join(words(ours[0])) in kind.owners),
    }


def _brief(headings: Sequence[str]) -> list[str]:
    """The headings that name a list. "No setup fees" names none, and "Plans and add-ons" heads the plans first."""
    short = (text for text in headings if "no" not in concepts(text) and text.count(" ") < 8)
    return [re.split(r" (?:and|&|\+) ", text)[0] for text in short]


@lru_cache(maxsize=1024)
def _is_aside(headings: tuple[str, ...]) -> bool:
    """Whether some headings are those of add-ons, questions or another list that stands beside the plans."""
    return bool(all_concepts(_brief(headings)) & (_OTHER_LISTS | _SIDELINES))


def _lead(row: Row) -> Price | None:
    return row.pricing.lead if row.pricing else None


def _slot(line: TextLine) -> tuple[str, str]:
    return line.tag, line.classes.partition(" ")[0]


def _has_usual_name(row: Row) -> bool:
    return bool(row.name and names_a_plan(row.name.text))


def _holds_several_plans(row: Row) -> bool:
    """Whether a card has several like prices on the same terms, as a box around several cards has."""
    if not (row.pricing and row.pricing.amounts):
        return False
    lead = row.pricing.amounts[0]
    alike = (each for each in row.pricing.amounts if _slot(each.line) == _slot(lead.line))
    return any(_conflict(each.price, lead.price) and abs(each.line.index - lead.line.index) > 1 for each in alike)


def _conflict(one: Price, other: Price) -> bool:
    """Whether two prices are different amounts on the same terms."""
    terms = [(price.role, price.period, price.billing, price.sign) for price in (one, other)]
    return terms[0] == terms[1] and one.amount != other.amount


def _is_on_offer(row: Row) -> bool:
    """False for a plan that is withdrawn or announced, and for an add-on among the plans."""
    text = row.name.text if row.name else ""
    said = sequence(text)
    extra = "addon" in (*said[:1], *said[-1:]) and not names_a_plan(text)
    extra = (
        extra or text.endswith("?") or (len(said) < 3 and said[-1:] in (("question",), ("rival",), ("testimonial",)))
    )
    return not (
        extra or row.record.status or STATUSES.intersection(said) or concepts(row.record.section) & {"addon", "rival"}
    )


def _with_group_period(group: Group, row: Row) -> Row:
    """The row with the period that only its heading or its name states, as under "Billed yearly"."""
    assert row.name and row.pricing
    name, _, side = row.name.text.rpartition(" / ")
    if group.kind == "columns" and name:
        # Stacked headers: "Teams / Pro" is the plan "Pro", and "Pro / Monthly" is too.
        row = replace(row, name=replace(row.name, text=name if concepts(side) <= PRICE_WORDS else side))
    for text in (*row.record.lines[0].headings[-1:], side):
        if len(periods := concepts(text) & PERIODS) == 1 and concepts(text) <= PRICE_WORDS | {"plan"} and row.pricing:
            dated = [
                replace(a, price=replace(a.price, period=a.price.period or min(periods))) for a in row.pricing.amounts
            ]
            return replace(row, pricing=replace(row.pricing, amounts=dated))
    return row


def plan_key(name: str) -> str:
    return " ".join(word for word in name.lower().split() if word != "plan")


def _merged(rows: Sequence[Row]) -> list[Row]:
    """One row for each plan. A plan that is shown again, as on the other side of a toggle, gets both prices."""
    plans: list[Row] = []
    by_name: dict[str, Row] = {}
    names = [plan_key(row.name.text) if row.name else "" for row in rows]
    shown_again = min(Counter(names).values(), default=0) > 1 and len(set(names)) > 1
    for name, row in zip(names, rows, strict=True):
        known, lead = by_name.get(name), _lead(row)
        if known and known.pricing and row.pricing and not _is_another_plan(known, row, shown_again):
            amounts = with_inferred_periods([*known.pricing.amounts, *row.pricing.amounts][:_MAX_PRICES])
            known.pricing = replace(known.pricing, amounts=amounts)
        else:
            by_name[name] = replace(row, key=(name, lead.amount if lead else None))
            plans.append(by_name[name])
    return plans


def _is_another_plan(known: Row, row: Row, shown_again: bool) -> bool:
    """Whether a second row of the same name is another product's plan."""
    first, second = _lead(known), _lead(row)
    if not (first and second and _conflict(first, second)):
        return False
    headings = known.record.lines[0].headings, row.record.lines[0].headings
    own_heading = headings[0] != headings[1] and not concepts("".join(headings[1][-1:])) & (PRICE_WORDS | {"action"})
    return own_heading or not shown_again
