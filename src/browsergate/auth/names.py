"""Names that cannot pass for another's. Raises ValueError, with the reason, for one that could."""

import re
import unicodedata

from browsergate.config.server import RESERVED_NAMES

_LONGEST = 300
_TENANT = re.compile(r"\w[\w.@:-]*")


def plain(text: object, prefix: str | None = None) -> str:
    """`prefix` is the issuer's name, "" for a source whose names stand bare, or None where a person typed it whole."""
    if not isinstance(text, str) or not text.strip() or len(text) > _LONGEST:
        raise ValueError(f"it must be text of 1 to {_LONGEST} characters")
    # Grants compare in lower case, where the Kelvin sign, for one, is the letter k.
    if not text.isprintable() or text != text.strip() or not unicodedata.is_normalized("NFKC", text):
        raise ValueError("it has hidden or look-alike characters")
    if prefix == "" and ":" in text:
        raise ValueError("a colon marks a group, a tenant or an issuer's name")
    return f"{prefix}:{text}" if prefix else text


def user_name(text: object, prefix: str) -> str:
    name = plain(text, prefix)
    if name.casefold() in RESERVED_NAMES:
        raise ValueError("it is reserved")
    return name


def tenant_name(text: object, prefix: str | None = None) -> str:
    name = plain(text, prefix).lower()
    if not _TENANT.fullmatch(name):
        raise ValueError("it may hold only letters, digits and . _ - @")
    return name
