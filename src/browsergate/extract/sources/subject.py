"""What a page shows of its own subject without labelling it: title, price, stock, byline, ways to get in touch."""

import re
from collections.abc import Iterator, Sequence

from browsergate.extract.language.dates import date_in
from browsergate.extract.language.vocabulary import concepts, sequence, words
from browsergate.extract.sources.facts import Fact
from browsergate.extract.sources.outline import Line, Outline
from browsergate.extract.sources.prices import Price, is_price_tag, prices_of
from browsergate.extract.sources.records import Series

EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}")
PHONE = re.compile(r"(?<![\w.])\+?\(?\d[\d ().\-/–]{5,20}\d")
_BYLINE = re.compile(
    r"(?:(?i:written |posted )?(?i:by|von|par|por)):? ((?:[A-ZÀ-Ý][\w.'’-]* ?){2,4})(?:$|[,|·•–-]|on )"
)
_COPYRIGHT = re.compile(
    r"© ?(?:\d{4}(?: ?[-–] ?\d{4})?,? )?((?!All |Copyright)[A-ZÀ-Ý][\w&'’-]*(?: (?!All )[A-ZÀ-Ý][\w&'’-]*){0,3})"
)
_PAGE_WORDS = frozenset({"price", "plan", "region", "home", "about", "contact", "docs", "feature", "editorial", "job"})
# How far from the title a page still speaks of its subject.
_NEAR = 60
_BEHIND = 25


def title_line(page: Outline, page_title: str) -> Line | None:
    """The line that names the subject: of several, the one that the page's title repeats."""
    lines = [line for line in page.lines if line.live and not line.setting.chrome]
    first_rank = [line for line in lines if line.setting.heading == 1]
    title = page_title.lower()
    echoed = [line for line in first_rank if line.live.lower() in title]
    if not first_rank:
        echoed = [line for line in lines if 4 * len(line.live) > len(title) > 0 and line.live.lower() in title]
        echoed = [line for line in echoed if line.setting.heading] or echoed
    return max(echoed, key=lambda line: len(line.live)) if echoed else next(iter(first_rank), None)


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
        if not (line.setting.chrome or line.index in others)
        and not any("related" in concepts(heading) for heading in line.headings[-2:])
    ]


def shown_facts(page: Outline, title: Line | None) -> Iterator[Fact]:
    if title:
        yield Fact("name", title.live, title.text, 0.9 if title.setting.heading else 0.6)
        yield from _byline(page.lines[max(title.index - 3, 0) : title.index + 8])
    yield from _contacts(page.lines)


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
        if sign == "soldout" and not line.setting.control and (button := next(buttons, None)):
            line, sign = button, "buy"
        yield Fact("availability", "OutOfStock" if sign == "soldout" else "InStock", line.text, 0.81)


def _stock_sign(line: Line) -> str:
    said = sequence(line.live) if len(line.live) < 80 else ()
    if "soldout" in said and len(said) <= 5 and "if" not in line.live.lower().split():
        return "soldout"
    if "instock" in said and not {"no", "notify", "back"}.intersection(said):
        return "instock"
    return "buy" if ("buy" in said or line.setting.buys) and not line.setting.disabled else ""


def site_name(page: Outline, page_title: str, owner: str) -> Iterator[Fact]:
    """The name of the site: the part of the title that is not about this page, or the holder of its copyright."""
    parts = [part for part in re.split(r" [|·•–—-] |: ", page_title) if len(part.split()) <= 4]
    own = [part for part in parts if owner and owner in "".join(words(part))]
    others = [part for part in parts if not concepts(part) & _PAGE_WORDS]
    for name in (own or (others if len(others) < len(parts) else []))[:1]:
        if not concepts(name) & _PAGE_WORDS:
            yield Fact("organization", name, f"title: {page_title}", 0.6, markup=True)
    for line in page.lines[-30:]:
        if match := _COPYRIGHT.search(line.live[:200]):
            yield Fact("organization", match[1].strip(), line.text, 0.55)


def _byline(lines: Sequence[Line]) -> Iterator[Fact]:
    for line in lines:
        if len(line.live) > 120 or line.setting.heading == 1:
            continue
        if match := _BYLINE.search(line.live):
            yield Fact("author", match[1].strip(), line.text, 0.75)
        elif "author" in line.classes and 0 < len(line.live.split()) <= 4 and ":" not in line.live:
            yield Fact("author", line.live, line.text, 0.65)
        if found := date_in(line.live):
            said = concepts(line.live.partition(found[1])[0]) & {"modified", "deadline"}
            yield Fact(f"date {min(said, default='')}", found[1], line.text, 0.7)


def _contacts(lines: Sequence[Line]) -> Iterator[Fact]:
    for at, line in enumerate(lines):
        if line.setting.quoted:
            continue
        context = (*line.headings[-1:], lines[at - 1].live[:40] if at else "")
        if "@" in line.live:
            for match in EMAIL.finditer(line.live):
                before = line.live[: match.start()][-40:]
                yield Fact("email", match[0], line.text, 0.65, (*context, before, match[0].partition("@")[0]))
        elif line.link.startswith("mailto:") and (address := EMAIL.search(line.link)):
            yield Fact("email", address[0], f"mailto: {address[0]}", 0.6, (line.live, address[0]), markup=True)
        dialled = line.link.startswith("tel:") or (len(line.live) < 80 and "phone" in concepts(line.live))
        if (dialled or line.live.startswith("+")) and (number := PHONE.search(line.live)):
            yield Fact("phone", number[0], line.text, 0.65, (*context, line.live[: number.start()]))
        if line.tag == "address" and not EMAIL.search(line.live) and (not at or lines[at - 1].tag != "address"):
            block = [part for part in lines[at : at + 4] if part.tag == "address"]
            block = block[: next((n for n, p in enumerate(block) if "@" in p.live or p.link or ":" in p.live), None)]
            if any(character.isdigit() for part in block for character in part.live):
                text, quote = ", ".join(p.live.rstrip(",") for p in block), "\n".join(p.text for p in block)
                yield Fact("address", text, quote, 0.75, context)
