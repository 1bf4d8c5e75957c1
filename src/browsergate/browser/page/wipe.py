"""Removes what a page has stored in its context, so that the context can be used for another page."""

import asyncio
import json

from browsergate.browser.page.page import BrowserPage
from browsergate.browser.scripts import script

_RUNNING = ("page", "iframe", "service_worker", "shared_worker")


async def wipe(page: BrowserPage) -> bool:
    """Leaves the tab blank. False unless all that the page stored or started, its caches aside, is certainly gone."""
    context, session = page.context, page.session
    if len(context.origins) != 1:
        return False
    with page.queued("framenavigated") as navigations:
        # A blank document that the page opens has the page's origin, which is the only way to its session storage.
        await page.evaluate("location.replace('about:blank')")
        while page.url != "about:blank":
            await navigations.get()
    origin, _ = context.origins.popitem()
    if context.origins or not await page.evaluate(f"({script('clear_tab_storage')})({json.dumps(origin)})"):
        return False
    (targets, _), _ = await asyncio.gather(
        context.browser.session.send_all(("Target.getTargets", None), ("Storage.clearCookies", context.selector)),
        session.send_all(
            ("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"}),
            ("Page.resetNavigationHistory", None),
        ),
    )
    own = [each for each in targets["targetInfos"] if each.get("browserContextId") == context.id]
    return sum(each["type"] in _RUNNING for each in own) == 1


async def clear_caches(page: BrowserPage) -> None:
    """Empties the context's HTTP cache, and the renderer's own cache of scripts and styles."""
    await page.session.send_all(
        ("Network.clearBrowserCache", None),
        ("Network.setCacheDisabled", {"cacheDisabled": True}),
        ("Network.setCacheDisabled", {"cacheDisabled": False}),
    )
