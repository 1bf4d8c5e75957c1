"""Runs a task on one of the service's own agents.

Its steps cannot be approved one by one, so it is limited by sites, steps and time.
"""

import math
import time
from typing import Any, Literal

from browsergate.backends.backend_choice import BrowserNeeds
from browsergate.backends.cleanup import Rental
from browsergate.backends.hyperbrowser.api import HyperbrowserApi
from browsergate.backends.hyperbrowser.session_options import session_options
from browsergate.backends.hyperbrowser.sessions import affordable_minutes
from browsergate.errors import AgentFailed, BudgetExceeded
from browsergate.policy.urls import Url
from browsergate.runs.run import Run

Kind = Literal["browser_use", "openai", "claude"]
_AGENTS = {"browser_use": "browser_use", "openai": "cua", "claude": "claude_computer_use"}


async def run_task(
    api: HyperbrowserApi, run: Run, needs: BrowserNeeds, kind: Kind, task: str, max_steps: int
) -> tuple[str, list[Any]]:
    agent, prices = getattr((await api.load()).agents, _AGENTS[kind]), api.settings.prices
    minutes = max(1, min(affordable_minutes(api, run), math.ceil(run.spend.seconds_left / 60)))
    browser_usd = minutes * prices.browser_hour / 60
    run.spend.require("steps")
    run.spend.require("usd", browser_usd + prices.agent_step)
    affordable = (run.spend.left("usd") - browser_usd) / prices.agent_step if prices.agent_step else math.inf
    allowed = max(1, int(min(max_steps, run.spend.left("steps"), affordable)))
    options = session_options(
        api.settings, run.permit, needs, run.scope.device, minutes, run.scope.confinements.values()
    )
    params = {"task": task, "max_steps": allowed, "keep_browser_open": False, "session_options": options}
    rental: Rental[Any] = Rental(api, run, "task", lambda _: agent.start(params), lambda _, id: agent.stop(id))
    facts = {"agent": kind, "max_steps": allowed, "options": options.model_dump(by_alias=True, exclude_none=True)}
    retries, started = run.permit.budget.retries, time.monotonic()
    async with run.paying(browser_usd + allowed * prices.agent_step) as charge:
        try:
            async with rental.running(**facts):
                await api.wait("run the task", lambda _: agent.get_status(rental.id), retries)
                rental.ended = True
        finally:
            if rental.ended and not rental.id:
                charge.usd = 0
        reply = await api.call("give the task's result", lambda _: agent.get(rental.id), retries)
        steps = reply.data.model_dump(mode="json", exclude_unset=True)["steps"] if reply.data else []
        taken = max(len(steps), (reply.metadata and reply.metadata.num_task_steps_completed) or 0)
        run.spend.add("steps", taken)
        charge.usd = taken * prices.agent_step + (time.monotonic() - started) * prices.browser_hour / 3600
    for step in steps:
        _check_step(run, step)
    result = reply.data and reply.data.final_result
    if result and reply.status == "completed" and not reply.error:
        return result, steps
    if allowed < max_steps and taken >= allowed:
        raise BudgetExceeded(
            f"the budget of {run.permit.rule} covers {allowed} steps, and the agent needed more. "
            "Ask for less, or raise budget.steps and budget.usd in a [[grant]]."
        )
    raise AgentFailed(f"the hosted agent gave no result after {taken} steps ({reply.status}): {api.said(reply.error)}.")


def _check_step(run: Run, step: dict[str, Any]) -> None:
    """Checks the site of a step, which only Browser Use reports.

    Screenshots are dropped, since each would fill a reply.
    """
    if isinstance(state := step.get("state"), dict):
        state.pop("screenshot", None)
        if isinstance(address := state.get("url"), str) and address.lower().startswith(("http:", "https:")):
            run.scope.check(Url.parse(address).site)
            run.record("page", url=address, rung="agent")
