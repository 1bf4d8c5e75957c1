"""The text of a PDF, page by page, as positioned pieces for `pdf_layout` to arrange."""

import re
import threading
from contextlib import closing

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from browsergate.content.formats.pdf_layout import Line, Word, body_size, page_markdown
from browsergate.content.page import Page
from browsergate.errors import FetchFailed, TooLarge

_MAX_PAGES = 2_000
_MAX_CHARACTERS = 10_000_000
# PDFium puts U+FFFE where it joined a word that was hyphenated across lines.
_WORD = re.compile(r"[^\s\ufffe\x02]+[\ufffe\x02]?")
_HYPHEN = re.compile("[\ufffe\x02]")
# PDFium is not thread-safe, even across documents.
_LOCK = threading.Lock()


def read_pdf(body: bytes, url: str) -> Page:
    try:
        with _LOCK, closing(pypdfium2.PdfDocument(body)) as document:
            title = " ".join(document.get_metadata_value("Title").split())
            pages = _pages(document)
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        cause = "needs a password" if "password" in str(error).lower() else "is damaged or cut short"
        raise FetchFailed(f"the PDF {cause}. Look for another copy of it") from error
    if not any(pages):
        raise FetchFailed("the PDF has no text, so it is probably a scan. Reading it takes OCR")
    size = body_size(pages)
    parts = [
        f"## Page {number}\n\n{page_markdown(lines, size) or '(no text on this page)'}"
        for number, lines in enumerate(pages, 1)
    ]
    return Page(url, title, "\n\n".join(parts))


def _pages(document: pypdfium2.PdfDocument) -> list[list[Line]]:
    if len(document) > _MAX_PAGES:
        raise TooLarge(f"the PDF has {len(document):,} pages, over the limit of {_MAX_PAGES:,}. Look for a part of it")
    pages = []
    characters = 0
    for index in range(len(document)):
        with closing(document[index]) as page, closing(page.get_textpage()) as text:
            if (characters := characters + text.count_chars()) > _MAX_CHARACTERS:
                raise TooLarge(f"the PDF has over {_MAX_CHARACTERS:,} characters. Look for a part of it")
            pages.append(_lines(text))
    return pages


def _lines(page: pypdfium2.PdfTextPage) -> list[Line]:
    """Words in the order drawn, which is nearly always the order of reading, even across columns."""
    handle, count = page.raw, page.count_chars()
    text = page.get_text_range()
    if len(text) != count:
        # Positions are asked for by character index, which the text no longer matches.
        text = "".join(chr(min(raw.FPDFText_GetUnicode(handle, index), 0x10FFFF) or 32) for index in range(count))
    lines: list[Line] = []
    for match in _WORD.finditer(text):
        first, last = _box(page, match.start()), _box(page, match.end() - 1)
        height = first.top - first.bottom
        letters = match[0]
        if _is_raised(last, first):
            # A footnote mark or a power would otherwise become a further digit of the number before it.
            at = next(at for at in range(len(letters)) if _is_raised(_box(page, match.start() + at), first))
            letters = f"{letters[:at]}^{letters[at:]}"
        if not letters.isprintable():
            letters = _HYPHEN.sub("\u00ad", letters.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
        word = Word(letters, first.left, last.right)
        if lines and abs(lines[-1].bottom - first.bottom) < 0.6 * max(height, lines[-1].height):
            lines[-1].words.append(word)
        else:
            lines.append(Line([word], first.bottom, height))
    return lines


def _box(page: pypdfium2.PdfTextPage, index: int) -> raw.FS_RECTF:
    box = raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(page.raw, index, box)
    return box


def _is_raised(box: raw.FS_RECTF, base: raw.FS_RECTF) -> bool:
    height = base.top - base.bottom
    return bool(0 < box.top - box.bottom < 0.85 * height and 0.25 * height < box.bottom - base.bottom < height)
