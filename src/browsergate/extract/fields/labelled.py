"""Proposes labelled values: "Weight: 2 kg", a term and its definition, a cell under its header, "Up to 10 users".

Proposals are generous. Each carries traits that say how it was laid out, and the scorer weighs those.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise, takewhile

from browsergate.extract.fields.facts import Fact, shown, true_of
from browsergate.extract.fields.word_search import WordSearch
from browsergate.extract.language.numbers import numbers_in
from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.page.outline import DomBox, TextLine
from browsergate.extract.page.parsed_page import ParsedPage

MAX_LABEL = 50
_MAX_VALUE_LINES = 12
_LABELLED = re.compile(r"([^\W\d][^:：]{0,48}?) ?(?::(?= |[^\W\d])(?!//)|：|:(?<=\D:)(?=\d))[ :]*(.+)")
# Where the next label of a line starts, as in "Height: 6-5 Weight: 200" and "Colour: red | Size: L".
_NEXT_LABEL = re.compile(r" [|·•/] (?=[^:|·•/]{1,40}:)|(?<=[\d.,;)\"']) (?=[A-Z][a-z.]{1,15}: )")
_ANY_LABEL = re.compile(r" (?=[A-Z][a-z.]{1,15}: )")
_IN_BRACKETS = re.compile(r"([^()]{2,60}) \(([^()\d]{3,20})\)")
_PREFIXED = re.compile(r"([^\d:]{0,30}?\b(?:[Bb]y|BY|on|in|at)) (.+)|([^\d:]{2,40}?)(?: |(?<=[#.]))(\S*\d.*)")
_MORE = re.compile(
    r".{0,30}[»›→]|\W?(?:see|read|show|view|learn|more|edit|details|map|what's this)\b.{0,20}", re.IGNORECASE
)
_FOLDER = re.compile(r"(?<!/)/[A-Za-z_-]{3,20}(?=/[^/]+/?$)")
_WORD = re.compile(r"\w")
_CELLS = ("td", "th")

Wanted = Callable[[str], object]


def labelled_values(
    lines: Sequence[TextLine], wanted: Wanted = bool, only: Sequence[int] | None = None
) -> Iterator[Fact]:
    """The values among consecutive lines whose label is `wanted`. `only` narrows the lines that may hold the label."""
    for at in range(len(lines)) if only is None else only:
        line = lines[at]
        text = line.live
        if not text:
            continue
        if ":" in text[: MAX_LABEL + 2].rstrip(": ") or "：" in text[:-1]:
            yield from _after_colons(line, wanted)
        elif len(text) <= 4 * MAX_LABEL:
            yield from _within(line, wanted)
        if len(text) <= MAX_LABEL and ":" not in (label := text.rstrip(":： *")) and wanted(label):
            yield from _below(label, line, lines[at + 1 : at + 2 + _MAX_VALUE_LINES], wanted)
            yield from _in_column(label, line, lines)
            if at and lines[at - 1].leads == 1 and lines[at - 1].live[:1].isdigit():
                # A figure above its caption, as in "99.9%" over "Uptime".
                yield shown(label, lines[at - 1].live, lines[at - 1 : at + 1], "caption")


def without_more(line: TextLine, text: str) -> str:
    """The text without a link such as "See more »" at its end."""
    for span in reversed(line.spans[1:]) if line.link else ():
        words = line.text[span.start : span.end]
        if not (text.endswith(words) and (not _WORD.search(words) or (span.style.link and _MORE.fullmatch(words)))):
            break
        text = text.removesuffix(words).rstrip(" |·•") if words not in ".)\"'" else text
    return text


def _after_colons(line: TextLine, wanted: Wanted) -> Iterator[Fact]:
    text = line.live
    cuts = [0, len(text)]
    if text == line.text and text.count(":") > 1:
        spans = (span for span in line.spans if span.end - span.start <= MAX_LABEL)
        cuts += [span.start for span in spans if ":" in text[span.end - 1 : span.end + 1] and text[span.start] != ":"]
    for start, end in pairwise(sorted(set(cuts))):
        stretch = text[start:end].strip(" |·•,;").removesuffix(" /")
        for part in (_ANY_LABEL if stretch.count(": ") > 2 else _NEXT_LABEL).split(stretch):
            if match := _LABELLED.fullmatch(part):
                pairs = _paired(match[1], without_more(line, match[2]), wanted)
                yield from (shown(label, value, [line], "colon", link=line.link) for label, value in pairs)


def _paired(label: str, text: str, wanted: Wanted) -> list[tuple[str, str]]:
    """The label and its value if that is wanted. "Width/depth: 40/60" is two of each."""
    labels, texts = label.split("/"), text.split("/")
    parts = [(a.strip(), b.strip()) for a, b in zip(labels, texts, strict=False) if wanted(a.strip())]
    if len(labels) == len(texts) > 1 and len(parts) < len(labels):
        return parts
    return [(label, text)] if wanted(label) else []


def _within(line: TextLine, wanted: Wanted) -> Iterator[Fact]:
    """A label and its value in one line with no colon: set apart by an element, a preposition or the first digit."""
    text = line.live
    lead = line.lead or (text[: line.spans[0].end] if len(line.pieces) > 1 and text == line.text and line.spans else "")
    rest = text.removeprefix(lead).lstrip(" :–—-")
    if 0 < len(lead) <= MAX_LABEL and rest and lead[-1] != "(" and wanted(lead):
        yield shown(lead, without_more(line, rest), [line], "lead", *["bold label"] * bool(line.lead), link=line.link)
    for part in filter(None, re.split(r" [|·•] ", text)) if len(text) <= 2 * MAX_LABEL else ():
        if (match := _PREFIXED.fullmatch(part)) and (label := match[1] or match[3]) != lead and wanted(label):
            yield shown(label, match[2] or match[4], [line], "preposition" if match[1] else "prefix", link=line.link)
        if part[-1] == ")" and (match := _IN_BRACKETS.match(part)) and wanted(match[2]):
            yield shown(match[2], match[1], [line], "bracket", link=line.link)
        if match := re.match(r"(?:✓ )?(unlimited) (.+)", part, re.IGNORECASE):
            if wanted(match[2]):
                yield shown(match[2], match[1], [line], "measure")
        elif len(part) <= MAX_LABEL and (numbers := numbers_in(part)):
            yield from _measure(line, part, numbers[0].start, numbers[-1].end, len(numbers), wanted)


def _measure(line: TextLine, text: str, start: int, end: int, count: int, wanted: Wanted) -> Iterator[Fact]:
    """A short text that is quantities and what they count: "407 reviews", "27 mpg city / 36 mpg hwy"."""
    if count > 1:
        if wanted(label := re.sub(r"[\d.,]+", " ", text)) and ":" not in text:
            yield shown(label, text, [line], "measure", "several numbers")
    elif text[end:].strip(" ).") and wanted(label := f"{text[:start]} {text[end:]}"):
        unit = re.match(r"\+?[ -]?(?:%|\w+)", text[end:]) if numbers_in(text)[0].unit else None
        yield shown(label, text[start : end + (unit.end() if unit else 0)], [line], "measure")


def _below(label: str, line: TextLine, following: Sequence[TextLine], wanted: Wanted) -> Iterator[Fact]:
    """The next line as the value, and all the lines that share a cell with it."""
    colon = line.live.rstrip(" *")[-1:] in ":：" or (bool(following) and following[0].live == ":")
    skipped = list(takewhile(lambda part: part.live == ":" or (part.link and _MORE.fullmatch(part.live)), following))
    following = following[len(skipped) :]
    # Two items of one list are not a label and its value.
    if (
        not following
        or not (value := following[0]).live
        or (line.tag == value.tag == "li" and not colon and line.classes == value.classes)
    ):
        return
    # The largest element that holds the value and not the label, and the one around both.
    blocks = [box for box in value.box.path() if len(box)]
    cell = next((box for box in reversed(blocks) if box.start > line.index), None)
    both = next(box for box in blocks if box.start <= line.index)
    own = next((box for box in reversed(list(line.box.path())) if len(box) and box.end <= value.index), None)
    end = cell.end if cell else value.index + 1
    if len(both) <= _MAX_VALUE_LINES + 1 and both.start == line.index and end == value.index + 1 and both.tag != "tr":
        end = both.end
    parts = [value, *takewhile(lambda part: part.index < end and not _is_like(part, line, value), following[1:])]
    alike = (line.tag, line.classes, line.style.bold) == (value.tag, value.classes, value.style.bold)
    header_row = both.tag == "tr" and len(both.children) > 2 and alike and line.style.bold and not colon
    traits = {
        "colon below": colon,
        "label cell": own and cell and own.tag in ("td", "th", "dt") and cell.tag in ("td", "dd") and not header_row,
        "alone in a box": both.start == line.index and both.end == end,
        "label heads a box": bool(own and own.start < line.index),
        "wide row": both.tag == "tr" and len(both.children) > 2 and not colon,
        "next row": both.tag in ("table", "tbody"),
        "built alike": alike and not colon and (line.tag != "td" or line.style.bold),
        "heading label": line.style.heading > 0,
        "bold label": line.style.bold and not value.style.bold,
        "label is a link": line.style.control and not colon,
        "value is a heading": value.style.heading > 0,
        "value is a control": value.tag in ("button", "select", "label"),
        "long cell": end - value.index > _MAX_VALUE_LINES,
    }
    said = true_of(traits)
    words = [part.live.strip(",; ") for part in parts if _WORD.search(part.live) and not _MORE.fullmatch(part.live)]
    if len(words) > 1 and all(len(word) <= MAX_LABEL for word in words) and not traits["long cell"]:
        yield shown(label, ", ".join(words), [line, *skipped, *parts], "below", *said, "joined", link=value.link)
        if colon or traits["label cell"] or all(part.link or not _WORD.search(part.live) for part in parts):
            # They are plainly all the label's, and the first alone would be a part of the value.
            return
        said += ("first of several",)
    for own_label, text in _paired(label, without_more(value, value.live.lstrip(": ")), wanted):
        yield shown(own_label, text, [line, *skipped, value], "below", *said, link=value.link)


def _is_like(line: TextLine, label: TextLine, value: TextLine) -> bool:
    """Whether a line after a value looks like the next label."""
    build, labels, values = ((each.tag, each.classes, each.style.bold) for each in (line, label, value))
    return ":" in line.live or (build == labels != values)


def _in_column(label: str, line: TextLine, lines: Sequence[TextLine]) -> Iterator[Fact]:
    """The cell under a header in the first row of a table."""
    cell = next((box for box in line.box.path() if box.tag in _CELLS), None)
    table = next((box for box in cell.path() if box.tag == "table"), None) if cell and len(cell) == 1 else None
    if not (cell and table and (row := cell.parent) and len(row.children) > 1 and cell in row.children):
        return
    first = lines[0].index
    if row.start > table.start + 1 or not first <= row.end < min(table.end, first + len(lines)):
        return
    below: DomBox = next((box for box in lines[row.end - first].box.path() if box.tag == "tr"), table)
    if len(below.children) == len(row.children) and len(under := below.children[row.children.index(cell)]) == 1:
        traits = ["many rows"] * (below.end < table.end) + ["header cell"] * (cell.tag == "th" or line.style.bold)
        for value in lines[under.start - first : under.end - first]:
            yield shown(label, value.live, [value], "column", *traits, link=value.link)


def named_elements(page: ParsedPage, wanted: Wanted, stems: Iterable[str]) -> Iterator[Fact]:
    """Short texts that the markup names, as `<span class="job-location">` and `<a href="/brand/acme">` do."""
    named, search = page.derived(_elements_by_name)
    for name, elements in (named[at] for at in search.having(stems)):
        for box, line in elements if wanted(name) else ():
            yield from _element_text(name, box, line, page.outline.lines)


def _elements_by_name(page: ParsedPage) -> tuple[list[tuple[str, list[tuple[DomBox, TextLine]]]], WordSearch]:
    """The elements of up to three lines, each with its first line. A name from a link's path starts with a slash."""
    found, seen = defaultdict(list), {page.outline.root}
    for line in page.outline.lines if page.json is None else ():
        for _, style, box in () if line.style.chrome or len(line.live) > 4 * MAX_LABEL else line.pieces:
            while box not in seen and box.end - box.start <= 3:
                seen.add(box)
                for name in box.classes.split()[:4]:
                    found[name].append((box, line))
                if name := box.attribute("itemprop") or box.attribute("id"):
                    found[name].append((box, line))
                if box.tag == "a" and (folder := _FOLDER.search(style.link)):
                    found[folder[0]].append((box, line))
                box = box.parent or box
    return list(found.items()), WordSearch(found)


def _element_text(name: str, box: DomBox, line: TextLine, lines: Sequence[TextLine]) -> Iterator[Fact]:
    inside = lines[box.start : box.end] or [line]
    spans = [span for span in line.spans if box in span.box.path()] if not len(box) else []
    texts = [line.text[spans[0].start : spans[-1].end]] if spans else [part.live for part in inside]
    # The element may hold its own label as well.
    texts = [match[2] if (match := _LABELLED.fullmatch(text)) else text for text in texts]
    if texts := [text for text in texts if text[-1:] != ":" and not concepts(text) <= concepts(name)]:
        yield shown(
            name,
            ", ".join(texts),
            inside,
            "link" if name[0] == "/" else "class",
            *["joined"] * (len(texts) > 1),
            link=line.link,
        )
