"""Runs one agent task: it checks the model's key, opens a browser session, runs the loop and closes the session."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Self

from browsergate.agents.conversation import Conversation
from browsergate.agents.endpoints import Endpoint, chat_endpoint, claude_endpoint, openai_endpoint
from browsergate.agents.history import AgentStep
from browsergate.agents.lazy_imports import load
from browsergate.agents.loop import AgentLoop, AgentTask
from browsergate.agents.metering import ModelMeter
from browsergate.errors import GateError

if TYPE_CHECKING:
    from browsergate.browser.session.registry import SessionRegistry
    from browsergate.runs.run import Run

ProviderName = Literal["snapshots", "claude", "openai"]
OpenConversation = Callable[[Endpoint], AbstractAsyncContextManager[Conversation]]
_ENDPOINTS = {"snapshots": chat_endpoint, "claude": claude_endpoint, "openai": openai_endpoint}
# A call that overruns its time loses its result, and a browser takes a while to close.
_CLOSING_SECONDS = 5


@dataclass
class AgentReport:
    answer: str | None = None
    steps: list[AgentStep] = field(default_factory=list)
    failure: GateError | None = None


class Agent:
    def __init__(self, run: Run, meter: ModelMeter, open_conversation: OpenConversation) -> None:
        self._run, self.meter, self._open_conversation = run, meter, open_conversation

    @classmethod
    async def prepare(cls, run: Run, provider: ProviderName) -> Self:
        """Loads the model's provider. A missing key, SDK or price raises here, before any browser starts."""
        endpoint = _ENDPOINTS[provider](run.policy.config.model)
        module = await load(f"providers.{provider}")
        return cls(run, await ModelMeter.open(run, endpoint), module.open_conversation)

    async def carry_out(self, task: AgentTask, sessions: SessionRegistry) -> AgentReport:
        """Runs the task. A `GateError` is not raised but put in the report, beside the steps that were taken."""
        run, report = self._run, AgentReport()
        run.climb("agent")
        seconds = run.permit.budget.seconds
        margin = min(_CLOSING_SECONDS, seconds / 5)
        try:
            async with (
                run.clock.limit(run.spend.seconds_left - margin, run.spend.exceeded("budget.seconds", seconds)),
                run.spend.stage("agent"),
                self._open_conversation(self.meter.endpoint) as conversation,
            ):
                run.spend.require("steps")
                session = await sessions.open(run, task.start, accept_cookies=task.accept_cookies)
                try:
                    report.answer = await AgentLoop(run, task, conversation, self.meter, session, report.steps).run()
                    await session.finish(run)
                finally:
                    await session.close()
                    run.trail.cleanup["session"] = "closed"
        except GateError as error:
            report.failure = error
        return report
