"""Turns a run's audit entries into the rows of its timeline and the steps of its replay."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from browsergate.console.templating import Tone, brief, duration, outcome_label, usd

Facts = Mapping[str, Any]

_BOOKKEEPING = ("chain", "seq", "previous", "hash", "run", "kind", "at", "tenant", "principal", "event", "ms")
# Each is told in another place: by its ruling, or among the run's values.
_TOLD_ELSEWHERE = ("approval", "evidence", "extracted")
_RULINGS: dict[str, Tone] = {"approved": "good", "denied": "bad"}
_REACHES = {"session": "for the session", "always": "as a lasting rule", "read": "as a read, for good"}


class TimelineRow(NamedTuple):
    label: str
    text: str
    detail: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class TimelineEvent:
    at: float
    run: str
    line: TimelineRow
    # The entry's kind or the event's name.
    kind: str
    picture: str | None = None
    approval: str | None = None


def of(entries: Sequence[Facts]) -> list[TimelineEvent]:
    by_run: dict[str, list[Facts]] = {}
    for entry in entries:
        by_run.setdefault(entry["run"], []).append(entry)
    return sorted((moment for run in by_run.values() for moment in _moments(run)), key=lambda moment: moment.at)


def steps(moments: Sequence[TimelineEvent]) -> list[list[TimelineEvent]]:
    """Groups the timeline into steps that each end with a screenshot. The last step may have none."""
    grouped: list[list[TimelineEvent]] = [[]]
    for moment in moments:
        if moment.kind not in ("intent", "outcome", "spend") or moment.line.tone == "bad":
            grouped[-1].append(moment)
        if moment.picture:
            grouped.append([])
    return [step for step in grouped if step]


def _moments(entries: Sequence[Facts]) -> Iterator[TimelineEvent]:
    run, clock = entries[0]["run"], _WallClock(entries)
    asked = {entry["approval"]: entry["question"]["summary"] for entry in entries if entry["kind"] == "question"}
    for entry in entries:
        at, kind = _at(entry), entry["kind"]
        for event in entry.get("events", ()):
            happened = min(clock.time_of(event), at)
            if event["event"] not in _TOLD_ELSEWHERE:
                yield TimelineEvent(happened, run, _event(event), event["event"])
        if kind == "outcome":
            yield from (TimelineEvent(at, run, line, part) for part, line in _ending(entry))
        elif kind != "events":
            picture = entry["sha256"] if kind == "picture" else entry.get("question", {}).get("picture")
            yield TimelineEvent(
                at, run, _entry(entry, asked), kind, picture, entry["approval"] if kind == "question" else None
            )


class _WallClock:
    """Converts event times to wall time.

    Events are timed by the run's clock, which pauses while a person decides or drives.
    """

    def __init__(self, entries: Sequence[Facts]) -> None:
        self._zero = _at(entries[0])
        self._rulings = {entry["approval"]: _at(entry) for entry in entries if entry["kind"] == "ruling"}
        taken, back = ([_at(entry) for entry in entries if entry["kind"] == kind] for kind in ("takeover", "handback"))
        self._driven = list(zip(taken, back, strict=False))

    def time_of(self, event: Facts) -> float:
        """Events must be given in order."""
        by_run: float = self._zero + event["ms"] / 1000
        at = by_run
        if event["event"] == "approval":
            at = max(at, self._rulings.get(event["approval"], at))
        elif event["event"] == "action":
            at = next((back + 0.001 for taken, back in self._driven if taken < at <= back), at)
        self._zero += at - by_run
        return at


def _entry(entry: Facts, asked: Mapping[str, str]) -> TimelineRow:
    """`asked` has the summary of each approval request, by its id."""
    match entry:
        case {"kind": "damaged"}:
            return TimelineRow("Damaged", f"entry {entry['seq']} of chain {entry['chain']} was changed", tone="bad")
        case {"kind": "intent"}:
            return TimelineRow("Allowed", f"{entry['tool']}, by {entry['rule']}", tone="good")
        case {"kind": "refusal"}:
            return TimelineRow("Refused", f"{entry['tool']}, by {entry['rule']}", entry["error"], "bad")
        case {"kind": "question", "question": question}:
            return TimelineRow(
                "Held", question["summary"], question["cause"] and f"Caused by {question['cause']}", "warn"
            )
        case {"kind": "ruling", "state": state}:
            text = _joined(
                asked.get(entry["approval"]), entry["by"] and f"by {entry['by']}", _REACHES.get(entry["reach"])
            )
            return TimelineRow(state.capitalize(), text, entry["reason"] or "", _RULINGS.get(state, "warn"))
        case {"kind": "write"}:
            cleared = "Approved" if entry["approval"] else f"Allowed by {entry['rule']}"
            return TimelineRow(
                "Sent", f"{entry['method']} {entry['url']}", f"{cleared}; caused by {entry['cause']}", "good"
            )
        case {"kind": "unsent"}:
            return TimelineRow("Not sent", entry["request"], "The page gave the request up.", "warn")
        case {"kind": "picture"}:
            return TimelineRow("Picture", entry["page"])
        case {"kind": "takeover"}:
            return TimelineRow("Taken over", f"by {entry['by']}", tone="warn")
        case {"kind": "handback"}:
            return TimelineRow("Handed back", f"by {entry['by']}")
        case {"kind": "session_stopped"}:
            return TimelineRow("Stopped", f"by {entry['by']}", tone="bad")
        case {"kind": "session_closed"}:
            return TimelineRow("Closed", f"session {entry['session']}")
    return _as_it_is(entry["kind"], entry)


def _event(event: Facts) -> TimelineRow:
    match event:
        case {"event": "page", "error": error}:
            return TimelineRow("Failed", event["url"], error, "bad")
        case {"event": "page", "rung": rung}:
            return TimelineRow(rung.capitalize(), event["url"], event.get("reason") or "", rung)
        case {"event": "action"}:
            return TimelineRow("Action", event["description"], tone="browser")
        case {"event": "step"}:
            return TimelineRow(
                f"Step {event['number']}", ", ".join(event["actions"]) or "no action", event["url"], "agent"
            )
        case {"event": "model"}:
            tone: Tone = "bad" if "error" in event else "plain"
            return TimelineRow("Model", f"{event['model']}, {usd(event['usd'])}", event.get("error", ""), tone)
        case {"event": "dropped"}:
            return TimelineRow("Dropped", ", ".join(event["requests"]), "Background writes, never sent.", "warn")
        case {"event": "retry"}:
            return TimelineRow("Retry", event["url"], f"After {event['after_seconds']:g} s.", "warn")
    return _as_it_is(event["event"], event)


def _ending(entry: Facts) -> Iterator[tuple[str, TimelineRow]]:
    for each in entry.get("blocked", ()):
        yield "blocked", TimelineRow("Blocked", each["site"], f"{each['reason']} ({each['rule']})", "bad")
    for site in dict.fromkeys(each["site"] for each in entry.get("sites", ()) if each["reported"]):
        yield "reported", TimelineRow("Reported", site, "Outside the grant, which is report-only.", "warn")
    if spend := entry.get("spend"):
        counts = (f"{spend[unit]:g} {unit[:-1] if spend[unit] == 1 else unit}" for unit in ("pages", "steps"))
        yield "spend", TimelineRow("Spend", _joined(*counts, usd(spend["usd"]), duration(spend["seconds"])))
    if isinstance(cleanup := entry.get("cleanup"), dict):
        yield "cleanup", TimelineRow("Cleanup", "; ".join(f"{what}: {how}" for what, how in cleanup.items()))
    label, tone = outcome_label(entry["outcome"], entry.get("stopped_early", False))
    yield "outcome", TimelineRow("Ended", label, entry.get("error") or "", tone)


def _as_it_is(name: str, facts: Facts) -> TimelineRow:
    told = (f"{key}: {brief(value)}" for key, value in facts.items() if key not in _BOOKKEEPING and value is not None)
    return TimelineRow(name.replace("_", " ").capitalize(), _joined(*told))


def _joined(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))


def _at(entry: Facts) -> float:
    return datetime.fromisoformat(entry["at"]).timestamp()
