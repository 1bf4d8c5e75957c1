"""Which format a response is in. Servers mislabel files, so the first bytes count too."""

import re
from typing import Literal, cast

from browsergate.content.patterns import lazy_compile
from browsergate.errors import FetchFailed

Kind = Literal["html", "pdf", "office", "picture", "json", "csv", "tsv", "xml", "text"]

BINARY_KINDS = ("pdf", "office", "picture")

_SIGNATURES = re.compile(
    rb"(?P<pdf>(?:\xef\xbb\xbf)?\s*%PDF-)|(?P<office>PK\x03\x04|\xd0\xcf\x11\xe0)"
    rb"|(?P<picture>\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftypavi[fs]|BM....\0{4}|II\*\0|MM\0\*|\0\0\1\0)",
    re.S,
)
_KINDS: dict[str, Kind] = {
    "html": "html",
    "xhtml+xml": "html",
    "pdf": "pdf",
    "x-pdf": "pdf",
    "json": "json",
    "csv": "csv",
    "tab-separated-values": "tsv",
    "xml": "xml",
}
_HTML = lazy_compile(r"<(?:!doctype html|html|head|body|script|div|h1|p|table|title|meta)[\s>]", re.I)
_PROLOGUE = lazy_compile(r"\A(?:<\?[^>]*>\s*|<!--[^>]*>\s*)*")
_CONTROL = lazy_compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def is_binary_document(body: bytes | str) -> bool:
    """Whether native code would read this. A damaged file may crash or hang it, so a worker should do the reading."""
    return isinstance(body, bytes) and (_SIGNATURES.match(body, 0, 1024) is not None or b"%PDF-" in body[:1024])


def kind_of(body: bytes | str, content_type: str) -> Kind:
    if isinstance(body, bytes) and (signature := _SIGNATURES.match(body, 0, 1024)):
        return cast(Kind, signature.lastgroup)
    # A proxy may have joined two such headers.
    media = content_type.partition(";")[0].rpartition(",")[2].strip().lower()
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
    if binary or (not kind and media.startswith(("audio/", "video/", "font/", "image/"))):
        what = f"binary data labelled {media}" if kind or media.startswith("text/") else media or "binary data"
        raise FetchFailed(
            f"the response is {what[:100]}, which cannot be read. "
            "HTML, PDF, Office files, pictures, JSON, CSV, XML and plain text can"
        )
    if (kind or media.startswith("text/")) and kind != "xml":
        return kind or "text"
    # Any other label on text says little. Exports to Excel or Word are often CSV or HTML.
    if _HTML.match(_PROLOGUE.sub("", opening)):
        return "html"
    return "xml" if kind or start.startswith("<") else "csv" if "excel" in media else "text"
