"""One GET from a remote browser's address. The answer is taken off the wire, so no page loads and no script runs."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from multidict import CIMultiDictProxy

from browsergate.browser.page import BrowserContext, CdpError
from browsergate.browser.page.raw_response import RequestFailed, raw_get
from browsergate.egress.http_client import Response, Unreachable, basic
from browsergate.errors import BackendFailed, FetchFailed, TooLarge
from browsergate.policy.urls import Url
from browsergate.scope.scope import Scope

_STEP_SECONDS = 30
_TRANSIENT = ("ConnectionClosed", "ConnectionReset", "ConnectionRefused", "ConnectionAborted", "ConnectionFailed")


async def relay(context: BrowserContext, scope: Scope, url: Url, headers: Mapping[str, str], limit: int) -> Response:
    """Follows no redirect. Nothing else may use the context meanwhile."""
    own = {**headers, "User-Agent": scope.device.user_agent}
    if login := scope.logins.get(url.origin):
        own["Authorization"] = basic(login)
    try:
        async with asyncio.timeout(_STEP_SECONDS):
            await context.clear_cookies()
            await context.add_cookies(scope.cookies.export())
            page = await context.new_page()
        try:
            sent = {name: value for name, value in own.items() if value}
            answer = await raw_get(page, url, sent, limit, _STEP_SECONDS)
        finally:
            with suppress(TimeoutError):
                await asyncio.wait_for(page.close(), _STEP_SECONDS)
        scope.cookies.replace(await asyncio.wait_for(context.cookies(partitioned=False), _STEP_SECONDS))
    except TimeoutError:
        raise FetchFailed(f"{url} timed out in the remote browser. Try again later.") from None
    except RequestFailed as error:
        kind = Unreachable if error.message in _TRANSIENT else FetchFailed
        raise kind(f"the remote browser cannot reach {url.site} ({error}). Check the address.") from None
    except CdpError:
        if not context.browser.is_connected():
            raise BackendFailed("the remote browser closed its connection. Try again.") from None
        raise Unreachable(f"{url.site} broke off its answer to the remote browser. Try again later.") from None
    if len(answer.body) > limit:
        raise TooLarge(f"{url} is larger than {limit // 1_000_000} MB once unpacked, which is the most that is read.")
    return Response(url, answer.status, CIMultiDictProxy(answer.headers), answer.body)
