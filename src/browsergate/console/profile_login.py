"""Lets a person sign in by taking over a session in the console, on a machine with no screen."""

import asyncio
import time
from contextlib import suppress
from typing import Self

from browsergate.browser.headed_login import LoginState, stored_state
from browsergate.browser.page import CdpError, NetworkRequest
from browsergate.browser.session.registry import Session
from browsergate.errors import BY_CODE, BackendFailed, GateError, Halted
from browsergate.gateway.gateway import Gateway
from browsergate.live.session_directory import SessionDirectory
from browsergate.policy.grants import LOCAL
from browsergate.policy.urls import Url
from browsergate.vault import StorageState

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 1800
_HARVEST_SECONDS = 60


class ProfileLogin:
    def __init__(self, session: Session, start: Url) -> None:
        self.session = session
        self._context = session.driver.page.context
        self._initial = StorageState()
        self._visited = {start.site: None}
        self._visit(session.driver.url)
        self._context.on("request", self._on_request)

    @classmethod
    async def open(cls, gateway: Gateway, url: Url) -> Self:
        """Opens the login page by an ordinary call, so that the policy and the audit log apply."""
        reply = await gateway.call(LOCAL, "browser_open", {"url": url.href})
        if not (live := gateway.services.sessions.live):
            code, _, cause = (reply.error or "").partition(": ")
            raise BY_CODE.get(code, BackendFailed)(cause or "the page took too long to open. Try again.")
        login = cls(live[0], url)
        login._initial = await login._stored()
        # A link to its page must not be given before the console can find it.
        while not live[0].closed and not await SessionDirectory(gateway.repositories).with_ids([live[0].id]):
            await asyncio.sleep(_POLL_SECONDS)
        return login

    async def harvest(self) -> LoginState:
        """Waits until the person has handed back, and returns what the browser stored."""
        session, deadline = self.session, time.monotonic() + _PATIENCE_SECONDS
        while not session.takeover.times_handed_back and not session.closed and time.monotonic() < deadline:
            session.used = time.time()
            await asyncio.sleep(_POLL_SECONDS)
        if session.closed or not session.takeover.times_handed_back:
            raise Halted("the session ended before it was handed back, and nothing was saved.")
        return LoginState(await self._stored(), tuple(self._visited), self._initial)

    async def _stored(self) -> StorageState:
        try:
            return await asyncio.wait_for(stored_state(self._context), _HARVEST_SECONDS)
        except (CdpError, TimeoutError):
            raise BackendFailed("cannot read what the browser stored. Try browsergate profiles import.") from None

    def _on_request(self, request: NetworkRequest) -> None:
        if request.is_main_navigation:
            self._visit(request.url)

    def _visit(self, address: str) -> None:
        with suppress(GateError):
            self._visited[Url.parse(address).site] = None
