"""A page, parsed once for all the fields of a schema."""

import html
from collections.abc import Callable
from typing import Any, TypeVar

from markdown_it import MarkdownIt

from browsergate.content import Page
from browsergate.content.normalize import make_visible
from browsergate.content.normalize.parsing import parse
from browsergate.extract.page.markup import Markup, parse_json
from browsergate.extract.page.reader import outline
from browsergate.extract.page.source import Source
from browsergate.extract.page.title import title_line
from browsergate.extract.page.toggles import reveal

T = TypeVar("T")

_MARKDOWN = MarkdownIt("commonmark", {"breaks": True, "html": False}).enable(["table", "strikethrough"])


class ParsedPage:
    def __init__(self, page: Page) -> None:
        self.page = page
        parsed = None if page.html else parse_json(page.markdown.strip().removeprefix("```json"))
        # The page's value if it is a JSON object or array. Its numbers are strings, as they were written.
        self.json = parsed if isinstance(parsed, dict | list) else None
        self.document = parse(page.html or self._as_html(page.markdown))
        # Markup is taken first, since making the tree visible removes it.
        self.markup = Markup.of(self.document)
        reveal(self.document)
        make_visible(
            self.document, page.url, rendered=page.rendered, style_sheets=page.style_sheets, encoding=page.encoding
        )
        self.outline = outline(self.document)
        self.title = title_line(self.outline, page.title)
        text = self.outline.text.encode(errors="replace").decode()
        title = self.title.live if self.title else page.title
        self.source = Source(page.url, text, page.markdown, title, self.outline.decimal_comma, self.outline.currency)
        self._derived: dict[object, Any] = {}

    def _as_html(self, markdown: str) -> str:
        if self.json is not None:
            return "".join(f"<p>{html.escape(line)}</p>" for line in markdown.splitlines())
        return str(_MARKDOWN.render(markdown))

    def derived(self, compute: Callable[["ParsedPage"], T]) -> T:
        """The result of `compute` on this page, computed once however many fields ask for it."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        result: T = self._derived[compute]
        return result
