"""Finds the passages of a stored result that bear on a query. Nothing here does any I/O."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby

from browsergate import content, pointers
from browsergate.runs.blocks import Block

MAX_PASSAGES = 20


def search_result(blocks: Iterable[Block], query: str) -> tuple[list[Block], int]:
    """Returns the best passages, best first, and how many bear on the query in all."""
    found = list(dict.fromkeys(_passages(blocks)))
    ranked = content.rank_passages([passage for _, passage in found], query)
    return [_block(*found[index]) for index in ranked[:MAX_PASSAGES]], len(ranked)


def _passages(blocks: Iterable[Block]) -> Iterator[tuple[str | None, content.Passage]]:
    for (kind, source), group in groupby(blocks, key=lambda block: (block.kind, block.source)):
        texts = [block.text for block in group if not block.is_picture]
        if kind == "json":
            # Each part of a cut JSON value counts its lists from 0, so only an item's own text identifies it.
            passages = [passage for text in texts for passage in _json_passages(json.loads(text), "")]
        elif kind == "link":
            passages = [content.Passage((), text) for text in texts]
        else:
            # The pieces of a page that was cut into parts join to the whole.
            text = "".join(texts).removeprefix(f"Source: {source}\n")
            passages = content.passages(
                content.read(text, source or "about:blank").markdown if kind == "html" else text
            )
        yield from ((source, passage) for passage in passages)


def _json_passages(value: object, pointer: str) -> Iterator[content.Passage]:
    """A list's item is one passage, so that a row is returned whole. Evidence only repeats the data."""
    if isinstance(value, dict) and pointer != "/evidence":
        for key, member in value.items():
            yield from _json_passages(member, pointers.join(pointer, key))
    elif not isinstance(value, dict):
        for item in value if isinstance(value, list) else [value]:
            yield content.Passage((pointer,) if pointer else (), json.dumps(item, ensure_ascii=False))


def _block(source: str | None, passage: content.Passage) -> Block:
    lines = (source and f"Source: {source}", passage.headings and f"## {' > '.join(passage.headings)}", passage.text)
    return Block("markdown", "\n\n".join(line for line in lines if line), source)
