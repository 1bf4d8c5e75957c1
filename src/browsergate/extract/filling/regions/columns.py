"""Which column of a table holds its places."""

from dataclasses import replace

from browsergate.extract.filling.matching import all_concepts
from browsergate.extract.filling.regions.cues import HOSTING
from browsergate.extract.filling.selection import (
    PLACES,
    by_column,
    column_of,
)
from browsergate.extract.language.places import is_only_a_place, kind_of_place, names_a_place
from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.sources.records import Record, Series
from browsergate.extract.sources.sheet import Sheet


def by_places(series: Series, sheet: Sheet, kinds: frozenset[str]) -> Series | None:
    """The series named by its column of such places; None if that column is about something else."""
    name = series.records[0].name
    wanted = [kind for kind in ("region", "country", "city", "office") if kind in kinds]
    # A region may go by its city, as in a table of continents and cities.
    if kinds == {"region"} and not (name and concepts(name.label) & {"name", "code"}):
        wanted.append("city")
    turned = _by_continent(_by_content(by_column(series, [frozenset({kind}) for kind in wanted])))
    # The "Location" column of a table of events or suppliers says where those are.
    return turned if turned is series or "region" not in kinds or _is_about_hosting(series, sheet) else None


def _is_about_hosting(series: Series, sheet: Sheet) -> bool:
    around = all_concepts((series.caption, column_of(series), *series.headings)) | sheet.genre.topics
    return bool(around & (HOSTING | {"infrastructure", "code"})) or any(
        record.name and names_a_place(record.name.text) for record in series.records[:3]
    )


def _by_content(series: Series) -> Series:
    """A table named by its column of places, where the column that it goes by is not one and is not called one."""
    rows, label = series.records[:6], concepts(column_of(series))
    if not series.build.startswith("rows") or label & (PLACES | {"name"}):
        return series
    if 2 * sum(names_a_place(row.name.text) for row in rows if row.name) >= len(rows):
        return series
    labels = [cell.label for row in rows for cell in row.cells if cell.label and is_only_a_place(cell.text)]
    full = [concepts(label) for label in labels if 2 * labels.count(label) > len(rows)]
    return by_column(series, full[:1])


def _by_continent(series: Series) -> Series:
    """A table with a column for each continent, as the list of its cells."""
    first = series.records[0]
    if not (series.build.startswith("rows") and first.name and first.cells):
        return series
    if any(kind_of_place(cell.label) != "area" for cell in (first.name, *first.cells)):
        return series
    cells = [cell for record in series.records for cell in (record.name, *record.cells) if cell and cell.label]
    order = {label: at for at, label in enumerate(dict.fromkeys(cell.label for cell in cells))}
    return replace(series, records=[Record(cell) for cell in sorted(cells, key=lambda cell: order[cell.label])])
