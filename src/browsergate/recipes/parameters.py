"""Turns the values that may differ next time into `{{name}}` placeholders, and fills them in again."""

import re
from collections.abc import Callable, Mapping
from urllib.parse import quote, quote_plus, unquote

from browsergate.errors import InvalidInput

NAME = r"[^\W\d][\w-]{0,39}"
# `{{port|lower}}` gives the value in lower case, as addresses often want it.
PLACEHOLDER = re.compile(rf"\{{\{{({NAME})(\|lower)?\}}\}}")
_ANY_PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}")
_ORIGIN = re.compile(r"[a-z]+://[^/?#]*", re.IGNORECASE)
_COMMON = re.compile(r"\d|\D{1,2}")


def is_common(value: str) -> bool:
    """Whether a value is so short that it stands in other text by chance, as the 2 in "Step 2" does."""
    return bool(_COMMON.fullmatch(value))


def names_in(template: str, values: Mapping[str, object]) -> set[str]:
    return {found[1] for found in PLACEHOLDER.finditer(template) if found[1] in values}


def to_template(text: str, values: Mapping[str, str], *, ignore_case: bool = False) -> str:
    """Puts a placeholder wherever a value stands as whole words."""
    forms = {
        " ".join(value.split()).lower() if ignore_case else value: f"{{{{{name}}}}}" for name, value in values.items()
    }
    return _substitute(text, forms, ignore_case)


def url_to_template(url: str, values: Mapping[str, str]) -> str:
    """Finds the values in any of the usual encodings. One can be the start of the address, but no part of its host."""
    head = origin[0] if (origin := _ORIGIN.match(url)) else ""
    rest = url[len(head) :]
    forms: dict[str, str] = {}
    for name, value in sorted(values.items(), key=lambda item: len(item[1])):
        after = url.removeprefix(value)
        if _ORIGIN.match(value) and after != url and (value.endswith("/") or after[:1] in "/?#"):
            head, rest = f"{{{{{name}}}}}", after
        for spelling, suffix in ((value.lower(), "|lower"), (value, "")):
            encoded = spelling, quote(spelling), quote(spelling, safe=""), quote_plus(spelling)
            forms |= dict.fromkeys(encoded, f"{{{{{name}{suffix}}}}}")
    return head + _substitute(rest, forms, ignore_case=False)


def fill(template: str, values: Mapping[str, str], encode: Callable[[str], str] = str) -> str:
    """Text that only looks like a placeholder, as wiki markup does, is left as it is."""
    return PLACEHOLDER.sub(lambda found: encode(_value(found, values)) if found[1] in values else found[0], template)


def fill_url(template: str, values: Mapping[str, str]) -> str:
    """Encodes each value, so that it cannot add a query field or climb out of its place in the path."""

    def encoded(found: re.Match[str]) -> str:
        if found[1] not in values:
            return found[0]
        value = _value(found, values)
        if found.start() == 0:
            return value
        in_path = "?" not in template[: found.start()]
        if in_path and {".", ".."} & set(unquote(value).split("/")):
            raise InvalidInput(f"the parameter {found[1]} goes into an address, and cannot be . or .. there.")
        return quote(value, safe="/" if in_path else "")

    return PLACEHOLDER.sub(encoded, template)


def fill_script(template: str, values: Mapping[str, str]) -> str:
    """Escapes each value, so that it stays inside the JavaScript string or number that it stands for."""

    def escaped(value: str) -> str:
        if re.fullmatch(r"-?\d+(?:\.\d+)?", value):
            return value
        return "".join(each if each.isalnum() else f"\\u{{{ord(each):x}}}" for each in value)

    return fill(template, values, escaped)


def _value(placeholder: re.Match[str], values: Mapping[str, str]) -> str:
    return values[placeholder[1]].lower() if placeholder[2] else values[placeholder[1]]


def _substitute(text: str, forms: Mapping[str, str], ignore_case: bool) -> str:
    if not (present := [form for form in forms if form and form in (text.lower() if ignore_case else text)]):
        return text
    choices = "|".join(map(_as_whole_words, sorted(present, key=len, reverse=True)))
    # A secret's placeholder is matched too, so that no part of it is replaced.
    pattern = re.compile(f"{choices}|{_ANY_PLACEHOLDER.pattern}", re.IGNORECASE if ignore_case else 0)
    return pattern.sub(lambda found: forms.get(found[0].lower() if ignore_case else found[0], found[0]), text)


def _as_whole_words(form: str) -> str:
    """Scripts that put no spaces between words have no boundaries to respect."""
    letter = r"[0-9A-Za-z\u00c0-\u052f]"
    before = rf"(?:(?<!{letter})|(?<=%[0-9A-Fa-f]{{2}}))" if re.match(letter, form[0]) else ""
    after = rf"(?!{letter})" if re.match(letter, form[-1]) else ""
    if form[0].isdigit():
        before += r"(?<!\d[.,])"
    if form[-1].isdigit():
        after += r"(?![.,]\d)"
    return f"{before}{re.escape(form)}{after}"
