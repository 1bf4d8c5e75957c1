"""Writes out the values that a page shows without text: in form controls, gauges, stars and list markers."""

from contextlib import suppress

from turbohtml import Element, Text

from browsergate.content.css.cascade import Cascade
from browsergate.content.patterns import lazy_compile

# Sizes and plans are content. A list of every country is not, so only its start is shown.
_MAX_OPTIONS, _SAMPLE_OPTIONS = 30, 3
_TEXT_INPUTS = ("text", "number", "url", "email", "tel", "date", "time", "submit", "button")
_RATING = lazy_compile(
    r"\d(?:[.,]\d+)? ?(?:out of|of|/|von|sur|de|su) ?(?:5|10)\b|\d[- ](?:stars?|sterne?n?|étoiles?|estrellas?)\b"
)
_MAX_RATING_LENGTH = 80
_NUMERALS = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_NUMERALS |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_LIST_STYLE = lazy_compile(r"(lower|upper)-(alpha|latin|roman)")


def spell_ratings(body: Element) -> None:
    """Stars are drawn, and only their label has the number. It must be read before the drawings are removed."""
    for element in body.select("[aria-label]"):
        label = element.attr("aria-label") or ""
        if len(label) < _MAX_RATING_LENGTH and _RATING.search(label.lower()) and _is_only_drawn(element):
            element.insert_before(Text(f" {label} "))
            element.clear()


def _is_only_drawn(element: Element) -> bool:
    """A button with such a label is there to give a rating."""
    says_nothing = not any(map(str.isalnum, element.text)) and not element.select_one("[aria-label*=' of ']")
    return says_nothing and not element.closest("button, label, input, [role=radio], [role=button]")


def spell_widgets(body: Element, cascade: Cascade) -> None:
    for element in list(body.iter_elements(("select", "textarea", "input", "meter", "progress", "ol"))):
        if element.parent is None:
            continue
        if element.tag == "select":
            options = list(filter(None, map(_option_text, element.select("option"))))
            if len(options) > _MAX_OPTIONS:
                options[_SAMPLE_OPTIONS:] = [f"({len(options) - _SAMPLE_OPTIONS} more options)"]
            element.text = " / ".join(options)
        elif element.tag == "textarea":
            element.tag = "pre" if element.text.strip() else "textarea"
        elif element.tag == "ol":
            _number_items(element, cascade.style(element).get("list-style", ""))
        elif shown := _input_text(element) if element.tag == "input" else _gauge_text(element):
            element.insert_after(Text(f" {shown} "))
    # A script writes these. A plain `<time>` with no text is only metadata.
    for element in body.select("[datetime]:empty:is(:not(time), [class*=ago]), [data-cfemail]"):
        element.text = element.attr("datetime") or _deciphered(element)


def _option_text(option: Element) -> str:
    """A shop disables the sizes that are sold out. A prompt such as "Choose" is disabled too, and comes first."""
    text = " ".join(option.text.split())
    return f"{text} (unavailable)" if text and option.matches("[disabled]:not(:first-child)") else text


def _input_text(field: Element) -> str | None:
    """The value of a field that is there to be read. One that can be typed in may hold a secret."""
    if not field.matches("[readonly], [disabled]"):
        return None
    kind = (field.attr("type") or "text").lower()
    if kind == "checkbox" and field.closest("li"):
        return "[x]" if "checked" in field.attrs else "[ ]"
    return field.attr("value") if kind in _TEXT_INPUTS else None


def _gauge_text(gauge: Element) -> str | None:
    value = gauge.attr("value")
    return f"{value} of {gauge.attr('max') or 1}" if value and not gauge.text.strip() else None


def _deciphered(element: Element) -> str:
    """Cloudflare gives an email address as bytes, each XORed with the first, which its script turns back."""
    with suppress(ValueError):
        key, *rest = bytes.fromhex(element.attr("data-cfemail") or "")
        if (link := element.closest("a[href*=email-protection]")) is not None:
            del link.attrs["href"]
        return bytes(byte ^ key for byte in rest).decode()
    return element.text


def _number_items(listing: Element, list_style: str) -> None:
    """Markdown counts up in digits, but text refers to an item by the marker that a browser gives it."""
    kind = listing.attr("type") or "1"
    if styled := _LIST_STYLE.search(list_style):
        letter = "i" if styled[2] == "roman" else "a"
        kind = letter.upper() if styled[1] == "upper" else letter
    step = -1 if "reversed" in listing.attrs else 1
    if kind not in ("a", "A", "i", "I") and step > 0:
        return
    items = [child for child in listing.children if isinstance(child, Element) and child.tag == "li"]
    number = _whole_number(listing.attr("start")) or (len(items) if step < 0 else 1)
    listing.tag = "ul"
    for item in items:
        number = _whole_number(item.attr("value")) or number
        first = item.select_one(":scope > p:first-child") if not _starts_with_text(item) else None
        (first or item).insert(0, Text(f"({_marker(number, kind)}) "))
        number += step


def _starts_with_text(item: Element) -> bool:
    return len(item) > 0 and isinstance(item[0], Text) and bool(item[0].text.strip())


def _whole_number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() and len(text) < 5 else None


def _marker(number: int, kind: str) -> str:
    marker = ""
    if kind.lower() == "a":
        while number > 0:
            number, last = divmod(number - 1, 26)
            marker = chr(ord("a") + last) + marker
    elif kind.lower() == "i" and number > 0:
        for numeral, worth in _NUMERALS.items():
            count, number = divmod(number, worth)
            marker += numeral * count
    return (marker.upper() if kind.isupper() else marker) or str(number)
