"""Translates CDP's events on a tab's navigations into the page's own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from browsergate.browser.page.connection import Json

if TYPE_CHECKING:
    from browsergate.browser.page.page import BrowserPage


def follow_navigation(page: BrowserPage) -> None:
    """Has the page emit `navigation` with each stage of its main frame's loading, and `windowopening`.

    The stages are `requested`, `started`, `committed`, `parsed` and `stopped`. A navigation that stays within the
    document ends with `moved`, and one whose document was kept in memory with `restored`.
    """

    def reached(stage: str, event: Json) -> None:
        if event.get("frameId", page.id) == page.id:
            page.emit("navigation", stage)

    def on_requested(event: Json) -> None:
        if event["disposition"] in ("newTab", "newWindow"):
            page.emit("windowopening", page)
        elif event["disposition"] == "currentTab":
            reached("requested", event)

    def on_committed(event: Json) -> None:
        if "parentId" not in event["frame"]:
            page.unreachable_url = event["frame"].get("unreachableUrl")
            reached("restored" if event.get("type") == "BackForwardCacheRestore" else "committed", event)

    def on_moved(event: Json) -> None:
        # `pushState` does not end a navigation that is under way.
        if event.get("navigationType") != "historyApi":
            reached("moved", event)

    def on_window(event: Json) -> None:
        # Without a gesture the browser blocks it, and nothing would come.
        if event.get("userGesture"):
            page.emit("windowopening", page)

    session = page.session
    session.on("Page.frameRequestedNavigation", on_requested)
    session.on("Page.frameStartedNavigating", lambda event: reached("started", event))
    session.on("Page.frameNavigated", on_committed)
    session.on("Page.navigatedWithinDocument", on_moved)
    session.on("Page.domContentEventFired", lambda event: reached("parsed", event))
    session.on("Page.frameStoppedLoading", lambda event: reached("stopped", event))
    session.on("Page.windowOpen", on_window)
