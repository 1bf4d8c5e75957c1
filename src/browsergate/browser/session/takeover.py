"""Lets a person drive a session. The model is locked out meanwhile, and does not see what they type."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING

from browsergate.browser.actions import Action
from browsergate.browser.page import CdpError
from browsergate.browser.session.typed_secrets import TypedSecrets
from browsergate.errors import ActionFailed, GateError, NeedsInteraction, PolicyDenied

if TYPE_CHECKING:
    from browsergate.browser.actions.driver import Driver
    from browsergate.browser.session.activity import Activity
    from browsergate.browser.session.pending_writes import PendingWrites
    from browsergate.runs.run import Run

_LOCK_POLL_SECONDS = 0.1
_WAIT_SECONDS = 60
_KEY_SECONDS = 5
# These may submit a form or answer a dialog, which the driver must follow.
_DECIDING_KEYS = ("Enter", "Escape")
# Shorter text stands in pages by chance.
_MIN_CONCEALED_LENGTH = 4


class Takeover:
    def __init__(self, activity: Activity, writes: PendingWrites, lock: asyncio.Lock) -> None:
        self.opener = activity.run
        self.times_handed_back = 0
        self._activity, self._writes, self._lock = activity, writes, lock
        self._free = asyncio.Event()

    @property
    def run(self) -> Run:
        """The call under way, or else the last one."""
        return self._activity.run

    async def keep_out(self, run: Run) -> bool:
        """Refuses a call while a person drives. An agent is paused instead, and then True says that it was."""
        if self._activity.person is None:
            return False
        if run.trail.rung != "agent":
            raise NeedsInteraction(
                "a person has taken this session over, and nothing was done. Wait, then take a snapshot."
            )
        with run.clock.paused():
            await self._free.wait()
        return True

    @asynccontextmanager
    async def by(self, person: str, driver: Driver) -> AsyncIterator[Controls]:
        activity = self._activity
        await self._acquire_lock()
        controls = Controls(activity, driver)
        try:
            if activity.run.scope.scripted:
                raise PolicyDenied("the model's own JavaScript has run in this session, and could read your keys.")
            await activity.run.audit("takeover", session=activity.run.trail.session, by=person)
            self._free.clear()
            activity.person, activity.acting, driver.network.by_person = person, True, True
            async with AsyncExitStack() as ending:
                ending.push_async_callback(self._hand_back, person, driver)
                ending.push_async_callback(controls.conceal)
                yield controls
        finally:
            self._lock.release()
            self._free.set()

    async def _hand_back(self, person: str, driver: Driver) -> None:
        activity = self._activity
        activity.person, activity.acting, activity.failure, driver.network.by_person = None, False, None, False
        activity.note("A person took the session over and has handed it back. The page may have changed.")
        self.times_handed_back += 1
        await activity.run.audit("handback", session=activity.run.trail.session, by=person)

    async def _acquire_lock(self) -> None:
        """Takes the session's lock. The model's held writes are withdrawn first, since they would keep it."""
        for _ in range(int(_WAIT_SECONDS / _LOCK_POLL_SECONDS)):
            await self._writes.withdraw_all("a person took the session over")
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOCK_POLL_SECONDS):
                    await self._lock.acquire()
                return
        raise ActionFailed("the model's action has not ended. Try again, or stop the session.")


class Controls:
    def __init__(self, activity: Activity, driver: Driver) -> None:
        self._activity, self._driver, self._scope = activity, driver, activity.run.scope
        self._typed = TypedSecrets(driver.forms)

    async def perform(self, action: Action) -> None:
        self._activity.untouched.clear()
        await self._typed.before(action)
        self._mask_in_records()
        # It may be a password, and the cookies that follow are then a sign-in.
        self._scope.signed_in |= action.action == "type"
        keyboard = self._driver.page.keyboard
        try:
            # Typing goes past the driver, which would fill in the owner's secrets for anyone who names them.
            if action.action == "type":
                await asyncio.wait_for(keyboard.type(action.text or ""), _KEY_SECONDS + len(action.text or "") / 20)
            elif action.action == "press" and action.key not in _DECIDING_KEYS:
                await asyncio.wait_for(keyboard.press(action.key or ""), _KEY_SECONDS)
            else:
                await self._driver.perform(action)
        except (CdpError, TimeoutError):
            # The browser's own message would name the key.
            raise ActionFailed("The page did not take that key.") from None
        if action.action in ("type", "press"):
            await self._typed.after_key()

    def refusal(self) -> GateError | None:
        """What the policy has stopped since this was last asked."""
        failure, self._activity.failure = self._activity.failure, None
        return failure

    async def conceal(self) -> None:
        """Masks what was typed. This is left to the end, since the person must be able to see it."""
        self._typed.settle()
        self._mask_in_records()
        for text in self._typed.secrets:
            if len(text) >= _MIN_CONCEALED_LENGTH:
                self._driver.conceal(text)
        await self._driver.forms.conceal_typed(self._typed.secrets)

    def _mask_in_records(self) -> None:
        for text in self._typed.secrets:
            self._scope.redactor.add(text)
