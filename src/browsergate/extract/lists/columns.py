"""Scores the columns of a group of records for one field of the list's items."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from browsergate.extract.fields.matching import MEANS_THE_FIELD, LabelMatcher, core
from browsergate.extract.language import CURRENCY_SIGN, concepts, names_a_place, names_a_plan, sums_in, words
from browsergate.extract.language.prices import PRICE_WORDS, is_qualifier
from browsergate.extract.language.vocabulary import MONTHS
from browsergate.extract.lists.cells import Cell, Column, build_of, columns_of, whole_texts
from browsergate.extract.lists.records import Record, spread
from browsergate.extract.scoring import Features, scorer
from browsergate.extract.target import Field

# A column is data when it is this likely.
COLUMN_BAR = 0.5
_MIN_ODDS = 0.005
_SAMPLE = 6
_MAX_LINES = 80
# What a field may ask for, by the concepts that name it in a schema or in a class.
KINDS = {
    "person": concepts("author username user poster who reporter speaker owner reviewer designer instructor assignee"),
    "date": concepts("date published modified deadline start end created opened released due"),
    "place": concepts("region address city country"),
    "role": concepts("role occupation profession"),
    "text": concepts("description body content message answer snippet teaser quote desc intro bio preview synopsis"),
    "title": concepts("name title question subject plan product topic"),
}
DATE = re.compile(
    rf"(?i)\b(?:{'|'.join(MONTHS)})\.? \d|\d\.? (?:{'|'.join(MONTHS)})\b|\d{{1,4}}([-/.])\d\d?\1\d{{2,4}}"
    r"|\bago\b|\b(?:yester|to)day\b"
)
_STREET = re.compile(r"\d+ \w.*, .*\w|.*, [A-Z]{2}\b|(?i:remote|online|hybrid)\b")
_PROFILE = re.compile(r"/(?:users?|u|members?|authors?|profiles?|people|by)[/.?]|/@|profile\.php|member\.php|[?&]u=")
_SECONDARY = re.compile(
    r"sub|desc|meta|badge|label|eyebrow|kicker|categor|brand|vendor|tag\b|sr-only|hidden|btn|button"
)
_DIGIT = re.compile(r"\d")
_JOB_TITLE = re.compile(
    r"\b(?:C[EFOT]O|VP|Head|Lead|Chief|President|Partner|\w{3,}(?:eer|[gn]er|[ct]or|per|der|ist))\b"
)
_HOST = re.compile(r"\.[a-z]{2,4}$")
_PERSONAL_NAME = re.compile(r"(?:[A-ZÀ-Ý][\w'’.-]*,? ){1,3}[A-ZÀ-Ý][\w'’.-]*")
# Lists of these are known by their people's names, which may stand beside a headline.
_PEOPLE = concepts(
    "people person member author speaker tutor teacher doctor physician lawyer attorney agent staff employee player "
    "faculty professor expert freelancer candidate contributor artist coach therapist"
)
_ABOUT_PRICES = PRICE_WORDS | {"discount", "former", "percent", "upcoming", "upto", "plan", "name"}
# The traits that count for every kind of value, and all that count for the kinds with no look of their own.
_SHARED = ("coverage", "constant", "action", "part of a line", "keeps its label", "mixed elements")
_LOOKS = {"other": ("bias",), "boolean": ("bias",), "number": ("bias", "digits", "date", "length")}
_LOOKS |= {"role": ("bias", "job title", "length", "first line", "several parts")}
_NAMING_ATTRIBUTES = ("itemprop", "data-testid", "data-label")
_BY = frozenset({"by", "por", "par", "von", "di", "door", "av", "от", "автор"})
_SERIAL = frozenset({"number", "code", "rank", "index"})
_PARTIAL = frozenset({"kind of name", "name first", "aspect of name", "part of name", "most of description", "related"})


def kind_of_field(field: Field) -> str:
    """What sort of value an item's field holds: a key of `KINDS`, or "number", "boolean" or "other"."""
    if "boolean" in field.types or field.is_numeric:
        return "number" if field.is_numeric else "boolean"
    if field.shape.get("format") in ("date", "date-time"):
        return "date"
    if words(field.name)[-1:] == ("by",):
        return "person"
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
    # How most of its cells are built, their own classes and those around them.
    build: tuple[str, ...]
    classes: str
    outer_classes: str
    label: str
    # The words that stand before, in or after most of its cells.
    cue: str


class Columns:
    """The columns of some records. The names of plans are judged by weights of their own."""

    def __init__(self, records: Sequence[Record], depth: int = _MAX_LINES, of_plans: bool = False) -> None:
        self.records, self._of_plans = records, of_plans
        self.places = {record: at for at, record in enumerate(records)}
        self.columns = columns_of(records, depth)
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
        shape: dict[str, float] = {"coverage": math.log(len(rows) / len(column))}
        for cell, row in sampled:
            if id(cell) not in self._traits:
                self._traits[id(cell)] = _traits(cell, self.records[row])
            for trait in self._traits[id(cell)]:
                shape[trait] = shape.get(trait, 0) + 1 / len(sampled)
        return _profile([cell for cell, _ in sampled], shape)

    def features(self, field: Field) -> list[Features]:
        """Each column's features for a field. Its look counts only for the kinds of value that have one."""
        kind, matcher = kind_of_field(field), LabelMatcher(field)
        specific, named = core(field.terms) - {"name", "title"}, KINDS.get(kind, frozenset())
        # A class may run words together, as "votecount" does.
        stem = min(specific) if len(specific) == 1 and len(min(specific)) > 3 else "\0"
        others = [peer for peer in field.peers if peer and peer.isdisjoint(field.terms | {"name", "title", "url"})]
        spelled, labels = words(field.name), {words(profile.label) for profile in self._profiles}
        of_people = kind == "title" and field.described & _PEOPLE
        kind = "plan" if self._of_plans else kind
        rivals: list[Features] = []
        for profile in self._profiles:
            shape, label = profile.shape, profile.label
            classes, outer = concepts(profile.classes), concepts(profile.outer_classes)
            looks = _LOOKS.get(kind, shape)
            features = {f"{kind}: {name}": shape[name] for name in looks if shape.get(name)}
            features |= {name: shape[name] for name in _SHARED if name in shape}
            features |= {f"{kind}: class says {other}": 1 for other, said in KINDS.items() if named and classes & said}
            if of_people:
                features |= {f"people: {name}": shape.get(name, 0) for name in ("personal name", "length")}
            if label.strip():
                # A column of amounts under "Input (USD per 1M tokens)" is the input price.
                is_money = shape.get("amount") or CURRENCY_SIGN.search(label)
                rate = f"{re.split(r'[(/]| per ', label)[0]} price" if is_money else ""
                features[f"label is {max(label_match(matcher, label), label_match(matcher, rate)) or 'other'}"] = 1
                features[f"{kind}: label is partly"] = "label is partly" in features
                features["label is the name"] = words(label) == spelled
                features["another label is the name"] = words(label) != spelled and spelled in labels
                features["label is of the kind"] = bool(concepts(label) & named)
            # "Messages: 45" is no message.
            if profile.cue and not (kind in ("text", "person", "place") and shape.get("no letters")):
                features[f"cue is {label_match(matcher, profile.cue) or 'other'}"] = 1
                features["cue is of the kind"] = bool(concepts(profile.cue) & named) or (
                    kind == "person" and profile.cue.split()[-1] in _BY
                )
            features |= {
                f"{kind}: outer class says it": bool(outer & named),
                "numbers the records": shape.get("hash number", 0) * bool(field.terms & _SERIAL),
                "class says the field": bool(specific) and (specific <= classes or stem in profile.classes),
                "outer class says the field": bool(specific)
                and (specific <= classes | outer or stem in profile.outer_classes),
                "named for another field": any(peer <= classes or peer == concepts(label) for peer in others),
            }
            features[f"{kind}: class says the field"] = features["class says the field"]
            rivals.append(features)
        return rivals

    def ranked(self, field: Field) -> list[tuple[float, Column]]:
        """The likeliest columns for a field. Each has the probability of all those that say the same."""
        key = field.name, field.terms, field.description, field.types
        if key not in self._ranked:
            self._ranked[key] = sorted(islice(self._pooled(field), 3), key=lambda pair: -pair[0])
        return self._ranked[key]

    def _pooled(self, field: Field) -> Iterator[tuple[float, Column]]:
        odds = scorer("column").probabilities(self.features(field))
        likely = sorted((at for at, odd in enumerate(odds) if odd > _MIN_ODDS), key=lambda at: -odds[at])[:10]
        rest = [(odds[at], self._without_strays(at)) for at in likely]
        if kind_of_field(field) == "text":
            rest = [(odd, whole_texts(column, self.records)) for odd, column in rest]
        while rest:
            (top, column), *others = rest
            total, rest = top, []
            for odd, other in others:
                if not _agree(column, other):
                    rest.append((odd, other))
                    continue
                total += odd
                if 4 * odd > top:
                    # A record that is built a little differently has its cell in the other column.
                    column = [ours or theirs for ours, theirs in zip(column, other, strict=True)]
            yield total, column

    def _without_strays(self, at: int) -> Column:
        """A column without the cells that are built like another part of the records. Those lack this part."""
        column, own = self.columns[at], self._profiles[at]
        if own.label or len(column) < 3:
            return column
        usual = (each for each in self._profiles if each.shape["coverage"] > -0.5 and not each.shape["mixed elements"])
        others = {each.build for each in usual} - {own.build}
        return [None if cell and build_of(cell.box) in others else cell for cell in column]


def _agree(one: Column, other: Column) -> bool:
    """Whether two columns hold much the same words wherever both have a cell."""
    pairs = list(islice(((a.text, b.text) for a, b in zip(one, other, strict=True) if a and b), 200))
    same = sum(a == b or (a in b and 2 * len(a) > len(b)) or (b in a and 2 * len(b) > len(a)) for a, b in pairs)
    return bool(pairs) and same >= 0.9 * len(pairs)


def _profile(cells: Sequence[Cell], shape: dict[str, float]) -> _ColumnProfile:
    lengths, builds = [math.log(len(cell.text)) for cell in cells], [build_of(cell.box) for cell in cells]
    length, build = sum(lengths) / len(cells), max(builds, key=builds.count)
    distinct = len({cell.text for cell in cells})
    openings = {cell.text.partition(":")[0] if ":" in cell.text[:-1] else at for at, cell in enumerate(cells)}
    typical = cells[builds.index(build)]
    boxes = [box for box in islice(typical.box.path(), 4) if len(box) <= 3] if typical.box is not None else []
    marks = (" ".join([box.classes[:80], *map(box.attribute, _NAMING_ATTRIBUTES)]) for box in boxes)
    own, *outer = [mark for mark in marks if mark.strip()] or [""]
    shape |= {
        "bias": 1,
        "distinct": distinct / len(cells),
        "constant": len(cells) > 1 and distinct == 1,
        "keeps its label": len(cells) > 1 and len(openings) == 1 and typical.text[0].isalpha() and not typical.link,
        "length": min(length, 4.0) - 2.5,
        "over 100 characters": max(length - 4.6, 0),
        "uneven": min(max(lengths) - min(lengths), 3) / 3,
        "mixed elements": 1 - builds.count(build) / len(cells),
        "part of a line": typical.form in ("piece", "text", "opening"),
        "secondary class": bool(_SECONDARY.search(own)),
    }
    return _ColumnProfile(shape, build, own, " ".join(outer), typical.label, _cue(cells))


def _cue(cells: Sequence[Cell]) -> str:
    """The words that most cells have beside their number, or else before or after them."""
    for around in (
        [cell.text for cell in cells if len(cell.text) < 30 and _DIGIT.search(cell.text)],
        [" ".join(cell.before.split()[-2:]) for cell in cells if cell.before],
        [cell.after.strip().partition(" ")[0] for cell in cells if cell.after],
    ):
        if 4 * len(around) >= 3 * len(cells) > 3:
            said = [word for text in around for word in dict.fromkeys(words(text)) if word.isalpha()]
            if usual := [word for word in dict.fromkeys(said) if 4 * said.count(word) >= 3 * len(cells)]:
                return " ".join(usual)
    return ""


def _traits(cell: Cell, record: Record) -> list[str]:
    text, line, box, marks = cell.text, cell.line, cell.box, record.landmarks
    short, digits = len(text) < 60, _DIGIT.search(text, 0, 60)
    said = concepts(text) if short and text.count(" ") < 4 else frozenset()
    traits = {
        "heading": line.style.heading,
        "top heading": 0 < line.style.heading <= marks.top_heading,
        "after the price": line.index > marks.first_priced,
        "just before the price": line.index == marks.first_priced - 1,
        "plan name": said and names_a_plan(text),
        "price words": said and (said <= _ABOUT_PRICES or is_qualifier(text)),
        "lower case": text[0].islower(),
        "badge": "badge" in said,
        "bold": line.style.bold,
        "link": cell.link,
        "link names it": cell.link and _is_in_address(text, cell.link),
        "profile link": cell.link and _PROFILE.search(cell.link),
        "first line": line is (marks.first_worded or line),
        "starts its line": line.live.startswith(text[:20]),
        "longest line": 5 * len(text) >= 4 * marks.longest,
        "names the image": _names_the_image(text, record),
        "several parts": cell.form == "line" and len(line.pieces) > 1 and not cell.link and len(line.spans) > 1,
        "after a colon": cell.before.rstrip().endswith(":"),
        "has a label": cell.form == "line" and short and ": " in text,
        "personal name": short and _PERSONAL_NAME.fullmatch(text),
        "job title": short and _JOB_TITLE.search(text),
        "one letter": len(text) == 1,
        "cut short": text[-1] in "/:,·|" or text[0] in "/:,·|",
        "web address": " " not in text and _HOST.search(text),
        "one word": " " not in text,
        "digits": digits,
        "starts with a digit": text.lstrip("#(")[:1].isdigit(),
        "hash number": text[0] == "#" and text[1:].isdigit(),
        "no letters": not any(map(str.isalpha, text[:40])),
        "amount": digits and sums_in(text[:100]),
        "date": short and (digits or "day" in text or "ago" in text) and DATE.search(text),
        "time element": box is not None and "time" in box.tag,
        "place": short and (_STREET.match(text) or (text[0].isupper() and names_a_place(text))),
        "question": text[-1] in "?？",
        "sentence": text[-1] in ".…",
        "paragraph": line.tag == "p",
        "action": (short and line.tag == "button") or said & {"action", "buy", "badge"},
    }
    return [trait for trait, holds in traits.items() if holds]


def _is_in_address(text: str, address: str) -> bool:
    said, address = [word for word in text[:60].lower().split() if len(word) > 2][:5], address.lower()
    return bool(said) and 3 * sum(word.strip(".,:()") in address for word in said) >= 2 * len(said)


def _names_the_image(text: str, record: Record) -> bool:
    alt = record.image[1].lower()
    return len(text) > 3 and text[:30].lower() in alt and 2 * len(text) > min(len(alt), 60)
