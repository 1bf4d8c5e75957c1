"""One GET from a remote browser's address. The answer is taken off the wire, so no page loads and no script runs."""

import asyncio
import base64
from collections.abc import Mapping
from contextlib import suppress

from multidict import CIMultiDict, CIMultiDictProxy

from browsergate.browser.page import BrowserContext, CdpError, CdpSession, Json
from browsergate.egress.http_client import Response, Unreachable, basic
from browsergate.errors import BackendFailed, FetchFailed, TooLarge
from browsergate.policy.urls import Url
from browsergate.scope.scope import Scope

_STEP_SECONDS = 30
_CHUNK_BYTES = 2_000_000
_NO_BODY = (204, 205, 301, 302, 303, 304, 307, 308)
_PASSING = ("ConnectionClosed", "ConnectionReset", "ConnectionRefused", "ConnectionAborted", "ConnectionFailed")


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
            async with asyncio.timeout(_STEP_SECONDS):
                answer = await _answer(page.session, url, {name: value for name, value in own.items() if value})
            status = answer["responseStatusCode"]
            body = b"" if status in _NO_BODY else await _body(page.session, answer["requestId"], url, limit)
            page.session.post("Fetch.failRequest", {"requestId": answer["requestId"], "errorReason": "Aborted"})
        finally:
            with suppress(TimeoutError):
                await asyncio.wait_for(page.close(), _STEP_SECONDS)
        scope.cookies.replace(await asyncio.wait_for(context.cookies(partitioned=False), _STEP_SECONDS))
    except TimeoutError:
        raise FetchFailed(f"{url} timed out in the remote browser. Try again later.") from None
    except CdpError:
        if not context.browser.is_connected():
            raise BackendFailed("the remote browser closed its connection. Try again.") from None
        raise Unreachable(f"{url.site} broke off its answer to the remote browser. Try again later.") from None
    received = CIMultiDict((header["name"], header["value"]) for header in answer.get("responseHeaders", ()))
    return Response(url, status, CIMultiDictProxy(received), body)


async def _answer(tab: CdpSession, url: Url, headers: dict[str, str]) -> Json:
    """Navigates, and returns the event of the paused response."""
    with tab.queued("Fetch.requestPaused", "Fetch.authRequired", "closed") as events:
        patterns = [{"urlPattern": "*", "requestStage": stage} for stage in ("Request", "Response")]
        await tab.send("Fetch.enable", {"patterns": patterns, "handleAuthRequests": True})
        tab.post("Page.navigate", {"url": url.href})
        while (event := await events.get()) is not tab:
            request = {"requestId": event["requestId"]}
            if "authChallenge" in event:
                # A provider may answer its own proxy's challenge.
                choice = "Default" if event["authChallenge"].get("source") == "Proxy" else "CancelAuth"
                await tab.send("Fetch.continueWithAuth", {**request, "authChallengeResponse": {"response": choice}})
            elif reason := event.get("responseErrorReason"):
                kind = Unreachable if reason in _PASSING else FetchFailed
                raise kind(f"the remote browser cannot reach {url.site} ({reason}). Check the address.")
            elif "responseStatusCode" in event:
                return dict(event)
            # Chromium may have moved the request to HTTPS.
            elif Url.parse(event["request"]["url"]).site.host == url.site.host:
                sent = CIMultiDict(event["request"]["headers"])
                sent.update(headers)
                listed = [{"name": name, "value": value} for name, value in sent.items()]
                await tab.send("Fetch.continueRequest", {**request, "headers": listed})
            else:
                await tab.send("Fetch.failRequest", {**request, "errorReason": "Aborted"})
    raise CdpError("the tab has closed")


async def _body(tab: CdpSession, request: str, url: Url, limit: int) -> bytes:
    async def send(method: str, params: Json) -> Json:
        return await asyncio.wait_for(tab.send(method, params), _STEP_SECONDS)

    stream = (await send("Fetch.takeResponseBodyAsStream", {"requestId": request}))["stream"]
    body = bytearray()
    while len(body) <= limit:
        chunk = await send("IO.read", {"handle": stream, "size": _CHUNK_BYTES})
        body += base64.b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode()
        if chunk["eof"]:
            return bytes(body)
    raise TooLarge(f"{url} is larger than {limit // 1_000_000} MB once unpacked, which is the most that is read.")
