"""The exception tree. Every error has a code, and its message gives the cause and then the next step.

GateError
├── InvalidInput, NotFound, TooLarge                 the call itself is wrong
├── PolicyDenied, ApprovalRequired, ApprovalDenied   the gateway or a person said no
├── BudgetExceeded, RateLimited, Halted              a limit was reached
├── FetchFailed, RenderFailed                        the page could not be had
├── BlockedBySite, NeedsInteraction                  the site wants a person
├── ExtractionFailed, ActionFailed, AgentFailed      the page was had, but the job was not done
└── BackendFailed                                    one of our own parts, or a service, broke
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar


class GateError(Exception):
    code: ClassVar[str]
    exit_status: ClassVar[int]

    @property
    def text(self) -> str:
        return f"{self.code}: {self}"


class InvalidInput(GateError):
    code, exit_status = "invalid_input", 2


class NotFound(GateError):
    code, exit_status = "not_found", 2


class TooLarge(GateError):
    code, exit_status = "too_large", 2


class PolicyDenied(GateError):
    code, exit_status = "policy_denied", 3


class ApprovalRequired(GateError):
    code, exit_status = "approval_required", 3


class ApprovalDenied(GateError):
    code, exit_status = "approval_denied", 3


class BudgetExceeded(GateError):
    code, exit_status = "budget_exceeded", 4


class RateLimited(GateError):
    code, exit_status = "rate_limited", 4


class Halted(GateError):
    code, exit_status = "halted", 4


class FetchFailed(GateError):
    code, exit_status = "fetch_failed", 5


class RenderFailed(GateError):
    code, exit_status = "render_failed", 5


class BlockedBySite(GateError):
    code, exit_status = "blocked_by_site", 6


class NeedsInteraction(GateError):
    code, exit_status = "needs_interaction", 6


class ExtractionFailed(GateError):
    code, exit_status = "extraction_failed", 7


class ActionFailed(GateError):
    code, exit_status = "action_failed", 7


class AgentFailed(GateError):
    code, exit_status = "agent_failed", 7


class BackendFailed(GateError):
    code, exit_status = "backend_failed", 8


BY_CODE = {kind.code: kind for kind in GateError.__subclasses__()}


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Turns a failed import inside the block into an error that names the extra to install."""
    try:
        yield
    except ImportError as error:
        raise InvalidInput(
            f"{feature} needs a package that is not installed ({error.name}). "
            f"Install browsergate with the extra [{extra}]; in a clone: pip install '.[{extra}]'"
        ) from None
