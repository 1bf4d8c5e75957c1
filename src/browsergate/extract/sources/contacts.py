"""Ways to get in touch, which pages give without labels: e-mail, phone and street address."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.page.outline import Line
from browsergate.extract.sources.facts import Fact

EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}")
PHONE = re.compile(r"(?<![\w.])\+?\(?\d[\d ().\-/–]{5,20}\d")
_INTERNATIONAL = re.compile(r"(?:^|[,:] )\+\d")
_SIGN_OF_ONE = re.compile(r"[@\d]")
_STREET = re.compile(
    r"""\d{1,5}[a-zA-Z]?,?\ (?:[\w.'’-]+\ ){1,4}(?:Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Drive|Way|Place)\b
    | \d{1,4},?\ (?:rue|avenue|boulevard|place)\b
    | [\w -]{2,40}(?:[Ss]tra(?:ß|ss)e|[Ss]tr\.|weg|platz|allee|straat|gatan)\ \d""",
    re.VERBOSE,
)
_POSTCODE = re.compile(
    r"\b[A-Z]{2} \d{5}\b|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|\b[A-Z]\d[A-Z] \d[A-Z]\d\b|\b\d{4,5} [A-ZÀ-Ý]"
)


def contacts(lines: Sequence[Line]) -> Iterator[Fact]:
    for at, line in enumerate(lines):
        if line.style.quoted or not (line.link or line.tag == "address" or _SIGN_OF_ONE.search(line.live)):
            continue
        context = (*line.headings[-1:], lines[at - 1].live[:40] if at else "")
        if "@" in line.live:
            for match in EMAIL.finditer(line.live):
                before = line.live[: match.start()][-40:]
                yield Fact("email", match[0], line.text, 0.65, (*context, before, match[0].partition("@")[0]))
        elif line.link.startswith("mailto:") and (address := EMAIL.search(line.link)):
            yield Fact("email", address[0], f"mailto: {address[0]}", 0.6, (line.live, address[0]), markup=True)
        dialled = line.link.startswith("tel:") or (len(line.live) < 80 and "phone" in concepts(line.live))
        international = _INTERNATIONAL.search(line.live[:120]) and "fax" not in line.live.lower()
        if (dialled or international) and (number := PHONE.search(line.live)):
            yield Fact("phone", number[0], line.text, 0.65, (*context, line.live[: number.start()]))
        if block := _address(lines, at):
            text, quote = ", ".join(part.live.rstrip(",") for part in block), "\n".join(part.text for part in block)
            yield Fact("address", text, quote, 0.75 if line.tag == "address" else 0.6, context)


def _address(lines: Sequence[Line], at: int) -> Sequence[Line]:
    """The lines of an address that starts here: one marked up as such, or a street down to its postcode."""
    line = lines[at]
    if line.tag == "address":
        if at and lines[at - 1].tag == "address":
            return ()
        block = list(
            takewhile(lambda p: p.tag == "address" and not (p.link or re.search("[@:]", p.live)), lines[at : at + 4])
        )
        return block if any(character.isdigit() for part in block for character in part.live) else ()
    if len(line.live) > 90 or not (street := _STREET.match(line.live)):
        return ()
    rest = [line.live[street.end() :], *(part.live[:60] for part in lines[at + 1 : at + 3])]
    return next((lines[at : at + 1 + more] for more, text in enumerate(rest) if _POSTCODE.search(text)), ())
