"""Learns which elements are the records of a list from its first items, and finds them all."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

from browsergate.extract.page import DomBox
from browsergate.extract.templates.locators import Occurrence, ValueLocator
from browsergate.extract.templates.text_nodes import (
    ANY_NAMES,
    Build,
    TextIndex,
    TextNode,
    build_of,
    has_same_tags,
    likeness,
    similarity,
)

_MAX_PLACES = 12
_MAX_PAIRS = 6
_MIN_SIMILARITY = 0.72
_MIN_GROUP_LIKENESS = 0.6
_MIN_RESEMBLANCE = 0.55
# How many lines of a record are searched for a key that is not in its usual place.
_MAX_KEY_LINE = 12


@dataclass(frozen=True, slots=True)
class Key:
    """Where an example item had its key field, such as its name. Each text in a like place anchors a record."""

    locator: ValueLocator
    # How many of its innermost elements lie within its record. The next one up holds the records.
    depth: int
    # Which of its record's lines it is.
    line: int
    # The levels at which it must keep its position, since its record has other texts on the same path. Level -1 is
    # its position among the texts of its own element.
    pinned: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class LocatedRecord:
    """One record of a list, as its key found it on a page."""

    anchor: TextNode
    key: Key
    # The largest element that holds this anchor and no other, and the element that holds the records around it.
    box: DomBox
    group: DomBox
    # The lines of that element, and those up to the next record, for markup that does not wrap its records.
    inside: range
    run: range
    # How many records of its group come before it.
    ordinal: int


def key_pairs(index: TextIndex, first: Sequence[Occurrence], second: Sequence[Occurrence]) -> Iterator[tuple[Key, ...]]:
    """The likeliest keys, from the places where the page shows the first item's key and the second's."""
    yield from ((lone_key(index, each),) for each in first[:2] if not second)

    def merit(pair: tuple[Occurrence, Occurrence]) -> float:
        (one, ours), (other, theirs) = pair
        alike = similarity(ours.build, theirs.build) ** 2 * (1.0 if len(one.path) == len(other.path) else 0.5)
        gap = theirs.line.index - ours.line.index
        return (1.0 if gap > 0 else 0.2) * alike * min(one.weight, other.weight, 1) / (1 + abs(gap) / 200)

    pairs = [(a, b) for a, b in product(first[:_MAX_PLACES], second[:_MAX_PLACES]) if a[1].line is not b[1].line]
    for one, other in sorted(pairs, key=merit, reverse=True)[:_MAX_PAIRS]:
        yield tuple(_key(index, _generalised(a[0], b[0]), a[1], [b[1]]) for a, b in ((one, other), (other, one)))


def _generalised(locator: ValueLocator, partner: ValueLocator) -> ValueLocator:
    """The locator without the class names that are its item's own, such as "plan-basic"."""
    if not has_same_tags(build_of(locator.path), build_of(partner.path)):
        return locator
    path = [
        step._replace(names=tuple(name for name in step.names if name in other.names) or ANY_NAMES * bool(step.names))
        for step, other in zip(locator.path, partner.path, strict=True)
    ]
    return replace(locator, path=tuple(path), whole=locator.whole and partner.whole)


def lone_key(index: TextIndex, place: Occurrence) -> Key:
    """The key of an item that has no partner. Its fellow records are taken to be the texts most like it."""
    locator, node = place
    others = (each for each in index.within(range(len(index.lines))) if has_same_tags(node.build, each.build))
    fellows = [each for each in others if each.box is not node.box and similarity(node.build, each.build) > 0.9]
    return _key(index, locator, node, fellows)


def _key(index: TextIndex, locator: ValueLocator, node: TextNode, fellows: Sequence[TextNode]) -> Key:
    boxes, shared = list(node.box.path()), {box for other in fellows for box in other.box.path()}
    depth = next(level for level, box in enumerate(boxes) if box in shared or box.parent is None)
    record = boxes[depth - 1] if depth else None
    key = Key(locator, depth, node.line.index - record.start if record else 0, ())
    # Records that are the cells of one row are its columns, and the other rows hold their other values.
    levels = {depth} if boxes[depth].tag == "tr" and len(boxes[depth].children) < 12 else set()
    for twin in _anchors(index, key, range(record.start, record.end)) if record else ():
        apart = [level for level, (a, b) in enumerate(zip(twin.box.path(), boxes, strict=False)) if a is not b]
        levels |= {max(apart, default=-1)} if twin is not node else set()
    return replace(key, pinned=tuple(sorted(levels)))


def _anchors(index: TextIndex, key: Key, scope: range) -> Iterator[TextNode]:
    """The texts that are built like the key."""
    locator, build = key.locator, build_of(key.locator.path)
    for node in index.within(scope):
        if node.box.tag != build[0][0] or node.style.struck or (not node.whole if locator.whole else node.mixed):
            continue
        places = ((node, locator) if level < 0 else (node.path[level], locator.path[level]) for level in key.pinned)
        is_alike = _is_alike(build, node.build, key.depth, bool(node.style.link))
        if is_alike and all(ours.position == theirs.position for ours, theirs in places):
            yield node


@lru_cache(maxsize=4096)
def _is_alike(ours: Build, theirs: Build, depth: int, linked: bool) -> bool:
    """Whether a text is built like a key. Unless it is a link, the elements around its record must be alike too."""
    around = () if linked else zip(ours[depth:-3], theirs[depth:-3], strict=False)
    is_inside_alike = has_same_tags(ours, theirs) and similarity(ours[: max(depth, 1)], theirs) >= _MIN_SIMILARITY
    return is_inside_alike and all(likeness(one[1], other[1]) >= _MIN_GROUP_LIKENESS for one, other in around)


def lookalikes(index: TextIndex, key: Key, scope: range) -> list[TextNode]:
    """The texts in records that have the key's class names, wherever on the page those stand."""
    inside = build_of(key.locator.path[: min(max(key.depth - 1, 1), 4)])
    if key.pinned or sum(names not in ((), ANY_NAMES) for _, names in inside) < 2:
        return []
    nodes = (node for node in index.within(scope) if node.box.tag == inside[0][0] and node.whole)
    alike = (node for node in nodes if similarity(inside, node.build) > 0.85 and not node.style.chrome)
    return [node for node in alike if all(tag != "aside" for tag, _ in node.build)]


def find_records(index: TextIndex, keys: Sequence[Key], scope: range) -> tuple[list[LocatedRecord], list[DomBox]]:
    """The records within some lines, and the elements among them that are built like one but have no anchor."""
    # Each anchor by its line, with its key and the element around its record.
    anchors: dict[int, tuple[TextNode, Key, DomBox]] = {}
    records: dict[DomBox, Key] = {}
    for key in keys:
        for node in _anchors(index, key, scope):
            boxes = list(node.box.path())[: key.depth + 1]
            # An element that holds anchors of two keys is one record, whose first key is the more trusted.
            if not key.depth or records.setdefault(boxes[-2], key) is key:
                anchors.setdefault(node.line.index, (node, key, boxes[-1]))
    unread = []
    for box, key in _odd_siblings(index, records, scope):
        if (odd := _odd_anchor(index, key, box)) and box.parent:
            anchors.setdefault(odd.line.index, (odd, key, box.parent))
        else:
            unread.append(box)
    return _records([anchors[line] for line in sorted(anchors)], scope), unread


def records_of_kind(
    index: TextIndex, keys: Sequence[Key], scope: range, kind: str
) -> tuple[list[LocatedRecord], list[DomBox]]:
    """As `find_records`. If every example's record had the class `kind`, it marks the records in any section."""
    if not all(key.depth and kind in key.locator.path[key.depth - 1].names for key in keys):
        return find_records(index, keys, scope)

    def anywhere(key: Key) -> Key:
        outer = (step._replace(names=ANY_NAMES) for step in key.locator.path[key.depth :])
        return replace(key, locator=replace(key.locator, path=(*key.locator.path[: key.depth], *outer)))

    records, unread = find_records(index, [anywhere(key) for key in keys], scope)
    others = {each.box for each in records if not any(kind in step.names for step in each.anchor.path)}
    return [each for each in records if each.box not in others], [*unread, *sorted(others, key=lambda box: box.start)]


def _odd_siblings(index: TextIndex, records: dict[DomBox, Key], scope: range) -> Iterator[tuple[DomBox, Key]]:
    """The elements beside the records that look like one, as a featured plan's card does."""
    for group, (record, key) in {box.parent: (box, key) for box, key in records.items() if len(box) > 1}.items():
        names = index.place(record)[0][0].names
        for box in group.children if group and group.tag != "tr" else ():
            is_odd = box.start in scope and box not in records and box.tag == record.tag and box.element is not None
            if is_odd and len(box) >= max(len(record) / 3, 2) and likeness(index.place(box)[0][0].names, names) >= 0.5:
                yield box, key


def _odd_anchor(index: TextIndex, key: Key, record: DomBox) -> TextNode | None:
    """The text of a record that is most like the key, whatever elements have been put around it or taken away."""
    ours = {mark for step in key.locator.path[: max(key.depth - 1, 1)] for mark in (step.tag, *step.names)}
    outer = len(index.place(record)[0])

    def resemblance(node: TextNode) -> float:
        theirs = {mark for step in node.path[:-outer] for mark in (step.tag, *step.names)}
        return len(ours & theirs) / len(ours | theirs) + 0.2 / (1 + abs(node.line.index - record.start - key.line))

    nodes = index.within(range(record.start, min(record.start + key.line + _MAX_KEY_LINE, record.end)))
    best = max(
        (node for node in nodes if node.whole and record in node.box.path() and not node.style.struck),
        key=resemblance,
        default=None,
    )
    return best if best and resemblance(best) >= _MIN_RESEMBLANCE else None


def _records(anchors: Sequence[tuple[TextNode, Key, DomBox]], scope: range) -> list[LocatedRecord]:
    """Gives each anchor the lines around it that no other anchor has a claim to."""
    rows = [scope.start - 1, *(node.line.index for node, _, _ in anchors), scope.stop]
    extents = []
    for at, (node, _, group) in enumerate(anchors):
        boxes = list(node.box.path())
        own = [
            box for box in boxes[: boxes.index(group)] if len(box) and rows[at] < box.start and box.end <= rows[at + 2]
        ]
        extents.append((own[-1], own[-1].start, own[-1].end) if own else (node.box, rows[at + 1], rows[at + 1] + 1))
    records, counts = [], Counter[DomBox]()
    limits = [*(start for _, start, _ in extents[1:]), scope.stop]
    for (node, key, group), (box, start, end), limit in zip(anchors, extents, limits, strict=False):
        run = range(start, max(end, min(limit, group.end or limit)))
        records.append(LocatedRecord(node, key, box, group, range(start, end), run, counts[group]))
        counts[group] += 1
    return records
