"""Learns which elements are the records of a list from its first items, and finds them all."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from browsergate.extract.page.outline import DomBox
from browsergate.extract.templates.locators import Occurrence, ValueLocator
from browsergate.extract.templates.text_nodes import ANY_NAMES, Path, TextIndex, TextNode, likeness, similarity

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
    if not second:
        yield from ((lone_key(index, each),) for each in first[:2])

    def promise(pair: tuple[Occurrence, Occurrence]) -> float:
        (one, ours), (other, theirs) = pair
        in_order = 1.0 if ours.line.index < theirs.line.index else 0.2
        alike = similarity(one.path, other.path) ** 2 * (1.0 if len(one.path) == len(other.path) else 0.5)
        return (
            in_order * alike * min(one.weight, other.weight, 1) / (1 + abs(theirs.line.index - ours.line.index) / 200)
        )

    pairs = [(a, b) for a, b in product(first[:_MAX_PLACES], second[:_MAX_PLACES]) if a[1].line is not b[1].line]
    for one, other in sorted(pairs, key=promise, reverse=True)[:_MAX_PAIRS]:
        yield (
            _key(index, _generalised(one, other[0]), [other[1]]),
            _key(index, _generalised(other, one[0]), [one[1]]),
        )


def _generalised(place: Occurrence, partner: ValueLocator) -> Occurrence:
    """The place without the class names that are its item's own, such as "plan-basic"."""
    (locator, node), other = place, partner.path
    if [step.tag for step in locator.path] != [step.tag for step in other]:
        return place
    shared = (tuple(name for name in a.names if name in b.names) for a, b in zip(locator.path, other, strict=True))
    path = [
        step._replace(names=names or ANY_NAMES * bool(step.names))
        for step, names in zip(locator.path, shared, strict=True)
    ]
    return replace(locator, path=tuple(path), whole=locator.whole and partner.whole), node


def lone_key(index: TextIndex, place: Occurrence) -> Key:
    """The key of an item that has no partner. Its fellow records are taken to be the texts most like it."""
    path, node = place[0].path, place[1]
    others = (other for other in index.on_route(path, range(len(index.lines))) if other.box is not node.box)
    return _key(index, place, [other for other in others if similarity(path, index.path(other.box)) > 0.9])


def _key(index: TextIndex, place: Occurrence, fellows: Sequence[TextNode]) -> Key:
    (locator, node), shared = place, {box for other in fellows for box in other.box.path()}
    boxes = list(node.box.path())
    depth = next(level for level, box in enumerate(boxes) if box in shared or not box.parent)
    record = boxes[depth - 1] if depth and len(boxes[depth - 1]) else None
    loose = Key(locator, depth, node.line.index - record.start if record else 0, ())
    levels = set()
    for twin in _anchors(index, loose, range(record.start, record.end)) if record else ():
        apart = [level for level, theirs in enumerate(twin.box.path()) if theirs is not boxes[level]]
        levels |= {apart[-1] if apart else -1} if twin is not node else set()
    # Records that are the cells of one row are its columns, and the other rows hold their other values.
    levels |= {depth} if boxes[depth].tag == "tr" and len(boxes[depth].children) < 12 else set()
    return Key(locator, depth, loose.line, tuple(sorted(levels)))


def _anchors(index: TextIndex, key: Key, scope: range) -> Iterator[TextNode]:
    ours, verdicts = key.locator.path, dict[object, bool]()
    wanted = [ours[level].position if level >= 0 else key.locator.position for level in key.pinned]
    for node in index.on_route(ours, scope):
        if node.style.struck or (node.mixed if not key.locator.whole else not node.whole):
            continue
        path = index.path(node.box)
        if wanted == [path[level].position if level >= 0 else node.position for level in key.pinned]:
            if (names := tuple([step.names for step in path])) not in verdicts:
                verdicts[names] = _is_alike(ours, path, key.depth)
            if verdicts[names]:
                yield node


def _is_alike(ours: Path, theirs: Path, depth: int) -> bool:
    """Whether a text is built like the key, and stands in elements like those that held the records."""
    around = zip(ours[depth:-3], theirs[depth:-3], strict=True)
    inside = similarity(ours[: max(depth, 1)], theirs)
    return inside >= _MIN_SIMILARITY and all(likeness(a.names, b.names) >= _MIN_GROUP_LIKENESS for a, b in around)


def find_records(index: TextIndex, keys: Sequence[Key], scope: range) -> tuple[list[LocatedRecord], list[DomBox]]:
    """The records within some lines, and the elements among them that are built like one but have no anchor."""
    by_line = {
        node.line.index: (node, key) for key in reversed(keys) for node in reversed([*_anchors(index, key, scope)])
    }
    anchors = list(by_line.values())
    # An element that holds anchors of two keys is one record, whose first key is the more trusted.
    by_record: dict[DomBox, Key] = {}
    for node, key in sorted(anchors, key=lambda pair: keys.index(pair[1])):
        by_record.setdefault(_level(node, key.depth - 1), key)
    anchors = [(node, key) for node, key in anchors if by_record[_level(node, key.depth - 1)] is key or not key.depth]
    unread = []
    for box, key in _odd_siblings(index, by_record, scope):
        if odd := _odd_anchor(index, key, box):
            anchors.append((odd, key))
        else:
            unread.append(box)
    return _records(sorted(anchors, key=lambda pair: pair[0].line.index), scope), unread


def _level(node: TextNode, level: int) -> DomBox:
    return list(node.box.path())[: max(level, 0) + 1][-1]


def _odd_siblings(index: TextIndex, records: dict[DomBox, Key], scope: range) -> Iterator[tuple[DomBox, Key]]:
    """The elements beside the records that look like one, as a featured plan's card does."""
    for group, (record, key) in {box.parent: (box, key) for box, key in records.items() if len(box) > 1}.items():
        names = index.path(record)[0].names
        for box in group.children if group and group.tag != "tr" else ():
            odd = box.start in scope and box not in records and box.tag == record.tag and box.element is not None
            if odd and len(box) >= max(len(record) / 3, 2) and likeness(index.path(box)[0].names, names) >= 0.5:
                yield box, key


def _odd_anchor(index: TextIndex, key: Key, record: DomBox) -> TextNode | None:
    """The text of a record that is most like the key, whatever elements have been put around it or taken away."""
    ours = {mark for step in key.locator.path[: max(key.depth - 1, 1)] for mark in (step.tag, *step.names)}
    outer = len(index.path(record))

    def resemblance(node: TextNode) -> float:
        theirs = {mark for step in index.path(node.box)[:-outer] for mark in (step.tag, *step.names)}
        shift = abs(node.line.index - record.start - key.line)
        return len(ours & theirs) / len(ours | theirs) + 0.2 / (1 + shift)

    nodes = index.within(range(record.start, min(record.start + key.line + _MAX_KEY_LINE, record.end)))
    best = max((node for node in nodes if node.whole and not node.style.struck), key=resemblance, default=None)
    return best if best and resemblance(best) >= _MIN_RESEMBLANCE else None


def _records(anchors: Sequence[tuple[TextNode, Key]], scope: range) -> list[LocatedRecord]:
    rows = [scope.start - 1, *(node.line.index for node, _ in anchors), scope.stop]
    placed = []
    for at, (node, key) in enumerate(anchors):
        boxes = list(node.box.path())
        depth = max(len(boxes) - len(key.locator.path) + key.depth, 0)
        own = [box for box in boxes[:depth] if len(box) and rows[at] < box.start and box.end <= rows[at + 2]]
        inside = range(own[-1].start, own[-1].end) if own else range(rows[at + 1], rows[at + 1] + 1)
        placed.append((node, key, own[-1] if own else node.box, boxes[depth], inside))
    ends = [*(inside.start for *_, inside in placed[1:]), scope.stop]
    records, counts = [], Counter[DomBox]()
    for (node, key, box, group, inside), end in zip(placed, ends, strict=False):
        run = range(inside.start, max(inside.stop, min(end, group.end or end)))
        records.append(LocatedRecord(node, key, box, group, inside, run, counts[group]))
        counts[group] += 1
    return records
