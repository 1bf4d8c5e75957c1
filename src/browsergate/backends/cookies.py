"""Cookies into and out of a remote browser's context. With no context, it is the browser's own."""

from collections.abc import Iterable
from contextlib import suppress

from browsergate.backends.cdp import Cdp, CommandFailed, Json

_FIELDS = ("name", "value", "domain", "path", "expires", "httpOnly", "secure", "sameSite")


async def get_cookies(cdp: Cdp, context: str | None = None) -> list[Json]:
    cookies = (await cdp.send("Storage.getCookies", **_within(context)))["cookies"]
    # A scope's jar has no partitions, and would hand a partitioned cookie to every embedder.
    return [{key: each[key] for key in _FIELDS if key in each} for each in cookies if "partitionKey" not in each]


async def set_cookies(cdp: Cdp, cookies: Iterable[Json], context: str | None = None) -> None:
    """One that has expired is removed."""
    listed = [{key: value for key, value in each.items() if (key, value) != ("expires", -1)} for each in cookies]
    try:
        await cdp.send("Storage.setCookies", cookies=listed, **_within(context))
    except CommandFailed:
        # One cookie that Chromium finds malformed fails them all.
        for cookie in listed:
            with suppress(CommandFailed):
                await cdp.send("Storage.setCookies", cookies=[cookie], **_within(context))


def _within(context: str | None) -> Json:
    return {"browserContextId": context} if context else {}
