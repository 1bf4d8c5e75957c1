"""Takes snapshots of pages and performs actions on them. All policy decisions are left to an `ActionHost`."""

from typing import TYPE_CHECKING, Any

from browsergate.browser.actions.host import ActionHost, ActionOutcome, ActionStep, EmbeddedPdf, LoginPrompt, Rect
from browsergate.browser.actions.schema import Action
from browsergate.browser.actions.waits import ActionLimits

if TYPE_CHECKING:
    from browsergate.browser.actions.driver import Driver

__all__ = [
    "Action",
    "ActionHost",
    "ActionLimits",
    "ActionOutcome",
    "ActionStep",
    "Driver",
    "EmbeddedPdf",
    "LoginPrompt",
    "Rect",
]


def __getattr__(name: str) -> Any:
    # Listing the tools needs `Action`, and should not pay for importing the driver.
    if name == "Driver":
        from browsergate.browser.actions.driver import Driver

        return Driver
    raise AttributeError(name)
