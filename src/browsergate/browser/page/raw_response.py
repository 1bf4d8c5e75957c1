"""One GET by a tab, whose answer is taken off the wire so that no page loads and no script runs."""

import asyncio
import base64
from collections.abc import Mapping
from dataclasses import dataclass

from multidict import CIMultiDict

from browsergate.browser.page.connection import CdpError, CdpSession, Json
from browsergate.browser.page.page import BrowserPage
from browsergate.policy.urls import Url

_CHUNK_BYTES = 2_000_000
_NO_BODY = (204, 205, 301, 302, 303, 304, 307, 308)


class RequestFailed(CdpError):
    """The browser got no answer. The message is its reason, such as ConnectionRefused."""


@dataclass(frozen=True)
class RawResponse:
    status: int
    headers: CIMultiDict[str]
    # Reading stops soon after the limit, so a longer body is cut.
    body: bytes


async def raw_get(page: BrowserPage, url: Url, headers: Mapping[str, str], limit: int, seconds: float) -> RawResponse:
    """Follows no redirect. `seconds` is the timeout for the answer, and again for each piece of its body."""
    tab = page.session
    answer = await asyncio.wait_for(_paused_response(tab, url, headers), seconds)
    status, request = answer["responseStatusCode"], {"requestId": answer["requestId"]}
    body = bytearray()
    if status not in _NO_BODY:
        stream = (await asyncio.wait_for(tab.send("Fetch.takeResponseBodyAsStream", request), seconds))["stream"]
        while len(body) <= limit:
            chunk = await asyncio.wait_for(tab.send("IO.read", {"handle": stream, "size": _CHUNK_BYTES}), seconds)
            body += base64.b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode()
            if chunk["eof"]:
                break
    tab.post("Fetch.failRequest", {**request, "errorReason": "Aborted"})
    received = CIMultiDict((header["name"], header["value"]) for header in answer.get("responseHeaders", ()))
    return RawResponse(status, received, bytes(body))


async def _paused_response(tab: CdpSession, url: Url, headers: Mapping[str, str]) -> Json:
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
                raise RequestFailed(reason)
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
