"""The tools `browser_use_agent`, `claude_computer_use_agent` and `openai_computer_use_agent`."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from pydantic import Field

from browsergate.errors import GateError, InvalidInput
from browsergate.policy.urls import Url
from browsergate.runs.blocks import Block
from browsergate.tools.formats import UNTRUSTED
from browsergate.tools.options import VisitArguments, visit
from browsergate.tools.tool import DEFAULT_MAX_TOKENS, Tool

if TYPE_CHECKING:
    from browsergate.agents.agent import AgentReport, ProviderName
    from browsergate.backends.hyperbrowser.agents import Kind
    from browsergate.runs.run import Run
    from browsergate.tools.services import Services

_ADDRESS = re.compile(r"https?://[^\s<>\"'`]+", re.IGNORECASE)
_LAST_STEPS_TOLD = 10


class AgentArguments(VisitArguments):
    task: str
    return_step_info: bool = False
    max_steps: int = Field(25, ge=1, le=100)
    # Without the description, which three tools would repeat in every client's context.
    max_tokens: int = Field(DEFAULT_MAX_TOKENS, ge=1)

    def addresses(self) -> list[str]:
        return [_without_punctuation(address) for address in _ADDRESS.findall(self.task)[:100]]

    def first_url(self) -> Url | None:
        """The first address in the task is where the agent starts."""
        for address in self.addresses():
            with suppress(GateError):
                return Url.parse(address)
        return None


def _without_punctuation(address: str) -> str:
    address = address.rstrip(".,;:!?*")
    while any(address.endswith(end) and address.count(end) > address.count(start) for start, end in ("()", "[]")):
        address = address[:-1].rstrip(".,;:!?*")
    return address


def _as_json(answer: str, steps: list[Any]) -> Block:
    return Block.json({"steps": steps, "finalResult": answer}, pretty=False)


def _as_text(answer: str, steps: list[Any]) -> Block:
    return Block("text", f"Final Result: {answer}\n\nSteps: {Block.json(steps).text}")


@dataclass(frozen=True)
class _Handler:
    adapter: ProviderName
    hosted: Kind
    shape: Callable[[str, list[Any]], Block]

    async def __call__(self, arguments: AgentArguments, run: Run, services: Services) -> None:
        from browsergate.agents.agent import Agent
        from browsergate.agents.loop import AgentTask
        from browsergate.tools.hosted_agents import how_to_grant, run_hosted_agent

        if not arguments.task.strip():
            raise InvalidInput("task is empty. Say what the agent is to do.")
        if hosted := await run_hosted_agent(self.hosted, arguments, run, services):
            await self._emit(run, arguments, *hosted)
            return
        try:
            agent = await Agent.prepare(run, self.adapter)
        except InvalidInput as error:
            raise InvalidInput(f"{error}{how_to_grant(run)}") from None
        start = arguments.first_url()
        task = AgentTask(arguments.task, arguments.max_steps, start, arguments.session_options.accept_cookies)
        async with visit(arguments, [start] if start else [], run, services):
            account = await agent.carry_out(task, services.sessions)
            if account.steps:
                model, usd = agent.meter.endpoint.model, run.spend.used["usd"]
                run.note(f"Rung: agent. Steps by {model}: {len(account.steps)}, for ${usd:.4f}. Its word is unchecked.")
                await self._emit(run, arguments, _answer(account), [asdict(step) for step in account.steps])
        if account.failure:
            raise account.failure

    async def _emit(self, run: Run, arguments: AgentArguments, answer: str, steps: list[Any]) -> None:
        await run.emit(self.shape(answer, steps if arguments.return_step_info else []))
        run.note(UNTRUSTED)


def _answer(account: AgentReport) -> str:
    if account.answer is not None:
        return account.answer
    return "\n".join(["Not finished. The last steps were:", *map(str, account.steps[-_LAST_STEPS_TOLD:])])


AGENT_TOOLS: tuple[Tool[Any], ...] = tuple(
    Tool(name, description, AgentArguments, handler, destructive=True)
    for name, description, handler in (
        (
            "browser_use_agent",
            "Have a paid model do a browser task. Starts at the task's first URL.",
            _Handler("snapshots", "browser_use", _as_json),
        ),
        (
            "openai_computer_use_agent",
            "Like browser_use_agent, by OpenAI from screenshots.",
            _Handler("openai", "openai", _as_text),
        ),
        (
            "claude_computer_use_agent",
            "Like browser_use_agent, by Claude from screenshots.",
            _Handler("claude", "claude", _as_text),
        ),
    )
)
