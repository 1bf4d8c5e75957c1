"""Streams screenshots of one session while someone watches, and forwards the input of a person who takes it over."""

import asyncio
import time
from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from browsergate.browser.actions import Action
from browsergate.browser.session.registry import Session
from browsergate.browser.session.takeover import Controls
from browsergate.browser.tasks import BackgroundTasks
from browsergate.errors import GateError
from browsergate.live import input_encryption
from browsergate.live.session_directory import LiveSession, SessionDirectory, frame_context
from browsergate.runs.repositories import Repositories
from browsergate.runs.run_status import request_cancel
from browsergate.store.queries import live_sessions

_WATCHING_SECONDS = 0.5
_DRIVING_SECONDS = 0.12
_INPUT_SECONDS = 0.04
_FRAME_SECONDS = 5


class Screencast:
    def __init__(self, repositories: Repositories, session: Session) -> None:
        self.session = session
        self._repositories, self._store, self._directory = (
            repositories,
            repositories.store,
            SessionDirectory(repositories),
        )
        self._key = X25519PrivateKey.generate()
        self._tasks = BackgroundTasks()
        self._stream_task: asyncio.Task[None] | None = None
        self._takeover_task: asyncio.Task[None] | None = None
        self._driver: str | None = None
        self._requested: LiveSession

    async def announce(self) -> None:
        session, opener = self.session, self.session.takeover.opener
        permit = session.scope.permit
        row = {
            "id": session.id,
            "owner": session.principal.name,
            "tenant": session.principal.tenant,
            "writer": self._repositories.heartbeat.id,
            "run": opener.id,
            "tool": opener.tool,
            "opened": session.opened,
            "approvers": permit.grant.approvers,
            "self_approval": permit.self_approval,
            "key": self._key.public_key().public_bytes_raw(),
            "page": self._page,
            "private": session.scope.signed_in,
        }
        await self._store.write(live_sessions.insert, row)

    async def apply(self, requested: LiveSession) -> None:
        self._requested = requested
        if requested.stopped_by:
            # Closed first, or the end of a take-over would count as a hand-back.
            reason = f", because {requested.stopped_by} stopped it. Do not start the task again unless the user asks."
            self.session.begin_closing(reason)
            await self._tasks.cancel()
            await request_cancel(self._repositories, self.session.takeover.run.id)
            return
        if requested.claimant and _is_idle(self._takeover_task):
            self._takeover_task = self._tasks.spawn(self._run_takeover(requested.claimant))
        if requested.is_watched and _is_idle(self._stream_task):
            self._stream_task = self._tasks.spawn(self._stream())
        if requested.page != self._page and not self._driver:
            await self._directory.update(requested.id, page=self._page)

    async def end(self) -> None:
        await self._tasks.cancel()
        await self._store.write(live_sessions.delete, self.session.id)

    @property
    def _page(self) -> str:
        # A form may put what a person types in the query.
        address = self.session.driver.url.partition("?")[0] if self._driver else self.session.driver.url
        return str(self.session.scope.redactor.redact(address))[:2000]

    async def _stream(self) -> None:
        shown: object = None
        while self._requested.is_watched:
            driver = self._driver
            with suppress(GateError, TimeoutError):
                frame = await asyncio.wait_for(self.session.driver.screenshot(), _FRAME_SECONDS)
                if driver == self._driver and shown != (shown := (frame, driver, self._page)):
                    await self._show(frame, driver)
            await asyncio.sleep(_DRIVING_SECONDS if driver else _WATCHING_SECONDS)

    async def _show(self, frame: bytes, driver: str | None) -> None:
        id, private = self.session.id, bool(driver) or self.session.scope.signed_in
        if private:
            frame = await asyncio.to_thread(self._store.cipher.seal, frame, frame_context(id))
        values = {"frame": frame, "private": private, "drawn": time.time(), "page": self._page}
        await self._directory.update(id, {"driver": driver}, **values)

    async def _run_takeover(self, person: str) -> None:
        id, notice = self.session.id, ""
        try:
            async with self.session.takeover.by(person, self.session.driver) as controls:
                await self._set_driver(person)
                while self._requested.claimant == person:
                    await self._forward_input(person, controls)
                    await asyncio.sleep(_INPUT_SECONDS)
                await self._forward_input(person, controls)
                self.session.used = time.time()
        except GateError as error:
            notice = f"You cannot drive it: {error}"
            await self._directory.update(id, {"wanted_by": person}, wanted_by=None, notice=notice)
        finally:
            await self._set_driver(None)

    async def _set_driver(self, driver: str | None) -> None:
        self._driver = driver
        await self._directory.update(self.session.id, driver=driver, frame=None, drawn=0)

    async def _forward_input(self, person: str, controls: Controls) -> None:
        failure = None
        actions = await self._take_input(person)
        for action in actions:
            try:
                await controls.perform(action)
            except GateError as error:
                failure = error
        failure = controls.refusal() or failure
        if failure or (actions and self._requested.notice):
            notice = self.session.scope.redactor.redact(str(failure)) if failure else ""
            await self._directory.update(self.session.id, notice=notice)

    async def _take_input(self, person: str) -> list[Action]:
        rows = await self._store.read(live_sessions.inputs, self.session.id)
        if rows:
            await self._store.write(live_sessions.delete_inputs, [row.id for row in rows])
        actions = []
        for row in rows:
            with suppress(InvalidTag):
                actions += input_encryption.unseal(row.body, self._key, person)
        return actions


def _is_idle(task: asyncio.Task[None] | None) -> bool:
    return task is None or task.done()
