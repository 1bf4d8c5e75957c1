"""The top rung: an agent brings the missing fields into view, and its pages are read like any others."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from browsergate.agents.missing_fields import describe_wanted
from browsergate.agents.prompts import prompt
from browsergate.content import Page
from browsergate.errors import ActionFailed, GateError, Halted, TooLarge
from browsergate.extract import Extraction, read_source
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scraping.crawl_stats import CrawlStats
from browsergate.scraping.findings import Findings
from browsergate.scraping.model_filling import fill_by_model
from browsergate.scraping.page_read import ReadOptions

if TYPE_CHECKING:
    from browsergate.browser.session.registry import Session, SessionRegistry
    from browsergate.vault import Vault

_TOOL = "browser_use_agent"
_MAX_STEPS = 12
_CONTROL = re.compile(
    r"""<(?:form|input|select|button|details)\b|\brole=["']?(?:tab|button|combobox)\b|\sonclick=|\sdata-[\w-]*toggle=""",
    re.IGNORECASE,
)


class AgentEntryPoints:
    """The places where acting might show more than reading did."""

    def __init__(self) -> None:
        # Pages that the caller named, and that stand behind a login or a consent wall.
        self.walls: list[Url] = []
        self.others: list[str] = []

    def notice(self, page: Page) -> None:
        if _CONTROL.search(page.html):
            self.others.append(page.url)

    def likeliest(self, so_far: Extraction) -> Url | None:
        """A wall before a page that could be read, and of those the one with the best passage."""
        if self.walls:
            return self.walls[0]
        best = (passage.url for each in so_far.missing for passage in each.passages if passage.url in self.others)
        address = next(best, None) or next(iter(self.others), None)
        return Url.parse(address) if address else None


class AgentRung:
    """One for a call. Its sites take turns, since a call has one session at a time."""

    def __init__(
        self, sessions: Callable[[], SessionRegistry], vault: Callable[[], Vault], read_options: ReadOptions
    ) -> None:
        self._sessions, self._vault, self._accept_cookies = sessions, vault, read_options.accept_cookies
        self._turn = asyncio.Lock()

    async def climb(
        self, run: Run, findings: Findings, so_far: Extraction, doors: AgentEntryPoints, tally: CrawlStats
    ) -> Extraction:
        """Whatever goes wrong, what was found before stands."""
        from browsergate.agents.agent import Agent
        from browsergate.agents.loop import AgentTask

        start, objection = doors.likeliest(so_far), self._objection(run)
        if objection or start is None:
            run.note(f"No agent was started: {objection or 'no page had a form, tab or login for it to use.'}")
            return so_far
        try:
            agent = await Agent.prepare(run, "snapshots")
        except GateError as error:
            run.note(f"No agent was started. {error.text}")
            return so_far
        # A click can switch a page to other terms, such as yearly prices, which must not replace what it showed.
        await findings.keep()
        reader = _Reader(run, findings, tally)
        errand = f"{prompt('errand')}\n{describe_wanted(findings.target, so_far.missing)}"
        async with self._turn:
            task = AgentTask(errand, _MAX_STEPS, start, self._accept_cookies, reader.has_everything)
            account = await agent.carry_out(task, self._sessions())
        if isinstance(account.failure, Halted):
            raise account.failure
        stopped = f" It was stopped. {account.failure.text}" if account.failure else ""
        run.note(f"Rung: agent, from {start.href}. Steps: {len(account.steps)}.{stopped}")
        if account.failure and not tally.pages:
            tally.failures.insert(0, account.failure)
        result = await findings.result()
        # Its model has seen these pages already, so nothing goes anywhere new.
        return await fill_by_model(run, findings, result) if reader.seen else result

    def _objection(self, run: Run) -> str | None:
        """What may be read with a grant or a profile may not therefore be acted on with it."""
        permit = run.permit
        if not permit.covers(_TOOL):
            rule = next(terms.rule for terms in permit.terms if not terms.grant.covers(_TOOL))
            return (
                f"{rule} does not allow one. In its place, these lines would:\n"
                f'[[grant]]\nwho = ["{run.principal.name}"]\ntools = ["{permit.tool}", "{_TOOL}"]\n'
                f'domains = ["{permit.site or "*"}"]'
            )
        profile = self._vault().attached(run.scope)
        if profile and not profile.allows(_TOOL):
            return f"{profile} may not be used by {_TOOL}."
        return None


class _Reader:
    def __init__(self, run: Run, findings: Findings, tally: CrawlStats) -> None:
        self._run, self._findings, self._tally = run, findings, tally
        self.seen: set[tuple[str, str]] = set()

    async def has_everything(self, session: Session) -> bool:
        try:
            page = await session.page(keep_tree=read_source)
        except (ActionFailed, TooLarge):
            return False
        if page.wall or (page.url, page.markdown) in self.seen:
            return False
        self.seen.add((page.url, page.markdown))
        self._tally.rungs["agent"] += 1
        self._run.record("page", url=page.url, rung="agent")
        await self._findings.add(page)
        return not (await self._findings.result()).missing
