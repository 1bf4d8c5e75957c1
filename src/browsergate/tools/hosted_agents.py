"""The hosted service's own agents, for a grant that chooses them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from browsergate.runs.run import Run
    from browsergate.tools.services import Services


async def run_hosted_agent(
    kind: Literal["browser_use", "openai", "claude"], arguments: Any, run: Run, services: Services
) -> tuple[str, list[Any]] | None:
    """The final result and the steps; None if the grant does not choose these agents. Call it outside `visit`."""
    return None
