"""A name and its price on one line: "Pro – $29/mo", "Plan: Pro, Price: $29", "$29 | Pro", "Pro (contact us)"."""

import re

from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.page.outline import Line
from browsergate.extract.sources.prices import PRICE_WORDS, Price, is_price_tag, prices_in, stand_in

_SEPARATOR = re.compile(r" [|·•–—-] |: |, (?=\D)| ?[()]| ?\.{3,} ?")
_LABELS = ({"plan"}, {"name"}, {"plan", "name"})
_LONGEST = 200


def offer(line: Line, decimal_comma: bool) -> tuple[str, list[Price]]:
    """The name, empty if there is none, and the prices, empty if the line is no offer."""
    text = line.live
    if len(text) >= _LONGEST:
        return "", []
    prices = prices_in(text, line.text, decimal_comma)
    parts = [part for part in _SEPARATOR.split(text) if part]
    if len(parts) > 2 and concepts(parts[0]) in _LABELS:
        parts = parts[1:]
    if not prices:
        worded = next(filter(None, (stand_in(part, line.text) for part in parts[1:][-1:])), None)
        return (parts[0], [worded]) if worded else ("", [])
    if not is_price_tag(text):
        name = parts[0].partition(prices[0].written)[0].strip()
        return name if len(name.split()) <= 5 else "", prices
    name = parts[1] if len(parts) == 2 and prices[0].written in parts[0] and "(" not in text else ""
    named = name[:1].isupper() and not concepts(name) & (PRICE_WORDS | {"discount", "badge", "action"})
    return (name, prices) if named else ("", [])
