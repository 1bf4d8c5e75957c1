"""Training examples for the scorers of a page's list and of an item's field.

`list_labels.jsonl` is model-labelled. A line names a page of the corpus or of Formasaurus, the array to ask for, and
each field's schema with the column that is right for it: how many values it has, and how the first and the last begin.
An empty column was not labelled. A field without one is not in the records, and a line without any has no such list.
"""

import json
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from bench.extraction.fitting import Choice
from bench.extraction.labelled_pages import by_id, from_formasaurus, labelled, matching, written
from bench.extraction.plan_examples import column_choice, price_choice
from browsergate.extract import Target
from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.lists.cells import Column
from browsergate.extract.lists.choice import rival_readings
from browsergate.extract.lists.groups import PageGroups
from browsergate.extract.lists.records import Group
from browsergate.extract.lists.request import ListRequest
from browsergate.extract.page.parsed_page import ParsedPage
from tests.extract import layouts

LABELS = Path(__file__).with_name("list_labels.jsonl")
STRING = {"type": "string"}
# Lists that few of the pages have, to be asked of those that have another.
OTHER_LISTS = ("jobs", "events", "recipes", "speakers", "courses", "podcasts", "flights", "doctors", "invoices")
# Fields that hardly any of the records have, to be asked of them all.
ABSENT_FIELDS = {"dialect": "string", "vintage": "string", "flavour": "string", "altitude": "number"}

# From 0 to 1: how well a column's texts match the labels of a field.
Quality = Callable[[list[str]], float]


@dataclass(frozen=True)
class LabelledList:
    site: str
    page: ParsedPage
    request: ListRequest
    # By field, or None for a field that the records do not give. The first field says which records are right.
    qualities: dict[str, Quality | None]
    count: int
    weight: float = 1.0
    items: list[dict[str, Any]] | None = None


def request_for(name: str, items: dict[str, Any]) -> ListRequest:
    return ListRequest(Target.parse({"properties": {name: {"items": items}}}, "").root.properties[name], plain=True)


def labelled_lists(corpus: Path) -> list[LabelledList]:
    lists = []
    for page in labelled(corpus, "lists"):
        [(name, items)] = page.expected.items()
        request = request_for(name, page.schema["properties"][name]["items"])
        lists.append(LabelledList(page.site, page.page, request, {"name": _f1(corpus, items)}, len(items), 1.0, items))
    for row in map(json.loads, LABELS.read_text(encoding="utf-8").splitlines()):
        columns = {name: part.pop("column", None) for name, part in row["fields"].items()}
        qualities = {
            name: column and _ends(*column) for name, column in columns.items() if name != "price" and column != []
        }
        count = next((column[0] for column in columns.values() if column), 0)
        request = request_for(row["array"], {"properties": row["fields"]})
        site, page = by_id(corpus, row["id"]) if "id" in row else from_formasaurus(row["formasaurus"])
        lists.append(LabelledList(site, page, request, qualities, count))
    return [*lists, *_asked_amiss(lists), *_self_labelled(lists), *_written_lists()]


def _f1(corpus: Path, items: list[dict[str, Any]]) -> Quality:
    normal, verdict = matching(corpus)["words"], matching(corpus)["verdict"]
    known = {"".join(normal(name)) for item in items for name in item["name"]}
    names, required = [name for item in items for name in item["name"]], sum("optional" not in item for item in items)

    def quality(texts: list[str]) -> float:
        right = float(sum("".join(normal(text)) in known for text in texts))
        if right < len(texts) and matching(corpus)["is_near"](texts[0], names[0]):
            right += 0.9 * sum("".join(normal(text)) not in known and verdict(text, names) == "near" for text in texts)
        return 2 * min(right, len(items)) / (len(texts) + max(required, min(right, len(items))))

    return quality


def _ends(count: int, first: str, last: str) -> Quality:
    def is_same(text: str, label: str) -> bool:
        # The cell of a long text is its first paragraph, which may be shorter than the label.
        ours, theirs = (re.sub(r"\W", "", each).lower() for each in (text, label))
        return ours == theirs if len(label) < 40 else ours.startswith(theirs) or theirs.startswith(ours or "?")

    return lambda texts: float(len(texts) == count and is_same(texts[0], first) and is_same(texts[-1], last))


def _asked_amiss(lists: list[LabelledList]) -> Iterator[LabelledList]:
    """Pages that are asked for a kind of list that they do not have."""
    dice = random.Random(1)
    for each in lists:
        name = dice.choice(OTHER_LISTS)
        if each.count and not concepts(name) & (each.request.topic | concepts(each.page.source.title)):
            yield LabelledList(each.site, each.page, request_for(name, {"properties": {"name": STRING}}), {}, 0, 0.15)


def _self_labelled(lists: list[LabelledList]) -> Iterator[LabelledList]:
    """Pages that label themselves: bullets are asked for by their heading, and a table's rows by its headers."""
    dice, seen = random.Random(2), []
    for each in {id(each.page): each for each in lists}.values():
        groups = each.page.derived(PageGroups).all
        headings = Counter(group.headings[-1:] for group in groups if group.origin == "siblings")
        for group in [group for group in groups if _is_under_its_heading(each.page, group, headings)][:1]:
            name, texts = (
                group.headings[-1].lower().replace(" ", "_"),
                [record.lines[0].live for record in group.records],
            )
            quality = _ends(len(texts), texts[0][:40], texts[-1][:40])
            yield LabelledList(each.site, each.page, request_for(name, STRING), {"": quality}, len(texts), 0.5)
            seen.append(name)
        if seen and not concepts(name := dice.choice(seen)) & concepts(" ".join(map(" ".join, headings))[:600]):
            yield LabelledList(each.site, each.page, request_for(name, STRING), {}, 0, 0.2)
        for group in [group for group in groups if group.kind == "rows" and len(group.records) > 2][:1]:
            labels = [
                label for label in group.records[0].labels if label.replace(" ", "").isalpha() and len(label) < 20
            ]
            qualities: dict[str, Quality | None] = {}
            for label in [label for label in labels if labels.count(label) == 1 and "price" not in concepts(label)][:3]:
                texts = [line.live for record in group.records for line, its in record.labelled() if its == label]
                qualities[label.lower().replace(" ", "_")] = _ends(len(texts), texts[0][:40], texts[-1][:40])
            if len(qualities) > 1:
                request = request_for("rows", {"properties": dict.fromkeys(qualities, STRING)})
                yield LabelledList(each.site, each.page, request, qualities, len(group.records), 0.5)


def _written_lists() -> Iterator[LabelledList]:
    """Short lists on small pages, of which the corpus has none."""
    dice = random.Random(3)
    for name, layout in product(layouts.RECORDS, [*layouts.RECORD_LAYOUTS, "json"]):
        html, columns = layouts.record_page(
            name, layout, dice.choice([2, 2, 3, 7]), dice.choice(["", layouts.OTHER_LIST])
        )
        request = request_for(
            name, {"properties": {key: {"type": "number"} if key == "price" else STRING for key in columns}}
        )
        qualities: dict[str, Quality | None] = {key: _all_of(texts) for key, texts in columns.items() if key != "price"}
        count = len(next(iter(columns.values())))
        yield LabelledList(f"written/{layout}", written(html, "/"), request, qualities, count, 0.4)
    for name, html, names in layouts.SECTIONED:
        request = request_for(name, {"properties": {"name": STRING, "price": {"type": "number"}}})
        yield LabelledList(f"written/{name}", written(html, "/"), request, {"name": _all_of(names)}, len(names), 2.0)
    values = ["Five years of welding", "A steady hand"]
    for (layout, html), around in product(layouts.VALUE_LAYOUTS.items(), ["", layouts.OTHER_LIST]):
        page = written(f"<h1>Welder</h1>{html.format(*values)}{around}", "/")
        yield LabelledList(
            f"written/{layout}", page, request_for("requirements", STRING), {"": _all_of(values)}, 2, 0.6
        )
        yield LabelledList(f"written/{layout}", page, request_for("benefits", STRING), {}, 0, 0.3)


def _all_of(texts: list[str]) -> Quality:
    return lambda found: float(found == texts)


def _is_under_its_heading(page: ParsedPage, group: Group, headings: Counter[tuple[str, ...]]) -> bool:
    above = page.outline.lines[group.start - 1] if group.start and group.build.startswith("li ") else None
    plain = len(group.records) > 2 and all(len(record.lines) == 1 for record in group.records)
    named = above and above.style.heading > 1 and above.live.replace(" ", "").isalpha() and above.live.count(" ") < 2
    return bool(named and above and plain and concepts(above.live) and headings[group.headings[-1:]] == 1)


def _texts(column: Column) -> list[str]:
    return [cell.text for cell in column if cell]


def list_choices(each: LabelledList) -> dict[str, list[Choice]]:
    """The examples that one list gives, by scorer."""
    rivals = [(reading.group, reading.features) for reading in rival_readings(each.page, each.request)]
    profiles = each.page.derived(PageGroups)
    lead = next(filter(None, each.qualities.values()), None)
    fits = [
        max((lead(_texts(column)) for column in profiles.columns(group).columns), default=0)
        if lead and 0.75 * each.count <= len(group.records) <= 3 * each.count
        else 0
        for group, _ in rivals
    ]
    right = [fit >= max(0.8, max(fits) - 0.015) for fit in fits]
    # A group that has the right column among many other records is right only if no tighter one has it.
    fewest = min((len(group.records) for (group, _), good in zip(rivals, right, strict=True) if good), default=0)
    right = [good and len(group.records) <= 1.35 * fewest for (group, _), good in zip(rivals, right, strict=True)]
    found = {"lists": [Choice(each.site, [features for _, features in rivals], right, each.weight)] if rivals else []}
    found |= {"column": [], "price": []}
    if not any(right):
        return found
    # Of the right groups, the first that is on show has most in its records.
    group = min(
        (group for (group, _), good in zip(rivals, right, strict=True) if good), key=lambda g: g.kind == "markup"
    )
    columns = profiles.columns(group)
    for name, quality in each.qualities.items():
        scores = [quality(_texts(column)) if quality else 0 for column in columns.columns]
        good = [score >= max(0.8, max(scores) - 0.02) for score in scores]
        if any(good) or not quality:
            field = each.request.item.properties.get(name, each.request.item)
            found["column"].append(column_choice(each.site, columns, field, good, each.weight))
    dice = random.Random(each.site)
    for name in dice.sample(sorted(ABSENT_FIELDS), 2) if each.weight == 1 else ():
        field = request_for("rows", {"properties": {name: {"type": ABSENT_FIELDS[name]}}}).item.properties[name]
        found["column"].append(column_choice(each.site, columns, field, [False] * len(columns.columns), 0.5))
    if each.items and len(each.items) == len(group.records):
        for record, item in zip(group.records, each.items, strict=True):
            if item.get("price"):
                weight = min(8 / len(each.items), 1)
                found["price"] += price_choice(each.site, record, each.page.source.decimal_comma, item["price"], weight)
    return found
