"""Audit entries as the story of a run, in words and in order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from browsergate.console.rendering import brief, duration, usd

Facts = Mapping[str, Any]
Tone = Literal["plain", "good", "warn", "bad", "fetch", "render", "browser", "agent"]

_BOOKKEEPING = ("chain", "seq", "previous", "hash", "run", "kind", "at", "tenant", "principal", "event", "ms")
# Each is told in another place: by its ruling, or among the run's values.
_TOLD_ELSEWHERE = ("approval", "evidence", "extracted")
_RULINGS: dict[str, Tone] = {"approved": "good", "denied": "bad"}
_REACHES = {"session": "for the session", "always": "as a lasting rule"}


class Line(NamedTuple):
    label: str
    text: str
    detail: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Moment:
    at: float
    run: str
    line: Line
    # The entry's kind or the event's name.
    kind: str
    picture: str | None = None
    approval: str | None = None


def of(entries: Sequence[Facts]) -> list[Moment]:
    by_run: dict[str, list[Facts]] = {}
    for entry in entries:
        by_run.setdefault(entry["run"], []).append(entry)
    return sorted((moment for run in by_run.values() for moment in _moments(run)), key=lambda moment: moment.at)


def steps(moments: Sequence[Moment]) -> list[list[Moment]]:
    """What happened up to each picture. The last step may have none."""
    grouped: list[list[Moment]] = [[]]
    for moment in moments:
        if moment.kind not in ("intent", "outcome", "spend") or moment.line.tone == "bad":
            grouped[-1].append(moment)
        if moment.picture:
            grouped.append([])
    return [step for step in grouped if step]


def _moments(entries: Sequence[Facts]) -> Iterator[Moment]:
    run, clock = entries[0]["run"], _WallClock(entries)
    for entry in entries:
        at, kind = _at(entry), entry["kind"]
        for event in entry.get("events", ()):
            happened = min(clock.time_of(event), at)
            if event["event"] not in _TOLD_ELSEWHERE:
                yield Moment(happened, run, _event(event), event["event"])
        if kind == "outcome":
            yield from (Moment(at, run, line, part) for part, line in _ending(entry))
        elif kind != "events":
            picture = entry["sha256"] if kind == "picture" else entry.get("question", {}).get("picture")
            yield Moment(at, run, _entry(entry), kind, picture, entry["approval"] if kind == "question" else None)


class _WallClock:
    """Events are timed by the run's clock, which stands still while a person decides or drives."""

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


def _entry(entry: Facts) -> Line:
    match entry:
        case {"kind": "intent"}:
            return Line("Allowed", f"{entry['tool']}, by {entry['rule']}", tone="good")
        case {"kind": "refusal"}:
            return Line("Refused", f"{entry['tool']}, by {entry['rule']}", entry["error"], "bad")
        case {"kind": "question", "question": question}:
            return Line("Held", question["summary"], question["cause"] and f"Caused by {question['cause']}", "warn")
        case {"kind": "ruling", "state": state}:
            text = _joined(entry["by"] and f"by {entry['by']}", _REACHES.get(entry["reach"]))
            reason = entry["reason"] or ""
            return Line(state.capitalize(), text or reason, text and reason, _RULINGS.get(state, "warn"))
        case {"kind": "write"}:
            cleared = "Approved" if entry["approval"] else f"Allowed by {entry['rule']}"
            return Line("Sent", f"{entry['method']} {entry['url']}", f"{cleared}; caused by {entry['cause']}", "good")
        case {"kind": "unsent"}:
            return Line("Not sent", entry["request"], "The page gave the request up.", "warn")
        case {"kind": "picture"}:
            return Line("Picture", entry["page"])
        case {"kind": "takeover"}:
            return Line("Taken over", f"by {entry['by']}", tone="warn")
        case {"kind": "handback"}:
            return Line("Handed back", f"by {entry['by']}")
        case {"kind": "session_stopped"}:
            return Line("Stopped", f"by {entry['by']}", tone="bad")
        case {"kind": "session_closed"}:
            return Line("Closed", f"session {entry['session']}")
    return _as_it_is(entry["kind"], entry)


def _event(event: Facts) -> Line:
    match event:
        case {"event": "page", "error": error}:
            return Line("Failed", event["url"], error, "bad")
        case {"event": "page", "rung": rung}:
            return Line(rung.capitalize(), event["url"], event.get("reason") or "", rung)
        case {"event": "action"}:
            return Line("Action", event["description"], tone="browser")
        case {"event": "step"}:
            return Line(f"Step {event['number']}", ", ".join(event["actions"]) or "no action", event["url"], "agent")
        case {"event": "model"}:
            tone: Tone = "bad" if "error" in event else "plain"
            return Line("Model", f"{event['model']}, {usd(event['usd'])}", event.get("error", ""), tone)
        case {"event": "dropped"}:
            return Line("Dropped", ", ".join(event["requests"]), "Background writes, never sent.", "warn")
        case {"event": "retry"}:
            return Line("Retry", event["url"], f"After {event['after_seconds']:g} s.", "warn")
    return _as_it_is(event["event"], event)


def _ending(entry: Facts) -> Iterator[tuple[str, Line]]:
    for each in entry.get("blocked", ()):
        yield "blocked", Line("Blocked", each["site"], f"{each['reason']} ({each['rule']})", "bad")
    for site in dict.fromkeys(each["site"] for each in entry.get("sites", ()) if each["reported"]):
        yield "reported", Line("Reported", site, "Outside the grant, which is report-only.", "warn")
    if spend := entry.get("spend"):
        counts = (f"{spend[unit]:g} {unit[:-1] if spend[unit] == 1 else unit}" for unit in ("pages", "steps"))
        yield "spend", Line("Spend", _joined(*counts, usd(spend["usd"]), duration(spend["seconds"])))
    if isinstance(cleanup := entry.get("cleanup"), dict):
        yield "cleanup", Line("Cleanup", "; ".join(f"{what}: {how}" for what, how in cleanup.items()))
    tone: Tone = "good" if entry["outcome"] == "ok" else "bad"
    yield "outcome", Line("Ended", entry["outcome"], entry.get("error") or "", tone)


def _as_it_is(name: str, facts: Facts) -> Line:
    told = (f"{key}: {brief(value)}" for key, value in facts.items() if key not in _BOOKKEEPING and value is not None)
    return Line(name.replace("_", " ").capitalize(), _joined(*told))


def _joined(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))


def _at(entry: Facts) -> float:
    return datetime.fromisoformat(entry["at"]).timestamp()
