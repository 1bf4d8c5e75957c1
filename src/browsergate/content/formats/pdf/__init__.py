"""A PDF as Markdown, page by page."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from browsergate.content.formats.pdf.layout import page_markdown
from browsergate.content.formats.pdf.pdfium import PageContent, content_of
from browsergate.content.page import Page
from browsergate.errors import FetchFailed, TooLarge

_MAX_PAGES = 2_000
_MAX_CHARACTERS = 10_000_000
# Pictures that cover less of a page than this are logos and ornaments.
_MIN_PICTURED = 0.1
_MAX_LISTED = 12
# PDFium is not thread-safe, even across documents.
_LOCK = threading.Lock()


def read_pdf(body: bytes, url: str) -> Page:
    try:
        with _LOCK, closing(pypdfium2.PdfDocument(body)) as document:
            title = " ".join(document.get_metadata_value("Title").split())
            notes = list(_unread_parts(document))
            if document.get_formtype() == raw.FORMTYPE_ACRO_FORM:
                document.init_forms()
            pages = _pages(document)
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        cause = "needs a password" if "password" in str(error).lower() else "is damaged or cut short"
        raise FetchFailed(f"the PDF {cause}. Look for another copy of it") from error
    sizes = Counter(round(word.height, 1) for page in pages for word in (page.words or page.values))
    if not sizes:
        raise FetchFailed("the PDF has no text, so it is probably a scan. Reading it takes OCR")
    body_size = max(sizes, key=sizes.__getitem__)
    texts = (page_markdown(page.words, page.values, page.rules, body_size) for page in pages)
    parts = [f"## Page {number}\n\n{text or '(no text on this page)'}" for number, text in enumerate(texts, 1)]
    return Page(url, title, "\n\n".join(parts), notes=(*notes, *_page_notes(pages)))


def _pages(document: pypdfium2.PdfDocument) -> list[PageContent]:
    if len(document) > _MAX_PAGES:
        raise TooLarge(f"the PDF has {len(document):,} pages, over the limit of {_MAX_PAGES:,}. Look for a part of it")
    pages = []
    characters = 0
    for index in range(len(document)):
        with closing(document[index]) as page:
            pages.append(content_of(page))
        if (characters := characters + pages[-1].characters) > _MAX_CHARACTERS:
            raise TooLarge(f"the PDF has over {_MAX_CHARACTERS:,} characters. Look for a part of it")
    return pages


def _unread_parts(document: pypdfium2.PdfDocument) -> Iterator[str]:
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        yield "The PDF is an XFA form, whose fields only Adobe's reader shows. They were not read."
    if count := document.count_attachments():
        yield f"The PDF has attached files ({count}), which were not read."


def _page_notes(pages: list[PageContent]) -> Iterator[str]:
    faults: dict[str, list[object]] = {
        "have no text and may be scans, which take OCR to read": [page.pictured and not page.words for page in pages],
        "have pictures, which were not read": [page.pictured > _MIN_PICTURED and page.words for page in pages],
        "have fonts with no character map, so their text may be garbled": [page.garbled for page in pages],
        "have text that is painted over, which was left out": [page.painted_over for page in pages],
        "have words with vowel marks, which may be split or lack letters": [page.vocalized for page in pages],
    }
    for fault, found in faults.items():
        if numbers := [str(number) for number, has_it in enumerate(found, 1) if has_it]:
            more = f" and {len(numbers) - _MAX_LISTED} more" if len(numbers) > _MAX_LISTED else ""
            yield f"These pages of the PDF {fault}: {', '.join(numbers[:_MAX_LISTED])}{more}."
