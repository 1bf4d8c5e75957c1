"""Reads groups as a list of anything: products, posts, jobs, rows, the items under a heading."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from browsergate.extract.fields.matching import LabelMatcher, all_concepts
from browsergate.extract.language import concepts, sums_in
from browsergate.extract.lists.cells import build_of
from browsergate.extract.lists.column_profiles import DATE
from browsergate.extract.lists.columns import kind_of_field, label_match
from browsergate.extract.lists.groups import PageGroups
from browsergate.extract.lists.records import Group, Record, fragment, mean
from browsergate.extract.lists.request import ListRequest
from browsergate.extract.lists.selection import ListReading
from browsergate.extract.lists.sentences import enumerations
from browsergate.extract.page import ParsedPage
from browsergate.extract.scoring import Features

# Only the groups with most text, and those under a heading that names the list, are scored.
_MAX_GROUPS = 14
_RUNS = ("siblings", "same header")
_ENGLISH = re.compile(r"\b(?:the|and|of|to|with|your)\b")
_DATED = re.compile(r"\b20\d\d\b|\d:\d\d")


def record_readings(page: ParsedPage, request: ListRequest) -> Iterator[ListReading]:
    """A reading for each group that may be the list. Their rows are left to `record_rows`."""
    known = page.derived(PageGroups)
    largest = sorted(known.all, key=lambda each: -known.share_of_text(each) * math.log1p(min(len(each.records), 20)))
    smaller = largest[_MAX_GROUPS:]
    named = (each for each in smaller if _heading_match(request, each, each.records[:1]) or _is_called(request, each))
    # A short price list may have little of the page's text.
    priced = (
        each for each in smaller if request.priced and _is_priced(each.records[0]) and _is_priced(each.records[-1])
    )
    groups = [*largest[:_MAX_GROUPS], *islice(named, _MAX_GROUPS), *islice(priced, _MAX_GROUPS // 3)]
    text, stems = page.source.text[:100_000].lower(), [word[: max(len(word) - 1, 3)] for word in request.words]
    # JSON need not say what it lists, and a page in another language says it in other words.
    mentioned = page.json is not None or not stems or any(stem in text for stem in stems)
    is_foreign = len(text) > 2_000 and 400 * len(_ENGLISH.findall(text[:20_000])) < len(text[:20_000])
    shape = "records" if request.item.properties else "values"
    matchers = [LabelMatcher(field) for field in request.fields]
    groups = list(dict.fromkeys([*groups, *islice(_sentences(page, request), _MAX_GROUPS)]))
    regular = [each for each in groups if len(each.records) > 2 and known.layout(each)["unlike"] < 0.3]
    regular = [each for each in regular if not known.layout(each)["one line"]]
    for group in groups:
        layout, near = known.layout(group), _heading_match(request, group, group.sample)
        # A menu can be far longer than the list beside it.
        if near or not (layout["bare links"] > 0.8 and layout["aside class"]):
            fields, called = _field_features(request, group, matchers), _is_called(request, group)
            fits = max(near, fields["labelled fields"], fields["questions wanted and found"])
            is_said = mentioned or fits or called or request.priced or fields["dates wanted and found"]
            features = {
                f"{shape} wanted": 1,
                f"{shape} of one line": layout["one line"],
                # A list that the page names is the one, however small a part of the page it is.
                f"{shape} by share of the page": math.log(known.share_of_text(group)) * (1 - 0.7 * fits**2),
                f"{shape} named by their heading": near,
                "holds a finer list": any(_is_finer(known, each, group) for each in regular),
                "part of a run": any(each.origin in _RUNS and group.is_part_of(each) for each in groups),
                "class says it": called,
                "any list will do": not request.topic,
                "writings wanted": bool(request.topic) and not request.words,
                "foreign page never says it" if is_foreign else "page never says it": not is_said,
            }
            yield ListReading(group, (), {**features, **_record_features(group), **fields})


def _is_finer(known: PageGroups, inner: Group, outer: Group) -> bool:
    """Whether a group has most of another's text in more records, as the posts of a page's sections have."""
    inside = outer.start <= inner.start and inner.end <= outer.end and len(inner.records) >= 2 * len(outer.records)
    return inside and known.share_of_text(inner) > 0.7 * known.share_of_text(outer)


def _is_called(request: ListRequest, group: Group) -> bool:
    """Whether the class of a group's records, or of the box around them, names the list."""
    return not request.name.isdisjoint(all_concepts(build_of(group.records[-1].box)))


def _sentences(page: ParsedPage, request: ListRequest) -> Iterator[Group]:
    """The lists in sentences that name the topic, or that follow a line which does."""
    label = ""
    for line in page.outline.lines if page.json is None and not request.item.properties else ():
        named = not request.topic.isdisjoint(concepts(line.live[:200]))
        if named or label:
            yield from enumerations(page, line if named else fragment(line, f"{label}: {line.live}"))
        label = line.live.rstrip(": ") if named and len(line.live) < 50 and ": " not in line.live else ""


def _heading_match(request: ListRequest, group: Group, records: Sequence[Record]) -> float:
    """From 0 to 1: how far the words over some records of a group are the list's name and nothing else."""

    def overlap(text: str) -> float:
        shared = request.name & (said := concepts(text))
        return len(shared) * (1 / len(request.name) + 1 / len(said)) / 2 if shared else 0.0

    headings = (text for record in records for text in record.lines[0].headings[-1:] or [""])
    return max(min(map(overlap, headings)), *map(overlap, [group.caption, *group.records[0].labels[:1]]))


def _record_features(group: Group) -> Features:
    """Whether each record looks like one thing, with a title, a link and a picture of its own."""
    heads = [record.lines[:24] for record in group.sample]
    links = {next((line.link for line in lines if line.link and len(line.live) > 3), "") for lines in heads}
    return {
        "records": math.log(min(len(group.records), 30)),
        "holds a list": mean(map(_holds_a_list, group.sample)),
        "holds priced items": mean(map(_holds_priced_items, group.sample)),
        "code": heads[0][0].tag == "pre",
        "own link": len(links - {""}) / len(heads),
        "images": mean(bool(record.image[0]) for record in group.sample[:4]),
    }


def _is_priced(record: Record) -> bool:
    return record.landmarks.first_priced < math.inf


def _holds_a_list(record: Record) -> bool:
    """Whether a record has several like headings or titles, as a box around several records has."""
    lines = record.lines[:60]
    titles = [(line.tag, line.classes) for line in lines if line.style.heading or (line.link and len(line.live) > 20)]
    return len(set(titles)) < len(titles)


def _holds_priced_items(record: Record) -> bool:
    """Whether a record is a section of a menu or a price list."""
    items = [line.live for line in record.lines[1:20] if line.tag == "li"]
    return len(items) > 1 and all(sums_in(text[:80]) for text in items)


def _field_features(request: ListRequest, group: Group, matchers: Sequence[LabelMatcher]) -> Features:
    """Whether the records have the fields that are asked for."""
    kinds, sample = {kind_of_field(field) for field in request.fields}, group.sample
    texts = ["\n".join([line.live for line in each.lines[:24] if len(line.live) < 80]) for each in sample]
    texts = texts if kinds & {"date", "person"} else [""]
    dated, priced = (
        mean(bool(_DATED.search(text) or DATE.search(text)) for text in texts),
        mean(map(_is_priced, sample)),
    )
    record = sample[len(sample) // 2]
    lines = record.lines[:24]
    labels = set(record.labels) or {line.live.partition(":")[0] for line in lines if ":" in line.live[:30]}
    labelled = mean(any(label_match(matcher, label) for label in labels) for matcher in matchers)
    classes = all_concepts({name for line in lines if line.pieces for name in build_of(line.box)})
    # A link, a picture or a boolean needs no text of its own.
    shown = [each for each in request.fields if not each.terms & {"url", "image"} and "boolean" not in each.types]
    parts = sum(max(len(line.pieces), 1 + line.live.count(" – ")) for line in lines)
    asks = any("question" in field.terms for field in request.fields)
    return {
        "labelled fields": labelled if group.kind != "markup" and (len(matchers) > 1 or record.labels) else 0,
        "keys name the fields": labelled * (group.kind == "markup"),
        "classes name the fields": mean(bool(each.terms & classes) for each in request.fields),
        "too few parts": max(1 - parts / max(len(shown), 1), 0),
        "prices wanted and found": request.priced * priced,
        "prices wanted and absent": request.priced * (1 - max(priced, bool(record.labels) * labelled)),
        "prices unwanted": (not request.priced) * priced,
        "dates wanted and found": ("date" in kinds) * dated,
        "people wanted, and dated": ("person" in kinds) * dated,
        "text wanted and found": ("text" in kinds) * mean(each.landmarks.longest > 50 for each in sample),
        "questions wanted and found": asks * mean(each.lines[0].live.endswith(("?", "？")) for each in sample),
    }
