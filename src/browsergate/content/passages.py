"""Markdown cut into passages that each make sense alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from browsergate.content.patterns import lazy_compile

# About 200 tokens: enough to hold an answer with its context, few enough that five fit any reply.
_SIZE = 800

_HEADING = lazy_compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_FENCE = lazy_compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}+(?=[^`]*$)|~{3,})")
_TABLE_RULE = lazy_compile(r"(?=.*-)(?=.*\|)[ \t|:-]+")
_ITEM = lazy_compile(r"(?:[-*+]|\d+[.)]) ")
_SENTENCE_END = lazy_compile(r"(?<=[.!?] )|(?<=[。！？])")


@dataclass(frozen=True, slots=True)
class Passage:
    # Outermost first.
    headings: tuple[str, ...]
    text: str


def passages(markdown: str) -> list[Passage]:
    """The page in order. No code block or table row is split, and each piece of a table repeats its header."""
    found: list[Passage] = []
    trail: list[tuple[int, str]] = []
    section: list[str] = []

    def close(next_level: int) -> None:
        headings = tuple(text for _, text in trail)
        found.extend(Passage(headings, text) for text in _packed(section, "\n\n"))
        # A heading with nothing under it may itself be the answer, as in a list of headlines.
        if not section and trail and next_level <= trail[-1][0]:
            found.append(Passage(headings[:-1], headings[-1]))
        section.clear()

    for block in _blocks(markdown):
        if heading := _HEADING.fullmatch(block[0]):
            level = len(heading[1])
            close(level)
            trail[:] = [*(outer for outer in trail if outer[0] < level), (level, heading[2].strip())]
        else:
            section.extend(_pieces(block))
    close(0)
    return found


def _blocks(markdown: str) -> Iterator[list[str]]:
    """Runs of lines between blank lines and headings. Inside a code fence, neither counts."""
    block: list[str] = []
    fence = ""
    for line in markdown.replace("\r\n", "\n").split("\n"):
        if fence:
            block.append(line)
            mark = line.strip(" \t>")
            if mark.startswith(fence) and not mark.strip(fence[0]):
                fence = ""
        elif not line.strip() or _HEADING.fullmatch(line):
            if block:
                yield block
                block = []
            if line.strip():
                yield [line]
        else:
            block.append(line)
            if opening := _FENCE.match(line):
                fence = opening[1]
    if block:
        yield block


def _pieces(lines: list[str]) -> list[str]:
    text = "\n".join(lines)
    if len(text) <= _SIZE or any(map(_FENCE.match, lines)):
        return [text]
    if len(lines) > 2 and _TABLE_RULE.fullmatch(lines[1]):
        header = "\n".join(lines[:2])
        # Pieces grow with the header, or repeating a huge one would multiply the page's size.
        return [f"{header}\n{rows}" for rows in _packed(lines[2:], "\n", max(_SIZE, len(header)))]
    if _ITEM.match(text):
        return _packed(re.split(rf"\n(?={_ITEM.pattern})", text), "\n")
    parts: list[str] = []
    for line in lines:
        parts.extend([line] if line.lstrip().startswith("|") else _packed(_SENTENCE_END.split(line), ""))
    return [piece.rstrip() for piece in _packed(parts, "\n")]


def _packed(parts: list[str], separator: str, size: int = _SIZE) -> list[str]:
    """Neighbouring parts joined, as long as they fit the size. One that ends in a colon stays with what follows."""
    groups: list[list[str]] = []
    used = 0
    for part in filter(None, parts):
        if groups and (used + len(part) <= size or (groups[-1][-1].endswith(":") and used <= 2 * size)):
            groups[-1].append(part)
            used += len(part)
        else:
            groups.append([part])
            used = len(part)
    return [separator.join(group) for group in groups]
