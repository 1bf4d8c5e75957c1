"""Learns where one value stands on a page, and finds the value that stands there on another."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import islice

from browsergate.extract.candidates import Leaf, Scalar
from browsergate.extract.fields.facts import Fact
from browsergate.extract.fields.labelled import MAX_LABEL
from browsergate.extract.fields.matching import CONTRARY, LabelMatcher
from browsergate.extract.fields.structured import in_scripts, marked_up
from browsergate.extract.fields.subject import stock
from browsergate.extract.fields.values import read, value_types
from browsergate.extract.language.numbers import numbers_in, to_json
from browsergate.extract.language.prices import stand_in
from browsergate.extract.language.vocabulary import concepts, words
from browsergate.extract.target import Field
from browsergate.extract.templates.text_nodes import Path, TextIndex, TextNode, similarity

# The depth of a value that lies in no record.
WHOLE_PAGE = 999
_MAX_OCCURRENCES = 200
_MAX_LOCATORS = 4
_MAX_TRIM = 200
# How alike an element's path must be for a value that has no label.
_MIN_SIMILARITY = 0.75
_MIN_VOTE_SHARE = 0.6
_NAMES_THE_FIELD = {"same", "same stems", "described", "name and description", "abbreviation", "related"}


@dataclass(frozen=True, slots=True)
class ValueLocator:
    """One place in which an example's value stood."""

    path: Path = ()
    whole: bool = True
    position: int = 0
    # Which line of its record it was on.
    line: int = 0
    # The words before it. If they are its label, the same words must stand before the value on another page.
    before: str = ""
    labelled: bool = False
    # What to trim from the element's text, and the text that was left in the example.
    prefix: str = ""
    suffix: str = ""
    sample: str = ""
    # "text" takes the words as they are, "read" converts them to the field's type, "number" takes the number at
    # `rank`, and "link" the link's address. "markup" takes the markup's value under the key `before`.
    take: str = "text"
    rank: int = 0
    # How many lines the value takes up. If it ran to the end of an element, how many levels up that element is.
    lines: int = 1
    ends_with: int = 0
    struck: bool = False
    weight: float = 1.0


Occurrence = tuple[ValueLocator, TextNode]


def occurrences(index: TextIndex, field: Field, value: Scalar, scope: range) -> list[Occurrence]:
    """Each place within some lines where the page shows a value, likeliest to be the field's own first."""
    matcher = LabelMatcher(field)
    found = islice(_shown(index, field, value, scope), _MAX_OCCURRENCES)
    described = [
        (_described(index, matcher, replace(locator, line=node.line.index - scope.start), node), node)
        for locator, node in found
    ]
    if isinstance(value, bool) and "availability" not in value_types(field).named:
        # Every page has a "yes" somewhere.
        described = [pair for pair in described if pair[0].labelled or pair[0].prefix or len(scope) < len(index.lines)]
    return sorted(described, key=lambda pair: -pair[0].weight)


def _shown(index: TextIndex, field: Field, value: Scalar, scope: range) -> Iterator[Occurrence]:
    literal = list(_literal(index, value, scope)) if isinstance(value, str) else []
    yield from literal
    for node in () if literal else index.within(scope):
        label, colon, text = node.text.partition(": ")
        prefix, text = (label + colon, text) if colon and len(label) <= MAX_LABEL else ("", node.text)
        if value and node.style.link == value:
            yield ValueLocator(take="link"), node
        elif len(text) > _MAX_TRIM:
            continue
        elif isinstance(value, int | float) and not isinstance(value, bool):
            numbers = [to_json(number.value) for number in numbers_in(text, index.page.source.decimal_comma)]
            if value in numbers:
                yield ValueLocator(take="number", rank=numbers.index(value), prefix=prefix, sample=text), node
            elif not value and (price := stand_in(text, "")) and price.amount == value:
                yield ValueLocator(take="number", prefix=prefix, sample=text), node
        elif (reading := _read(index, field, node, text)) and reading[0] == value:
            yield ValueLocator(take="read", prefix=prefix, sample=text), node


def _literal(index: TextIndex, value: str, scope: range) -> Iterator[Occurrence]:
    """Where the value's words stand in order, whatever their case and the punctuation between them."""
    tokens, lines = re.findall(r"[^\W_]+", value), index.lines
    if not (tokens and scope):
        return
    body = r"[\W_]{0,8}".join(map(re.escape, tokens))
    head, tail = value.strip().partition(tokens[0])[0], value.strip().rpartition(tokens[-1])[2]
    # Scripts that are written without spaces have no word boundaries.
    edge = "[A-Za-zÀ-ӿ\\d]"
    pattern = re.compile(rf"(?:{re.escape(head)})?(?<!{edge}){body}(?!{edge})(?:{re.escape(tail)})?", re.IGNORECASE)
    end = lines[scope[-1]].offset + len(lines[scope[-1]].text)
    for match in pattern.finditer(index.page.source.text, lines[scope.start].offset, end):
        first, last = (bisect_right(lines, at, key=lambda line: line.offset) - 1 for at in (match.start(), match.end()))
        start, stop = (
            match.start() - lines[first].offset,
            min(match.end() - lines[first].offset, len(lines[first].text)),
        )
        around = [node for node in index.by_line[first] if node.start <= start and stop <= node.end]
        if node := min(around, key=lambda node: node.end - node.start, default=None):
            prefix, suffix = node.line.text[node.start : start], node.line.text[stop : node.end]
            if last > first:
                suffix = lines[last].text[match.end() - lines[last].offset :]
            levels = (level for level, box in enumerate(node.box.path(), 1) if box.end == last + 1 > first + 1)
            if len(prefix) + len(suffix) <= _MAX_TRIM:
                locator = ValueLocator(prefix=prefix, suffix=suffix, sample=value[:_MAX_TRIM], lines=last - first + 1)
                yield replace(locator, ends_with=next(levels, 0)), node


def _described(index: TextIndex, matcher: LabelMatcher, locator: ValueLocator, node: TextNode) -> ValueLocator:
    """The locator with its place, and with a weight for how likely that place is to hold the field on every page."""
    path, before = index.path(node.box), _before(index, node)
    label = re.split(r"\d", locator.prefix or (node.text if locator.take == "number" else ""))[0]
    relation = matcher.relation(label if words(label) else before)
    in_a_row = any(step.tag == "dd" or (step.tag == "td" and step.position == 1) for step in path[:3])
    is_label = before.endswith((":", "：")) or (in_a_row and not re.search(r"\d", before)) or matcher.relation(before)
    title = index.page.title
    weight = 4.0 if relation in _NAMES_THE_FIELD else 2.0 if relation and relation != "contrary" else 1.0
    weight *= 2 if node.line is title or any(matcher.names_it(name) for step in path[:2] for name in step.names) else 1
    weight *= 0.3 if node.style.chrome or node.style.struck else 1
    extra = len(words(locator.prefix + locator.suffix)) + (len(words(locator.sample)) - 1) * (locator.take == "number")
    weight /= 1 + max(extra - len(words(label)) * bool(relation), 0) / 2
    weight /= 1 + abs(node.line.index - (title.index if title else 0)) / 200
    labelled = bool(is_label) and 0 < len(before) <= MAX_LABEL and not words(label)
    place = {"path": path, "whole": node.whole, "position": node.position, "struck": node.style.struck}
    return replace(locator, before=before[-2 * MAX_LABEL :], labelled=labelled, weight=round(weight, 3), **place)  # type: ignore[arg-type]


def _before(index: TextIndex, node: TextNode) -> str:
    """The last text with any letters before a node, in its own line or in the two above."""
    line = node.line
    texts = [other.text for other in index.lines[max(line.index - 2, 0) : line.index]]
    texts += [line.text[span.start : span.end] for span in line.spans if span.end <= node.start]
    at = next((at for at in range(len(texts) - 1, -1, -1) if re.search(r"[^\W\d]", texts[at])), None)
    return "" if at is None else texts[at] + ":" * (texts[at + 1 : at + 2] == [":"])


def learn_value(
    index: TextIndex, field: Field, value: Scalar, scope: range, depth: int = WHOLE_PAGE
) -> tuple[ValueLocator, ...]:
    """The few best locators that give the value back on its own page."""
    shown = [locator for locator, _ in occurrences(index, field, value, scope)[: 3 * _MAX_LOCATORS]]
    if len(scope) == len(index.lines):
        facts = [*index.page.derived(marked_up), *(() if shown else index.page.derived(in_scripts))]
        keys = {
            _key(fact): fact for fact in facts if (leaf := _of_fact(index, field, fact)) and is_same(leaf.value, value)
        }
        named = [(key, LabelMatcher(field).relation(fact.label)) for key, fact in keys.items()]
        shown += [ValueLocator(take="markup", before=key, weight=3 if relation else 0.5) for key, relation in named]
    sound = (
        each for each in shown if (hit := _locate(index, field, each, scope, depth)) and is_same(hit[0].value, value)
    )
    best = sorted(sound, key=lambda locator: -locator.weight)[:_MAX_LOCATORS]
    return tuple(locator for locator in best if 5 * locator.weight >= best[0].weight)


def is_same(one: Scalar, other: Scalar) -> bool:
    if isinstance(one, str) and isinstance(other, str):
        return re.sub(r"[\W_]", "", one).casefold() == re.sub(r"[\W_]", "", other).casefold()
    return one == other


def find_value(
    index: TextIndex, field: Field, locators: Sequence[ValueLocator], scope: range, depth: int = WHOLE_PAGE
) -> Leaf | None:
    """The value that the locators vote for. Only the `depth` innermost elements need have their old positions."""
    votes: defaultdict[object, float] = defaultdict(float)
    leaves: dict[object, Leaf] = {}
    for locator in locators:
        if hit := _locate(index, field, locator, scope, depth):
            key = words(hit[0].value) if isinstance(hit[0].value, str) else hit[0].value
            votes[key] += locator.weight**2 * hit[1]
            leaves[key] = leaves[key] if key in leaves and not leaves[key].markup else hit[0]
    if not votes or 8 * max(votes.values()) < locators[0].weight ** 2:
        return None
    best, *others = sorted(votes, key=lambda key: -votes[key])
    # "Canon" and "Canon, Inc." do not contradict each other.
    rivals = [key for key in others if not (isinstance(key, tuple) and isinstance(best, tuple) and _nested(key, best))]
    if rivals and votes[best] < _MIN_VOTE_SHARE * (votes[best] + votes[rivals[0]]):
        doubt = "the places where the example had it give different values here"
        return replace(leaves[best], confidence=0.5, doubt=doubt, alternatives=tuple(leaves[key] for key in rivals))
    return leaves[best]


def _nested(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return " ".join(one) in " ".join(other) or " ".join(other) in " ".join(one)


def _locate(
    index: TextIndex, field: Field, locator: ValueLocator, scope: range, depth: int
) -> tuple[Leaf, float] | None:
    """The value at the place that is most like the locator's, and how well that place fits, from 0 to 1."""
    if locator.take == "markup":
        facts = (fact for find in (marked_up, in_scripts) for fact in index.page.derived(find))
        leaves = (_of_fact(index, field, fact) for fact in facts if _key(fact) == locator.before)
        return next(((leaf, 1.0) for leaf in leaves if leaf), None)
    for nodes in _searches(index, locator, scope):
        if depth < WHOLE_PAGE and not locator.labelled:
            # Most records are built just like the example, and a long list has no time for more.
            same = [node for node in nodes if _is_in_place(index, locator, node, scope, depth)]
            if len(same) == 1 and (taken := take(index, field, locator, same[0])):
                return taken
        rated = [(fit, node) for node in nodes if (fit := _fit(index, locator, node, scope, depth))]
        for fit, node in sorted(rated, key=lambda pair: -pair[0])[:3]:
            if taken := take(index, field, locator, node):
                return taken[0], min(fit, 1.0) * taken[1]
    return None


def _is_in_place(index: TextIndex, locator: ValueLocator, node: TextNode, scope: range, depth: int) -> bool:
    ours = locator.line, locator.whole, locator.position, locator.struck
    theirs = node.line.index - scope.start, node.whole, node.position, node.style.struck
    inner = max(depth - 1, 0)
    return ours == theirs and index.path(node.box)[:inner] == locator.path[:inner]


def _searches(index: TextIndex, locator: ValueLocator, scope: range) -> Iterator[list[TextNode]]:
    """The texts on the locator's route. Then, since a wrapper may have come or gone, those with its label or names."""
    yield index.on_route(locator.path, scope)
    own, label = locator.path[0], locator.before.rstrip(":： ").lower().removesuffix("s")
    if locator.labelled:
        rows = (at for at in scope if label in index.lines[at].text[: 4 * MAX_LABEL].lower())
        yield [node for at in rows for node in index.within(range(at, min(at + 2, scope.stop)))]
    elif own.names or own.tag == "h1" or len(scope) < 40:
        yield [node for node in index.within(scope) if node.box.tag == own.tag]


def _fit(index: TextIndex, locator: ValueLocator, node: TextNode, scope: range, depth: int) -> float:
    """How well a text's place matches the locator's, from 0 to about 1."""
    if (locator.whole and not node.whole) or node.style.struck != locator.struck:
        return 0.0
    path, before = index.path(node.box), _before(index, node)
    alike = similarity(locator.path, path)
    ours, theirs = ({word for word in words(text) if not word.isdigit()} for text in (locator.before, before))
    if locator.labelled and ours != theirs:
        # "Price:" may have become "Sale price:", but not "Shipping price:".
        reworded = (ours <= theirs or theirs <= ours) and not (concepts(before) ^ concepts(locator.before)) & CONTRARY
        return 0.5 if reworded and theirs and alike > 0.9 and len(before) <= MAX_LABEL else 0.0
    # A record's own position is not compared, since that is what differs between records.
    moved = [
        one
        for one, other in zip(locator.path[: max(depth - 1, 0)], path, strict=False)
        if one.position != other.position
    ]
    if ours != theirs and not words(locator.prefix):
        # With no label and no class to go by, another column or the next paragraph holds another value.
        in_another_column = any(step.tag in ("td", "th") for step in moved[:2])
        if alike < _MIN_SIMILARITY or ((in_another_column or locator.path[0] in moved) and not locator.path[0].names):
            return 0.0
    shifted = len(moved) + (node.position != locator.position)
    shifted += depth < WHOLE_PAGE and node.line.index - scope.start != locator.line
    shape = SequenceMatcher(None, _shape(locator.prefix + locator.sample), _shape(node.text)).quick_ratio()
    return 0.1 + 0.6 * alike + 0.3 * (ours == theirs) + 0.15 * shape - 0.05 * min(shifted, 4) - 0.02 * node.mixed


def _shape(text: str) -> str:
    return re.sub(r"\d+", "9", text[:60])


def take(index: TextIndex, field: Field, locator: ValueLocator, node: TextNode) -> tuple[Leaf, float] | None:
    """The value in a text, and how sure its trimming is."""
    source, first = index.page.source, node.line.index
    end = list(node.box.path())[: locator.ends_with][-1].end if locator.ends_with else first + locator.lines
    rest = index.lines[first + 1 : min(end, first + 4 * locator.lines)]
    parts = [node.line.text[node.start :], *(line.text for line in rest)] if rest else [node.text]
    joint = ", " if "," in locator.sample else " "
    text, sure = _trimmed(joint.join(part.strip(", ") for part in parts if words(part)) if rest else parts[0], locator)
    reading: tuple[Scalar, str] | None = (text, text) if words(text) or len(text) > 1 else None
    if locator.take == "link":
        link = node.style.link
        return (Leaf(link, source, f"link: {link}", link, 1.0, markup=True), 1.0) if link and field.fits(link) else None
    if locator.take == "number":
        reading = _number(field, locator, node, text, source.decimal_comma)
    elif locator.take == "read":
        reading = _read(index, field, node, text)
    if not (reading and sure and field.fits(reading[0])):
        return None
    quote = "\n".join(line.text for line in (node.line, *rest))
    return Leaf(reading[0], source, quote, reading[1], 1.0, offset=node.line.offset), sure


def _number(
    field: Field, locator: ValueLocator, node: TextNode, text: str, decimal_comma: bool
) -> tuple[Scalar, str] | None:
    """The number in the example's place: a sum of money if that was one, and not struck through if that was not."""
    start = node.start + node.text.rfind(text)
    others = [range(span.start, span.end) for span in node.line.spans if span.style.struck != locator.struck]
    numbers = [n for n in numbers_in(text, decimal_comma) if not any(start + n.end - 1 in span for span in others)]
    samples = numbers_in(locator.sample, decimal_comma)
    is_money = not samples or bool(samples[min(locator.rank, len(samples) - 1)].sign)
    rank = sum(bool(each.sign) == is_money for each in samples[: locator.rank])
    if (label := words(re.split(r"\d", locator.sample)[0])[:1]) and not is_money and label != words(text)[:1]:
        return None
    if alike := [each for each in numbers if bool(each.sign) == is_money]:
        number = alike[min(rank, len(alike) - 1)]
        return to_json(number.value), text[number.start : number.end]
    price = stand_in(text, "") if "price" in value_types(field).named else None
    return (None if price.amount is None else 0, text) if price else None


def _trimmed(text: str, locator: ValueLocator) -> tuple[str, float]:
    """The text without what stood around the example's value, and how sure that is; 0 if it is not this text."""
    sure = 1.0
    if prefix := locator.prefix.strip():
        mark = re.search(r"[^\w\s]+$|\w+$", prefix)
        if match := re.match(_generalised(prefix), text, re.IGNORECASE):
            text = text[match.end() :]
        elif mark and mark[0] != ":" and text.count(mark[0]) >= (count := prefix.count(mark[0])):
            text, sure = text.split(mark[0], count)[-1], 0.7
        elif words(prefix):
            return text, 0.0
    if suffix := locator.suffix.strip():
        mark = re.match(r"\s*(?:[^\w\s]|\w+)", locator.suffix)
        if match := re.search(rf"{_generalised(suffix)}$", text[-2 * _MAX_TRIM :], re.IGNORECASE):
            text = text[: -len(match[0])]
        elif mark and mark[0] in text:
            text, sure = mark[0].join(text.split(mark[0])[: 1 + locator.sample.count(mark[0])]), 0.7 * sure
        elif suffix[0].isalnum():
            sure *= 0.4
    return text.strip(), sure


def _generalised(text: str) -> str:
    """A pattern for the text with any numbers in place of its own, and any word in the plural or singular."""
    return re.sub(r"s?(?=:)", "s?", re.sub(r"\d+", r"\\d+", re.escape(text)), count=1)


def _read(index: TextIndex, field: Field, node: TextNode, text: str) -> tuple[Scalar, str] | None:
    signs = stock([node.line]) if "availability" in value_types(field).named else ()
    fact = next(iter(signs), None) or Fact("", text, "")
    reading = read(field, fact, index.page.source.url, index.page.source.decimal_comma)
    return reading and (reading[0], reading[1] if reading[1] in text else text)


def _key(fact: Fact) -> str:
    return "/".join((fact.kind, *fact.traits, *fact.context, fact.label))


def _of_fact(index: TextIndex, field: Field, fact: Fact) -> Leaf | None:
    source = index.page.source
    reading = read(field, fact, source.url, source.decimal_comma)
    return reading and Leaf(reading[0], source, fact.quote, reading[1], 1.0, markup=True)
