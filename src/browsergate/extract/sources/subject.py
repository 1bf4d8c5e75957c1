"""What a page shows of its own subject without labelling it: title, price, stock, rating, byline."""

import re
from collections.abc import Iterator, Sequence

from browsergate.extract.language.dates import date_in
from browsergate.extract.language.places import kind_of_place
from browsergate.extract.language.vocabulary import concepts, sequence, words
from browsergate.extract.page.outline import Line, Outline
from browsergate.extract.sources.facts import Fact
from browsergate.extract.sources.prices import Price, is_price_tag, prices_of
from browsergate.extract.sources.records import Series

_BYLINE = re.compile(
    r"(?:(?i:written |posted )?(?i:by|von|par|por)):? ((?:[A-ZÀ-Ý][\w.'’-]* ?){2,4})(?:$|[,|·•–-]|on )"
)
_COPYRIGHT = re.compile(
    r"© ?(?:\d{4}(?: ?[-–] ?\d{4})?,? )?((?!All |Copyright)[A-ZÀ-Ý][\w&'’-]*(?: (?!All )[A-ZÀ-Ý][\w&'’-]*){0,3})"
)
_EMPLOYMENT = re.compile(r"(?:full|part)[- ]time|contract|internship|temporary|freelance|vollzeit|teilzeit", re.I)
_RATING = re.compile(r"(?:[★☆⭐ ]*|Rated )(\d(?:[.,]\d\d?)?) ?(?:(?:out of|/|von|sur) ?5\b|stars\b|★)")
_SOME_LEFT = re.compile(r"(?:Only |More than )?[1-9]\d{0,3} (?:available|left)[.!]?", re.I)
_PAGE_WORDS = frozenset({"price", "plan", "region", "home", "about", "contact", "docs", "feature", "editorial", "job"})
# How far from the title a page still speaks of its subject.
_NEAR = 60
_BEHIND = 25


def own_lines(page: Outline, title: Line | None, cards: Sequence[Series]) -> list[Line]:
    """The lines about the subject itself, nearest the title first, without the other things on offer."""
    at = title.index if title else 0
    others: set[int] = set()
    for series in cards:
        if series.priced and len(series.records) > 2 and not series.start <= at < series.end:
            others.update(range(series.start, series.end))
    # A buy box is often drawn beside the title but written before it.
    near = sorted(
        page.lines[max(at - _NEAR, 0) : at + 4 * _NEAR],
        key=lambda line: line.index - at if line.index >= at else _BEHIND + at - line.index,
    )
    return [
        line
        for line in near
        if not (line.style.chrome or line.index in others)
        and not any("related" in concepts(heading) for heading in line.headings[-2:])
    ]


def shown_facts(page: Outline, title: Line | None, page_title: str) -> Iterator[Fact]:
    if title:
        yield Fact("name", title.live, title.text, 0.9 if title.style.heading else 0.6)
        yield from _byline(page.lines[max(title.index - 3, 0) : title.index + 8])
        yield from _particulars(page.lines[title.index + 1 : title.index + 6])
        # "Data Engineer at Northwind".
        if employer := re.match(rf"{re.escape(title.live[:200])} (?:at|bei|chez|@) ([^|·•–—]{{2,40}})", page_title):
            yield Fact("organization", employer[1].strip(), f"title: {page_title}", 0.75, markup=True)


def _particulars(lines: Sequence[Line]) -> Iterator[Fact]:
    """What is strung out under a title without labels: "Lisbon, Portugal · Full-time"."""
    for line in lines:
        for part in re.split(r" [|·•] ", line.live) if len(line.live) < 120 and not line.style.heading else ():
            if _EMPLOYMENT.fullmatch(part):
                yield Fact("employment type", part, line.text, 0.7)
            elif len(part) < 40 and kind_of_place(part.partition(", ")[0]) == "city":
                yield Fact("location", part, line.text, 0.6)


def ratings(lines: Sequence[Line]) -> Iterator[Fact]:
    for line in lines[:_BEHIND]:
        if len(line.live) < 80 and (match := _RATING.match(line.live)):
            yield Fact("rating", match[1], line.text, 0.65)
            return


def shown_prices(lines: Sequence[Line], page: Outline) -> list[Price]:
    """The first price tag."""
    for line in lines[: 3 * _NEAR]:
        if is_price_tag(line.live):
            prices = prices_of(page.lines[max(line.index - 1, 0) : line.index + 3], page.decimal_comma)
            if any(price.role == "price" and price.amount and price.quote.startswith(line.text) for price in prices):
                return prices
    return []


def stock(lines: Sequence[Line]) -> Iterator[Fact]:
    """The first sign of whether the thing can be bought. A buy button that works is one."""
    signs = [(line, sign) for line in lines if (sign := _stock_sign(line))]
    if signs:
        line, sign = signs[0]
        # Beside a working button, "Sold out" is about another size or colour.
        buttons = (other for other, kind in signs if kind == "buy" and 0 < other.index - line.index < _BEHIND)
        if sign == "soldout" and not line.style.control and (button := next(buttons, None)):
            line, sign = button, "buy"
        yield Fact("availability", "OutOfStock" if sign == "soldout" else "InStock", line.text, 0.81)


def lone_buy_button(page: Outline) -> Iterator[Fact]:
    """A buy button far from the title is the subject's if the page has no other."""
    controls = (line for line in page.lines if line.style.control and not line.style.chrome)
    buttons = [line for line in controls if _stock_sign(line) == "buy"]
    return stock(buttons if len(buttons) == 1 else [])


def _stock_sign(line: Line) -> str:
    said = sequence(line.live) if len(line.live) < 80 else ()
    if said == ("ended",):
        return "soldout"
    if _SOME_LEFT.fullmatch(line.live):
        return "instock"
    if "soldout" in said and len(said) <= 5 and "if" not in line.live.lower().split():
        return "soldout"
    if "instock" in said and not {"no", "notify", "back"}.intersection(said):
        return "instock"
    return "buy" if ("buy" in said or line.style.buys) and not line.style.disabled else ""


def site_name(page: Outline, page_title: str, heading: str, host: str) -> Iterator[Fact]:
    """The name of the site: the part of the title that is not about this page, or the holder of its copyright."""
    parts = re.split(r" [|·•–—-] |: ", page_title)
    own = [part for part in parts if host and host in "".join(words(part)) and "rival" not in concepts(part)]
    others = [part for part in parts if not concepts(part) & (_PAGE_WORDS | {"rival"}) and part != heading]
    for name in (own or (others if len(others) == 1 < len(parts) else []))[:1]:
        if not concepts(name) & _PAGE_WORDS and len(name.split()) <= 4 and (own or not name.islower()):
            yield Fact("organization", name, f"title: {page_title}", 0.6, markup=True)
    for line in page.lines[-30:]:
        if match := _COPYRIGHT.search(line.live[:200]):
            yield Fact("organization", match[1].strip(), line.text, 0.55)


def _byline(lines: Sequence[Line]) -> Iterator[Fact]:
    for line in lines:
        if len(line.live) > 120 or line.style.heading == 1:
            continue
        if match := _BYLINE.search(line.live):
            yield Fact("author", match[1].strip(), line.text, 0.75)
        elif "author" in line.classes and 0 < len(line.live.split()) <= 4 and ":" not in line.live:
            yield Fact("author", line.live, line.text, 0.65)
        if found := date_in(line.live):
            said = concepts(line.live.partition(found[1])[0]) & {"modified", "deadline"}
            yield Fact(f"date {min(said, default='')}", found[1], line.text, 0.7)
