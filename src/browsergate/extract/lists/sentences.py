"""Proposes lists that are written out in sentences: "We run in Paris, Ohio and Tokyo", "Starter costs $9"."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby

from browsergate.extract.language import PRICE_WORDS, concepts, kind_of_place, names_a_place, names_a_plan, sums_in
from browsergate.extract.language.places import could_lie_in
from browsergate.extract.lists.records import STATUSES, Group, Record, fragment, lead_in
from browsergate.extract.page import ParsedPage, TextLine

_SENTENCE = re.compile(r"(?:(?<=[^A-Z\s][.!?])|(?<=[A-Z]{2}\.)) (?=[A-ZÀ-Ý])|; (?=[a-z]+ [a-z])")
_AND = r"and|or|&|und|oder|sowie|et|ou|y|e|en"
_SEPARATOR = re.compile(rf"(?:,(?!\d{{3}})|[;、，]| [·•|/])\s*(?:(?:{_AND}) )?(?![^()]{{0,60}}\))")
_LAST = re.compile(rf" (?:{_AND}) (?![^()]{{0,60}}\))")
# A name: capitalised words or a code, with a note in brackets.
_WORD = r"(?:[A-ZÀ-Ý][\w.+#'’-]*|[a-z]+(?:-[a-z]+)*-?\d\w*|[a-z]{2,3}-[a-z]+|i[A-Z]\w*)"
_NAME = rf"{_WORD}(?: (?:(?:de|of|am|del) )?(?:{_WORD}|\d[\w.]*)){{0,4}}(?: \([^()]{{1,40}}\))?"
_NAME_AT_END = re.compile(rf"(?<= ){_NAME}$")
_NAME_AT_START = re.compile(rf"(?:the )?({_NAME})")
# A few examples are not the list.
_PARTIAL = re.compile(r"\b(?:including|such as|and (?:\d+ |many )?(?:more|others?)|etc|e\.g|unter anderem)\b")
_BRACKETED = re.compile(r"(?<=[a-z]s) \(([A-Z][^(),]{1,40}(?:,[^(),]{1,40}){2,30})\)\.?$")
_INTRODUCED = re.compile(r"(?:\bin|:|\bis|\bfrom) (?:the )?((?:[A-ZÀ-Ý][\w.-]*,? ?){1,4}(?:\([^()]{1,30}\))?)")
_PLAN_NAME = re.compile(
    r"(?!(?:The|Our|A|An|All|Any|Each|Every|And|With|For|Der|Die|Das|Le|La|El) )"
    r"(?<![\w-])[A-ZÀ-Ý][\w+-]*(?: [A-ZÀ-Ý][\w+]*)?"
)
# "$15 a month for the Hatch plan", and "Atom is $5 a month".
_NAMED_AFTER = re.compile(rf"[a-z/ ]{{0,25}}(?: for| on|,) (?:the|our) ({_PLAN_NAME.pattern}) (?:plan|tier)\b")
_NAMED_FIRST = re.compile(
    rf"(?:^|[.;,] (?:and |while )?)({_PLAN_NAME.pattern})(?: [–—-]|:| is| costs| starts at| kostet| coûte| cuesta) $"
)
_NOT_PLAN_NAMES = PRICE_WORDS | {"addon", "plan", "support", "storage", "shipping", "everything"}
_MAX_SENTENCE = 1_500


def enumerations(page: ParsedPage, line: TextLine) -> Iterator[Group]:
    """The lists that one line writes out."""
    if line.style.chrome or line.style.quoted or line.style.heading:
        return
    if not ("," in line.live or _SEPARATOR.search(line.live) or _LAST.search(line.live)):
        return
    for sentence in _SENTENCE.split(line.live.removeprefix("A: ")):
        # "Three regions (Paris, Ohio, Tokyo)" lists them as a colon would.
        sentence = _BRACKETED.sub(r": \1", sentence)
        if len(sentence) > _MAX_SENTENCE or sentence.endswith("?") or _PARTIAL.search(sentence):
            continue
        for caption, names in _runs(sentence.rstrip(".!")):
            records = [Record([fragment(line, name)]) for name in _joined_places(names, sentence)]
            caption = caption or lead_in(page.outline.lines, line.index)
            yield Group("sentence", records, "sentence", "sentence", caption, line.headings, line.index, line.index + 1)


def lone_places(line: TextLine) -> Iterator[Group]:
    """The places that sentences name alone, as "We also have a region in Mumbai" does."""
    for sentence in _SENTENCE.split(line.live[:_MAX_SENTENCE]) if not (line.style.chrome or line.style.quoted) else ():
        found = [match[1].strip(" .,") for match in _INTRODUCED.finditer(sentence)]
        if len(found) == 1 and names_a_place(found[0]) and len(names_in(found[0])) == 1:
            rest = sentence.replace(found[0], "")
            if not any(map(names_a_place, re.findall(r"[A-ZÀ-Ý]\w+", rest))):
                records = [Record([fragment(line, found[0])])]
                yield Group("sentence", records, "lone place", "", rest, line.headings, line.index, line.index + 1)


def _runs(sentence: str) -> Iterator[tuple[str, list[str]]]:
    """Each run of names in a sentence, with the words around it."""
    label, colon, rest = sentence.partition(": ")
    parts = _split(rest if colon else sentence)
    short = all(0 < len(re.sub(r"\(.*\)", "", part).split()) <= 4 for part in parts)
    # In "Osaka and Lima are planned" the last words are about both.
    remarked = bool(parts) and concepts(parts[-1].partition("(")[0]) & STATUSES
    if len(parts) > 1 and short and (colon or (_NAME_AT_START.fullmatch(parts[0]) and not remarked)):
        yield (label if colon else ""), parts
        return
    parts = _split(sentence)
    at = 0
    while at < len(parts) - 1:
        opening = _NAME_AT_END.search(" " + parts[at])
        names, after, end = [opening[0]] if opening else [], "", at + 1
        while opening and end < len(parts) and not after and (name := _NAME_AT_START.match(parts[end])):
            names.append(name[1])
            after, end = parts[end][name.end() :], end + 1
        # "..., and Osaka is coming soon" starts a clause of its own.
        if len(names) > 2 and concepts(after) & {"upcoming", "retired"} and opening and opening.start() > 1:
            names, after = names[:-1], ""
        if opening and len(names) > 1:
            before = " ".join([*parts[:at], parts[at][: opening.start() - 1]])
            # With no verb before the names, it comes after them.
            after = after or ("".join(parts[end : end + 1]) if len(before.split()) < 3 else "")
            yield f"{before} {after}".strip(), names
        at = max(end - 1, at + 1) if after else end


def _split(text: str) -> list[str]:
    return [
        name.strip().removeprefix("the ")
        for part in _SEPARATOR.split(text)
        for name in _LAST.split(part)
        if name.strip()
    ]


def names_in(text: str) -> list[str]:
    """The items of a text that is a list and nothing else."""
    return _joined_places(_split(text), text)


def _joined_places(names: list[str], sentence: str) -> list[str]:
    """The names, with "Bosnia and Herzegovina" and "Sydney, Australia" as one each."""
    whole: list[str] = []
    for name in names:
        if whole and kind_of_place(both := f"{whole[-1]} and {name}") and both in sentence:
            whole[-1] = both
        else:
            whole.append(name)
    if len(whole) % 2:
        return whole
    pairs = [f"{inner}, {outer}" for inner, outer in zip(whole[::2], whole[1::2], strict=True)]
    # With commas alone, "Frankfurt, Ireland, Tokyo, Oregon" may well be four places.
    parted = len(pairs) == 1 or ", ".join(pairs) not in sentence
    nested = all(map(could_lie_in, whole[::2], whole[1::2])) and all(pair in sentence for pair in pairs)
    return pairs if parted and nested else whole


def written_plans(priced: Sequence[TextLine]) -> Iterator[Group]:
    """Plans that are only written out: "Starter costs $9 a month, and the Team plan is $49"."""
    for headings, section in groupby(priced, lambda line: line.headings):
        lines = [line for line in section if "respectively" not in line.live and line.tag != "li"]
        records = [record for line in lines for record in _priced_clauses(line)]
        # If the dearest amount has no name that could be read, the list would lack its top.
        if records and "name" in max(records, key=_largest_rate).labels:
            yield Group("sentence", records, "sentence", "sentence", "", headings, lines[0].index, lines[-1].index + 1)


def _largest_rate(record: Record) -> Decimal:
    price = record.lines["name" in record.labels].live
    recurs = "name" in record.labels or concepts(price) & {"month", "year"}
    return max((number.value for number in sums_in(price) if recurs), default=Decimal(0))


def _priced_clauses(line: TextLine) -> Iterator[Record]:
    """A record for each amount of a line. One that has a name is labelled as a table row would be."""
    text, at = line.live[:_MAX_SENTENCE], 0
    amounts, named = sums_in(text), None
    for number, following in zip(amounts, [*(each.start for each in amounts[1:]), len(text)], strict=False):
        before, after = text[at : number.start], _NAMED_AFTER.match(text, number.end)
        at = after.end() if after else number.end
        terms = re.split(r"[.;,] | and | while ", text[number.start : following])[0]
        price = fragment(line, " ".join([*before.split()[-1:], terms]))
        if name := after[1] if after else _name_before(before):
            named = Record([fragment(line, name), price], ["name", "price"])
            yield named
        elif named and ". " not in before:
            # "..., or $490 a year".
            named.lines, named.labels = [*named.lines, price], [*named.labels, "price"]
        else:
            yield Record([price], ["price"])


def _name_before(words: str) -> str | None:
    subject = _NAMED_FIRST.search(words, max(len(words) - 70, 0))
    if subject and concepts(subject[1]) and not concepts(subject[1]) & _NOT_PLAN_NAMES:
        return subject[1]
    clause = words.rpartition(". ")[2][-70:]
    for match in reversed(list(_PLAN_NAME.finditer(clause))):
        name = re.sub(r" (?:Plan|Tier)$", "", match[0])
        called_a_plan = name != match[0] or "plan" in concepts(clause[match.end() :].strip().partition(" ")[0])
        if (called_a_plan or names_a_plan(name)) and not concepts(name) <= {"plan", "price", "paid"}:
            return name
    return None
