"""Which format a response is in. Servers mislabel files, so the first bytes count too."""

import re
from typing import Literal

from browsergate.errors import FetchFailed

Kind = Literal["html", "pdf", "json", "csv", "tsv", "xml", "text"]

_KINDS: dict[str, Kind] = {
    "html": "html",
    "xhtml+xml": "html",
    "pdf": "pdf",
    "x-pdf": "pdf",
    "json": "json",
    "csv": "csv",
    "tab-separated-values": "tsv",
    "xml": "xml",
    **dict.fromkeys(
        ("javascript", "x-javascript", "yaml", "x-yaml", "toml", "x-ndjson", "jsonl", "sql", "x-sh"), "text"
    ),
}
_UNLABELLED = ("", "application/octet-stream", "binary/octet-stream", "application/unknown", "*/*")
_HTML = re.compile(r"<(?:!doctype html|html|head|body|script|div|h1|p|table|title|meta)[\s>]", re.I)
_PROLOGUE = re.compile(r"\A(?:<\?[^>]*>\s*|<!--[^>]*>\s*)*")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def kind_of(body: bytes | str, content_type: str) -> Kind:
    media = content_type.partition(";")[0].strip().lower()
    start = body[:1024] if isinstance(body, str) else body[:1024].decode("latin-1")
    opening = start.lstrip("\ufeff\xef\xbb\xbf \t\r\n")
    if opening.startswith("%PDF-"):
        return "pdf"
    subtype = media.partition("/")[2]
    kind = _KINDS.get(subtype) or _KINDS.get(subtype.rpartition("+")[2])
    if kind == "pdf":
        # A sign-in page is often served under the type of the file that it guards.
        return "html" if _HTML.match(opening) else "pdf"
    wide = start.startswith(("\xff\xfe", "\xfe\xff")) or "utf-16" in content_type.lower()
    binary = not wide and len(_CONTROL.findall(start)) > len(start) / 25 and not _HTML.match(opening)
    if binary or not (kind or media in _UNLABELLED or media.startswith("text/")):
        what = f"binary data labelled {media}" if kind or media.startswith("text/") else media or "binary data"
        raise FetchFailed(
            f"the response is {what[:100]}, which has no text to read. HTML, PDF, JSON, CSV, XML and plain text do"
        )
    if media not in _UNLABELLED and kind != "xml":
        return kind or "text"
    opening = _PROLOGUE.sub("", opening)
    return "html" if _HTML.match(opening) else "xml" if kind or start.startswith("<") else "text"
