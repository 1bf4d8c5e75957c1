"""Chooses which words of a plan's card are its name."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from browsergate.extract.language import (
    PRICE_WORDS,
    concepts,
    is_price_tag,
    is_qualifier,
    names_a_plan,
    stand_in,
    sums_in,
)
from browsergate.extract.lists.lead_price import Pricing
from browsergate.extract.lists.records import Record, slot, without_marks, without_remark
from browsergate.extract.lists.selection import Name
from browsergate.extract.page import TextLine
from browsergate.extract.scoring import Features, scorer

# A card's name is among its first lines.
_MAX_LINES = 7
_MAX_NAME = 90
_SEPARATOR = re.compile(r" [|·•–—-] |: |, (?=\D)| ?\((?=[^)]*[$€£]|contact)| ?\.{3,} ?| ?… ?")
_BADGE = frozenset({"badge"})
_REMARKS = PRICE_WORDS | {"badge", "free"}
_AUDIENCE = re.compile(r"^(?:(?:best|ideal|perfect|great|built|made) )?(?:for|für|pour|para) ", re.IGNORECASE)
_NAME_CLASS = re.compile(r"name|title|heading")
_BADGE_CLASS = re.compile(r"badge|ribbon|popular|pill|label|eyebrow|flag|recommend|\btag\b")
_NAMING = frozenset({"plan", "name", "title", "product"})
_NO_NAME = PRICE_WORDS | {"action", "buy", "discount", "former", "percent", "upcoming", "upto", "plan", "name"}


@dataclass(frozen=True, slots=True)
class NameOption:
    """A text that may be a card's name."""

    name: Name
    features: Features
    # How many lines it stands above the price.
    height: int


def name_options(record: Record, pricing: Pricing) -> list[NameOption]:
    """The texts that could name a card, with the features that do not depend on its siblings."""
    cells = [(line, label) for line, label in islice(record.labelled(), 40) if line.live and label != "price"]
    head = cells[:_MAX_LINES] + [
        (line, label) for line, label in cells[_MAX_LINES:] if line.offset < 0 or _is_naming(label)
    ]
    lines = [line for line, _ in head]
    priced = pricing.amounts[0].line if pricing.amounts else None
    price_at = next((at for at, line in enumerate(lines) if line is priced), len(lines))
    worded = [at for at, line in enumerate(lines) if _has_words(line.live) and not is_price_tag(line.live)]
    headings = [at for at in worded if lines[at].style.heading]
    top = min(headings, key=lambda at: lines[at].style.heading, default=-1)
    options = []
    for at, (line, label) in enumerate(head):
        past_the_price = at > max(price_at + 1, 2) and not (line.style.heading or label)
        if past_the_price or (at > 1 and line.tag == "li" and not lines[0].style.item):
            continue
        above = lines[at - 1].live if at else ""
        label = label.strip() or (above if concepts(above) in ({"plan"}, {"name"}) else "")
        for form, text in _forms(line):
            said, count = concepts(text), text.count(" ") + 1
            features: dict[str, float] = {
                "bias": 1,
                f"form {form}": 1,
                "first": worded[:1] == [at],
                "position": math.log1p(sum(other < at for other in worded)),
                "just before the price": at == price_at - 1,
                "after the price": at > price_at,
                "heading": line.style.heading > 0,
                "top heading": at == top,
                "name class": bool(_NAME_CLASS.search(line.classes)),
                "badge class": bool(_BADGE_CLASS.search(line.classes)),
                "naming label": _is_naming(label),
                "other label": bool(label) and at > 0 and not concepts(label) <= _NAMING,
                "words": math.log(count),
                "over four words": count > 4,
                "sentence": text[-1] in ".!?" or line.live.endswith(":"),
                "lower case": text[0].islower(),
                "usual name": names_a_plan(text),
                "badge": "badge" in said,
                "only price words": (bool(said) and said <= _NO_NAME) or is_qualifier(text),
                "action": bool(said & {"action", "buy"}),
                "has an amount": bool(sums_in(text)),
                "audience": bool(_AUDIENCE.match(text)),
            }
            features = {name: value for name, value in features.items() if value}
            options.append(NameOption(Name(text, line), features, price_at - at if price_at < len(lines) else 0))
    return options


def best_names(cards: Sequence[Sequence[NameOption]]) -> Iterator[tuple[Name | None, float]]:
    """Each card's likeliest name, if it has one, with its probability."""
    for options, features in zip(cards, with_sibling_features(cards), strict=True):
        odds = scorer("plan_name").probabilities(features)
        name = options[odds.index(max(odds))].name if max(odds, default=0) > 0.1 else None
        yield name, sum(odd for odd, each in zip(odds, options, strict=True) if name and each.name.text == name.text)


def with_sibling_features(cards: Sequence[Sequence[NameOption]]) -> list[list[Features]]:
    """Each option's features, with those that compare it to the options of the other cards."""
    others = max(len(cards) - 1, 1)
    texts = Counter(text for options in cards for text in {option.name.text for option in options})
    slots = Counter(each for options in cards for each in {slot(option.name.line) for option in options})
    styles = Counter(each for options in cards for each in {option.name.line.classes for option in options})
    usual = [{slot(option.name.line) for option in options[:3] if "usual name" in option.features} for options in cards]
    usual_slots = Counter(each for own in usual for each in own)
    heights = sorted(options[0].height for options in cards if options and options[0].height > 0)

    def compared(option: NameOption, own_usual: set[tuple[str, str]]) -> Features:
        line = option.name.line
        return {
            **option.features,
            "same text in other cards": (texts[option.name.text] - 1) / others,
            "slot missing in other cards": 1 - (slots[slot(line)] - 1) / others if len(cards) > 1 else 0,
            "slot has usual names": (usual_slots[slot(line)] - (slot(line) in own_usual)) / others,
            "classes of its own": len(cards) > 2 and styles[line.classes] == 1,
            # A badge gives one card a line more than the others have.
            "above the other names": bool(heights) and option.height > heights[(len(heights) - 1) // 2],
        }

    return [[compared(option, own) for option in options] for options, own in zip(cards, usual, strict=True)]


def _forms(line: TextLine) -> Iterator[tuple[str, str]]:
    """The line, and each part of it that could be a name beside a price or a blurb."""
    text = line.live[:300]
    parts = [part for part in _SEPARATOR.split(text) if part]
    amounts = sums_in(text)
    forms = {line.main or text: "line"}
    if len(parts) > 1 and (concepts(parts[0]) in ({"plan"}, {"name"}, {"plan", "name"}) or is_price_tag(parts[0])):
        forms[parts[1]] = "after a label"
    elif amounts and parts:
        forms[parts[0].partition(text[amounts[0].start : amounts[0].end])[0]] = "before a price"
    elif len(parts) > 1 and stand_in(parts[-1].rstrip(")"), ""):
        forms[parts[0]] = "before a price"
    if amounts and not amounts[0].start and text[amounts[0].end :].lstrip()[:1].isupper():
        forms.setdefault(text[amounts[0].end :], "after a price")
    if line.lead:
        forms.setdefault(line.lead, "bold lead")
    for words, form in forms.items():
        if _has_words(name := without_remark(without_marks(words), _REMARKS, _BADGE)) and len(name) <= _MAX_NAME:
            yield ("line with parts" if form == "line" and len(forms) > 1 else form), name


def _is_naming(label: str) -> bool:
    return frozenset() < concepts(label) <= _NAMING


def _has_words(text: str) -> bool:
    return any(map(str.isalpha, text))
