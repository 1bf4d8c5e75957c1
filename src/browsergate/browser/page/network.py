"""The requests and WebSocket messages of a page, its frames and its dedicated workers."""

from __future__ import annotations

import base64
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from browsergate.browser.page.connection import CdpError, CdpSession, Json

if TYPE_CHECKING:
    from browsergate.browser.page.frames import Frame
    from browsergate.browser.page.page import BrowserPage

# Requests that a document leaves open are never reported as ended.
_MAX_OPEN = 5000
_KEPT_BODY_BYTES = 40_000_000


@dataclass(eq=False)
class NetworkRequest:
    """One hop: a redirect ends it and starts another."""

    method: str
    url: str
    # Chromium's resource type in lower case: document, script, xhr, fetch, image and so on.
    resource_type: str
    frame: Frame | None
    is_navigation: bool
    _body_parts: list[Json] = field(repr=False)
    # The same for every hop, and the `network_id` of the request when it is paused.
    id: str
    _session: CdpSession = field(repr=False)
    # Those that the page set, by lower-case name.
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    # The end of a worker's own script is reported to that worker, and so is never seen for a shared one.
    starts_worker: bool = False
    # As Chromium ranks `async`, `defer` and injected scripts.
    is_low_priority: bool = False
    # Zero until the response has come.
    status: int = 0
    media_type: str = ""
    # By lower-case name.
    response_headers: dict[str, str] = field(default_factory=dict, repr=False)
    # The response came over a connection, and not from a cache or from interception.
    from_network: bool = False
    # The bytes of the response's body so far, unpacked.
    size: int = 0
    # Chromium's name for the error, such as net::ERR_ABORTED.
    failure: str | None = None

    @property
    def body(self) -> bytes:
        """Without the bytes of files and streams, which Chromium does not show."""
        return b"".join(base64.b64decode(part.get("bytes", "")) for part in self._body_parts)

    async def response_body(self) -> bytes:
        """Until the page navigates, Chromium keeps its scripts and styles, and in an interactive context all else."""
        reply = await self._session.send("Network.getResponseBody", {"requestId": self.id})
        body: str = reply["body"]
        return base64.b64decode(body) if reply["base64Encoded"] else body.encode(errors="replace")

    async def exact_body(self) -> bytes | None:
        """The body byte for byte, or None. Chromium gives text decoded, which is reversible only for plain UTF-8."""
        with suppress(CdpError):
            body = await self.response_body()
            if len(body) == self.size and "\N{REPLACEMENT CHARACTER}".encode() not in body:
                return body
        return None

    @property
    def is_main_navigation(self) -> bool:
        return self.is_navigation and self.frame is not None and self.frame.parent is None


class NetworkTracker:
    """One for all of a page's sessions, since a frame's or worker's own request begins in one and ends in another."""

    def __init__(self, page: BrowserPage) -> None:
        self._page = page
        self._open: dict[str, NetworkRequest] = {}

    def follow(self, session: CdpSession) -> None:
        session.on("Network.requestWillBeSent", partial(self._on_request, session))
        session.on("Network.responseReceived", self._on_response)
        session.on("Network.dataReceived", self._on_data)
        session.on("Network.loadingFinished", self._on_end)
        session.on("Network.loadingFailed", self._on_end)
        session.on("Network.webSocketFrameSent", lambda event: self._page.emit("socketsent", event["requestId"]))
        session.on(
            "Network.webSocketFrameReceived", lambda event: self._page.emit("socketreceived", event["requestId"])
        )
        kept = _KEPT_BODY_BYTES if self._page.context.options.interactive else 0
        session.post("Network.enable", {"maxTotalBufferSize": kept, "maxResourceBufferSize": kept // 4})

    def _on_request(self, session: CdpSession, event: Json) -> None:
        id, sent, kind = event["requestId"], event["request"], event.get("type", "Other").lower()
        if "redirectResponse" in event:
            self._on_response({"requestId": id, "response": event["redirectResponse"]})
            self._on_end(event)
        if id in self._open or kind == "preflight" or sent["url"].startswith("data:") or _is_icon(kind, sent["url"]):
            return
        if len(self._open) >= _MAX_OPEN:
            del self._open[next(iter(self._open))]
        frame = self._page.frame(event.get("frameId", ""))
        navigation = kind == "document" and id == event.get("loaderId")
        body = sent.get("postDataEntries", [])
        request = self._open[id] = NetworkRequest(
            sent["method"], sent["url"], kind, frame, navigation, body, id, session
        )
        request.headers = {name.lower(): value for name, value in sent["headers"].items()}
        request.is_low_priority = sent.get("initialPriority") in ("Low", "VeryLow")
        request.starts_worker = kind == "script" and not event.get("loaderId")
        self._page.emit("request", request)

    def _on_response(self, event: Json) -> None:
        if request := self._open.get(event["requestId"]):
            response = event["response"]
            request.status, request.media_type = response["status"], response.get("mimeType", "")
            request.response_headers = {name.lower(): value for name, value in response["headers"].items()}
            request.from_network = bool(response.get("remoteIPAddress"))
            self._page.emit("response", request)

    def _on_data(self, event: Json) -> None:
        if request := self._open.get(event["requestId"]):
            request.size += event["dataLength"]

    def _on_end(self, event: Json) -> None:
        if request := self._open.pop(event["requestId"], None):
            if "errorText" in event:
                request.failure = event["errorText"] or event.get("blockedReason") or "net::ERR_FAILED"
            self._page.emit("requestfailed" if request.failure else "requestfinished", request)


def _is_icon(kind: str, url: str) -> bool:
    return kind == "other" and url.endswith("/favicon.ico")
