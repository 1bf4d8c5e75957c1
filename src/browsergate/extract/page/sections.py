"""Groups a page's lines under their headings."""

from collections import Counter
from itertools import accumulate

from browsergate.extract.page.outline import DomBox, TextLine
from browsergate.extract.page.style import HEADINGS

_SELF_CONTAINED = ("section", "article", "aside", "li")


def sections(children: list[DomBox], lines: list[TextLine]) -> list[DomBox]:
    """Puts each heading or term in a box with what follows it, so that flat markup reads like cards."""
    openers = [child.tag for child in children if child.tag in HEADINGS or child.tag == "dt"]
    repeated = [tag for tag in set(openers) if openers.count(tag) > 1]
    if not repeated:
        return children
    top = min(repeated)
    grouped: list[DomBox] = []
    section: DomBox | None = None
    for child in children:
        if child.tag == top:
            section = DomBox("section", top, child.start)
            grouped.append(section)
        elif child.tag in HEADINGS and child.tag < top:
            section = None
        if section is None:
            grouped.append(child)
        else:
            section.children.append(child)
            section.end = child.end
    for box in grouped:
        if box.tag == "section" and box.classes == top:
            box.children = sections(box.children, lines)
            if top == "dt" or len(box) == 2:
                lines[box.start].leads = len(box) - 1
    return grouped


def place_under_headings(lines: list[TextLine], root: DomBox) -> None:
    """Sets each line's headings. A heading applies until the next of its rank, or until its card or section ends."""
    ends: dict[int, int] = {}
    # How many headings come before each line, so that boxes without one are passed over.
    before = [0, *accumulate(bool(line.style.heading) for line in lines)]
    stack = [root]
    while stack:
        parent = stack.pop()
        headed = [box for box in parent.children if before[box.end] > before[box.start]]
        stack += [box for box in headed if len(box) > 1]
        builds = Counter([(box.tag, box.classes) for box in parent.children if box.classes])
        for box in headed:
            # Any other box may be only the heading's own wrapper, with a subtitle or a toggle.
            is_card = box.tag in _SELF_CONTAINED or builds[box.tag, box.classes] > 1
            if box.tag == "details" or (len(box) > 2 and is_card):
                ends |= {line.index: box.end for line in lines[box.start : box.start + 2] if line.style.heading > 1}
    open_: list[TextLine] = []
    path: tuple[str, ...] = ()
    for line in lines:
        level = 0 if line.style.chrome else line.style.heading
        if open_ and (level or ends.get(open_[-1].index, len(lines)) <= line.index):
            open_ = [h for h in open_ if ends.get(h.index, len(lines)) > line.index and h.style.heading < (level or 7)]
            path = tuple(heading.live for heading in open_)
        line.headings = path
        if level:
            open_.append(line)
            path = (*path, line.live)
