"""What a page shows of its own subject without labelling it: title, price, stock, byline, ways to get in touch."""

import re
from collections.abc import Iterator, Sequence

from browsergate.extract.dates import date_in
from browsergate.extract.facts import Fact
from browsergate.extract.outline import Line, Outline
from browsergate.extract.prices import Price, is_price_tag, prices_of
from browsergate.extract.vocabulary import concepts, sequence

EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}")
PHONE = re.compile(r"(?<![\w.])\+?\(?\d[\d ().\-/–]{5,20}\d")
_BYLINE = re.compile(
    r"(?:(?i:written |posted )?(?i:by|von|par|por)):? ((?:[A-ZÀ-Ý][\w.'’-]* ?){2,4})(?:$|[,|·•–-]|on )"
)
# How far below the title a page still speaks of its subject.
_NEAR = 60


def title_line(page: Outline, page_title: str) -> Line | None:
    """The heading that names the subject: of several, the one that the page's title repeats."""
    headings = [line for line in page.lines if line.setting.heading in (1, 2) and not line.setting.chrome and line.live]
    first_rank = [line for line in headings if line.setting.heading == 1]
    echoed = [line for line in first_rank or headings if line.live.lower() in page_title.lower()]
    return max(echoed, key=lambda line: len(line.live)) if echoed else next(iter(first_rank), None)


def shown_facts(page: Outline, title: Line | None) -> Iterator[Fact]:
    if title:
        yield Fact("name", title.live, title.text, 0.9)
        yield from _byline(page.lines[max(title.index - 3, 0) : title.index + 8])
    yield from _stock(_own_lines(page, title))
    yield from _contacts(page.lines)


def shown_prices(page: Outline, title: Line | None) -> list[Price]:
    """The first price under the title."""
    lines = _own_lines(page, title)[:_NEAR] if title else []
    for at, line in enumerate(lines):
        if is_price_tag(line.live):
            prices = prices_of(lines[max(at - 2, 0) : at + 3], page.decimal_comma)
            if any(price.role == "price" and price.amount for price in prices):
                return prices
    return []


def _own_lines(page: Outline, title: Line | None) -> list[Line]:
    lines = page.lines[title.index if title else 0 :]
    return [
        line
        for line in lines[: 4 * _NEAR]
        if not line.setting.chrome and not any("related" in concepts(heading) for heading in line.headings[-2:])
    ]


def _stock(lines: Sequence[Line]) -> Iterator[Fact]:
    """The first sign of whether the thing can be bought. A buy button that works is one."""
    for line in lines:
        said = sequence(line.live) if len(line.live) < 60 else ()
        if "soldout" in said[:2] and len(said) <= 3:
            state = "OutOfStock"
        elif ("instock" in said and "no" not in said) or ("buy" in said and not line.setting.disabled):
            state = "InStock"
        else:
            continue
        yield Fact("availability", state, line.text, 0.81)
        return


def _byline(lines: Sequence[Line]) -> Iterator[Fact]:
    for line in lines:
        if len(line.live) > 120 or line.setting.heading == 1:
            continue
        if match := _BYLINE.search(line.live):
            yield Fact("author", match[1].strip(), line.text, 0.75)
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
