"""Snapshots of pages and actions on them. Knows nothing of policy: that is the `ActionHost`'s."""

from typing import TYPE_CHECKING, Any

from browsergate.browser.actions.host import ActionHost, ActionOutcome, ActionStep, Rect
from browsergate.browser.actions.schema import Action
from browsergate.browser.actions.waits import ActionLimits

if TYPE_CHECKING:
    from browsergate.browser.actions.driver import Driver

# For `--enable-features`. The first is Playwright's own, which a second such flag would drop. Without the last,
# Chromium holds a page's tasks back until the frame after each click, and a click takes 17 ms instead of 6.
CHROMIUM_FEATURES = ("CDPScreenshotNewSurface", "WebMCP", "DeferRendererTasksAfterInput:policy/minimal-types")

__all__ = ["CHROMIUM_FEATURES", "Action", "ActionHost", "ActionLimits", "ActionOutcome", "ActionStep", "Driver", "Rect"]


def __getattr__(name: str) -> Any:
    # Listing the tools needs `Action`, and should not pay for importing Playwright.
    if name == "Driver":
        from browsergate.browser.actions.driver import Driver

        return Driver
    raise AttributeError(name)
