"""Scores the columns of a group of records for one field of the list's items."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from browsergate.extract.fields.matching import MEANS_THE_FIELD, LabelMatcher, core
from browsergate.extract.language import CURRENCY_SIGN, concepts, names_a_place, sums_in, words
from browsergate.extract.language.vocabulary import MONTHS
from browsergate.extract.lists.cells import Cell, Column, columns_of, with_later_paragraphs
from browsergate.extract.lists.records import Record, spread
from browsergate.extract.scoring import Features, scorer
from browsergate.extract.target import Field

# A column is data when it is this likely.
COLUMN_BAR = 0.5
_SAMPLE = 6
# What a field may ask for, by the concepts that name it in a schema or in a class.
KINDS = {
    "person": frozenset(
        {"author", "username", "seat", "poster", "who", "reporter", "creator", "speaker", "byline", "owner"}
    ),
    "date": frozenset({"date", "published", "modified", "deadline", "start", "end", "created", "opened", "released"}),
    "place": frozenset({"region", "address", "city", "country"}),
    "text": frozenset({"description", "body", "content", "message", "answer", "snippet", "teaser", "quote", "desc"}),
    "title": frozenset({"name", "title", "question", "subject", "plan", "product", "topic"}),
}
_DATE = re.compile(
    rf"(?i)\b(?:{'|'.join(MONTHS)})\.? \d|\d\.? (?:{'|'.join(MONTHS)})\b|\d{{1,4}}([-/.])\d\d?\1\d{{2,4}}"
    r"|\bago\b|\b(?:yester|to)day\b"
)
_STREET = re.compile(r"\d+ \w.*, .*\w|.*, [A-Z]{2}\b|(?i:remote|online|hybrid)\b")
_PROFILE = re.compile(r"/(?:users?|u|members?|authors?|profiles?|people|by)[/.?]|/@|profile\.php|member\.php|[?&]u=")
_SECONDARY = re.compile(
    r"sub|desc|meta|badge|label|eyebrow|kicker|categor|brand|vendor|tag\b|sr-only|hidden|btn|button"
)
_HOST = re.compile(r"\.[a-z]{2,4}$")
_PERSONAL_NAME = re.compile(r"(?:[A-ZÀ-Ý][\w'’.-]*,? ){1,3}[A-ZÀ-Ý][\w'’.-]*")
# Lists of these are known by their people's names, which may stand beside a headline.
_PEOPLE = concepts(
    "people person member author speaker tutor teacher doctor physician lawyer attorney agent staff employee player "
    "faculty professor expert freelancer candidate contributor artist coach therapist"
)
_SERIAL = frozenset({"number", "code", "rank", "index"})
_PARTIAL = frozenset({"kind of name", "aspect of name", "part of name", "most of description", "related"})


def kind_of_field(field: Field) -> str:
    """What sort of value an item's field holds: a key of `KINDS`, or "number", "boolean" or "other"."""
    if "boolean" in field.types or field.is_numeric:
        return "number" if field.is_numeric else "boolean"
    if field.shape.get("format") in ("date", "date-time"):
        return "date"
    terms = core(field.terms) or frozenset({"content"})
    kind = next(
        (kind for kind, named in KINDS.items() if terms & named and (kind != "title" or terms <= named)), "other"
    )
    if kind in ("title", "other") and "title" not in field.described:
        # A field called `name` may be described as the author's, or as an address.
        kind = next((kind for kind in ("person", "place") if field.described & KINDS[kind]), kind)
    if kind == "other" and field.described:
        kind = next((kind for kind, named in KINDS.items() if field.described & named), kind)
    return "text" if kind == "other" and terms & {"comment", "review", "reply"} else kind


def label_match(matcher: LabelMatcher, label: str) -> str:
    """How far a label names a field: "same", "partly" or ""."""
    relation = matcher.relation(label) if label.strip() else ""
    return "same" if relation in MEANS_THE_FIELD else "partly" if relation in _PARTIAL else ""


@dataclass(frozen=True)
class _ColumnProfile:
    """What a column looks like, whatever field it is judged for."""

    shape: Features
    # The concepts of the class of its own element, and of those around that.
    classes: frozenset[str]
    outer_classes: frozenset[str]
    label: str
    # "Input price", for a column of amounts under "Input (USD per 1M tokens)".
    rate: str
    # The words that stand before, in or after most of its cells.
    cue: str


class Columns:
    """The columns of some records."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.places = {record: at for at, record in enumerate(records)}
        self.columns = columns_of(records)
        self._traits: dict[int, list[str]] = {}
        self._ranked: dict[object, list[tuple[float, Column]]] = {}

    @cached_property
    def _profiles(self) -> list[_ColumnProfile]:
        return list(map(self._profile, self.columns))

    def _profile(self, column: Column) -> _ColumnProfile:
        # Columns share cells, and sampling the same records in each lets them share the cells' traits too.
        rows = [row for row, cell in enumerate(column) if cell]
        common = [row for row in spread(range(len(column)), _SAMPLE) if column[row]]
        sampled = [(cell, row) for row in (common if len(common) > 3 else spread(rows, 4)) if (cell := column[row])]
        counts: Counter[str] = Counter()
        for cell, row in sampled:
            if id(cell) not in self._traits:
                self._traits[id(cell)] = _traits(cell, self.records[row])
            counts.update(self._traits[id(cell)])
        traits = {trait: count / len(sampled) for trait, count in counts.items()}
        return _profile([cell for cell, _ in sampled], {**traits, "coverage": math.log(len(rows) / len(column))})

    def features(self, field: Field) -> list[Features]:
        kind, matcher = kind_of_field(field), LabelMatcher(field)
        own, named = core(field.terms), KINDS.get(kind, frozenset())
        of_people = kind == "title" and field.described & _PEOPLE
        rivals: list[Features] = []
        for profile in self._profiles:
            features = {f"{kind}: {name}": value for name, value in profile.shape.items() if value}
            features |= {name: profile.shape[name] for name in ("coverage", "constant", "action", "part of a line")}
            features |= {f"{kind}: class says {other}": 1 for other, said in KINDS.items() if profile.classes & said}
            features[f"{kind}: outer class says it"] = bool(profile.outer_classes & named)
            if of_people:
                features |= {f"people: {name}": profile.shape.get(name, 0) for name in ("personal name", "length")}
            label = max(label_match(matcher, profile.label), label_match(matcher, profile.rate))
            cue = label_match(matcher, profile.cue)
            specific = own - KINDS["title"]
            features |= {
                f"label is {label or 'other'}": bool(profile.label.strip()),
                "label is the name": words(profile.label) == words(field.name),
                "label is of the kind": bool(concepts(profile.label) & named),
                f"cue is {cue or 'other'}": bool(profile.cue),
                "cue is of the kind": bool(concepts(profile.cue) & named)
                or (kind == "person" and "by" in profile.cue.split()),
                "numbers the records": profile.shape.get("hash number", 0) * bool(field.terms & _SERIAL),
                "class says the field": bool(specific) and specific <= profile.classes | profile.outer_classes,
                "class says a part": bool((specific | field.described - KINDS["title"]) & profile.classes),
            }
            rivals.append(features)
        return rivals

    def ranked(self, field: Field) -> list[tuple[float, Column]]:
        """The likeliest columns for a field. Each has the probability of all those that say the same."""
        key = field.name, field.terms, field.description, field.types
        if key not in self._ranked:
            self._ranked[key] = self._rank(field)
        return self._ranked[key]

    def _rank(self, field: Field) -> list[tuple[float, Column]]:
        odds = scorer("column").probabilities(self.features(field))
        rest = sorted(zip(odds, self.columns, strict=True), key=lambda pair: -pair[0])[:10]
        pooled: list[tuple[float, Column]] = []
        while rest and len(pooled) < 3:
            (top, column), *rest = rest
            agreeing = [_agree(column, other) for _, other in rest]
            total = top
            for (odd, other), agrees in zip(rest, agreeing, strict=True):
                total += odd * agrees
                if agrees and 4 * odd > top:
                    # A record that is built a little differently has its cell in the other column.
                    column = [ours or theirs for ours, theirs in zip(column, other, strict=True)]
            if kind_of_field(field) == "text":
                column = list(map(with_later_paragraphs, column, self.records))
            pooled.append((total, column))
            rest = [pair for pair, agrees in zip(rest, agreeing, strict=True) if not agrees]
        return sorted(pooled, key=lambda pair: -pair[0])


def _agree(one: Column, other: Column) -> bool:
    """Whether two columns hold much the same words wherever both have a cell."""
    pairs = list(islice(((a.text, b.text) for a, b in zip(one, other, strict=True) if a and b), 200))
    same = sum(a == b or (a in b and 2 * len(a) > len(b)) or (b in a and 2 * len(b) > len(a)) for a, b in pairs)
    return bool(pairs) and same >= 0.9 * len(pairs)


def _profile(cells: Sequence[Cell], shape: dict[str, float]) -> _ColumnProfile:
    lengths = [math.log(len(cell.text)) for cell in cells]
    length = sum(lengths) / len(cells)
    distinct = len({cell.text for cell in cells}) / len(cells)
    shape |= {
        "bias": 1,
        "distinct": distinct,
        "constant": len(cells) > 1 and distinct * len(cells) < 1.5,
        "length": min(length, 4.0) - 2.5,
        "over 100 characters": max(length - 4.6, 0),
        "uneven": min(max(lengths) - min(lengths), 3) / 3,
        "mixed elements": 1 - max(Counter(map(_build, cells)).values()) / len(cells),
        "action": shape.get("action", 0),
        "part of a line": cells[0].form in ("piece", "text"),
    }
    middle = cells[len(cells) // 2]
    boxes = islice(middle.box.path(), 4) if middle.box is not None else ()
    marks = (
        f"{box.classes[:80]} {box.attribute('itemprop')} {box.attribute('data-testid')}"
        for box in boxes
        if len(box) <= 3
    )
    own, *outer = [mark for mark in marks if mark.strip()] or [""]
    shape["secondary class"] = bool(_SECONDARY.search(own))
    is_money = middle.label and (shape.get("amount") or CURRENCY_SIGN.search(middle.label))
    rate = f"{re.split(r'[(/]| per ', middle.label)[0]} price" if is_money else ""
    return _ColumnProfile(shape, concepts(own), concepts(" ".join(outer)), middle.label, rate, _cue(cells))


def _build(cell: Cell) -> tuple[str, ...]:
    boxes = islice(cell.box.path(), 2) if cell.box is not None else ()
    return tuple([box.classes.partition(" ")[0] or box.tag for box in boxes])


def _cue(cells: Sequence[Cell]) -> str:
    """The words that most cells have beside them, or else beside their number."""
    for around in (
        [words(cell.text[:40]) for cell in cells if len(cell.text) < 30 and any(map(str.isdigit, cell.text))],
        [words(cell.before)[-2:] for cell in cells],
        [words(cell.after)[:1] for cell in cells],
    ):
        counts = Counter(word for said in around for word in dict.fromkeys(said) if word.isalpha())
        if usual := [word for word, count in counts.items() if 4 * count >= 3 * len(cells) and count > 1]:
            return " ".join(usual)
    return ""


def _traits(cell: Cell, record: Record) -> list[str]:
    text, line, box = cell.text, cell.line, cell.box
    short, digits = len(text) < 60, any(map(str.isdigit, text[:60]))
    first = next((each for each in record.lines if len(each.live) > 3 and not each.live[0].isdigit()), line)
    traits = {
        "heading": line.style.heading,
        "bold": line.style.bold,
        "link": cell.link,
        "link names it": cell.link and _is_in_address(text, cell.link),
        "profile link": cell.link and _PROFILE.search(cell.link),
        "first line": line is first,
        "starts its line": line.live.startswith(text[:20]),
        "longest line": 5 * len(text) >= 4 * max(len(each.live) for each in record.lines[:20]),
        "names the image": _names_the_image(text, record),
        "several parts": cell.form == "line" and len(line.pieces) > 1 and not cell.link and len(line.spans) > 1,
        "after a colon": cell.before.rstrip().endswith(":"),
        "has a label": cell.form == "line" and short and ": " in text,
        "personal name": short and _PERSONAL_NAME.fullmatch(text),
        "one letter": len(text) == 1,
        "cut short": text[-1] in "/:,·|" or text[0] in "/:,·|",
        "web address": " " not in text and _HOST.search(text),
        "one word": " " not in text,
        "digits": digits,
        "starts with a digit": text.lstrip("#(")[:1].isdigit(),
        "hash number": text[0] == "#" and text[1:].isdigit(),
        "no letters": not any(map(str.isalpha, text[:40])),
        "amount": digits and sums_in(text[:100]),
        "date": short and _DATE.search(text),
        "time element": box is not None and "time" in box.tag,
        "place": short and (_STREET.match(text) or (text[0].isupper() and names_a_place(text))),
        "sentence": text[-1] in ".…",
        "paragraph": line.tag == "p",
        "action": short
        and (line.tag == "button" or (text.count(" ") < 3 and concepts(text) & {"action", "buy", "badge"})),
    }
    return [trait for trait, holds in traits.items() if holds]


def _is_in_address(text: str, address: str) -> bool:
    said, address = [word for word in text[:60].lower().split() if len(word) > 2][:5], address.lower()
    return bool(said) and 3 * sum(word.strip(".,:()") in address for word in said) >= 2 * len(said)


def _names_the_image(text: str, record: Record) -> bool:
    alt = record.image[1].lower()
    return len(text) > 3 and text[:30].lower() in alt and 2 * len(text) > min(len(alt), 60)
