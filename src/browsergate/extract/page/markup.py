"""Reads a page's structured data: JSON-LD, microdata, meta tags, and the JSON that its scripts start from."""

import html
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from turbohtml import Document, MicrodataItem

Entity = dict[str, Any]

_ASSIGNED = re.compile(r"(?:window\.|var |let |const )([\w$]{1,60})\s*=\s*(?=[{\[]\s*[{\"])")


@dataclass(frozen=True, slots=True)
class Markup:
    """The machine-readable parts of a document, which normalising it removes."""

    entities: list[Entity]
    # Each meta tag's name and content.
    meta: list[tuple[str, str]]
    # Each script's type, id and text.
    scripts: list[tuple[str, str, str]]
    heading: str

    @classmethod
    def of(cls, document: Document) -> "Markup":
        tags = document.select("meta[content]")
        meta = [((tag.attr("property") or tag.attr("name") or "").lower(), tag.attr("content") or "") for tag in tags]
        scripts = [(s.attr("type") or "", s.attr("id") or "", s.text) for s in document.select("script:not([src])")]
        heading = " ".join(" ".join(h1.text for h1 in document.select("h1")).split())
        return cls(_entities(document), meta, scripts, heading)


def _entities(document: Document) -> list[Entity]:
    """The schema.org things of a page, JSON-LD first."""
    found: list[Entity] = []
    for script in document.select('script[type="application/ld+json"]'):
        for value in _as_list(parse_json(script.text)):
            if isinstance(value, dict):
                found += [part for part in _as_list(value.get("@graph", value)) if isinstance(part, dict)]
    with suppress(RecursionError):
        found += [_from_microdata(item, 0) for item in document.microdata()]
    found += [entity["mainEntity"] for entity in found if isinstance(entity.get("mainEntity"), dict)]
    by_id = {entity["@id"]: entity for entity in found if isinstance(entity.get("@id"), str)}
    return [{key: _followed(value, by_id) for key, value in entity.items()} for entity in found]


def _followed(value: Any, by_id: dict[str, Entity]) -> Any:
    is_reference = isinstance(value, dict) and len(value) == 1 and isinstance(value.get("@id"), str)
    return by_id.get(value["@id"], value) if is_reference else value


def parse_json(text: str, start: int = 0) -> Any:
    """The JSON value at the start of a text, or None. Numbers stay as they are written."""
    decoder = json.JSONDecoder(strict=False, parse_float=str, parse_int=str, parse_constant=lambda _: None)
    try:
        return decoder.raw_decode(text if start else text.strip().removeprefix("//<![CDATA[").strip(), start)[0]
    except (ValueError, RecursionError):
        return None


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _from_microdata(item: MicrodataItem, depth: int) -> Entity:
    entity: Entity = {"@type": (item.type or "").rpartition("/")[2]}
    for key, values in item.properties.items() if depth < 4 else ():
        parts = [part if isinstance(part, str) else _from_microdata(part, depth + 1) for part in values[:200]]
        entity[key] = parts[0] if len(parts) == 1 or isinstance(parts[0], str) else parts
    return entity


def type_of(entity: Entity) -> str:
    return " ".join(str(kind).rpartition("/")[2] for kind in _as_list(entity.get("@type")))


def script_data(markup: Markup) -> Entity:
    """The JSON in a page's scripts, by the name of its script or variable. Much of it is never shown."""
    data: Entity = {}
    for at, (kind, name, text) in enumerate(markup.scripts):
        if kind == "application/json":
            value = parse_json(text)
            data[(name if isinstance(value, list) else "") or str(at)] = value
        elif "json" not in kind:
            for match, _ in zip(_ASSIGNED.finditer(text), range(8), strict=False):
                data[match[1]] = parse_json(text, match.end())
    return data


def text_of(value: Any) -> str:
    """A JSON scalar as plain text; empty for anything else."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, str) or len(value) > 20_000:
        return ""
    if "&" in value or "<" in value:
        value = re.sub(r"</?[a-zA-Z][^<>]*>", " ", html.unescape(value))
    # A lone surrogate can be written in JSON, but not hashed as UTF-8.
    value = " ".join(value.encode(errors="replace").decode().split())
    return re.sub(r"^https?://schema\.org/", "", value)
