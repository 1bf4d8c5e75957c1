"""Tells reading statements of SQL and similar languages from those that modify data. It errs towards the latter."""

import re

from browsergate.policy.vocabulary import word_set

_MODIFYING = re.compile(
    r"\b(?:insert\s+(?:into|data|overwrite)|delete\s+(?:from|where|data)|detach\s+delete|update\s+\S{1,200}\s+set"
    r"|(?:drop|alter|create|truncate)\s+(?:or\s+replace\s+)?(?:table|database|schema|index|view|user|role|measurement)"
    r"|(?:merge|replace)\s+into)\b",
    re.IGNORECASE,
)
_START = re.compile(r"[\s(]*(?:select|with|show|describe)\s", re.IGNORECASE)
_UNSAFE_WORD = re.compile(
    r"\b(?:insert|update|delete|drop|alter|create|truncate|merge|grant|revoke|into|call|exec|execute|set|lock|copy"
    r"|nextval|setval)\b|/\*!",
    re.IGNORECASE,
)
_CALLED = re.compile(r"(?<![\w$])([\w$]+)[\"`\]]?\s*(?:\(|/\*|--)")
# Keywords that a bracket may follow, and functions that have no effect. Any other function might have one.
_PURE = word_set("""
    select from where and or not in as on join using exists any all over by having when then else union values filter
    count sum avg mean min max coalesce nullif cast round floor ceil abs lower upper length trim substr substring concat
    date now extract date_trunc strftime year month day time row_number rank lag lead distinct if ifnull
""")


def modifies_data(text: str) -> bool:
    return bool(_MODIFYING.search(text))


def is_plain_select(text: str) -> bool:
    """Whether it is one statement that only reads. Quoted text is judged too, since dialects quote differently."""
    statement = text.strip().removesuffix(";")
    if not _START.match(statement) or ";" in statement or _UNSAFE_WORD.search(statement):
        return False
    return all(name.lower() in _PURE for name in _CALLED.findall(statement))
