"""Runs the extractor on pages written in a test, and checks the evidence of every result."""

import hashlib
from typing import Any

from browsergate.content import read
from browsergate.extract import Extraction, Extractor, Target, read_source
from browsergate.pointers import leaves

SITE = "https://vendor.example"
STRING, NUMBER, BOOLEAN = {"type": "string"}, {"type": "number"}, {"type": "boolean"}
STRINGS = {"type": "array", "items": STRING}


def record(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties}


def records(**properties: Any) -> dict[str, Any]:
    return {"type": "array", "items": record(**properties)}


VENDOR = record(regions=STRINGS, plans=records(name=STRING, price=NUMBER), highest_price=NUMBER)


def extractor(schema: object, pages: dict[str, str], prompt: str = "") -> Extractor:
    made = Extractor(Target.parse(schema, prompt))
    for path, html in pages.items():
        made.add(read(html.encode(), SITE + path, "text/html; charset=utf-8", keep_tree=read_source))
    return made


def checked(made: Extractor) -> Extraction:
    result = made.result()
    for pointer, value in leaves(result.data):
        if value is not None:
            evidence = result.evidence[pointer]
            text = result.texts[evidence.sha256]
            assert evidence.quote and text.startswith(evidence.quote, evidence.offset)
            assert hashlib.sha256(text.encode()).hexdigest() == evidence.sha256
    return result


def extract(schema: object, html: str, path: str = "/pricing", prompt: str = "") -> Any:
    return checked(extractor(schema, {path: html}, prompt)).data
