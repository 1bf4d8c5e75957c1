"""A product's code where no label shows it: in the order form, or in the page's address."""

import re
from collections.abc import Iterator
from itertools import islice

from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.sources.facts import Fact
from browsergate.extract.sources.genre import path_of

_TOKEN = re.compile(r"\b[A-Za-z\d]{0,8}\d{5}[A-Za-z\d]{0,12}\b")
_KEY = re.compile(
    r"""(sku(?:[-_]?id)?|(?:prod|product|item|article|goods|deal)[-_]?(?:id|no|code|number))
    ["']?\s?(?:[:=]|value=)\s?["']?$""",
    re.IGNORECASE | re.VERBOSE,
)
_MENTIONS = 100


def ordered_codes(fields: list[tuple[str, str]]) -> Iterator[Fact]:
    """The code that an order form would send, as in `<input name="sku">` or `data-sku`."""
    for name, value in fields:
        if concepts(name) - {"product"} == {"sku"} and (code := value.strip()) and len(code) < 60:
            yield Fact("sku", code, f"{name}: {code}", 0.6, markup=True)


def addressed_codes(url: str, source: str) -> Iterator[Fact]:
    """A number in the address that the page's source calls the product's id."""
    for token in _TOKEN.findall(path_of(url).replace("_", " "))[:3]:
        for mention in islice(re.finditer(rf"{token}\b", source), _MENTIONS):
            if key := _KEY.search(source[max(mention.start() - 40, 0) : mention.start()]):
                yield Fact("reference", token, f"{key[1]}: {token}", 0.58, markup=True)
                break
