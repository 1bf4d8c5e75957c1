"""The name of each place, apart from its number, its status and its group."""

import re
from collections.abc import Iterator
from dataclasses import replace

from browsergate.extract.language.places import kind_of_place, names_a_place
from browsergate.extract.language.vocabulary import concepts
from browsergate.extract.sources.enumerations import names_in
from browsergate.extract.sources.lists import DASH
from browsergate.extract.sources.records import STANDING, Record, Series

_NOTE = re.compile(r" ?[(\[（][^()\[\]（）]{1,40}[)\]）]$")
_NUMBERED = re.compile(r"^\d\d?[.)] ")
# A list's last item may only say that it goes on.
_OTHERS = re.compile(r"[\W\d]*(?:and )?(?:many |\d+ )?(?:more|others?|additional|weitere)\b", re.IGNORECASE)
_YEAR = re.compile(r"20\d\d")
_REMARKS = STANDING | {"badge", "available", "default"}


def tidied(series: Series) -> Series:
    """The series with one record for each place, named without remarks."""
    # Where others say "available", a bare year is one to come.
    live = any(concepts(_state_of(record)) & {"available", "yes"} for record in series.records)
    records = [record for record in series.records if not (live and _YEAR.fullmatch(_state_of(record)))]
    records = [record for record in records if not (record.lines and "disabled" in record.lines[0].classes)]
    return replace(series, records=[place for record in records for place in _places_of(record)])


def _state_of(record: Record) -> str:
    """What its status column says, or the remark after its name."""
    cells = (cell.text for cell in record.cells if cell.label and concepts(cell.label) <= {"available", "availability"})
    return next(cells, "".join(re.split(r" [–—-] |: | \(", record.name.text if record.name else "")[1:]).rstrip(")"))


def _places_of(record: Record) -> Iterator[Record]:
    """The place that a record names, without remarks; or each place of a group such as "Europe: Oslo, Rome"."""
    name = record.name
    if not name or name.text.endswith("?") or (_OTHERS.match(name.text) and not names_a_place(name.text)):
        return
    whole = record.lines[0].live if len(record.lines) == 1 else name.text
    head, *rest = DASH.split(whole, maxsplit=1)
    members = names_in(rest[0]) if rest else []
    known = sum(map(names_a_place, members))
    groups = kind_of_place(head) in ("area", "country") or not names_a_place(head)
    if known and 2 * known >= len(members) and groups and (len(members) > 1 or f"{head}:" in whole):
        if "no" not in concepts(head):
            marks = [replace(name, label="status", text=head)]
            yield from (Record(replace(name, text=member), marks) for member in members)
        return
    text = DASH.split(name.text)[0] if rest and not known else name.text
    place = replace(record, name=replace(name, text=_without_remark(_NUMBERED.sub("", text))))
    place.standing = record.standing
    yield place


def _without_remark(name: str) -> str:
    note = _NOTE.search(name, max(len(name) - 50, 0))
    if note and concepts(note[0]) & _REMARKS and not names_a_place(note[0]):
        return name[: note.start()] or name
    parts = name.split()
    for keep in range(max(len(parts) - 3, 1), len(parts)):
        if (said := concepts(" ".join(parts[keep:]))) and said <= _REMARKS:
            return " ".join(parts[:keep])
    return name
