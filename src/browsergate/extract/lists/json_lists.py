"""Proposes the arrays of a JSON page, of a page's schema.org markup and of the data in its scripts."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from browsergate.extract.lists.records import Group, Record
from browsergate.extract.page import ParsedPage, Style, TextLine, script_data, text_of, type_of

# Keys that only wrap the values below them.
_WRAPPERS = frozenset({"offers", "priceSpecification", "aggregateRating", "value", "item", "itemOffered", "node"})
_WRAPPERS |= {"attributes", "fields"}
_NAVIGATION = ("Breadcrumb", "Navigation")
_MAX_DEPTH = 12
_MAX_ITEM_DEPTH = 3
_PLAIN = Style()


def json_groups(page: ParsedPage) -> list[Group]:
    if page.json is not None:
        return list(_arrays(page.json, (), "json"))
    by_type = defaultdict(list)
    for entity in page.markup.entities:
        if not any(word in type_of(entity) for word in _NAVIGATION):
            by_type[type_of(entity)].append(entity)
    # Several things of one type are a listing; one thing may hold a list.
    things = {kind: peers if len(peers) > 1 else peers[0] for kind, peers in by_type.items()}
    return list(_arrays(things, (), "schema.org"))


def script_groups(page: ParsedPage) -> list[Group]:
    return list(_arrays(script_data(page.markup), (), "script"))


def _arrays(value: Any, path: tuple[str, ...], origin: str) -> Iterator[Group]:
    if len(path) > _MAX_DEPTH:
        return
    if isinstance(value, dict):
        for key, part in value.items():
            if isinstance(part, dict | list) and not key.startswith("@"):
                yield from _arrays(part, (*path, key), origin)
    elif isinstance(value, list):
        name = path[-1] if path else ""
        if records := _records(value, name):
            yield Group("markup", records, origin, f"markup {name}", name, path[-3:-1])
        # The arrays inside a long list belong to its items.
        for part in value if len(value) <= 3 else ():
            yield from _arrays(part, path, origin) if isinstance(part, dict) else ()


def _records(values: list[Any], name: str, depth: int = 0) -> list[Record]:
    records = []
    for at, value in enumerate(values):
        lines: list[TextLine] = []
        labels: list[str] = []
        record = Record(lines, labels)
        for keys, part in _members(value, ()):
            if isinstance(part, list) and depth < _MAX_ITEM_DEPTH:
                record.lists[" ".join(keys)] = _records(part, f"{name}[{at}].{'.'.join(keys)}", depth + 1)
            elif text := text_of(part):
                quote = ".".join([f"{name}[{at}]", *keys]) + f": {text}"
                link = text if text.startswith(("http://", "https://")) else ""
                lines.append(TextLine(-1, quote, text, _PLAIN, "", "", link, offset=-1))
                labels.append(" ".join([key for key in keys if key not in _WRAPPERS] or keys[-1:]))
        records += [record] if lines else []
    return records


def _members(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The scalars and arrays of a JSON value, each with the keys that lead to it."""
    if not isinstance(value, dict):
        yield keys, value
    elif len(keys) < _MAX_ITEM_DEPTH:
        for key, part in value.items():
            if not key.startswith("@"):
                first_offer = key in _WRAPPERS and isinstance(part, list) and part
                yield from _members(part[0] if first_offer else part, (*keys, text_of(key)))
