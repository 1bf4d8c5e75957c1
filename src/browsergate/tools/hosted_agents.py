"""Runs an agent tool on the hosted service's own agents, for a grant that chooses them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from browsergate.backends.backend_choice import BackendChoice, has_grants
from browsergate.backends.hyperbrowser.agents import Kind, run_task
from browsergate.backends.hyperbrowser.api import api_key
from browsergate.errors import InvalidInput
from browsergate.policy.decision import Decision
from browsergate.policy.urls import Site
from browsergate.runs.request_checks import confirm_text
from browsergate.tools.options import visit

if TYPE_CHECKING:
    from browsergate.runs.run import Run
    from browsergate.tools.services import Services

# Its agent is not gated, and can take the task anywhere.
_ANY_SITE = Site("any site that the hosted agent visits", 443)


async def run_hosted_agent(kind: Kind, arguments: Any, run: Run, services: Services) -> tuple[str, list[Any]] | None:
    """The final result and the steps; None if the grant does not choose these agents. Call it outside `visit`."""
    if not run.permit.hosted_agents:
        return None
    _check_writes(run)
    api, start = services.backends.api(run), arguments.first_url()
    async with visit(arguments, [start] if start else [], run, services, BackendChoice("hosted")) as needs:
        if profile := services.vault.attached(run.scope):
            if not profile.hosted_id:
                raise InvalidInput(f"{profile} is kept here, and a hosted agent can use only a hosted profile.")
            if not profile.sites:
                raise InvalidInput(
                    f"{profile} has no site yet, so its agent could go anywhere. Name a URL in the task."
                )
        await confirm_text(run, _ANY_SITE, "give an agent", arguments.task)
        run.climb("agent")
        run.trail.meta["backend"] = "hosted"
        run.note("The hosted service's own agent did this. Its steps were not gated, and no write was held.")
        async with run.spend.stage("agent"):
            return await run_task(api, run, needs, kind, arguments.task, arguments.max_steps)


def how_to_grant(run: Run) -> str:
    """Explains how to use hosted agents, for someone who has the service's key but no model."""
    if not api_key():
        return ""
    offer = " Or use the hosted service's own agents, whose writes cannot be held for approval: a person adds"
    if not has_grants(run.policy):
        return f'{offer} these lines to the config.\n[[grant]]\nwho = ["local"]\nhosted_agents = true'
    rules = " and ".join(terms.rule for terms in run.permit.terms if not terms.grant.hosted_agents)
    return f"{offer} this line to {rules}.\nhosted_agents = true"


def _check_writes(run: Run) -> None:
    for terms in run.permit.terms:
        denies = terms.grant.writes == "deny" or any(rule.action == "deny" for rule in terms.grant.write_rules)
        reason = "the grant denies writes, and those of a hosted agent cannot be stopped"
        Decision(not denies, f"{terms.rule}, hosted_agents", reason, "Take one of the two out of it.").enforce()
