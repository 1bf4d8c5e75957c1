"""One page, laid out for one schema."""

from functools import cached_property

from browsergate.extract.filling.plans import PriceList, price_list
from browsergate.extract.filling.record import RecordFiller
from browsergate.extract.filling.terms import ANY_TERMS, comparable
from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.sources.genre import folder_of
from browsergate.extract.sources.sheet import Sheet
from browsergate.extract.target import Field


class Desk:
    def __init__(self, sheet: Sheet, root: Field) -> None:
        self.sheet, self.source, self.filler = sheet, sheet.source, RecordFiller(sheet.source)
        # A schema about a vendor, as opposed to one about a product or an article.
        self.of_vendor = "plan" in root.prompted or any(
            "plan" in field.said or (field.is_array and "region" in field.said) for field in root.walk()
        )

    @cached_property
    def prices(self) -> PriceList | None:
        genre = self.sheet.genre
        aside = concepts(self.source.title) - {"price"} == {"addon"} or "retired" in genre.topics
        if genre.posted or aside or (self.of_vendor and genre.editorial):
            return None
        found = price_list(self.sheet)
        return found if found and (found.of_plans or not self.of_vendor) else None

    @cached_property
    def price_key(self) -> str:
        """Equal for pages that each hold a part of one price list, as `/plans/basic` and `/plans/pro` do."""
        folder = folder_of(self.source.url)
        usual = comparable(self.prices.records, ANY_TERMS) if self.prices else []
        terms = next(((price.currency, price.period) for _, price in usual if price.amount), None)
        return f"{folder} {terms}" if terms and concepts(folder.rpartition("/")[2]) & {"price", "plan"} else ""
