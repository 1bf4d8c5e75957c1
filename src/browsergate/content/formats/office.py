"""Word, Excel and PowerPoint files, in both their zipped and their older binary formats."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Container
from typing import Any, Literal

from anydoc import ConvertError
from office_oxide import Document, OfficeOxideError

from browsergate.content.formats.spreadsheets import read_sheets
from browsergate.content.markdown import to_markdown
from browsergate.content.normalize import body_of, parse, visible_tree
from browsergate.content.page import Page
from browsergate.errors import FetchFailed, TooLarge

Format = Literal["docx", "xlsx", "pptx", "doc"]

_MAX_UNPACKED_BYTES = 200_000_000
_MAX_PARTS = 20_000
_FOLDERS: dict[str, Format] = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
# What is not read as it is shown: the parts to look in, what to look for, and the note on it.
_GAPS = (
    ("worksheets/", rb"</f>(?:<v ?/>|<v></v>)?</c>", "Formulas that were saved without their results are empty."),
    ("worksheets/", rb' hidden="(?:1|true)"', "Hidden rows or columns were left out."),
    ("xl/styles", rb'<strike(?! val="[0f])', "Any cells that are struck through are not marked as such."),
    ("slides/slide", rb'hidden="1"|<a:off x="-\d{7}', "Shapes that are hidden or off their slide may be in the text."),
    ("xl/comments", rb"<comment ", "Comments on cells were left out."),
    ("word/document", rb"<m:oMath\b", "Equations have only their symbols, without fraction bars, roots or powers."),
)
# A span of tiny text stays, so that it is dropped as hidden.
_FONT_SPAN = re.compile(
    r'<span style="(?![^"]*font-size:[01](?:\.\d+)?pt)(color:#(?:F[A-F]){3}(?!;background))?[^"<>]*">'
    r"((?:[^<]++|<(?!/span>))*+)</span>"
)
_WHITE_TEXT = "The file has white text with no shading behind it, which a reader may not see. It was {}."
# A page colour, a floating shape or a table style may put a colour behind text, and the library reports none of them.
_LAYERED = rb'<w:background w:color="(?!FFFFFF)|behindDoc="1"|<w:tblStyle w:val="(?!TableGrid|TableNormal)'
_DAMAGED = "the Office file is damaged or cut short. Look for another copy of it"


def read_office(body: bytes, url: str) -> Page:
    if not body.startswith(b"PK") and _ENCRYPTED in body:
        raise FetchFailed("the Office file needs a password. Look for another copy of it")
    # The library tells the binary formats apart by itself.
    file_format, notes, is_layered = _inspect_archive(body) if body.startswith(b"PK") else ("doc", [], True)
    try:
        with Document.from_bytes(body, file_format) as document:
            outline = json.loads(document.to_ir_json(), object_hook=_without_content)
            hidden = [bool(section.get("hidden")) for section in outline["sections"]]
            if document.format.startswith("xls"):
                titles = [each.get("title") or "Sheet" for each in outline["sections"] if not each.get("hidden")]
                shown = read_sheets(body, titles[0] if titles else "Sheet")
                notes += ["Any hidden rows, hidden columns and comments were left out."] * (document.format == "xls")
            elif document.format.startswith("ppt"):
                parts = _slides(document.to_html(), url)
                hidden = hidden if len(hidden) == len(parts) else [False] * len(parts)
                shown = [part for part, is_hidden in zip(parts, hidden, strict=True) if not is_hidden]
            else:
                notes += [_WHITE_TEXT.format("kept" if is_layered else "left out")] * bool(outline["white"])
                shown = [_markdown(document.to_html(), url, () if is_layered else set(outline["white"]))]
    except (OfficeOxideError, ConvertError) as error:
        if "limit exceeded" in str(error):
            raise TooLarge("the Office file is too large to read. Look for a part of it") from error
        raise FetchFailed(_DAMAGED) from error
    if count := sum(hidden):
        notes.append(f"The file hides {count} of its {len(hidden)} sheets or slides, and those were left out.")
    if outline["metadata"].get("text_truncated"):
        notes.append("The file is damaged or very long, so only part of its text was read.")
    if not (markdown := "\n\n".join(shown)):
        raise FetchFailed("the Office file has no text. If it holds only pictures, reading it takes OCR")
    return Page(url, " ".join((outline["metadata"].get("title") or "").split()), markdown, notes=tuple(notes))


def _without_content(node: dict[str, Any]) -> dict[str, Any]:
    """Keeps only the metadata, the sections and the `white` text with no shading, of a file's millions of nodes."""
    if node.get("type") == "text":
        is_white = min(node.get("color") or [0]) >= 250 and not node.get("highlight")
        return {"white": [node["text"].strip()]} if is_white else {}
    children = [each for value in node.values() for each in (value if isinstance(value, list) else [value])]
    is_shaded = node.get("type") == "text_box" or min(node.get("background_color") or [255]) < 250
    white = [] if is_shaded else [text for each in children if isinstance(each, dict) for text in each.get("white", ())]
    return {"white": white} if "type" in node or "content" in node or "cells" in node else node | {"white": white}


def _inspect_archive(body: bytes) -> tuple[Format, list[str], bool]:
    """A zipped file's format, notes on what will not be read, and whether it is layered. A zip bomb is refused."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            parts = archive.infolist()
            found = next(filter(None, (_FOLDERS.get(part.filename.partition("/")[0]) for part in parts)), None)
            if not found:
                raise FetchFailed("the response is a zip archive, but not a Word, Excel or PowerPoint file")
            if len(parts) > _MAX_PARTS or sum(part.file_size for part in parts) > _MAX_UNPACKED_BYTES:
                raise TooLarge(
                    f"the Office file unpacks to over {_MAX_UNPACKED_BYTES // 10**6} MB or {_MAX_PARTS:,} parts. "
                    "Look for a part of it"
                )
            # This stops at each part's declared size, and so catches a bomb that lies about it.
            if any(part.compress_type > zipfile.ZIP_DEFLATED for part in parts) or archive.testzip():
                raise FetchFailed(_DAMAGED)

            def has(place: str, sign: bytes) -> bool:
                return any(re.search(sign, archive.read(part)) for part in parts if place in part.filename)

            notes = [note for place, sign, note in _GAPS if has(place, sign)]
            is_layered = has("word/document", _LAYERED)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise FetchFailed(_DAMAGED) from error
    if pictures := sum("/media/" in part.filename for part in parts):
        notes.append(f"The file has pictures ({pictures}), which were not read.")
    return found, notes, is_layered


def _slides(html: str, url: str) -> list[str]:
    html = html.replace('<aside class="speaker-notes">', "<aside><p>Speaker notes:</p>")
    html = re.sub(r"<h2>Slide \d+</h2>", "", html)
    slides = re.sub(r"<(/?)h[12]>", r"<\1h3>", html).split("<hr />")
    return [f"## Slide {number}\n\n{_markdown(slide, url)}".strip() for number, slide in enumerate(slides, 1)]


def _markdown(html: str, url: str, unseen: Container[str] = ()) -> str:
    """`unseen` holds the white texts to leave out."""
    html = _FONT_SPAN.sub(lambda span: "" if span[1] and parse(span[2]).text.strip() in unseen else span[2], html)
    return to_markdown(body_of(visible_tree(html, url, rendered=True)))
