"""One page, read for extraction. Each source is worked out when a field first needs it."""

import html
import re
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import unquote, urlsplit

import turbohtml
from markdown_it import MarkdownIt

from browsergate.content import Page, visible_tree
from browsergate.extract.language.vocabulary import concepts, words
from browsergate.extract.sources import markup
from browsergate.extract.sources.cards import cards
from browsergate.extract.sources.facts import Fact
from browsergate.extract.sources.lists import lists
from browsergate.extract.sources.outline import Line, outline
from browsergate.extract.sources.prices import Price
from browsergate.extract.sources.records import Record, Series
from browsergate.extract.sources.sentences import written_plans
from browsergate.extract.sources.subject import own_lines, shown_facts, shown_prices, site_name, stock, title_line
from browsergate.extract.sources.tables import tables

# With fewer lines than this a page is a shell, and its scripts hold what it would show.
SHELL = 20
_NAME_LENGTH = 4
_PARAGRAPH = 250
_MARKDOWN = MarkdownIt("commonmark", {"breaks": True, "html": False}).enable(["table", "strikethrough"])


@dataclass(frozen=True, slots=True, order=True)
class Source:
    """What is kept of a page once it has been read."""

    url: str
    # Every visible line: quotes are cut from this.
    text: str
    markdown: str
    title: str
    decimal_comma: bool


def path_of(url: str) -> str:
    try:
        return unquote(urlsplit(url).path)
    except ValueError:
        return ""


class Sheet:
    def __init__(self, page: Page) -> None:
        self._json = None if page.html else markup.parse_json(page.markdown.strip().removeprefix("```json"))
        self._html = page.html or self._as_html(page.markdown)
        self._page_title = page.title
        self.outline = outline(visible_tree(self._html, page.url, rendered=page.rendered))
        self.title = title_line(self.outline, page.title)
        text = self.outline.text.encode(errors="replace").decode()
        title = self.title.live if self.title else page.title
        self.source = Source(page.url, text, page.markdown, title, self.outline.decimal_comma)

    def _as_html(self, markdown: str) -> str:
        if isinstance(self._json, dict | list):
            return "".join(f"<p>{html.escape(line)}</p>" for line in markdown.splitlines())
        return str(_MARKDOWN.render(markdown))

    @cached_property
    def _document(self) -> turbohtml.Document:
        return turbohtml.parse(self._html)

    @cached_property
    def _entities(self) -> list[markup.Entity]:
        return markup.entities(self._document)

    @cached_property
    def marked_up(self) -> Record:
        if isinstance(self._json, dict | list):
            return markup.from_json(self._json)
        return markup.described(self._document, self._entities)

    @cached_property
    def embedded(self) -> Record:
        return markup.embedded(self._document)

    @cached_property
    def topics(self) -> frozenset[str]:
        """What the page's address and title name it, where they are names and not sentences."""
        names = [concepts(text) for text in (*path_of(self.source.url).split("/"), self.source.title)]
        return frozenset(word for name in names if len(name) <= _NAME_LENGTH for word in name)

    @cached_property
    def owner(self) -> str:
        """The site's own name, as its host gives it."""
        labels = self.source.url.partition("//")[2].partition("/")[0].removeprefix("www.").split(".")
        return min(concepts(labels[-2] if len(labels) > 1 else ""), default="")

    @cached_property
    def kinds(self) -> frozenset[str]:
        """What its markup says that its subject is."""
        return frozenset(word for thing in self._entities for word in concepts(markup.type_of(thing)))

    @cached_property
    def posted(self) -> bool:
        """True for a post or a news item, whose prices and places may be anyone's, from any year."""
        path = path_of(self.source.url)
        if concepts(path) & {"editorial", "testimonial"} or re.search(r"/20\d\d/\d\d?/", path):
            return True
        signed = {"author", "date published"} <= {fact.label for fact in (*self.marked_up.cells, *self._shown)}
        signed = signed and sum(len(line.text) > _PARAGRAPH for line in self.outline.lines) > 4
        return (signed or "article" in concepts(path) | self.kinds) and not self._official

    @cached_property
    def editorial(self) -> bool:
        """True for a post, and for a page whose address reads like a headline."""
        slug = words(path_of(self.source.url).rstrip("/").rpartition("/")[2])
        length = sum(map(str.isalpha, slug))
        return self.posted or (length > _NAME_LENGTH and not self._official and "product" not in self.kinds)

    @property
    def _official(self) -> bool:
        # Site builders mark any page as an article, and help centres file theirs as one.
        return bool(self.topics & {"price", "plan", "region", "docs"})

    @cached_property
    def _shown(self) -> list[Fact]:
        return list(shown_facts(self.outline, self.title))

    @cached_property
    def _cards(self) -> list[Series]:
        return list(cards(self.outline))

    @cached_property
    def _own_lines(self) -> list[Line]:
        return own_lines(self.outline, self.title, self._cards)

    @cached_property
    def series(self) -> list[Series]:
        page = self.outline
        shown = [] if self._json else [*tables(page), *self._cards, *lists(page), *written_plans(page)]
        return [series for series in (*shown, *self.marked_up.series) if series.records]

    @cached_property
    def subject(self) -> Record:
        """The page as one thing."""
        cells = [*self.marked_up.cells, *self._shown, *stock(self._own_lines)]
        cells += site_name(self.outline, self._page_title, self.owner)
        for series in self.marked_up.series:
            if series.caption == "additionalProperty":
                cells += [replace(fact, weight=0.9) for record in series.records for fact in record.cells[-1:]]
        lines = () if self._json else self.outline.lines
        return Record(None, cells, [], lines, decimal_comma=self.outline.decimal_comma)

    @cached_property
    def own_prices(self) -> list[Price]:
        """The price of the page's subject, from markup where it has one."""
        shown = shown_prices(self._own_lines, self.outline) if self.title else []
        marked = [price for price in self.marked_up.listed_prices if price.amount]
        # Of several offers, the one on show is the price.
        return [*sorted(marked, key=lambda price: not shown or price.amount != shown[0].amount), *shown]
