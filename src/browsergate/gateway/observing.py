"""The summary of a finished call that metrics, logs and traces receive."""

from collections.abc import Callable
from dataclasses import dataclass

from browsergate.policy.grants import Principal


@dataclass(frozen=True)
class FinishedCall:
    run: str
    principal: Principal
    # "unknown" where the caller named no real tool.
    tool: str
    # "ok", "cancelled" or an error code.
    outcome: str
    # Seconds since 1970.
    started: float
    seconds: float
    host: str | None = None
    step: str | None = None
    pages: int = 0
    usd: float = 0


Observer = Callable[[FinishedCall], None]
