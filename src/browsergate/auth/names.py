"""Validates user, group and tenant names. A name that could pass for another raises ValueError."""

import re
import unicodedata

from browsergate.config.server import RESERVED_NAMES

_MAX_LENGTH = 300
_TENANT = re.compile(r"\w[\w.@:-]*")


def plain(text: object, prefix: str | None = None) -> str:
    """Validates a name and adds its issuer's prefix.

    The prefix is "" for an issuer that has none, and None where a person typed the whole name.
    """
    if not isinstance(text, str) or not text.strip() or len(text) > _MAX_LENGTH:
        raise ValueError(f"it must be text of 1 to {_MAX_LENGTH} characters")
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
