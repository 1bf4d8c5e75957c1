"""The addresses that stood on the pages that each caller has lately read."""

import re
from collections import Counter, defaultdict, deque
from typing import NamedTuple
from urllib.parse import unquote

from browsergate.policy.grants import Principal
from browsergate.policy.urls import Url

# An address that is forgotten only costs a question.
_MAX_CHARACTERS_EACH = 4_000_000
_MAX_CHARACTERS = 40_000_000
_ENTRY_CHARACTERS = 200
_ADDRESS = re.compile(r"(https?://([^\s/?#<>\"'()\[\]]++)(?:[^\s<>\"()\[\]]++|\([^\s()]{0,200}\))*+)")


class _SeenText(NamedTuple):
    text: str
    supplied: str

    @property
    def size(self) -> int:
        return _ENTRY_CHARACTERS + len(self.text) + len(self.supplied)


class SeenAddresses:
    """Keeps the texts, and searches them when asked. That happens only after a signed-in read, which is rare."""

    def __init__(self) -> None:
        self._texts: defaultdict[tuple[str, str], deque[_SeenText]] = defaultdict(deque)
        self._sizes: Counter[tuple[str, str]] = Counter()

    def add(self, principal: Principal, text: str, supplied: str) -> None:
        """`supplied` is what the caller sent to get this text. A host that stands in it may only have been echoed."""
        caller, seen = (principal.tenant, principal.name), _SeenText(text, supplied)
        self._texts[caller].append(seen)
        self._sizes[caller] += seen.size
        while self._sizes[caller] > _MAX_CHARACTERS_EACH and len(self._texts[caller]) > 1:
            self._forget_oldest(caller)
        while self._sizes.total() > _MAX_CHARACTERS:
            self._forget_oldest(self._sizes.most_common(1)[0][0])

    def has(self, principal: Principal, url: Url) -> bool:
        own = self._texts.get((principal.tenant, principal.name), ())
        return any(url.href in seen.text and _stands_in(seen, url.href) for seen in reversed(own))

    def _forget_oldest(self, caller: tuple[str, str]) -> None:
        self._sizes[caller] -= self._texts[caller].popleft().size
        if not self._texts[caller]:
            del self._texts[caller], self._sizes[caller]


def _stands_in(seen: _SeenText, href: str) -> bool:
    """Whether the text has this whole address, and not only a longer one that starts with it."""
    echoed = unquote(seen.supplied.split("/", 3)[-1] if "://" in seen.supplied[:8] else seen.supplied).lower()
    return any(
        href in (address, address.partition("#")[0], address.rstrip(".,;:")) and host.lower() not in echoed
        for address, host in _ADDRESS.findall(seen.text)
    )
