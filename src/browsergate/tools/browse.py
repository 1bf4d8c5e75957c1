"""The browser_open, browser_act and browser_close tools."""

from __future__ import annotations

import base64
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any

from pydantic import Field

from browsergate.browser.actions.schema import TYPING, Action
from browsergate.policy.urls import Url
from browsergate.runs.blocks import Block
from browsergate.scope.redaction import masked
from browsergate.tools.formats import UNTRUSTED
from browsergate.tools.options import VisitArguments, visit
from browsergate.tools.tool import Arguments, Paged, Tool

if TYPE_CHECKING:
    from browsergate.browser.session.registry import Session
    from browsergate.runs.run import Run
    from browsergate.tools.services import Services

# These give a text of their own, to which "nothing changed" would add nothing.
_REPORTING = ("find", "read", "extract", "console", "network", "evaluate")


class Open(VisitArguments):
    url: str

    def first_url(self) -> Url:
        return Url.parse(self.url)


class Act(Paged):
    session: str
    actions: list[Action] = Field(min_length=1, max_length=100)

    def for_audit(self) -> dict[str, Any]:
        """Masks typed text, which may be a password. A write's own record has the fields that it sent."""
        audited = super().for_audit()
        for action in audited["actions"]:
            for name in action.keys() & {"text", "old", "values"} if action["action"] in TYPING else ():
                action[name] = masked("".join(action[name]))
        return audited


class Close(Arguments):
    session: str


async def start_session(arguments: Open, run: Run, services: Services) -> Session:
    url = arguments.first_url()
    async with AsyncExitStack() as cleanup:
        await cleanup.enter_async_context(visit(arguments, [url], run, services))
        accept = arguments.session_options.accept_cookies
        return await services.sessions.open(run, url, accept_cookies=accept, cleanup=cleanup)


async def open_session(arguments: Open, run: Run, services: Services) -> None:
    session = await start_session(arguments, run, services)
    run.note(f"Session: {session.id}")
    report = await session.act(run, [Action(action="snapshot")])
    await run.emit(*(Block("text", outcome.text) for outcome in report.outcomes))
    for problem in report.problems:
        run.note(problem)
    if placeholders := await services.vault.placeholders(run.principal):
        run.note(f"Secrets that can be typed: {', '.join(placeholders[:20])}.")
    run.note(UNTRUSTED)
    if report.failure:
        raise report.failure


async def act(arguments: Act, run: Run, services: Services) -> None:
    session = services.sessions.get(run, arguments.session)
    run.spend.take("steps", len(arguments.actions))
    report = await session.act(run, arguments.actions)
    texts = [outcome.text for outcome in report.outcomes]
    if not (arguments.actions[-1].action in _REPORTING and report.changes == "Nothing changed."):
        texts.append(report.changes)
    pictures = (Block("jpeg", base64.b64encode(each.image).decode()) for each in report.outcomes if each.image)
    await run.emit(Block("text", "\n".join(filter(None, texts))), *pictures)
    for problem in report.problems:
        run.note(problem)
    run.note(UNTRUSTED)
    if report.failure:
        if left := len(arguments.actions) - len(report.outcomes):
            run.note(f"The last {left} of the {len(arguments.actions)} actions were not done.")
        raise report.failure


async def close(arguments: Close, run: Run, services: Services) -> None:
    session = services.sessions.get(run, arguments.session)
    await session.finish(run)
    run.trail.cleanup["session"] = "closed"
    await run.emit(Block("text", f"Closed {session.id}."))


BROWSER_OPEN = Tool(
    "browser_open",
    "Open a page to click and type in, when reading is not enough. Returns a session and a snapshot with refs.",
    Open,
    open_session,
)
BROWSER_ACT = Tool(
    "browser_act",
    "Run actions in order; returns what changed. Writes wait for a person's approval. Type {{secret:NAME}} or "
    "{{totp:NAME}} for a stored secret.",
    Act,
    act,
    destructive=True,
    follows=("browser_open",),
)
BROWSER_CLOSE = Tool("browser_close", "End a browser session.", Close, close, follows=("browser_open",))
