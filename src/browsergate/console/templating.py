"""Renders the console's templates, and formats times, money and untrusted text for them."""

import json
import time
from datetime import UTC, datetime
from typing import Any, Literal

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse, Response

from browsergate.approvals.questions import one_line

Tone = Literal["plain", "good", "warn", "bad", "fetch", "render", "browser", "agent"]


def render(template: str, status: int, **values: Any) -> Response:
    text = _TEMPLATES.get_template(template).render(values)
    # A page's text may hold half a surrogate pair.
    return HTMLResponse(text.encode(errors="replace"), status)


def download(text: str, name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(text.encode(errors="replace"), headers=headers, media_type=media_type)


def moment(seconds: float, form: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime(form)


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{max(seconds, 0) * 1000:.0f} ms"
    if seconds < 10:
        return f"{seconds:.1f} s"
    for limit, size, unit in ((90, 1, "s"), (5400, 60, "min"), (172_800, 3600, "h")):
        if seconds < limit:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds / 86_400:.0f} days"


def relative(seconds: float) -> str:
    ahead = seconds - time.time()
    if -10 < ahead < 1:
        return "just now"
    return f"in {duration(ahead)}" if ahead > 0 else f"{duration(-ahead)} ago"


def usd(amount: float) -> str:
    return f"${amount:,.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def brief(value: object) -> str:
    """Shortens a value to one line, and spells out the characters that could reorder or hide text."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return one_line(text if len(text) <= 2000 else f"{text[:2000]}…")


def lines(text: str) -> str:
    """Like `brief`, but keeps the line breaks of a message."""
    return "\n".join(map(brief, text.split("\n")[:50]))


def outcome_label(outcome: str, stopped_early: bool) -> tuple[str, Tone]:
    if outcome == "ok":
        return ("ok, stopped early", "warn") if stopped_early else ("ok", "good")
    tones: dict[str, Tone] = {"running": "warn", "approval_required": "warn", "cancelled": "plain"}
    return outcome, tones.get(outcome, "bad")


def count(amount: float) -> str:
    return f"{amount:,.0f}"


def sentence(text: object) -> str:
    return str(text)[:1].upper() + str(text)[1:]


_TEMPLATES = Environment(
    loader=PackageLoader("browsergate.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_FILTERS = moment, duration, relative, usd, count, brief, lines, sentence, one_line
_TEMPLATES.filters |= {each.__name__: each for each in _FILTERS}
_TEMPLATES.globals |= {"now": time.time, "outcome_label": outcome_label}
