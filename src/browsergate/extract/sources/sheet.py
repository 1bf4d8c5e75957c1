"""One page, read for extraction. Each source is worked out when a field first needs it."""

from dataclasses import replace
from functools import cached_property

from browsergate.extract.language.vocabulary import concepts, words
from browsergate.extract.page.markup import type_of
from browsergate.extract.page.outline import Line
from browsergate.extract.page.parsed_page import ParsedPage
from browsergate.extract.sources import markup
from browsergate.extract.sources.cards import cards, priced_cards
from browsergate.extract.sources.codes import addressed_codes, ordered_codes
from browsergate.extract.sources.contacts import contacts
from browsergate.extract.sources.enumerations import enumerations
from browsergate.extract.sources.facts import Fact
from browsergate.extract.sources.genre import Genre, genre_of, host_name
from browsergate.extract.sources.lists import lists
from browsergate.extract.sources.prices import Price
from browsergate.extract.sources.records import Record, Series
from browsergate.extract.sources.subject import (
    lone_buy_button,
    own_lines,
    ratings,
    shown_facts,
    shown_prices,
    site_name,
    stock,
)
from browsergate.extract.sources.tables import tables
from browsergate.extract.sources.written_plans import written_plans

# With fewer lines than this a page is a shell, and its scripts hold what it would show.
SHELL = 20


class Sheet(ParsedPage):
    @cached_property
    def marked_up(self) -> Record:
        if isinstance(self.json, dict | list):
            return markup.from_json(self.json)
        return markup.described(self.markup)

    @cached_property
    def embedded(self) -> Record:
        return markup.embedded(self.markup)

    @cached_property
    def kinds(self) -> frozenset[str]:
        """What its markup says that its subject is."""
        return frozenset(word for thing in self.markup.entities for word in concepts(type_of(thing)))

    @cached_property
    def genre(self) -> Genre:
        return genre_of(self.source.url, self.source.title, self.outline, self.kinds, self._is_signed)

    def _is_signed(self) -> bool:
        return {"author", "date published"} <= {fact.label for fact in (*self.marked_up.cells, *self._shown)}

    @cached_property
    def owners(self) -> frozenset[str]:
        """The site's own name, as its host and its markup give it: each in lower case, as one word."""
        named = [fact.text for fact in self.marked_up.cells if fact.label in ("organization", "organization name")]
        signed = [fact.text for fact in self._site_names]
        names = (host_name(self.source.url), *named, *signed)
        return frozenset("".join(words(name)) for name in names if 0 < len(name.split()) <= 3 and not name.isdigit())

    @cached_property
    def _site_names(self) -> list[Fact]:
        return list(site_name(self.outline, self.page.title, self.source.title, host_name(self.source.url)))

    @cached_property
    def _shown(self) -> list[Fact]:
        return list(shown_facts(self.outline, self.title, self.page.title))

    @cached_property
    def _cards(self) -> list[Series]:
        return list(priced_cards(self.outline))

    @cached_property
    def _own_lines(self) -> list[Line]:
        return own_lines(self.outline, self.title, self._cards)

    @cached_property
    def series(self) -> list[Series]:
        page = self.outline
        unpriced = [] if self.json else [*cards(page), *enumerations(page)]
        return [*self.priceable, *(series for series in unpriced if series.records)]

    @cached_property
    def priceable(self) -> list[Series]:
        """The series that could be a price list."""
        page = self.outline
        shown = [] if self.json else [*tables(page), *self._cards, *lists(page), *written_plans(page)]
        return [series for series in (*shown, *self.marked_up.series) if series.records]

    @cached_property
    def subject(self) -> Record:
        """The page as one thing."""
        cells = [*self.marked_up.cells, *self._shown, *contacts(self.outline.lines), *ratings(self._own_lines)]
        cells += list(stock(self._own_lines)) or lone_buy_button(self.outline)
        cells += [
            *self._site_names,
            *ordered_codes(self.markup.fields),
            *addressed_codes(self.source.url, self.page.html),
        ]
        for series in self.marked_up.series:
            if series.caption == "additionalProperty":
                cells += [replace(fact, weight=0.9) for record in series.records for fact in record.cells[-1:]]
        lines = () if self.json else self.outline.lines
        return Record(None, cells, [], lines, decimal_comma=self.outline.decimal_comma)

    @cached_property
    def own_prices(self) -> list[Price]:
        """The price of the page's subject, from markup where it has one."""
        shown = shown_prices(self._own_lines, self.outline) if self.title else []
        marked = [price for price in self.marked_up.listed_prices if price.amount]
        # Of several offers, the one on show is the price.
        return [*sorted(marked, key=lambda price: not shown or price.amount != shown[0].amount), *shown]
