"""The result: data that fits the schema, the evidence for each value, and what was not found."""

import hashlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from typing import Any

from browsergate.extract.candidates import Found, Items, Leaf, Members, accepted, leaves
from browsergate.extract.evidence import MARKUP_HEADING, quote_for
from browsergate.extract.missing import Missing, report_missing
from browsergate.extract.page.source import Source
from browsergate.extract.target import Field, Target
from browsergate.pointers import join

_MAX_PROBLEMS = 100


@dataclass(frozen=True, slots=True)
class Evidence:
    url: str
    quote: str
    # The hash of the text in `Extraction.texts` in which the quote stands, and the character at which it starts.
    sha256: str
    offset: int


@dataclass(frozen=True, slots=True)
class Extraction:
    data: Any
    evidence: Mapping[str, Evidence]
    missing: tuple[Missing, ...]
    texts: Mapping[str, str]
    problems: tuple[str, ...]

    def redacted(self, scrub: Callable[[str], str]) -> "Extraction":
        """The result with its texts as they are stored, and with hashes and offsets that hold for those."""
        texts = {sha256: scrub(text) for sha256, text in self.texts.items()}
        changed = {sha256: text for sha256, text in texts.items() if text != self.texts[sha256]}
        hashes = {sha256: _hash(changed[sha256]) if sha256 in changed else sha256 for sha256 in texts}
        starts = {sha256: (_line_starts(self.texts[sha256]), _line_starts(text)) for sha256, text in changed.items()}

        def moved(evidence: Evidence) -> Evidence:
            if evidence.sha256 not in changed:
                return evidence
            (before, after), text, quote = starts[evidence.sha256], changed[evidence.sha256], scrub(evidence.quote)
            line_start = after[min(bisect_right(before, evidence.offset), len(after)) - 1]
            return Evidence(evidence.url, quote, hashes[evidence.sha256], max(text.find(quote, line_start), line_start))

        evidence = {pointer: moved(each) for pointer, each in self.evidence.items()}
        return replace(self, evidence=evidence, texts={hashes[sha256]: text for sha256, text in texts.items()})


def assemble(target: Target, found: Found | None, sources: Sequence[Source]) -> Extraction:
    root = target.root
    data, problems = _checked(root, found)
    if problems:
        found = _doubt_misfits(root, found)
        data, problems = _checked(root, found)
    problems += [
        f"the pattern {slow[:60]!r} is too slow, and matched nothing" for slow in sorted(root.checker.slow_patterns)
    ]
    evidence, texts = evidence_of(dict(leaves(accepted(found))))
    return Extraction(data, evidence, report_missing(target, found, sources), texts, tuple(problems))


def value_of(field: Field | None, found: Found | None) -> Any:
    """A candidate as JSON, with null for each required member that it lacks and that may be null."""
    if isinstance(found, Leaf):
        return found.value
    if isinstance(found, Items):
        return [value_of(field and field.items, item) for item in found.items]
    members = found.members if found else {}
    if field is None or not field.properties:
        return {name: value_of(field and field.items, member) for name, member in members.items()}
    value = {}
    for name, part in field.properties.items():
        if name in members:
            value[name] = value_of(part, members[name])
        elif name in field.required and part.fits(None):
            value[name] = None
    return value


def _checked(root: Field, found: Found | None) -> tuple[Any, list[str]]:
    """The data, and each way in which it breaks the schema."""
    kept = accepted(found)
    data = value_of(root, kept) if kept or root.properties or root.is_map else ([] if root.is_array else None)
    errors = islice(root.checker.errors(root.schema, data), _MAX_PROBLEMS)
    return data, [f"{join('', *error.absolute_path) or '/'}: {error.message[:200]}" for error in errors]


def _doubt_misfits(field: Field, found: Found | None) -> Found | None:
    """Withholds the lists and objects that break the schema, where the schema lets them be absent or null."""
    if not (isinstance(found, Members) and field.properties):
        return found
    members = {}
    for name, member in found.members.items():
        part = field.properties[name]
        member = _doubt_misfits(part, member) or member
        kept, needed = accepted(member), name in field.required and not part.fits(None)
        if kept and not (needed or isinstance(kept, Leaf) or part.fits(value_of(part, kept))):
            member = replace(member, doubt="what was found does not fit the schema")
        members[name] = member
    return replace(found, members=members)


def evidence_of(values: dict[str, Leaf]) -> tuple[dict[str, Evidence], dict[str, str]]:
    """Each value's evidence, and the texts by their hashes. Quotes that a page does not show are added to its text."""
    added: dict[Source, dict[str, int]] = defaultdict(dict)
    ends: dict[Source, int] = {}
    places = {}
    for pointer, leaf in values.items():
        (quote, offset), unseen = quote_for(leaf), added[leaf.source]
        if offset < 0 and quote not in unseen:
            unseen[quote] = ends.get(leaf.source, len(leaf.source.text) + len(MARKUP_HEADING))
            ends[leaf.source] = unseen[quote] + len(quote) + 1
        places[pointer] = leaf.source, quote, unseen[quote] if offset < 0 else offset
    texts = {
        source: source.text + (MARKUP_HEADING + "\n".join(lines) if lines else "") for source, lines in added.items()
    }
    hashes = {source: _hash(text) for source, text in texts.items()}
    evidence = {
        pointer: Evidence(source.url, quote, hashes[source], offset)
        for pointer, (source, quote, offset) in places.items()
    }
    return evidence, {hashes[source]: text for source, text in texts.items()}


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _line_starts(text: str) -> list[int]:
    return [0, *accumulate(len(line) + 1 for line in text.split("\n")[:-1])]
