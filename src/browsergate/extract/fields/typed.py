"""Proposes values that are known by their look: dates, contact details, places, bylines, ratings and codes.

The label of such a fact is whatever words stand before the value, and may be empty.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, takewhile

from browsergate.extract.fields.facts import Fact, shown
from browsergate.extract.fields.labelled import MAX_LABEL
from browsergate.extract.language.dates import date_in
from browsergate.extract.language.places import kind_of_place
from browsergate.extract.language.vocabulary import concepts, words
from browsergate.extract.page.outline import TextLine
from browsergate.extract.page.parsed_page import ParsedPage

EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}")
PHONE = re.compile(r"(?<![\w.])\+?\(?\d[\d ().\-/–]{5,20}\d")
WEB_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|[a-z\d-]+(?:\.[a-z\d-]+)*\.[a-z]{2,6}(?:/\S*)?", re.IGNORECASE)
_DIALLABLE = re.compile(r"\+\d.{7,}|(?:1[ .-]?)?\(?\d{3}\)?[ ./-]{0,2}\d{3}[ .-]\d{4}")
_STREET = re.compile(
    r"""(?<![\w$.,-])(?:\d{1,6}[a-zA-Z]?,?\ (?:[\w.'’-]+\ ){0,4}(?i:Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln
        |Drive|Dr|Way|Place|Pl|Court|Ct|Circle|Cir|Highway|Hwy|Parkway|Pkwy|Square|Plaza|Terrace|Pike|Broadway)\b
    | \d{1,4},?\ (?:rue|avenue|boulevard|place)\b | P\.?\ ?O\.?\ Box\ \d)
    | ^[\w -]{2,40}(?:[Ss]tra(?:ß|ss)e|[Ss]tr\.|weg|platz|allee|straat|gatan)\ \d
    | ^(?:Via|Viale|Piazza|Calle|Avenida|Rua)\ [\w .'’-]{2,40}?,?\ \d
    | ^\d{1,6}\ [A-Z]""",
    re.VERBOSE,
)
_POSTCODE = re.compile(
    r"\b[A-Z](?:[A-Z]|[a-z]{3,}),? \d{5}(?:-\d{4})?\b|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|\b[A-Z]\d[A-Z] \d[A-Z]\d\b"
    r"|\b\d{4,5} [A-ZÀ-Ý][\w-]+"
)
_CITY_AND_STATE = re.compile(r"[A-Z][\w.' -]{2,30}, ?[A-Z]{2}(?:,? \d{5})?(?:,? USA?)?")
_PERSON = r"[A-ZÀ-Ý][\w.'’-]*(?: (?:[A-ZÀ-Ý][\w.'’-]*|van|von|de|der|da|di)){0,3}"
_BYLINE = re.compile(
    rf"(?:^|(?<=[\d|·•,)–-] )|(?i:written|posted|published) )(?i:by|von|par|por):? ({_PERSON}|\w+(?=$| [»|·•–-]))"
)
_RATING = re.compile(
    r"(?:[★☆⭐ ]*|Rated )(\d(?:[.,]\d\d?)?) ?(?:(?:out of|/|von|sur) ?5\b|stars\b|★)|\(?([1-5]\.\d)\)?$"
)
_EMPLOYMENT = re.compile(r"(?:full|part)[- ]time|contract|internship|temporary|freelance|vollzeit|teilzeit", re.I)
_BARCODE = re.compile(r"(?<![\d-])(?:\d-?){12}\d(?!\d)")
_URL_TOKEN = re.compile(r"\b(?=[A-Za-z]*\d[A-Za-z]*\d)[A-Za-z\d]{5,30}\b")
_CODE_KEY = re.compile(
    r"""(sku(?:[-_]?id)?|asin|(?:prod|product|item|article|goods|deal)s?[-_]?(?:id|no|code|number))
    ["']?\s?(?:[:=]|value=)\s?["']?$""",
    re.IGNORECASE | re.VERBOSE,
)
_SEPARATOR = re.compile(r" [|·•–] ")
_YEAR = re.compile(r"\d{4}")
_DIGIT = re.compile(r"\d")
_MAX_MENTIONS = 100
# How many lines after the title still count as its byline or subtitle.
_NEAR_TITLE = 12


def label_before(lines: Sequence[TextLine], at: int, start: int) -> str:
    """The words before a position in a line or, if there are none, a short line above that could be a label."""
    before = re.split(r"\d{3}|[|·•!?⋅]|(?<=\w{4})\. ", lines[at].live[max(start - MAX_LABEL, 0) : start])[-1].strip()
    above = lines[at - 1].live if at and not concepts(before) else ""
    return above if 0 < len(above) <= 30 and not re.search(r"[\d@]", above) else before


def _found(lines: Sequence[TextLine], at: int, text: str, kind: str, *traits: str) -> Fact:
    line = lines[at]
    traits += ("whole line",) if len(line.live) <= len(text) + 3 else ("in prose",) if len(line.live) > 100 else ()
    return shown(label_before(lines, at, line.live.find(text)), text, [line], kind, *traits)


def dates(lines: Sequence[TextLine]) -> Iterator[Fact]:
    for at, line in enumerate(lines):
        rest = line.live if len(line.live) < 200 and _YEAR.search(line.live) else ""
        while rest and (found := date_in(rest)):
            yield _found(lines, at, found[1], "date")
            rest = rest.replace(found[1], "")


def emails(lines: Sequence[TextLine]) -> Iterator[Fact]:
    for at, line in enumerate(lines):
        if "@" in line.live:
            for match in EMAIL.finditer(line.live):
                yield _found(lines, at, match[0], "email", *["linked"] * line.link.startswith("mailto:"))
        elif line.link.startswith("mailto:") and (linked := EMAIL.search(line.link)):
            yield Fact(line.live, linked[0], f"mailto: {linked[0]}", markup=True, kind="email", traits=("linked",))


def phones(lines: Sequence[TextLine]) -> Iterator[Fact]:
    for at, line in enumerate(lines):
        for match in PHONE.finditer(line.live[:300]):
            fact = _found(lines, at, match[0], "phone", *["linked"] * line.link.startswith("tel:"))
            if "linked" in fact.traits or _DIALLABLE.fullmatch(match[0]) or "phone" in concepts(fact.label):
                yield fact


def addresses(lines: Sequence[TextLine]) -> Iterator[Fact]:
    """A street down to its postcode, or the lines of an `<address>`."""
    for at, line in enumerate(lines):
        street = _STREET.search(line.live) if len(line.live) < 150 and _DIGIT.search(line.live) else None
        if not street:
            if line.tag == "address" and not (at and lines[at - 1].tag == "address"):
                block = list(takewhile(lambda part: part.tag == "address" and not part.link, lines[at : at + 4]))
                if _DIGIT.search(text := ", ".join(part.live.rstrip(",") for part in block)) and ":" not in text:
                    yield shown("", text, block, "address", "complete")
            continue
        label, text = label_before(lines, at, street.start()), ""
        for count, part in enumerate(takewhile(lambda part: len(part.live) < 150, lines[at : at + 6]), 1):
            text = ", ".join(filter(None, [text, part.live[0 if text else street.start() :].strip(", ")]))
            if postcode := _POSTCODE.search(text, street.end() - street.start()):
                yield shown(label, text[: postcode.end()], lines[at : at + count], "address", "complete")
                break
        else:
            if len(street[0].split()) > 2 and len(line.live) < 80:
                yield shown(label, line.live[street.start() :], [line], "address")


def places(lines: Sequence[TextLine]) -> Iterator[Fact]:
    for at, line in enumerate(lines):
        for part in _SEPARATOR.split(line.live) if len(line.live) < 120 and not line.style.chrome else ():
            if len(part) < 45 and (_CITY_AND_STATE.fullmatch(part) or kind_of_place(part.partition(", ")[0]) == "city"):
                yield _found(lines, at, part, "place")


def web_addresses(lines: Sequence[TextLine]) -> Iterator[Fact]:
    for at, line in enumerate(lines):
        if "." in line.live and " " not in line.live and WEB_ADDRESS.fullmatch(line.live):
            yield _found(lines, at, line.live, "website")


def barcodes(lines: Sequence[TextLine]) -> Iterator[Fact]:
    """Thirteen digits that end in the check digit of a GTIN, as an EAN and an ISBN do."""
    for at, line in enumerate(lines):
        for match in _BARCODE.finditer(line.live[:300]):
            digits = [int(digit) for digit in match[0] if digit != "-"]
            if (sum(digits) + 2 * sum(digits[1::2])) % 10 == 0:
                yield _found(lines, at, match[0], "barcode")


def ratings(lines: Sequence[TextLine]) -> Iterator[Fact]:
    for at, line in enumerate(lines):
        if len(line.live) < 80 and (match := _RATING.match(line.live)):
            yield _found(lines, at, match[1] or match[2], "rating", *["out of five"] * bool(match[1]))


def _near_title(page: ParsedPage) -> Sequence[TextLine]:
    at = page.title.index if page.title else 0
    return page.outline.lines[max(at - 4, 0) : at + _NEAR_TITLE]


def split_byline(heading: TextLine) -> tuple[str, str]:
    """A heading's own words, and the name after a "by" that has an element of its own."""
    for span in heading.spans[1:] if " by " in heading.live.lower() else ():
        if heading.text[span.start : span.start + 3].lower() == "by ":
            return heading.text[: span.start].rstrip(), heading.text[span.start + 3 :]
    return heading.main or heading.live, ""


def bylines(page: ParsedPage) -> Iterator[Fact]:
    """A name after "by", or one that stands alone near the title."""
    lines = _near_title(page)
    for at, line in enumerate(lines):
        if line is page.title and (author := split_byline(line)[1]):
            yield shown("by", author, [line], "byline", "after by")
        if len(line.live) > 120 or line is page.title:
            continue
        dated = ["beside a date"] * any(date_in(other.live[:80]) for other in lines[max(at - 1, 0) : at + 3])
        if match := _BYLINE.search(line.live):
            yield shown(line.live[: match.start(1)][-20:], match[1], [line], "byline", "after by", *dated)
        elif (
            (match := re.match(rf"({_PERSON})(?:$|, | [|·•–] )", line.live))
            and 0 < match[1].count(" ") < 3
            and "by" not in words(match[1])
        ):
            linked = bool(re.search("author|people|user|member|profile", line.link))
            yield _found(lines, at, match[1], "byline", *dated, *["linked"] * linked)


def employment_types(page: ParsedPage) -> Iterator[Fact]:
    for line in _near_title(page):
        parts = _SEPARATOR.split(line.live[:120])
        yield from (shown("employment type", part, [line], "colon") for part in parts if _EMPLOYMENT.fullmatch(part))


def codes(page: ParsedPage) -> Iterator[Fact]:
    """The code that an order form would send, and a part of the page's address that its source calls a code."""
    for name, value in page.markup.fields:
        if concepts(name) - {"product"} == {"sku"} and 0 < len(code := value.strip()) < 60:
            yield Fact("", code, f"{name}: {code}", markup=True, kind="code", traits=("in a form",))
    source = page.page.html
    for token in _URL_TOKEN.findall(page.source.url.split("/", 3)[-1].replace("_", " "))[:4]:
        for mention in islice(re.finditer(rf"{token}\b", source), _MAX_MENTIONS):
            if key := _CODE_KEY.search(source[max(mention.start() - 40, 0) : mention.start()]):
                yield Fact("", token, f"{key[1]}: {token}", markup=True, kind="code")
                break


def on_page(propose: Callable[[Sequence[TextLine]], Iterator[Fact]]) -> Callable[[ParsedPage], Iterator[Fact]]:
    return lambda page: propose(page.outline.lines)
