"""Altered copies of labelled pages, which keep the scorers from leaning on English words, class names or addresses."""

import codecs
import re
import zlib

from browsergate.extract.language.vocabulary import CURRENCIES

_MARKUP = re.compile(r"(<(?:script|style)\b.*?</(?:script|style)>|<[^>]*>|&#?\w+;)", re.DOTALL | re.IGNORECASE)
_CLASSES = re.compile(r'(?<=class=")[^"]*')
# These words are the values themselves, and these classes decide what is on show.
_KEPT_WORDS = {"free", "k", *(sign.lower() for signs in CURRENCIES.values() for sign in signs)}
_KEPT_CLASSES = re.compile("hid|none|through|sr-only|nav")


def in_cipher(text: str) -> str:
    """The text as it might look in a language that the vocabulary lacks."""
    return re.sub(
        r"[^\W\d]+", lambda word: word[0] if word[0].lower() in _KEPT_WORDS else codecs.encode(word[0], "rot13"), text
    )


def foreign(html: str) -> str:
    """The page with its words in cipher."""
    return "".join(part if at % 2 else in_cipher(part) for at, part in enumerate(_MARKUP.split(html)))


def unnamed(html: str) -> str:
    """The page with class names that mean nothing, as a bundler writes them."""

    def renamed(name: re.Match[str]) -> str:
        return name[0] if _KEPT_CLASSES.search(name[0]) else f"c{zlib.crc32(name[0].encode()):x}"

    return _CLASSES.sub(lambda classes: re.sub(r"\S+", renamed, classes[0]), html)
