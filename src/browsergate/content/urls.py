"""Resolving the addresses in a page as a browser does."""

import re
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote

from ada_url import join_url
from turbohtml import Document

_PATH, _FOLDER = re.compile(r"[\w./][^:]{0,200}"), re.compile(r"https?://[^?#]{1,200}/(?=[^/?#]*(?:[?#]|$))")


def absolute(address: str, base: str) -> str | None:
    """The address resolved against the base, or None if it is malformed."""
    # The pages of a folder share most of their addresses, which resolve alike from each of them.
    folder = _PATH.fullmatch(address) and _FOLDER.match(base)
    return _joined(address, folder[0]) if folder else _joined.__wrapped__(address, base)


@lru_cache(maxsize=4_096)
def _joined(address: str, base: str) -> str | None:
    try:
        return join_url(base, address)
    except ValueError:
        return None


def base_of(doc: Document, url: str) -> str:
    base = doc.select_one("base[href]")
    target = absolute(base.attr("href") or "", url) if base else None
    return target if target and target.startswith(("http:", "https:")) else url


def encode_queries(doc: Document, encoding: str) -> None:
    """Percent-encodes each link's query in the page's own encoding. Paths and fragments always use UTF-8."""
    if encoding.startswith("utf"):
        return
    for element in doc.select('[href*="?"], [src*="?"]'):
        name = "href" if "href" in element.attrs else "src"
        address, hash_mark, fragment = (element.attr(name) or "").partition("#")
        path, _, query = address.partition("?")
        if not query.isascii():
            encoded = "".join(letter if letter.isascii() else _encoded(letter, encoding) for letter in query)
            element.attrs[name] = f"{path}?{encoded}{hash_mark}{fragment}"


def _encoded(letter: str, encoding: str) -> str:
    # Some encodings of the web can only be decoded, and for those a browser too uses UTF-8.
    with suppress(LookupError, UnicodeError):
        return quote(letter.encode(encoding, "xmlcharrefreplace"), safe="")
    return letter
