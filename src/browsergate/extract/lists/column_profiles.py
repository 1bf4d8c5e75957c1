"""Describes how each column of some records looks, by its words, its markup and its place in the records."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from browsergate.extract.language import concepts, names_a_place, names_a_plan, sums_in, words
from browsergate.extract.language.prices import PRICE_WORDS, is_qualifier
from browsergate.extract.language.vocabulary import MONTHS
from browsergate.extract.lists.cells import Cell, Column, build_of
from browsergate.extract.lists.records import Record, spread
from browsergate.extract.scoring import Features

_SAMPLE = 6
DATE = re.compile(
    rf"(?i)\b(?:{'|'.join(MONTHS)})\.? \d|\d\.? (?:{'|'.join(MONTHS)})\b|\d{{1,4}}([-/.])\d\d?\1\d{{2,4}}"
    r"|\bago\b|\b(?:yester|to)day\b"
)
_STREET = re.compile(r"\d+ \w.*, .*\w|.*, [A-Z]{2}\b|(?i:remote|online|hybrid)\b")
_PROFILE = re.compile(r"/(?:users?|u|members?|authors?|profiles?|people|by)[/.?]|/@|profile\.php|member\.php|[?&]u=")
_SECONDARY = re.compile(
    r"sub|desc|meta|badge|label|eyebrow|kicker|categor|brand|vendor|tag\b|sr-only|hidden|btn|button"
)
_DIGIT = re.compile(r"\d")
_JOB_TITLE = re.compile(
    r"\b(?:C[EFOT]O|VP|Head|Lead|Chief|President|Partner|\w{3,}(?:eer|[gn]er|[ct]or|per|der|ist))\b"
)
_HOST = re.compile(r"\.[a-z]{2,4}$")
_PERSONAL_NAME = re.compile(r"(?:[A-ZÀ-Ý][\w'’.-]*,? ){1,3}[A-ZÀ-Ý][\w'’.-]*")
_ABOUT_PRICES = PRICE_WORDS | {"discount", "former", "percent", "upcoming", "upto", "plan", "name"}
_NAMING_ATTRIBUTES = ("itemprop", "data-testid", "data-label")


@dataclass(frozen=True)
class ColumnProfile:
    """What a column looks like, whatever field it is judged for."""

    shape: Features
    # How most of its cells are built, their own classes and those around them.
    build: tuple[str, ...]
    classes: str
    outer_classes: str
    label: str
    # The words that stand before, in or after most of its cells.
    cue: str


def profiles_of(columns: Sequence[Column], records: Sequence[Record]) -> list[ColumnProfile]:
    """Each column's profile. They share cells, and sampling the same records lets them share the cells' traits too."""
    profiles, traits, usual = [], dict[int, list[str]](), spread(range(len(records)), _SAMPLE)
    for column in columns:
        rows, common = [row for row, cell in enumerate(column) if cell], [row for row in usual if column[row]]
        sampled = [(cell, row) for row in (common if len(common) > 3 else spread(rows, 4)) if (cell := column[row])]
        shape = {"coverage": math.log(len(rows) / len(column))}
        for cell, row in sampled:
            if id(cell) not in traits:
                traits[id(cell)] = _traits(cell, records[row])
            for trait in traits[id(cell)]:
                shape[trait] = shape.get(trait, 0) + 1 / len(sampled)
        profiles.append(_profile([cell for cell, _ in sampled], shape))
    return profiles


def _profile(cells: Sequence[Cell], shape: dict[str, float]) -> ColumnProfile:
    lengths, builds = [math.log(len(cell.text)) for cell in cells], [build_of(cell.box) for cell in cells]
    length, build = sum(lengths) / len(cells), max(builds, key=builds.count)
    distinct = len({cell.text for cell in cells})
    openings = {cell.text.partition(":")[0] if ":" in cell.text[:-1] else at for at, cell in enumerate(cells)}
    typical = cells[builds.index(build)]
    boxes = [box for box in islice(typical.box.path(), 4) if len(box) <= 3] if typical.box is not None else []
    marks = (" ".join([box.classes[:80], *map(box.attribute, _NAMING_ATTRIBUTES)]) for box in boxes)
    own, *outer = [mark for mark in marks if mark.strip()] or [""]
    shape |= {
        "bias": 1,
        "distinct": distinct / len(cells),
        "constant": len(cells) > 1 and distinct == 1,
        "keeps its label": len(cells) > 1 and len(openings) == 1 and typical.text[0].isalpha() and not typical.link,
        "length": min(length, 4.0) - 2.5,
        "over 100 characters": max(length - 4.6, 0),
        "mixed elements": 1 - builds.count(build) / len(cells),
        "part of a line": typical.form in ("piece", "text", "opening"),
        "secondary class": bool(_SECONDARY.search(own)),
    }
    return ColumnProfile(shape, build, own, " ".join(outer), typical.label, _cue(cells))


def _cue(cells: Sequence[Cell]) -> str:
    """The words that most cells have beside their number, or else before or after them."""
    for around in (
        [cell.text for cell in cells if len(cell.text) < 30 and _DIGIT.search(cell.text)],
        [" ".join(cell.before.split()[-2:]) for cell in cells if cell.before],
        [cell.after.strip().partition(" ")[0] for cell in cells if cell.after],
    ):
        if 4 * len(around) >= 3 * len(cells) > 3:
            said = [word for text in around for word in dict.fromkeys(words(text)) if word.isalpha()]
            if usual := [word for word in dict.fromkeys(said) if 4 * said.count(word) >= 3 * len(cells)]:
                return " ".join(usual)
    return ""


def _traits(cell: Cell, record: Record) -> list[str]:
    text, line, box, marks = cell.text, cell.line, cell.box, record.landmarks
    short, digits = len(text) < 60, _DIGIT.search(text, 0, 60)
    said = concepts(text) if short and text.count(" ") < 4 else frozenset()
    traits = {
        "heading": line.style.heading,
        "top heading": 0 < line.style.heading <= marks.top_heading,
        "after the price": line.index > marks.first_priced,
        "just before the price": line.index == marks.first_priced - 1,
        "plan name": said and names_a_plan(text),
        "price words": said and (said <= _ABOUT_PRICES or is_qualifier(text)),
        "lower case": text[0].islower(),
        "badge": "badge" in said,
        "bold": line.style.bold,
        "link": cell.link,
        "link names it": cell.link and _is_in_address(text, cell.link),
        "profile link": cell.link and _PROFILE.search(cell.link),
        "first line": line is (marks.first_worded or line),
        "starts its line": line.live.startswith(text[:20]),
        "names the image": _names_the_image(text, record),
        "several parts": cell.form == "line" and len(line.pieces) > 1 and not cell.link and len(line.spans) > 1,
        "dashed": not cell.link and not line.style.heading and short and re.search(" [–—|·•] ", text),
        "after a colon": cell.before.rstrip().endswith(":") or cell.form.startswith("labelled"),
        "has a label": cell.form == "line" and short and ": " in text,
        "personal name": short and _PERSONAL_NAME.fullmatch(text),
        "job title": short and _JOB_TITLE.search(text),
        "one letter": len(text) == 1,
        "cut short": text[-1] in "/:,·|" or text[0] in "/:,·|",
        "web address": " " not in text and _HOST.search(text),
        "one word": " " not in text,
        "wordy": text.count(" ") > 3 or not digits,
        "digits": digits,
        "starts with a digit": text.lstrip("#(")[:1].isdigit(),
        "hash number": text[0] == "#" and text[1:].isdigit(),
        "no letters": not any(map(str.isalpha, text[:40].rstrip("kKM") if digits else text[:40])),
        "amount": digits and sums_in(text[:100]),
        "date": short and (digits or "day" in text or "ago" in text) and DATE.search(text),
        "time element": box is not None and "time" in box.tag,
        "place": short and (_STREET.match(text) or (text[0].isupper() and names_a_place(text))),
        "sentence": text[-1] in ".…",
        "action": (short and line.tag == "button") or said & {"action", "buy", "badge"},
    }
    return [trait for trait, holds in traits.items() if holds]


def _is_in_address(text: str, address: str) -> bool:
    said, address = [word for word in text[:60].lower().split() if len(word) > 2][:5], address.lower()
    return bool(said) and 3 * sum(word.strip(".,:()") in address for word in said) >= 2 * len(said)


def _names_the_image(text: str, record: Record) -> bool:
    alt = record.image[1].lower()
    return len(text) > 3 and text[:30].lower() in alt and 2 * len(text) > min(len(alt), 60)
