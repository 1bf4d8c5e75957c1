"""What the scorer knows of a candidate: how its label matches the field, how its value looks, and where it stands.

No feature names a kind of site or a field of any one schema.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from browsergate.extract.candidates import Scalar
from browsergate.extract.fields.facts import Fact, true_of
from browsergate.extract.fields.matching import CONTRARY, GENERIC, LabelMatcher, all_concepts, core
from browsergate.extract.fields.typed import WEB_ADDRESS
from browsergate.extract.fields.values import ValueTypes
from browsergate.extract.language.dates import date_in
from browsergate.extract.language.numbers import sums_in
from browsergate.extract.language.vocabulary import concepts, words
from browsergate.extract.page.page_type import host_name
from browsergate.extract.page.parsed_page import ParsedPage

# Kinds of fact that are proposed because of their label. The rest are proposed because of their look.
LABELLED = frozenset({"colon", "below", "lead", "prefix", "preposition", "measure", "caption", "column", "class"})
LABELLED |= {"link", "bracket"}
# With fewer lines than this a page is a shell, and its scripts hold what it would show.
SHELL_LINES = 20
_BY_KEY = frozenset({"markup", "script"})
# Types of value that a text is checked against as it is read.
_CHECKED = frozenset({"date", "phone", "email", "url", "price", "barcode"})
_ANYWHERE = LABELLED | {"name", "phone", "email", "address", "site name"}
_DISTANCES = (-25, 0, 5, 15, 60)
_NUMERIC_DATE = re.compile(r"\d{1,4}[/.-]\d\d?[/.-]\d{2,4}|(?:[A-Z][a-z]+ )?(?:19|20)\d\d")
_LENGTHS = (1, 4, 8, 16, 40)
_PLACEHOLDER = re.compile(
    r"\W*(?:n/?a|none|null|undefined|unknown|tb[ad]|not (?:specified|available)|\[email protected\])?\W*"
    r"|(?:please|select|choose|enter|click|loading|checking|find|add|sign|subscribe|see|view|show)\b.*|.*\{\{.*",
    re.IGNORECASE,
)
# Words of a field's name that only say which type of value it takes.
_TYPE_WORDS = frozenset({"date", "published", "start", "phone", "email", "address", "region", "url", "author", "sku"})
_TYPE_WORDS |= {"code", "number", "name", "title", "rating", "availability", "reference"}
_TYPE_WORDS |= {"gtin", "isbn", "isbn13", "13"}


@dataclass(frozen=True, slots=True)
class FieldReading:
    """A fact, read as a value of the field's type."""

    fact: Fact
    value: Scalar
    written: str
    # Equal for readings that say the same.
    key: str


class FeatureMaker:
    """Describes the rival readings of one field on one page."""

    def __init__(
        self, page: ParsedPage, matcher: LabelMatcher, types: ValueTypes, rivals: Sequence[FieldReading]
    ) -> None:
        self._page, self._matcher, self._field, self._types = page, matcher, matcher.wanted, types
        self._title = page.title.index if page.title else 0
        self._page_title = f" {' '.join(words(page.page.title))} "
        self._host = host_name(page.source.url)
        self._in_markup = {each.key for each in rivals if each.fact.markup and each.fact.kind in _BY_KEY}
        self._on_show = {each.key for each in rivals if not each.fact.markup}
        self._same_label = any(matcher.relation(each.fact.label) == "same" for each in rivals if each.fact.line)
        self._values: defaultdict[object, set[str]] = defaultdict(set)
        self._copies: Counter[tuple[str, str]] = Counter()
        self._first: dict[str, str] = {}
        roles = ("price", "former") if "former" in self._field.said else ("price",)
        self._around_title = [box for box in page.title.box.path() if len(box)] if page.title else []
        for each in sorted(rivals, key=lambda each: each.fact.line.index if each.fact.line else -1):
            fact = each.fact
            self._values[_slot(fact)].add(each.key)
            self._values[fact.kind].add(each.key)
            self._copies[fact.kind, each.key] += 1
            if fact.line and fact.line.index >= self._title and not (fact.price and fact.price.role not in roles):
                self._first.setdefault(fact.kind, each.key)

    def features(self, reading: FieldReading) -> dict[str, float]:
        fact = reading.fact
        group = "labelled" if fact.kind in LABELLED else fact.kind
        found = [f"kind {fact.kind}", *(f"{group}: {trait}" for trait in (*fact.traits, *self._place(reading)))]
        if group == "labelled" or group in _BY_KEY:
            found += self._label(fact, "label")
            found += self._label(fact, fact.kind) if fact.kind in (*_BY_KEY, "class") else ()
            if fact.kind in (*_BY_KEY, "class") and self._matcher.relation(fact.label) == "same":
                found += [f"{fact.kind} for a {kind}" for kind in self._types.named]
            found += self._shape(reading)
        else:
            found += [f"{group}: {trait}" for trait in self._suitability(reading)]
        if fact.line:
            style = fact.line.style
            aside = style.quoted or not all_concepts(fact.context[-2:]).isdisjoint(("related", "review", "rival"))
            found += ["in an aside"] * aside
        features = dict.fromkeys(found, 1.0)
        # A value that is said ten times is not ten times as likely.
        features["copies"] = (self._copies[fact.kind, reading.key] - 1).bit_length()
        return features

    def _label(self, fact: Fact, prefix: str) -> Iterator[str]:
        relation = "same" if fact.price else self._matcher.relation(fact.label)
        if relation in ("part of name", "generic") and (unsaid := self._matcher.unsaid(fact.label)):
            relation = "completed" if unsaid <= all_concepts(fact.context[-2:]) else relation
        elif relation == "related" and "end" in self._field.terms:
            # Under such a label only the last day of a range is read as an end.
            relation = "completed"
        yield f"{prefix} {relation}"
        if prefix == "label" and relation != "same":
            label = core(concepts(fact.label))
            taken = any(core(peer) == label for peer in self._field.peers if not peer <= self._field.terms)
            yield from true_of({"label of another field": taken, "a better label exists": self._same_label})

    def _shape(self, reading: FieldReading) -> tuple[str, ...]:
        """How a value that was proposed for its label looks."""
        text, field = reading.fact.text, self._field
        padded = len(text) > len(reading.written) + 20
        if self._types.named & _CHECKED or "enum" in field.shape or not isinstance(reading.value, str):
            return true_of({"typed value alone": reading.fact.line and not padded, "typed value among words": padded})
        text = reading.value
        said = concepts(text)
        return true_of(
            {
                f"words {bisect_left(_LENGTHS, len(text.split()))}": True,
                "value is a placeholder": _PLACEHOLDER.fullmatch(text) or "buy" in said,
                "value is a label": text[-1] in ":?" or ": " in text[:25],
                "value is a date": len(text) < 30 and (date_in(text) or _NUMERIC_DATE.fullmatch(text)),
                "value is money": len(text) < 40 and sums_in(text) and not field.said & {"price", "salary"},
                "value is a bare number": text.strip("()").replace(",", "").isdigit()
                and not self._types.named & {"sku"},
                "address with no number": "address" in self._types.named and not re.search(r"\d", text),
                "value starts in lower case": text[0].islower(),
                "value repeats the description": said & field.described - field.terms - GENERIC,
                "value is in the title": len(text) > 2 and f" {' '.join(words(text))} " in self._page_title,
            }
        )

    def _suitability(self, reading: FieldReading) -> tuple[str, ...]:
        """How a value that was proposed for its look suits the field."""
        fact, field = reading.fact, self._field
        label, own = concepts(fact.label), "".join(words(fact.text))
        qualifiers = self._matcher.unsaid("") - _TYPE_WORDS if fact.kind not in ("price", "sentence", "stock") else None
        around = label | all_concepts([*fact.context[-1:], fact.text])
        traits: dict[str, object] = {
            "only described": fact.kind in self._types.described and fact.kind not in self._types.named,
            "is a domain": fact.kind == "name" and WEB_ADDRESS.fullmatch(fact.text.strip()),
            "is the site": self._host and self._host in own and (len(own) < len(self._host) + 8 or "@" in fact.text),
        }
        if fact.kind == "name":
            named = [peer for peer in field.peers if core(peer) == {"name"} and peer != field.terms]
            traits |= {
                "qualified": "name" in self._types.named and qualifiers,
                "first field": field.peers[1:] and field.peers[0] == field.terms and "name" not in self._types.named,
                "another field is the name": named,
                "a label exists": self._same_label,
            }
        else:
            traits |= {
                "qualifier found": qualifiers and qualifiers <= around,
                "qualifier missing": qualifiers and not qualifiers <= around,
                "contrary label": label & CONTRARY - field.said,
                "label fits the description": label & field.described - field.terms,
                "matching label": label & (field.said | self._types.named),
                "label has other words": label - field.said - self._types.named - CONTRARY,
                "wants the former": fact.price and fact.price.role == "former" and "former" in field.said,
            }
        return true_of(traits)

    def _place(self, reading: FieldReading) -> tuple[str, ...]:
        fact, key = reading.fact, reading.key
        if not fact.line:
            shown = key in self._on_show or (len(fact.text) > 3 and fact.text in self._page.source.text)
            addressed = len(fact.text) > 4 and fact.text in self._page.source.url
            zero = fact.price and not fact.price.amount
            return true_of(
                {
                    "zero": zero,
                    "shown": shown,
                    "in the address": addressed,
                    "shell": len(self._page.outline.lines) < SHELL_LINES,
                }
            )
        alike, of_kind = len(self._values[_slot(fact)]), len(self._values[fact.kind])
        shared = next((len(box) for box in self._around_title if box.start <= fact.line.index < box.end), 0)
        return true_of(
            {
                "in the title's box": fact.kind != "name" and 0 < shared <= 40,
                "in the title's section": fact.kind != "name" and 0 < 3 * shared <= len(self._page.outline.lines),
                f"distance {bisect_left(_DISTANCES, fact.line.index - self._title + 1)}": fact.kind not in _ANYWHERE,
                "chrome": fact.line.style.chrome,
                "in code": fact.line.tag in ("pre", "code"),
                "in the title's line": fact.line is self._page.title and fact.kind != "name",
                "first after the title": self._first.get(fact.kind) == key and fact.kind not in LABELLED,
                "markup agrees": key in self._in_markup,
                "markup disagrees": self._in_markup and key not in self._in_markup,
                "two built alike": alike == 2,
                "many built alike": alike > 2,
                "the only one": of_kind == 1 and fact.kind not in LABELLED,
                "one of many": of_kind > 8 and fact.kind not in LABELLED,
            }
        )


def _slot(fact: Fact) -> object:
    """Equal for facts that fill one place in records that are built alike."""
    if fact.kind in LABELLED or not fact.line:
        return fact.kind, fact.label.lower(), "joined" in fact.traits
    boxes = [(box.tag, box.classes) for box, _ in zip(fact.line.box.path(), range(4), strict=False)]
    return fact.kind, fact.price and fact.price.role, *boxes
