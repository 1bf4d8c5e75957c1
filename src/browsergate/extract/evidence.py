"""Evidence for values: a short quote for each, and its place in the stored text of its page."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

from browsergate.extract.candidates import Leaf
from browsergate.extract.language import sums_in
from browsergate.extract.page import Source

_MARKUP_HEADING = "\n\n[markup]\n"
_QUOTE_LENGTH = 160


@dataclass(frozen=True, slots=True)
class Evidence:
    """Where one value stands."""

    url: str
    quote: str
    # The hash of the text in `Extraction.texts` in which the quote stands, and the character at which it starts.
    sha256: str
    offset: int


def evidence_of(values: dict[str, Leaf]) -> tuple[dict[str, Evidence], dict[str, str]]:
    """Each value's evidence, and the texts by their hashes. Quotes that a page does not show are added to its text."""
    added: dict[Source, dict[str, int]] = defaultdict(dict)
    ends: dict[Source, int] = {}
    places = {}
    for pointer, leaf in values.items():
        (quote, offset), unseen = _quote(leaf), added[leaf.source]
        if offset < 0 and quote not in unseen:
            unseen[quote] = ends.get(leaf.source, len(leaf.source.text) + len(_MARKUP_HEADING))
            ends[leaf.source] = unseen[quote] + len(quote) + 1
        places[pointer] = leaf.source, quote, unseen[quote] if offset < 0 else offset
    texts = {
        source: source.text + (_MARKUP_HEADING + "\n".join(lines) if lines else "") for source, lines in added.items()
    }
    hashes = {source: text_hash(text) for source, text in texts.items()}
    evidence = {
        pointer: Evidence(source.url, quote, hashes[source], offset)
        for pointer, (source, quote, offset) in places.items()
    }
    return evidence, {hashes[source]: text for source, text in texts.items()}


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _quote(leaf: Leaf) -> tuple[str, int]:
    """The quote, and where it starts in the page's text; -1 if it is not there. Markup is quoted where it shows."""
    if leaf.markup and (shown := _shown(leaf)):
        return shown, leaf.source.text.find(shown)
    quote = _around(leaf.quote, leaf.written)
    return quote, -1 if leaf.markup else leaf.source.text.find(quote, max(leaf.offset, 0))


def _shown(leaf: Leaf) -> str | None:
    """The part of a visible line that has a value from markup."""
    text = leaf.source.text
    if re.fullmatch(r"\d+(?:\.\d+)?", leaf.written) and "price" in leaf.quote.lower():
        sums = ((line, each) for line in text.split("\n") for each in sums_in(line[:300], leaf.source.decimal_comma))
        same = (
            _around(line, line[each.start : each.end]) for line, each in sums if each.value == Decimal(leaf.written)
        )
        return next(same, None)
    # A short value could stand anywhere by chance.
    at = text.find(leaf.written) if len(leaf.written) > 3 and not isinstance(leaf.value, bool) else -1
    if at >= 0 and (match := re.compile(rf"(?<!\w){re.escape(leaf.written)}(?!\w).*").search(text, at)):
        return _around(text[text.rfind("\n", 0, match.start()) + 1 : match.end()], leaf.written)
    return None


def _around(quote: str, written: str) -> str:
    at = quote.find(written)
    if len(quote) <= _QUOTE_LENGTH or (at < 0 and len(quote) <= 3 * _QUOTE_LENGTH):
        return quote
    margin = max((_QUOTE_LENGTH - len(written)) // 2, 20)
    start, end = max(at - margin, 0), max(at, 0) + len(written) + margin
    if start and (space := quote.find(" ", start, at)) >= 0:
        start = space + 1
    if end < len(quote) and (space := quote.rfind(" ", max(at, 0) + len(written), end)) >= 0:
        end = space
    return quote[start:end]
