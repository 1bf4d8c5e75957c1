"""Every request of a browser, paused until the gate of its context decides.

Interception is at the level of the browser, since that of a page misses workers and pop-ups.
"""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from browsergate.browser.page.browser import Browser
from browsergate.browser.page.connection import CdpError, CdpSession, Json
from browsergate.browser.tasks import BackgroundTasks
from browsergate.egress.http_client import basic
from browsergate.errors import GateError
from browsergate.policy.requests import PageRequest
from browsergate.policy.urls import Url


class PausedRequest:
    """A request that waits. If its gate does not settle it, it is dropped."""

    def __init__(self, session: CdpSession, event: Json) -> None:
        self.id: str = event["requestId"]
        self.frame: str = event.get("frameId", "")
        # The id of the request that was redirected here.
        self.after: str | None = event.get("redirectedRequestId")
        # The id of the `NetworkRequest` that its page reports for it.
        self.network_id: str | None = event.get("networkId")
        self.is_scripted: bool = event["resourceType"] in ("XHR", "Fetch")
        # Chromium gives a script's request the highest priority only if it is synchronous.
        self.blocks_page: bool = (
            event["resourceType"] == "XHR" and event["request"].get("initialPriority") == "VeryHigh"
        )
        self.settled = False
        self._session, self._event = session, event

    def parse(self) -> PageRequest:
        """Raises for any scheme but HTTP and HTTPS."""
        sent = self._event["request"]
        # `postData` corrupts binary. Files and streams are entries without bytes, or have no entry.
        entries = sent.get("postDataEntries", [])
        return PageRequest(
            method=sent["method"].upper(),
            url=Url.parse(sent["url"]),
            kind=self._event["resourceType"],
            headers={name.lower(): value for name, value in sent["headers"].items()},
            body=b"".join(base64.b64decode(entry.get("bytes", "")) for entry in entries),
            whole=all("bytes" in entry for entry in entries) and bool(entries or not sent.get("hasPostData")),
        )

    async def send(self, login: tuple[str, str] | None = None) -> bool:
        """False if the page had given the request up."""
        headers = self._event["request"]["headers"]
        if login is None or any(name.lower() == "authorization" for name in headers):
            return await self._settle("Fetch.continueRequest")
        return await self._settle(
            "Fetch.continueRequest", headers=_listed([*headers.items(), ("Authorization", basic(login))])
        )

    async def answer(self, status: int, headers: Iterable[tuple[str, str]], body: bytes) -> bool:
        encoded = base64.b64encode(body).decode()
        return await self._settle(
            "Fetch.fulfillRequest",
            responseCode=status,
            responsePhrase="-",
            responseHeaders=_listed(headers),
            body=encoded,
        )

    async def drop(self) -> None:
        # Any other reason would replace the page, and a form that was filled in, with an error page.
        await self._settle("Fetch.failRequest", errorReason="Aborted")

    async def _settle(self, method: str, **parameters: Any) -> bool:
        self.settled = True
        try:
            await self._session.send(method, {"requestId": self.id, **parameters})
        except CdpError:
            self.settled = False
        return self.settled


@dataclass(frozen=True)
class AuthChallenge:
    """A site's demand for HTTP authentication."""

    request: str
    origin: str
    scheme: str
    realm: str


Gate = Callable[[PausedRequest], Awaitable[None]]


class Interception:
    def __init__(self, browser: Browser, gate: Gate, shared: bool) -> None:
        self.browser, self.session, self.gate = browser, browser.session, gate
        # Gives the login for a challenge, if there is one. Unset, challenges are left to the browser.
        self.authenticate: Callable[[AuthChallenge], tuple[str, str] | None] | None = None
        self._shared = shared
        self._tasks = BackgroundTasks()

    @classmethod
    async def start(cls, browser: Browser, gate: Gate, *, shared: bool = False) -> "Interception":
        """In a `shared` browser, the requests of contexts that we did not open are someone else's to judge.

        The session is never detached, since that would send every request that waits.
        """
        self = cls(browser, gate, shared)
        self.session.on("Fetch.requestPaused", self._on_paused)
        self.session.on("Fetch.authRequired", lambda event: self._tasks.spawn(self._answer_challenge(event)))
        await self.session.send("Fetch.enable", {"patterns": [{"urlPattern": "*"}], "handleAuthRequests": True})
        return self

    async def target(self, frame: str) -> Json:
        """The tab, worker or out-of-process frame with this id; empty for any other frame."""
        with suppress(CdpError, TimeoutError):
            if frame:
                answer = await asyncio.wait_for(self.session.send("Target.getTargetInfo", {"targetId": frame}), 5)
                return dict(answer["targetInfo"])
        return {}

    async def aclose(self) -> None:
        self.gate = refuse
        await self._tasks.cancel()

    def _on_paused(self, event: Json) -> None:
        self._tasks.spawn(self._decide(PausedRequest(self.session, event)))

    async def _is_foreign(self, frame: str) -> bool:
        context = self._shared and (await self.target(frame)).get("browserContextId")
        return bool(context) and all(context != each.id for each in self.browser.contexts)

    async def _answer_challenge(self, event: Json) -> None:
        asked, answer = event["authChallenge"], {"response": "Default"}
        with suppress(GateError):
            if self.authenticate and asked.get("source") != "Proxy" and not await self._is_foreign(event["frameId"]):
                origin = Url.parse(event["request"]["url"]).origin
                login = self.authenticate(
                    AuthChallenge(event["requestId"], origin, asked["scheme"].title(), asked["realm"])
                )
                answer = {"response": "CancelAuth"}
                if login:
                    answer = {"response": "ProvideCredentials", "username": login[0], "password": login[1]}
        with suppress(CdpError):
            await self.session.send(
                "Fetch.continueWithAuth", {"requestId": event["requestId"], "authChallengeResponse": answer}
            )

    async def _decide(self, paused: PausedRequest) -> None:
        try:
            if await self._is_foreign(paused.frame):
                await paused.send()
                return
            with suppress(GateError):
                await self.gate(paused)
        finally:
            if not paused.settled:
                await paused.drop()


async def refuse(paused: PausedRequest) -> None:
    """The gate of a browser that nobody is using."""


def _listed(headers: Iterable[tuple[str, str]]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in headers]
