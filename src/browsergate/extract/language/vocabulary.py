"""Words to concepts, so that `dataCentres`, "Regions" and "Standorte" compare equal."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files

_DATA = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text(encoding="utf-8"))
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")
# Scripts written without spaces are split into characters, and their words found as phrases.
_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W_\u3040-\u9fff\uac00-\ud7af]+")
REGION_CODE = re.compile(r"\b[a-z]{2,12}-(?:[a-z]+-)?(?:north|south|east|west|central)[a-z]*-?\d?\b|\b[a-z]{3}-?\d\b")
# Labels and sentences are short; this bounds the work and the cache on a page that is one endless line.
_LONGEST = 600


def _entries(text: str) -> list[str]:
    return [entry.strip() for entry in text.split(",") if entry.strip()]


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()


def _singular(word: str) -> str:
    if len(word) < 4 or word[-1] != "s" or word.endswith(("ss", "us", "is")) or word == "news":
        return word
    if word.endswith("ies") and word != "cookies":
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "ches", "xes")) else word[:-1]


def words(text: str) -> tuple[str, ...]:
    return tuple(map(_singular, _WORD.findall(fold(_CAMEL.sub(" ", text)))))


class _Phrases:
    """Finds the longest known phrase at each word."""

    def __init__(self, meanings: dict[str, str]) -> None:
        self._by_first: dict[str, list[tuple[tuple[str, ...], str]]] = {}
        for meaning, entries in meanings.items():
            for phrase in map(words, _entries(entries)):
                self._by_first.setdefault(phrase[0], []).append((phrase, meaning))
        for phrases in self._by_first.values():
            phrases.sort(key=lambda entry: -len(entry[0]))

    def read(self, tokens: tuple[str, ...]) -> Iterator[str]:
        at = 0
        while at < len(tokens):
            step, found = 1, tokens[at]
            for phrase, meaning in self._by_first.get(found, ()):
                if tokens[at : at + len(phrase)] == phrase:
                    step, found = len(phrase), meaning
                    break
            at += step
            if found:
                yield found


UNITS: dict[str, str] = {unit: measure for measure, units in _DATA["units"].items() for unit in units}
CURRENCIES: dict[str, list[str]] = {code: [code, *_entries(signs)] for code, signs in _DATA["currencies"].items()}
MONTHS: dict[str, int] = {
    name: number for number, names in enumerate(_DATA["calendar"]["months"], 1) for name in _entries(names)
}
DECIMAL_COMMA = frozenset(_entries(_DATA["geography"]["decimal_comma"]))

PLAN_NAMES = frozenset(_entries(_DATA["plans"]["names"]))

_UNIT_WORDS = {unit: names for units in _DATA["units"].values() for unit, names in units.items() if names}
_CONCEPTS = _Phrases({**_DATA["concepts"], **_UNIT_WORDS, "": _DATA["filler"]})
_PLACES = _Phrases({"<place>": _DATA["geography"]["places"]})


@lru_cache(maxsize=16384)
def _sequence(text: str) -> tuple[str, ...]:
    return tuple(_CONCEPTS.read(words(text)))


def sequence(text: str) -> tuple[str, ...]:
    """The concepts of a text in order, without filler."""
    return _sequence(text[:_LONGEST])


def concepts(text: str) -> frozenset[str]:
    return frozenset(sequence(text))


def names_a_plan(text: str) -> bool:
    said = words(text[:60])
    return len(said) - ("plan" in said) <= 2 and not PLAN_NAMES.isdisjoint(said)


def names_a_place(text: str) -> bool:
    if text.count(" ") > 7 or text.endswith("?") or "://" in text:
        return False
    return text == "US" or bool(REGION_CODE.search(text.lower())) or "<place>" in _PLACES.read(words(text))
