"""Proposes what a page shows of its own subject without a label: its name, owner, price and stock."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from browsergate.extract.fields.facts import Fact, shown, true_of
from browsergate.extract.fields.typed import label_before, split_byline
from browsergate.extract.fields.word_search import in_lines
from browsergate.extract.language.numbers import sums_in
from browsergate.extract.language.prices import Price, is_price_tag, prices_in, prices_of
from browsergate.extract.language.vocabulary import concepts, search_stems, sequence, words
from browsergate.extract.page.outline import TextLine
from browsergate.extract.page.page_type import host_name
from browsergate.extract.page.parsed_page import ParsedPage

_TITLE_PARTS = re.compile(r" +[|·•–—»-]+ +| ?:+ ")
_COPYRIGHT = re.compile(
    r"©[ \d,–-]*((?!All |Copyright)[A-ZÀ-Ý][\w&'’~-]*(?: (?!All )(?:(?:and|of|&) )?[A-ZÀ-Ý][\w&'’-]*){0,5})"
)
_SOME_LEFT = re.compile(r"(?:Only |More than )?[1-9]\d{0,3} (?:available|left)[.!]?", re.IGNORECASE)
_PAGE_WORDS = frozenset({"price", "plan", "region", "home", "about", "contact", "docs", "feature", "editorial", "job"})
_OLD_PRICE_CLASS = re.compile(r"old|was|list|regular|compare|strike|orig|rrp|before|sav|ship|unit|tax|cart|total")
_MAX_PRICE_LINE = 160


def names(page: ParsedPage) -> Iterator[Fact]:
    """Top headings, lines that the page's title repeats, and the parts of that title."""
    title = " ".join(words(page.page.title))
    parts = [part for part in _TITLE_PARTS.split(page.page.title) if part]
    lines = page.outline.lines
    counts, tops = Counter(line.live for line in lines), sum(line.style.heading == 1 for line in lines)
    lowered = page.page.title.lower()
    for line in lines:
        text = split_byline(line)[0] if line.style.heading else line.live
        if not (line.style.heading in (1, 2) or (len(text) > 2 and text[:12].lower() in lowered)) or len(text) > 300:
            continue
        own = " ".join(words(text))
        echoed = bool(own) and f" {own} " in f" {title} "
        share = len(set(own.split()) & set(title.split())) / max(len(set(own.split())), 1)
        if echoed or line.style.heading == 1 or (line.style.heading and share > 0.7):
            traits = {
                "h1": line.style.heading == 1,
                "only h1": line.style.heading == tops == 1,
                "lower heading": line.style.heading > 1,
                "in the title": echoed,
                "opens the title": echoed and title.startswith(own),
                "a part of the title": text.lower() in map(str.lower, parts),
                "much of the title": echoed and 3 * len(own) > len(title),
                "words of the title": share > 0.7,
                "title class": "title" in line.classes or "name" in line.classes,
                "link": bool(line.link),
                "said often": counts[text] > 1,
            }
            yield shown("", text, [line], "name", *true_of(traits))
    for part in parts[:3]:
        traits = {"title tag": True, "first part": part == parts[0], "longest part": part == max(parts, key=len)}
        yield Fact("", part, f"title: {page.page.title}", markup=True, kind="name", traits=true_of(traits))


def site_names(page: ParsedPage) -> Iterator[Fact]:
    """The name of the site: the part of the title that is not about this page, or the holder of its copyright."""
    title, host = page.page.title, host_name(page.source.url)
    parts = _TITLE_PARTS.split(title)
    if page.title and (
        match := re.match(rf"{re.escape(page.title.live[:200])} (?:at|bei|@) ([^|·•–—]{{2,40}})", title)
    ):
        yield Fact("organization", match[1].strip(), f"title: {title}", markup=True, kind="markup")
    own = [part for part in parts if host and host in "".join(words(part))]
    for part in own or parts[1:][-1:] + parts[:-1][:1]:
        said = concepts(part)
        if not said & (_PAGE_WORDS | {"rival"}) and len(part.split()) <= 6 and (own or part != page.source.title):
            yield Fact("", part, f"title: {title}", markup=True, kind="site name")
    for line in page.outline.lines[-30:]:
        if "©" in line.live and (match := _COPYRIGHT.search(line.live[:200])):
            yield shown("", match[1].strip(), [line], "site name", "copyright")


def prices(page: ParsedPage) -> Iterator[Fact]:
    """Each sum of money in a short line, with how it stands among its neighbours."""
    lines, comma = page.outline.lines, page.outline.decimal_comma
    priced = [line for line in lines if len(line.text) <= _MAX_PRICE_LINE and sums_in(line.text)]
    buttons = {line.index for line in page.derived(_stock_lines) if _stock_sign(line) == "buy"} if priced else set()
    for line in priced:
        found = _prices_at(lines, line, comma)
        around = [other for other in lines[max(line.index - 2, 0) : line.index + 3] if other is not line]
        beside = [number.value for other in around if is_price_tag(other.text) for number in sums_in(other.text, comma)]
        names = " ".join(f"{box.classes} {box.attribute('id')}" for box in list(line.box.path())[:3]).lower()
        for rank, price in enumerate(found):
            amount = price.amount or 0
            traits = {
                f"{price.role} role": True,
                "tag": is_price_tag(line.live),
                "later in its line": any(other.role == price.role for other in found[:rank]),
                "recurring": bool(price.period or price.unit),
                "zero": not amount,
                "reduced": any(amount < other < 3 * amount for other in beside),
                "higher": any(other < amount < 3 * other for other in beside),
                "price class": "price" in names,
                "other price class": bool(_OLD_PRICE_CLASS.search(f"{line.classes} {line.box.classes}")),
                "near a buy button": not buttons.isdisjoint(range(line.index - 3, line.index + 25)),
                "nothing to buy": not buttons,
                "emphasised": line.style.bold or line.style.heading > 0,
                "link": bool(line.link),
            }
            label = label_before(lines, line.index, max(line.live.find(price.written), 0))
            if line.live != line.text or rank:
                # The words before another amount are that amount's label.
                label = re.split(r"\d", line.text.partition(price.written)[0])[-1]
            fact = shown(label, price.written, [line], "price", *true_of(traits))
            yield replace(fact, price=price)


def _prices_at(lines: Sequence[TextLine], line: TextLine, decimal_comma: bool) -> list[Price]:
    if is_price_tag(line.live) or line.live != line.text:
        # The lines around a price tag may give its period, or say that it is the former price.
        around = prices_of(lines[max(line.index - 1, 0) : line.index + 3], decimal_comma)
        if own := {(p.amount, p.role, p.period): p for p in around if p.quote.startswith(line.text) and p.sign}:
            return list(own.values())
    return prices_in(line.live, line.text, decimal_comma)


def _stock_lines(page: ParsedPage) -> list[TextLine]:
    """The lines that may say whether something can be bought."""
    stems = {"available", "left"}.union(*map(search_stems, ("buy", "instock", "soldout")))
    mentions = set(page.derived(in_lines).having(stems))
    return [line for line in page.outline.lines if line.style.buys or line.index in mentions]


def stock_of_page(page: ParsedPage) -> Iterator[Fact]:
    return stock(page.derived(_stock_lines))


def stock(lines: Sequence[TextLine]) -> Iterator[Fact]:
    """Each sign of whether a thing can be bought. A buy button that works is one."""
    signs = [(line, sign) for line in lines if (sign := _stock_sign(line))]
    buttons = {line.index for line, sign in signs if sign == "buy"}
    for line, sign in signs:
        traits = [sign, f"{sign} control"] if line.style.control else [sign]
        if sign == "soldout" and not buttons.isdisjoint(range(line.index - 5, line.index + 25)):
            # Beside a working button, "Sold out" is about another size or colour.
            traits.append("sold out beside a button")
        yield shown("", "OutOfStock" if sign == "soldout" else "InStock", [line], "stock", *traits)


def _stock_sign(line: TextLine) -> str:
    said = sequence(line.live) if len(line.live) < 80 else ()
    if _SOME_LEFT.fullmatch(line.live):
        return "instock"
    if "soldout" in said and len(said) <= 5 and "if" not in line.live.lower().split():
        return "soldout"
    if "instock" in said and not {"no", "notify", "back"}.intersection(said):
        return "instock"
    return "buy" if ("buy" in said or line.style.buys) and not line.style.disabled else ""
