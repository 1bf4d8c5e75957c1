"""Tracks this process's sessions: their owners, the limit on their number, and closing them when idle."""

import asyncio
import secrets
import time
from contextlib import AsyncExitStack, suppress

from cachetools import LRUCache

from browsergate.browser.browsers import Browsers
from browsergate.browser.page import CdpError
from browsergate.browser.session.recording import Recording
from browsergate.browser.session.session import Session, SessionReport, ended
from browsergate.browser.session_browser import SessionBrowser
from browsergate.browser.tasks import BackgroundTasks
from browsergate.errors import BudgetExceeded, NotFound, RenderFailed
from browsergate.policy.grants import Principal
from browsergate.policy.urls import Url
from browsergate.runs.repositories import Repositories
from browsergate.runs.run import Run
from browsergate.vault.vault import Vault

__all__ = ["Session", "SessionRegistry", "SessionReport"]

_START_SECONDS = 90
_MAX_END_REASONS = 1000
_WATCH_SECONDS = 0.25
_PROBE_SECONDS = 2


class SessionRegistry:
    def __init__(self, browsers: Browsers, vault: Vault, repositories: Repositories) -> None:
        self._browsers, self._vault, self._repositories = browsers, vault, repositories
        # Those that are starting or closing too, since they hold a browser.
        self._all: dict[str, Session] = {}
        self._ready: set[str] = set()
        # Why the latest sessions ended, by tenant, owner and id.
        self._end_reasons: LRUCache[tuple[str, str, str], str] = LRUCache(_MAX_END_REASONS)
        self._tasks = BackgroundTasks()

    @property
    def live(self) -> list[Session]:
        return [session for session in self._all.values() if session.id in self._ready and not session.closed]

    async def open(
        self, run: Run, url: Url | None, *, accept_cookies: bool = False, cleanup: AsyncExitStack | None = None
    ) -> Session:
        """Opens a session, which takes ownership of `cleanup` and unwinds it last."""
        self._check_session_limit(run)
        if url:
            run.scope.check(url.site)
            run.spend.take("pages")
        session = Session(f"s_{secrets.token_hex(6)}", run, self._vault)
        self._all[session.id], run.trail.session = session, session.id
        session.resources.push_async_callback(self._forget, session, run)
        if cleanup:
            session.resources.push_async_exit(cleanup.pop_all())
        try:
            browser = await self._start(session, run)
            if url:
                await session.load(run, url, accept_cookies=accept_cookies)
        except BaseException:
            run.trail.session = None
            await session.close()
            raise
        self._ready.add(session.id)
        watcher = self._tasks.spawn(self._watch(session, browser))
        session.resources.callback(watcher.cancel)
        return session

    def get(self, run: Run, id: str) -> Session:
        """Attaches the run to the session. Another caller's session looks like none."""
        session = self._all.get(id.strip())
        if session and _is_same_caller(session.principal, run.principal) and session.closed:
            raise ended(session.id, session.end_reason)
        if (reason := self._end_reasons.get((run.principal.tenant, run.principal.name, id.strip()))) is not None:
            raise ended(id.strip(), reason)
        if session is None or session not in self.live or not _is_same_caller(session.principal, run.principal):
            raise NotFound(f"there is no session {id[:40]!r}, or its server has stopped. Open one with browser_open.")
        run.attach(session.scope, session.id)
        return session

    def recording(self, principal: Principal, id: str) -> Recording | None:
        """What a caller's session has done so far. None once it has closed, when the store has it."""
        session = self._all.get(id)
        return session.current_recording() if session and _is_same_caller(session.principal, principal) else None

    async def close_all(self) -> None:
        await asyncio.gather(*(session.close() for session in list(self._all.values())), return_exceptions=True)

    async def aclose(self) -> None:
        await self.close_all()
        await self._tasks.cancel()

    def _check_session_limit(self, run: Run) -> None:
        own = [
            each.id for each in self._all.values() if _is_same_caller(each.principal, run.principal) and not each.closed
        ]
        if len(own) >= (most := run.permit.budget.sessions):
            raise BudgetExceeded(
                f"{run.principal.name} may have {most} sessions open (budget.sessions of {run.permit.rule})."
                + (f" Close one with browser_close: {', '.join(own)}." if own else "")
            )

    async def _start(self, session: Session, run: Run) -> SessionBrowser:
        try:
            async with asyncio.timeout(_START_SECONDS):
                browser = await session.resources.enter_async_context(self._browsers.dedicated(run))
                await session.start(browser)
        except (CdpError, TimeoutError) as error:
            cause = str(error).partition("\n")[0][:200] or "it does not answer"
            raise RenderFailed(f"the browser did not start a session ({cause}). Try again.") from None
        return browser

    async def _watch(self, session: Session, browser: SessionBrowser) -> None:
        idle, gone = self._browsers.settings.idle_seconds, asyncio.Event()

        def on_gone(_: object) -> None:
            gone.set()

        async def probe() -> None:
            while await browser.is_alive():
                await asyncio.sleep(_PROBE_SECONDS)
            gone.set()

        browser.browser.on("disconnected", on_gone)
        probing = self._tasks.spawn(probe())
        try:
            while not (gone.is_set() or session.scope.halted()) and (session.busy or time.time() < session.used + idle):
                with suppress(TimeoutError):
                    await asyncio.wait_for(gone.wait(), _WATCH_SECONDS)
        finally:
            probing.cancel()
            browser.browser.remove_listener("disconnected", on_gone)
        if halt := session.scope.halted():
            session.begin_closing(f", because {halt}.")
        else:
            cause = "its browser crashed" if gone.is_set() else f"it was idle for {idle:g} s"
            session.begin_closing(f", because {cause}. Open another with browser_open.")

    async def _forget(self, session: Session, opener: Run) -> None:
        try:
            if session.id in self._ready:
                await session.save_recording()
        finally:
            del self._all[session.id]
            self._end_reasons[session.principal.tenant, session.principal.name, session.id] = session.end_reason
        if session.id in self._ready:
            self._ready.remove(session.id)
            await opener.audit("session_closed", session=session.id)


def _is_same_caller(one: Principal, other: Principal) -> bool:
    return (one.name, one.tenant) == (other.name, other.tenant)
