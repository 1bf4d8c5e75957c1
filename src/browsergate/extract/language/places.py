"""Names of places, and the codes that clouds give their regions."""

import re

from browsergate.extract.language.vocabulary import Phrases, entries, load, words

_DATA = load("places.toml")
_NAMES: dict[str, str] = _DATA["names"]
_KINDS = {words(name): kind for kind, names in _NAMES.items() for name in entries(names)} | {("us",): "country"}
_PLACES = Phrases({"<place>": ",".join(_NAMES.values())})
_FEDERAL = re.compile("USA?|United States|Canada|Australia|Germany")
_BEARINGS = frozenset(entries(_DATA["bearings"]))
# "US" is a place, and "us" and "US$" are not. Any town is known by its state, as in "Truman, MN".
_US = re.compile(r"\bU\.?S\b(?! ?\$)|[a-z], [A-Z]{2}$")
REGION_CODE = re.compile(
    r"\b[a-z]{2,12}-(?:[a-z]+-)?(?:north|south|east|west|central)[a-z]*-?\d?[a-c]?\b"
    r"|\b(?:us|eu|ap|uk|ca|de|fr|nl|au|jp|sg|br)-[a-z]{3}(?:-?\d)?\b|\b[a-z]{3}-?\d\b"
)


def kind_of_place(name: str) -> str:
    """ "area", "country", "state" or "city" for a text that is a known name and nothing else."""
    return _KINDS.get(words(name), "") if len(name) < 40 else ""


def names_a_place(text: str) -> bool:
    if text.count(" ") > 7 or text.endswith("?") or "://" in text:
        return False
    return bool(_US.search(text) or REGION_CODE.search(text.lower())) or "<place>" in _PLACES.read(words(text))


def is_only_a_place(text: str) -> bool:
    """True for "Europe West (London)", and not for "Bank of America"."""
    bare = re.split(r" ?\(|,| [–—-] |: ", text)[0]
    rest = [word for word in _PLACES.read(words(REGION_CODE.sub("", bare))) if word != "<place>"]
    return names_a_place(text) and all(len(word) < 3 or word in _BEARINGS or word.isdigit() for word in rest)


def could_lie_in(inner: str, outer: str) -> bool:
    """True for a city and a country, and for a city and two capitals, as in "Austin, TX"."""
    kind = kind_of_place(inner)
    if re.fullmatch("[A-Z]{2}", outer) and not kind_of_place(outer):
        return kind == "city"
    if kind == "state":
        return bool(_FEDERAL.fullmatch(outer))
    return kind == "city" and kind_of_place(outer) in ("state", "country")
