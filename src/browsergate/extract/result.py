"""The result: data that fits the schema, the evidence for each value, and what was not found."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from browsergate.content import Passage, best_passages, terms
from browsergate.extract.candidates import Found, Items, Leaf, Members
from browsergate.extract.language.vocabulary import fold
from browsergate.extract.link_scoring import FieldLinkScorer
from browsergate.extract.page.source import Source
from browsergate.extract.quoting import MARKUP_HEADING, quote_for
from browsergate.extract.target import Field, Target
from browsergate.pointers import join

_PASSAGES = 3
_PAGES_SEARCHED = 12
_PASSAGE_LENGTH = 1_200


@dataclass(frozen=True, slots=True)
class Evidence:
    url: str
    quote: str
    # Of the text in `Extraction.texts` in which the quote stands.
    sha256: str


@dataclass(frozen=True, slots=True)
class MissingPassage:
    url: str
    text: str


@dataclass(frozen=True, slots=True)
class Missing:
    # "/plans/-" stands for items that were seen, but left out because they would break the schema.
    pointer: str
    passages: tuple[MissingPassage, ...]


@dataclass(frozen=True, slots=True)
class Extraction:
    data: Any
    evidence: Mapping[str, Evidence]
    missing: tuple[Missing, ...]
    texts: Mapping[str, str]
    problems: tuple[str, ...]


def conform(field: Field, found: Found | None) -> tuple[Found | None, list[Found]]:
    """An array without the items that break the schema, and those items."""
    if not isinstance(found, Items) or field.items is None:
        return found, []
    item = field.items
    fitting = [item.fits(_value(item, one)) for one in found.items]
    # When no item is complete, the caller is better served by the parts and a named problem than by nothing.
    kept = [one for one, fits in zip(found.items, fitting, strict=True) if fits or not any(fitting)]
    kept = kept[: field.shape.get("maxItems")]
    chosen = set(map(id, kept))
    return replace(found, items=kept), [one for one in found.items if id(one) not in chosen]


def _without_misfits(field: Field, found: Found | None) -> Found | None:
    """Without the lists and objects that break the schema, where the schema lets them be absent or null."""
    if not (isinstance(found, Members) and field.properties):
        return found
    members = {}
    for name, member in found.members.items():
        part = field.properties[name]

        kept = _without_misfits(part, member)
        needed = name in field.required and not part.fits(None)
        if kept and (needed or isinstance(kept, Leaf) or part.fits(_value(part, kept))):
            members[name] = kept
    return replace(found, members=members)


def _value(field: Field | None, found: Found | None) -> Any:
    if isinstance(found, Leaf):
        return found.value
    if isinstance(found, Items):
        return [_value(field and field.items, item) for item in found.items]
    members = found.members if found else {}
    if field is None or not field.properties:
        return {name: _value(field and field.items, member) for name, member in members.items()}
    value = {}
    for name, part in field.properties.items():
        if name in members:
            value[name] = _value(part, members[name])
        elif name in field.required and part.fits(None):
            value[name] = None
    return value


def assemble(
    target: Target, found: Found | None, left_out: Mapping[str, list[Found]], sources: Sequence[Source]
) -> Extraction:
    root = target.root
    found = _without_misfits(root, found)
    data = _value(root, found) if found or root.properties or root.is_map else ([] if root.is_array else None)
    evidence, texts = _evidence(dict(_leaves(found, "")))
    missing = [
        Missing(pointer, _passages(field, target.prompt, sources) if near is None else _beside([near]))
        for pointer, field, near in gaps(root, found, "")
    ]
    missing += [Missing(join(pointer, "-"), _beside(items)) for pointer, items in left_out.items() if items]
    errors = root.checker.errors(root.schema, data)
    problems = [f"{join('', *error.absolute_path) or '/'}: {error.message[:200]}" for error in errors]
    problems += [
        f"the pattern {slow[:60]!r} is too slow, and matched nothing" for slow in sorted(root.checker.slow_patterns)
    ]
    return Extraction(data, evidence, tuple(missing), texts, tuple(problems))


def gaps(
    field: Field, found: Found | None, pointer: str, near: Found | None = None
) -> Iterator[tuple[str, Field, Found | None]]:
    """Each field without a value, and the array item that it belongs to, if any."""
    if field.properties and (found or near is None):
        members = found.members if isinstance(found, Members) else {}
        for name, part in field.properties.items():
            yield from gaps(part, members.get(name), join(pointer, name), near)
    elif found is None:
        yield pointer, field, near
    elif isinstance(found, Items) and field.items:
        for index, item in enumerate(found.items):
            yield from gaps(field.items, item, join(pointer, index), item)


def _leaves(found: Found | None, pointer: str) -> Iterator[tuple[str, Leaf]]:
    if isinstance(found, Leaf):
        yield pointer, found
    elif isinstance(found, Items):
        for index, item in enumerate(found.items):
            yield from _leaves(item, join(pointer, index))
    elif found:
        for name, member in found.members.items():
            yield from _leaves(member, join(pointer, name))


def _evidence(leaves: dict[str, Leaf]) -> tuple[dict[str, Evidence], dict[str, str]]:
    quotes = {pointer: quote_for(leaf) for pointer, leaf in leaves.items()}
    unseen: dict[Source, dict[str, None]] = defaultdict(dict)
    for pointer, (quote, seen) in quotes.items():
        unseen[leaves[pointer].source].update({} if seen else {quote: None})
    texts = {
        source: source.text + (MARKUP_HEADING + "\n".join(lines) if lines else "") for source, lines in unseen.items()
    }
    hashes = {source: hashlib.sha256(text.encode()).hexdigest() for source, text in texts.items()}
    evidence = {
        pointer: Evidence(leaf.source.url, quotes[pointer][0], hashes[leaf.source]) for pointer, leaf in leaves.items()
    }
    return evidence, {hashes[source]: text for source, text in texts.items()}


def _beside(items: Sequence[Found]) -> tuple[MissingPassage, ...]:
    """The text from each item's first value on."""
    passages = []
    for item in items[:_PASSAGES]:
        for _, leaf in list(_leaves(item, ""))[:1]:
            at = f"\n{leaf.source.text}\n".find(f"\n{leaf.quote}\n")
            passages.append(MissingPassage(leaf.source.url, leaf.source.text[at : at + 240] if at >= 0 else leaf.quote))
    return tuple(passages)


def _passages(field: Field, prompt: str, sources: Sequence[Source]) -> tuple[MissingPassage, ...]:
    scent = FieldLinkScorer.of(field)
    query = field.query if field.name else f"{prompt} {field.query}"
    query = " ".join([query, *sorted(word for word, weight in scent.words.items() if weight == 1)])
    wanted = set(terms(query))

    def promise(source: Source) -> float:
        text = source.markdown.lower()
        return scent.strength(source.url, source.title) + sum(word in text for word in wanted) / max(len(wanted), 1)

    rated = []
    likeliest = sorted(sources, key=lambda source: (-promise(source), source))[:_PAGES_SEARCHED]
    for source in likeliest:
        # The Markdown is the main content only; a footer or a sidebar is in the text.
        found = _search(source.markdown, query, wanted) or _search(_lines_with(source.text, wanted), query, wanted)[:1]
        for rank, passage in enumerate(found):
            text = "\n".join([*passage.headings[-1:], passage.text])[:_PASSAGE_LENGTH]
            share = len(wanted.intersection(terms(text))) / max(len(wanted), 1)
            rated.append((share + 0.5 * scent.strength(source.url, source.title) - 0.1 * rank, source.url, text))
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
