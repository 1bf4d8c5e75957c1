"""A page's words as paragraphs, headings and tables. A PDF marks none of these."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from browsergate.content.formats.data import pipe_table
from browsergate.content.formats.pdf.aligned_tables import table_end, table_rows
from browsergate.content.formats.pdf.bidi import is_right_to_left
from browsergate.content.formats.pdf.columns import by_columns
from browsergate.content.formats.pdf.geometry import (
    BULLET,
    DOTS,
    ITEM,
    SOFT_HYPHEN,
    Bounds,
    PdfLine,
    Word,
    is_unspaced,
    joined,
    lines_of,
    on_one_line,
)
from browsergate.content.formats.pdf.ruled_tables import ruled_grids

# In line heights.
_PARAGRAPH_GAP = 1.5
_MAX_LINE_SPACING = 2.6
_HEADING_SIZE = 1.2
_MAX_HEADING_LENGTH = 200
_MIN_FULL_LINE_WORDS = 6

Rows = list[list[str]]


def page_markdown(words: list[Word], values: list[Word], rules: list[Bounds], body_size: float) -> str:
    parts: list[str] = []
    for section in _sections(_with_values(words, values), rules):
        if isinstance(section, str):
            parts.append(section)
        else:
            parts += _flow(by_columns(lines_of(section)), body_size)
    return "\n\n".join(parts).replace(SOFT_HYPHEN, "-")


def _with_values(words: list[Word], values: list[Word]) -> list[Word]:
    """Puts each form value after the word to its left, or else after the last word above it."""
    words = words.copy()
    for value in sorted(values, key=lambda value: (-value.bottom, value.left)):
        beside = [(abs(word.right - value.left), at) for at, word in enumerate(words) if on_one_line(word, value)]
        above = [(word.bottom, -at) for at, word in enumerate(words) if word.bottom > value.bottom]
        words.insert(min(beside)[1] + 1 if beside else 1 - min(above)[1] if above else 0, value)
    return words


def _sections(words: list[Word], rules: list[Bounds]) -> list[list[Word] | str]:
    """Each ruled table as Markdown, in the place of its first word, and the runs of words between the tables."""
    tables: dict[int, str] = {}
    taken: set[int] = set()
    for grid in sorted(ruled_grids(rules), key=lambda grid: (grid.xs[-1] - grid.xs[0], grid.ys[0])):
        box = grid.box
        inside = [at for at, word in enumerate(words) if box.contains(*word.centre) and at not in taken]
        if rows := grid.rows([words[at] for at in inside]):
            tables[inside[0]] = _table(rows)
            taken.update(inside)
    run: list[Word] = []
    sections: list[list[Word] | str] = [run]
    for at, word in enumerate(words):
        if at in tables:
            sections += [tables[at], run := []]
        elif at not in taken:
            run.append(word)
    return sections


def _table(rows: Rows) -> str:
    backwards = is_right_to_left("".join(cell for row in rows for cell in row))
    return pipe_table([row[::-1] for row in rows] if backwards else rows)


def _flow(lines: list[PdfLine], body_size: float) -> Iterator[str]:
    prose: list[PdfLine] = []
    start = 0
    while start < len(lines):
        end = table_end(lines, start)
        if end > start + 1 and (rows := table_rows(lines[start:end])):
            yield from _paragraphs(prose, body_size)
            yield _table(rows)
            prose = []
        else:
            prose += lines[start:end]
        start = end
    yield from _paragraphs(prose, body_size)


def _paragraphs(lines: list[PdfLine], body_size: float) -> Iterator[str]:
    gap = max(_PARAGRAPH_GAP, 1.15 * _line_spacing(lines))
    groups = [[line] for line in lines[:1]]
    for before, line in pairwise(lines):
        if (
            not 0 < before.bottom - line.bottom < gap * line.height
            or (before.height > _HEADING_SIZE * body_size) != (line.height > _HEADING_SIZE * body_size)
            or (before.text.endswith(":") and line.is_monospaced)
            or BULLET.match(line.text)
            or ITEM.match(line.text)
        ):
            groups.append([])
        groups[-1].append(line)
    waiting = ""
    for before_group, group in zip([[], *groups], groups, strict=False):
        text = _paragraph(group, body_size)
        # A sentence that reaches the foot of one column goes on at the head of the next.
        if (
            before_group
            and group[0].bottom > before_group[-1].bottom
            and text[0].islower()
            and waiting[-1] not in ".:!?"
        ):
            waiting = joined(waiting, text)
        else:
            yield from filter(None, [waiting])
            waiting = text
    yield from filter(None, [waiting])


def _line_spacing(lines: list[PdfLine]) -> float:
    """The usual distance between the lines of a sentence, in line heights."""
    drops = Counter(
        round((before.bottom - line.bottom) / line.height, 1)
        for before, line in pairwise(lines)
        if line.height and line.text[0].islower() and len(before.words) >= _MIN_FULL_LINE_WORDS
    )
    return min(max(drops, key=drops.__getitem__, default=0), _MAX_LINE_SPACING)


def _paragraph(lines: list[PdfLine], body_size: float) -> str:
    text = lines[0].text
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    for before, line in pairwise(lines):
        # A line that stops well short of the others was ended on purpose, as in an address or a list of values.
        backwards = is_right_to_left(before.text)
        room, word = (before.left - left, line.words[-1]) if backwards else (right - before.right, line.words[0])
        short = len(before.words) < _MIN_FULL_LINE_WORDS and not is_unspaced(before.text)
        ended = room > word.right - word.left + 2 * line.height or short or DOTS in before.text
        ended = ended or (before.is_monospaced and (line.is_monospaced or len(line.words) == 1))
        text = f"{text}\n{line.text}" if ended and not text.endswith(SOFT_HYPHEN) else joined(text, line.text)
    if lines[0].height > _HEADING_SIZE * body_size and len(text) < _MAX_HEADING_LENGTH:
        return "### " + text.replace("\n", " ")
    bullet = BULLET.match(text)
    return f"- {text[bullet.end() :]}" if bullet else text
