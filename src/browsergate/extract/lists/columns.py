"""Scores the columns of a group of records for one field of the list's items."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise

from browsergate.extract.fields.matching import MEANS_THE_FIELD, LabelMatcher, core
from browsergate.extract.language import CURRENCY_SIGN, concepts, words
from browsergate.extract.lists.cells import Column, build_of, columns_of, whole_texts
from browsergate.extract.lists.column_profiles import ColumnProfile, profiles_of
from browsergate.extract.lists.records import Record, mean
from browsergate.extract.scoring import Features, scorer
from browsergate.extract.target import Field

# A column is data when it is this likely.
COLUMN_BAR = 0.5
_MIN_ODDS = 0.005
_MAX_LINES = 80
# What a field may ask for, by the concepts that name it in a schema or in a class.
KINDS = {
    "person": concepts("author username user poster who reporter speaker owner reviewer designer instructor assignee"),
    "date": concepts("date published modified deadline start end created opened released due until expires expiry"),
    "place": concepts("region address city country"),
    "role": concepts("role occupation profession"),
    "text": concepts("description body content message answer snippet teaser quote desc intro bio preview synopsis"),
    "title": concepts("name title question subject plan product topic"),
}
# Lists of these are known by their people's names, which may stand beside a headline.
_PEOPLE = concepts(
    "people person member author speaker tutor teacher doctor physician lawyer attorney agent staff employee player "
    "faculty professor expert freelancer candidate contributor artist coach therapist"
)
# The traits that count for every kind of value, and all that count for the kinds with no look of their own.
_SHARED = ("coverage", "constant", "action", "part of a line", "keeps its label", "mixed elements", "dashed")
_LOOKS = {"other": ("bias",), "boolean": ("bias",), "number": ("bias", "digits", "date", "length", "wordy")}
_LOOKS |= {"role": ("bias", "job title", "length", "first line", "several parts")}
_GENERAL_WORDS = frozenset({"name", "title", "count", "num", "number", "total", "of"})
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
    named = (kind for kind, said in KINDS.items() if terms & said and (kind != "title" or terms <= said))
    kind = next(named, "other")
    if kind in ("title", "other") and "title" not in field.described:
        # A field called `name` may be described as the author's, or as an address.
        kind = next((kind for kind in ("person", "place") if field.described & KINDS[kind]), kind)
    if kind == "other" and field.described:
        kind = next((kind for kind, said in KINDS.items() if field.described & said), kind)
    return "text" if kind == "other" and terms & {"comment", "review", "reply"} else kind


def label_match(matcher: LabelMatcher, label: str) -> str:
    """How far a label names a field: "same", "partly" or ""."""
    relation = matcher.relation(label) if label.strip() else ""
    return "same" if relation in MEANS_THE_FIELD else "partly" if relation in _PARTIAL else ""


class Columns:
    """The columns of some records. The names of plans are judged by weights of their own."""

    def __init__(self, records: Sequence[Record], depth: int = _MAX_LINES, of_plans: bool = False) -> None:
        self.records, self._of_plans = records, of_plans
        self.places = {record: at for at, record in enumerate(records)}
        self.columns = columns_of(records, depth)
        self._ranked: dict[object, list[tuple[float, Column]]] = {}

    @cached_property
    def _profiles(self) -> list[ColumnProfile]:
        return profiles_of(self.columns, self.records)

    def features(self, field: Field) -> list[Features]:
        """Each column's features for a field. Its look counts only for the kinds of value that have one."""
        kind, matcher = kind_of_field(field), LabelMatcher(field)
        specific, named = core(field.terms) - {"name", "title"}, KINDS.get(kind, frozenset())
        # A class may run words together, as "votecount" does, or have the very word that the schema has.
        said = [word for word in words(field.name) if word not in _GENERAL_WORDS]
        stem = said[0] if len(said) == 1 and len(said[0]) > 3 else "\0"
        others = set(field.peers) - {field.terms, field.described, frozenset()}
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
                features["labelled otherwise"] = ("cue is other" in features) * shape.get("after a colon", 0)
                cued = {"author"} if profile.cue.split()[-1] in _BY else concepts(profile.cue)
                features["cue is of the kind"] = not named.isdisjoint(cued)
            own = (bool(specific) and specific <= classes) or stem in profile.classes
            around = (bool(specific) and specific <= classes | outer) or stem in profile.outer_classes
            features |= {
                "class says the field": own,
                f"{kind}: class says the field": own,
                "outer class says the field": around,
                f"{kind}: outer class says it": bool(outer & named),
                "numbers the records": shape.get("hash number", 0) * bool(field.terms & _SERIAL),
                "label is another field": words(label) != spelled and concepts(label) in others,
            }
            rivals.append(features)
        return rivals

    def ranked(self, field: Field) -> list[tuple[float, Column]]:
        """The likeliest columns for a field. Each has the probability of all those that say the same."""
        key = field.name, field.terms, field.description, field.types
        if key not in self._ranked:
            self._ranked[key] = ranked = sorted(islice(self._pooled(field), 3), key=lambda pair: -pair[0])
            # A narrow lead over a column of quite other words decides nothing.
            for (best, column), (second, other) in pairwise(ranked[:2]) if not self._of_plans else ():
                ranked[0] = (best - second * (2 * second > best and _overlap(column, other, 0) < 0.5), column)
        return self._ranked[key]

    def _pooled(self, field: Field) -> Iterator[tuple[float, Column]]:
        odds = scorer("column").probabilities(self.features(field))
        likely = sorted((at for at, odd in enumerate(odds) if odd > _MIN_ODDS), key=lambda at: -odds[at])[:10]
        rest = [(odds[at], self._without_strays(at)) for at in likely]
        if kind_of_field(field) == "text":
            rest = [(odd, whole_texts(column, self.records)) for odd, column in rest]
        elif likely and not self._of_plans and not (best := self._profiles[likely[0]]).label:
            # A column in which no one element has most of the cells is made of different parts.
            rest = [(odd * (1 - 0.6 * (best.shape["mixed elements"] >= 0.5)), column) for odd, column in rest]
        # A date is the same whatever words stand around it.
        part = 0.0 if kind_of_field(field) == "date" else 0.5
        while rest:
            (top, column), *others = rest
            total, rest = top, []
            for odd, other in others:
                if _overlap(column, other, part) < 0.9:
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


def _overlap(one: Column, other: Column, part: float) -> float:
    """The share of records in which one column's words are in the other's, and are more than a part of them."""
    pairs = (sorted((a.text, b.text), key=len) for a, b in zip(one, other, strict=True) if a and b)
    return mean(short in long and len(short) > part * len(long) for short, long in islice(pairs, 200))
