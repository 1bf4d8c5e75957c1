"""Stops billed resources, such as a hosted session or agent task, however the call ends."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from urllib.parse import parse_qsl, urlsplit

from browsergate.backends.hyperbrowser.api import (
    HyperbrowserApi,
    Request,
    ServiceFailed,
    checked_id,
    is_id,
    may_have_acted,
    overheard,
)
from browsergate.errors import GateError
from browsergate.runs.run import Run

T = TypeVar("T")
_CREDENTIALS = ("liveUrl", "wsEndpoint", "token", "computerActionEndpoint", "webdriverEndpoint")
_STOP_RETRIES = 4
_STOP_SECONDS = 20
_MIN_TOKEN_LENGTH = 12


async def to_the_end(work: Coroutine[Any, Any, T]) -> T:
    """Delays a cancellation until `work` is done. The work must have a deadline of its own."""
    task, cancelled = asyncio.create_task(work), None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled from task.exception()
    return task.result()


def keep_secret(run: Run, credential: str, public: str | None = None) -> None:
    """Has a token, or a URL that holds one, redacted. `public` is a part of it that the audit log may keep."""
    run.scope.redactor.add(credential)
    with suppress(ValueError):
        for _, value in parse_qsl(urlsplit(credential).query):
            if len(value) >= _MIN_TOKEN_LENGTH and value != public:
                run.scope.redactor.add(value)


@dataclass
class Rental(Generic[T]):
    """A resource at the hosted service that is billed until it is stopped."""

    api: HyperbrowserApi
    run: Run
    # "session" or "task"
    kind: str
    start: Request[T]
    stop: Callable[[Any, str], Awaitable[Any]]
    id: str | None = None
    # False for as long as it may be running at the service.
    ended: bool = True

    @asynccontextmanager
    async def running(self, **facts: Any) -> AsyncIterator[T]:
        """Starts the resource, and stops it when the block ends. `facts` go into the audit entry of its start."""
        await self.run.audit("hosted", what=self.kind, outcome="starting", **facts)
        try:
            # Its id comes only with the reply, so a call that is cancelled must still wait for that.
            yield await to_the_end(self._start())
        finally:
            await to_the_end(self._end())

    async def _start(self) -> T:
        with overheard() as replies:
            try:
                retries = self.run.permit.budget.retries
                started = await self.api.call(f"start a {self.kind}", self.start, retries, starts=True)
            except GateError as error:
                self.ended = not may_have_acted(error)
                raise
            finally:
                for reply in replies:
                    self._learn(reply)
        checked_id(self.id or "")
        return started

    def _learn(self, reply: dict[str, Any]) -> None:
        id = reply.get("jobId", reply.get("id"))
        self.id, self.ended = id if is_id(id) else None, False
        for name in _CREDENTIALS:
            if isinstance(value := reply.get(name), str):
                keep_secret(self.run, value, self.id)

    async def _end(self) -> None:
        if self.ended:
            outcome = "ended" if self.id else "not started"
        else:
            outcome = await self._stop(self.id) if self.id else "not stopped: its id is unknown"
        name = f"hosted {self.kind} {self.id or ''}".rstrip()
        self.run.trail.cleanup[name] = outcome
        if not self.ended:
            self.run.note(f"The {name} may still be running, and billing, until its time limit ({outcome}).")
        await self.run.audit("hosted", what=self.kind, hosted_id=self.id, outcome=outcome)

    async def _stop(self, id: str) -> str:
        async def stop(sdk: Any) -> None:
            from hyperbrowser.exceptions import HyperbrowserError

            if not (await self.stop(sdk, id)).success:
                raise HyperbrowserError("it answered success: false", status_code=500, details=True)

        try:
            async with asyncio.timeout(_STOP_SECONDS):
                await self.api.call(f"stop the {self.kind}", stop, _STOP_RETRIES)
        except TimeoutError:
            return "not stopped: the hosted service did not answer"
        except GateError as error:
            if not (isinstance(error, ServiceFailed) and error.status == 404):
                return f"not stopped: {str(error).rstrip('.')}"
        self.ended = True
        return "stopped"
