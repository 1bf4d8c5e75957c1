"""A request's or a response's body as the `network` action shows it: as text, with credentials masked."""

import re

from browsergate.browser.actions.page_text import Quoter
from browsergate.policy.request_body import parse_body
from browsergate.scope.redaction import MASK, is_secret_name, redact

_MAX_FIELDS = 60
_MAX_VALUE = 300
_MAX_TEXT = 2000
# Markup holds tokens in its attributes and scripts, and the message in its text.
_MARKUP = re.compile(r"<(script|style)\b.*?(?:</\1>|$)|<[^<>]*>", re.DOTALL | re.IGNORECASE)
# The names under which an error gives its code, which is no credential.
_ERROR_CODE = re.compile(r"(?:errors?(?:\[\d+\])?[._]?|status_?)code", re.IGNORECASE)


def body_lines(body: bytes, content_type: str, quoter: Quoter) -> list[str]:
    if "html" in content_type:
        body, content_type = " ".join(_MARKUP.sub(" ", body.decode(errors="replace")).split()).encode(), "text/plain"
    parsed = parse_body(body, content_type)
    limit = _MAX_TEXT if len(parsed.fields) == 1 else _MAX_VALUE
    lines = []
    for field in parsed.fields[:_MAX_FIELDS]:
        is_secret = field.value and is_secret_name(field.name) and not _ERROR_CODE.fullmatch(field.name)
        value = MASK if is_secret else quoter.quote(redact(quoter.redact(field.value)), limit)
        lines.append(f"{quoter.quote(field.name, 120)} = {value}")
    if len(parsed.fields) > _MAX_FIELDS:
        lines.append(f"({len(parsed.fields) - _MAX_FIELDS:,} more fields)")
    return lines or ["(empty)"]
