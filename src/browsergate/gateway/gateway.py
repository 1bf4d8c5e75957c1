"""The gateway that every door calls."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path

from browsergate.egress.guard import Guard
from browsergate.errors import GateError, InvalidInput
from browsergate.gateway import admission
from browsergate.gateway.call import Call, Progress
from browsergate.gateway.pulse import pulse
from browsergate.gateway.records import record_intent, record_refusal
from browsergate.policy.files import PolicyFiles
from browsergate.policy.grants import Principal
from browsergate.policy.permit import Policy
from browsergate.policy.service import StoreSettings
from browsergate.runs.background import in_background
from browsergate.runs.following import follow
from browsergate.runs.ledger import Ledger, open_ledger
from browsergate.runs.questions import Reach
from browsergate.runs.redaction import redact
from browsergate.runs.reply import Reply
from browsergate.runs.run import Run, new_run_id
from browsergate.tools.services import Services

log = logging.getLogger(__name__)


class Gateway:
    def __init__(self, files: PolicyFiles, ledger: Ledger, store_settings: StoreSettings) -> None:
        self.files, self.ledger = files, ledger
        self.services = Services(ledger, files.current, Guard(ledger.presence))
        self.calls: dict[str, Call] = {}
        self._store_settings = store_settings

    async def call(
        self, principal: Principal, name: str, given: object, progress: Progress | None = None, *, whole: bool = False
    ) -> Reply:
        """Never raises a `GateError`. `whole` waits to the end, and gives the result in one part."""
        id, host = new_run_id(), None
        audited: object = None
        try:
            try:
                tool, arguments = admission.parse(name, given)
            except InvalidInput:
                audited = _shape(given)
                raise
            audited = arguments.for_audit()
            url = arguments.first_url()
            host = url.site.host if url else None
            policy = self._policy()
            permit = admission.admit(policy, principal, tool, arguments)
            run = Run(id, permit, policy, self.ledger, None if whole else arguments.reply_tokens(), tool=name)
            for address in arguments.addresses():
                run.scope.redactor.learn(address)
            # Shielded, so that an intent entry is never left without the task that will give it an outcome.
            starting = asyncio.ensure_future(
                self._start(run, audited, lambda: Call(run, tool, arguments, self.services))
            )
            try:
                call = await asyncio.shield(starting)
            except asyncio.CancelledError:
                starting.add_done_callback(lambda _: self.stop(id))
                raise
        except GateError as error:
            return await self._refuse(id, principal, name, audited, host, error)
        try:
            reply = await call.reply(None if whole else policy.config.limits.reply_seconds, progress)
        except asyncio.CancelledError:
            call.stop()
            raise
        except GateError as error:
            return Reply(error=redact(error.text), meta={"run": id})
        if self.files.fault:
            return replace(reply, notes=(*reply.notes, f"The last good config is in force. {redact(self.files.fault)}"))
        return reply

    async def answer(
        self, principal: Principal, run: str, approval: str, approve: bool | None, reach: Reach = "once"
    ) -> Reply:
        """Takes the caller's own answer to a question, if there is one, and goes on following the run that asked."""
        try:
            if approve is not None and (await self.ledger.approvals.get(approval)).state == "pending":
                await self.ledger.approvals.decide(approval, principal, approve, reach=reach)
            return await follow(self.ledger, principal, run, self.files.current().config.limits.reply_seconds)
        except GateError as error:
            return Reply(error=redact(error.text), meta={"run": run})

    def stop(self, run: str) -> None:
        if call := self.calls.get(run):
            call.stop()

    async def aclose(self) -> None:
        calls = list(self.calls.values())
        for call in calls:
            call.stop(why="the server stopped")
        await asyncio.gather(*(call.task for call in calls), return_exceptions=True)
        await self.services.aclose()

    def _policy(self) -> Policy:
        policy = self.files.current()
        if policy.config.store != self._store_settings:
            raise InvalidInput(
                "[store] in the config has changed. Restart browsergate, so that it audits to the right place."
            )
        return policy

    async def _start(self, run: Run, audited: object, make: Callable[[], Call]) -> Call:
        await record_intent(run, audited)
        self.calls[run.id] = call = make()
        call.task.add_done_callback(lambda _: self.calls.pop(run.id))
        return call

    async def _refuse(
        self, id: str, principal: Principal, tool: str, arguments: object, host: str | None, error: GateError
    ) -> Reply:
        try:
            await record_refusal(self.ledger, id, principal, tool, arguments, host, error)
        except GateError as failure:
            log.error("A refused call could not be audited: %s", failure)
        return Reply(error=redact(error.text), meta={"run": id, "step": None, "pages": 0, "session": None})


def _shape(given: object) -> object:
    """Arguments that did not parse may hold a secret anywhere, so only their names and URL are kept."""
    if not isinstance(given, dict):
        return None
    return {
        str(name)[:100]: value if name == "url" and isinstance(value, str) else "…"
        for name, value in list(given.items())[:50]
    }


@asynccontextmanager
async def open_gateway(files: PolicyFiles, home: Path) -> AsyncIterator[Gateway]:
    try:
        store_settings = files.current().config.store
    except InvalidInput as error:
        # The server goes on, so that each call can tell its caller what is wrong until the file is mended.
        log.error("%s", error)
        store_settings = StoreSettings()
    async with AsyncExitStack() as stack:
        ledger = await stack.enter_async_context(open_ledger(home, store_settings))
        gateway = Gateway(files, ledger, store_settings)
        await stack.enter_async_context(in_background(pulse(ledger, gateway.calls)))
        stack.push_async_callback(gateway.aclose)
        yield gateway
