"""One GET from a remote browser's address. The answer is taken off the wire, so no page loads and no script runs."""

import base64
from collections.abc import Mapping

from multidict import CIMultiDict, CIMultiDictProxy

from browsergate.backends.cdp import Cdp, CommandFailed, Json, RemoteTab
from browsergate.backends.cookies import get_cookies, set_cookies
from browsergate.egress.http_client import Response, Unreachable, basic
from browsergate.errors import FetchFailed, TooLarge
from browsergate.policy.urls import Url
from browsergate.scope.scope import Scope

_CHUNK_BYTES = 2_000_000
_NO_BODY = (204, 205, 301, 302, 303, 304, 307, 308)
_PASSING = ("ConnectionClosed", "ConnectionReset", "ConnectionRefused", "ConnectionAborted", "ConnectionFailed")


async def relay(cdp: Cdp, context: str, scope: Scope, url: Url, headers: Mapping[str, str], limit: int) -> Response:
    """Follows no redirect. Nothing else may use the context meanwhile."""
    own = {**headers, "User-Agent": scope.device.user_agent}
    if login := scope.logins.get(url.origin):
        own["Authorization"] = basic(login)
    await cdp.send("Storage.clearCookies", browserContextId=context)
    await set_cookies(cdp, scope.cookies.export(), context)
    try:
        async with cdp.tab(context) as tab:
            await cdp.navigate(tab.session, url.href)
            answer = await _answer(tab, url, {name: value for name, value in own.items() if value})
            status = answer["responseStatusCode"]
            body = b"" if status in _NO_BODY else await _body(tab, answer["requestId"], url, limit)
            await tab.send("Fetch.failRequest", requestId=answer["requestId"], errorReason="Aborted")
    except TimeoutError:
        raise FetchFailed(f"{url} timed out in the remote browser. Try again later.") from None
    except CommandFailed:
        raise Unreachable(f"{url.site} broke off its answer to the remote browser. Try again later.") from None
    scope.cookies.replace(await get_cookies(cdp, context))
    received = CIMultiDict((header["name"], header["value"]) for header in answer.get("responseHeaders", ()))
    return Response(url, status, CIMultiDictProxy(received), body)


async def _answer(tab: RemoteTab, url: Url, headers: dict[str, str]) -> Json:
    while True:
        event = await tab.next("Fetch.requestPaused", "Fetch.authRequired")
        id, asked = event["requestId"], Url.parse(event["request"]["url"])
        if "authChallenge" in event:
            # A provider may answer its own proxy's challenge.
            choice = "Default" if event["authChallenge"].get("source") == "Proxy" else "CancelAuth"
            await tab.send("Fetch.continueWithAuth", requestId=id, authChallengeResponse={"response": choice})
        elif reason := event.get("responseErrorReason"):
            kind = Unreachable if reason in _PASSING else FetchFailed
            raise kind(f"the remote browser cannot reach {url.site} ({reason}). Check the address.")
        elif "responseStatusCode" in event:
            return event
        # Chromium may have moved the request to HTTPS.
        elif asked.site.host == url.site.host:
            sent = CIMultiDict(event["request"]["headers"])
            sent.update(headers)
            listed = [{"name": name, "value": value} for name, value in sent.items()]
            await tab.send("Fetch.continueRequest", requestId=id, headers=listed)
        else:
            await tab.send("Fetch.failRequest", requestId=id, errorReason="Aborted")


async def _body(tab: RemoteTab, request: str, url: Url, limit: int) -> bytes:
    stream = (await tab.send("Fetch.takeResponseBodyAsStream", requestId=request))["stream"]
    body = bytearray()
    while len(body) <= limit:
        chunk = await tab.send("IO.read", handle=stream, size=_CHUNK_BYTES)
        body += base64.b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode()
        if chunk["eof"]:
            return bytes(body)
    raise TooLarge(f"{url} is larger than {limit // 1_000_000} MB once unpacked, which is the most that is read.")
