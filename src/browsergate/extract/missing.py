"""Reports what is not in the data: why, what it may be, and the passages that bear on it."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice, zip_longest
from typing import Any

from browsergate.content import Passage, best_passages, terms
from browsergate.extract.candidates import Found, Items, Members, accepted, leaves, plain
from browsergate.extract.language.vocabulary import fold
from browsergate.extract.link_scoring import FieldLinkScorer
from browsergate.extract.page import Source
from browsergate.extract.target import Field, Target
from browsergate.pointers import join

# At three characters a token, which is cautious for JSON, this keeps the report under 2,000 tokens for each page read.
MAX_CHARACTERS_A_PAGE = 6_000
_MAX_PAGES_COUNTED = 5
# When more items of a list than this lack the same field, the last entry stands for the rest.
_MAX_ITEM_GAPS = 5
MORE_ITEMS = "later items of the list lack this field too"
_MAX_CANDIDATES = 40
_QUOTE_LENGTH = 120
_PASSAGES = 3
_PAGES_SEARCHED = 12
_PASSAGE_LENGTH = 1_200
_ITEM_PASSAGE_LENGTH = 240


@dataclass(frozen=True, slots=True)
class MissingPassage:
    url: str
    text: str


@dataclass(frozen=True, slots=True)
class MissingCandidate:
    value: Any
    quote: str
    url: str


@dataclass(frozen=True, slots=True)
class Missing:
    # A pointer such as "/plans/-" says that the list may be short.
    pointer: str
    passages: tuple[MissingPassage, ...]
    reason: str = "not found"
    candidates: tuple[MissingCandidate, ...] = ()


@dataclass(frozen=True, slots=True)
class Gap:
    """A field without an accepted value."""

    pointer: str
    field: Field
    # The candidate that was in doubt, if there was one.
    withheld: Found | None = None
    # The list item that the field belongs to, if any.
    item: Found | None = None


def gaps(field: Field, found: Found | None, pointer: str = "", item: Found | None = None) -> Iterator[Gap]:
    """Each field without an accepted value, and the end of each list that may be short."""
    if found is not None and (found.doubt or (isinstance(found, Items) and not found.items)):
        yield Gap(pointer, field, found, item)
    elif field.properties and (found or item is None):
        members = found.members if isinstance(found, Members) else {}
        for name, part in field.properties.items():
            yield from gaps(part, members.get(name), join(pointer, name), item)
    elif found is None or (isinstance(found, Members) and not accepted(found)):
        yield Gap(pointer, field, None, item)
    elif isinstance(found, Items) and field.items:
        if found.short or found.more:
            yield Gap(f"{pointer}/-", field, found, item)
        for index, each in enumerate(found.items):
            yield from gaps(field.items, each, f"{pointer}/{index}", each)


def report_missing(target: Target, found: Found | None, sources: Sequence[Source]) -> tuple[Missing, ...]:
    every = list(gaps(target.root, found))
    totals = Counter(gap.field for gap in every if gap.item)
    seen: Counter[Field] = Counter()
    entries = []
    for gap in every:
        seen[gap.field] += gap.item is not None
        if seen[gap.field] > _MAX_ITEM_GAPS:
            continue
        entry = _entry(gap, target.prompt, sources)
        if seen[gap.field] == _MAX_ITEM_GAPS and (rest := totals[gap.field] - _MAX_ITEM_GAPS):
            entry = replace(entry, reason=f"{entry.reason}; {rest:,} {MORE_ITEMS}")
        entries.append(entry)
    return _trimmed(entries, MAX_CHARACTERS_A_PAGE * min(max(len(sources), 1), _MAX_PAGES_COUNTED))


def _entry(gap: Gap, prompt: str, sources: Sequence[Source]) -> Missing:
    found, reason = gap.withheld, "not found"
    candidates: list[Found] = []
    if isinstance(found, Items):
        reason = found.doubt or "; ".join(filter(None, (found.short, found.more))) or reason
        candidates = [*(found.items[:_MAX_CANDIDATES] if found.doubt else ()), *found.alternatives[:_MAX_CANDIDATES]]
    elif found:
        reason, candidates = found.doubt, [found, *found.alternatives]
    passages: tuple[MissingPassage, ...]
    if gap.item:
        passages = _item_passages([gap.item])
    elif isinstance(found, Items) and not found.doubt and found.items and not found.short:
        # The rest of the list is on another page, so nothing here bears on it.
        passages = ()
    elif isinstance(found, Items) and found.passage:
        passages = (MissingPassage(found.source.url, found.passage),)
    elif gap.pointer.endswith("/-"):
        passages = _item_passages(candidates)
    else:
        passages = _passages(gap.field, prompt, sources)
    offered = tuple(filter(None, map(_candidate, candidates[:_MAX_CANDIDATES])))
    return Missing(gap.pointer, passages, reason, offered)


def _candidate(found: Found) -> MissingCandidate | None:
    for _, leaf in leaves(found):
        start = max(leaf.quote.find(leaf.written) - _QUOTE_LENGTH // 3, 0) if len(leaf.quote) > _QUOTE_LENGTH else 0
        return MissingCandidate(plain(found), leaf.quote[start : start + _QUOTE_LENGTH], leaf.source.url)
    return None


def _trimmed(entries: list[Missing], room: int) -> tuple[Missing, ...]:
    """The entries within a size. Each keeps its pointer and reason, and they take turns at the room that is left."""
    room -= sum(_size(replace(entry, passages=(), candidates=())) for entry in entries)
    kept: list[list[MissingCandidate | MissingPassage]] = [[] for _ in entries]
    queues: list[tuple[MissingCandidate | MissingPassage, ...]]
    queues = [(*e.candidates[:1], *e.passages[:1], *e.candidates[1:], *e.passages[1:]) for e in entries]
    for turn in zip_longest(*queues):
        share = room // max(sum(part is not None for part in turn), 1)
        for parts, part in zip(kept, turn, strict=True):
            if isinstance(part, MissingPassage) and (excess := _size(part) - share) > 0:
                part = replace(part, text=part.text[: max(len(part.text) - excess, 80)])
            if part is not None and (size := _size(part)) <= room:
                room -= size
                parts.append(part)
    return tuple(
        replace(
            entry,
            passages=tuple(part for part in parts if isinstance(part, MissingPassage)),
            candidates=tuple(part for part in parts if isinstance(part, MissingCandidate)),
        )
        for entry, parts in zip(entries, kept, strict=True)
    )


def _size(part: Missing | MissingCandidate | MissingPassage) -> int:
    """Its length as JSON in UTF-8, which follows the number of tokens in any script."""
    return len(json.dumps(asdict(part), ensure_ascii=False).encode(errors="replace")) + 2


def _item_passages(items: Sequence[Found]) -> tuple[MissingPassage, ...]:
    """The text from each item's first value on."""
    passages = []
    for item in items[:_PASSAGES]:
        for _, leaf in islice(leaves(item), 1):
            at = leaf.offset if leaf.offset >= 0 else leaf.source.text.find(leaf.quote)
            text = leaf.source.text[at : at + _ITEM_PASSAGE_LENGTH] if at >= 0 else leaf.quote[:_ITEM_PASSAGE_LENGTH]
            passages.append(MissingPassage(leaf.source.url, text))
    return tuple(passages)


def _passages(field: Field, prompt: str, sources: Sequence[Source]) -> tuple[MissingPassage, ...]:
    """The passages of the likeliest pages that share most words with the field."""
    scorer = FieldLinkScorer.of(field)
    query = field.query if field.name else f"{prompt} {field.query}"
    query = " ".join([query, *sorted(word for word, weight in scorer.words.items() if weight == 1)])
    wanted = set(terms(query))

    def promise(source: Source) -> float:
        text = source.markdown.lower()
        return scorer.strength(source.url, source.title) + sum(word in text for word in wanted) / max(len(wanted), 1)

    rated = []
    likeliest = sorted(sources, key=lambda source: (-promise(source), source))[:_PAGES_SEARCHED]
    for source in likeliest:
        # The Markdown is the main content only; a footer or a sidebar is in the text.
        found = _search(source.markdown, query, wanted) or _search(_lines_with(source.text, wanted), query, wanted)[:1]
        for rank, passage in enumerate(found):
            text = "\n".join([*passage.headings[-1:], passage.text])[:_PASSAGE_LENGTH]
            share = len(wanted.intersection(terms(text))) / max(len(wanted), 1)
            rated.append((share + 0.5 * scorer.strength(source.url, source.title) - 0.1 * rank, source.url, text))
    rated.sort(key=lambda entry: -entry[0])
    # With no word in common, the top of the likeliest page is still more use than nothing.
    best = [(url, text) for _, url, text in rated] or [(s.url, s.markdown[:_PASSAGE_LENGTH]) for s in likeliest[:1]]
    limit = _PASSAGES if field.name else 2 * _PASSAGES
    return tuple(MissingPassage(url, text) for url, text in list(dict.fromkeys(best))[:limit] if text)


def _search(markdown: str, query: str, stems: set[str]) -> list[Passage]:
    return list(best_passages(markdown, query, _PASSAGES)) if _mentions(markdown, stems) else []


def _lines_with(text: str, stems: set[str]) -> str:
    """Each line that has one of the stems, with the two after it."""
    lines = text.split("\n")
    return "\n\n".join("\n".join(lines[at : at + 3]) for at, line in enumerate(lines) if _mentions(line, stems))


def _mentions(text: str, stems: set[str]) -> bool:
    folded = fold(text)
    # A stem's last letter may be one that the word lacks.
    return any(stem[: max(len(stem) - 1, 3)] in folded for stem in stems)
