"""A bare CDP connection, for the little that is done in a remote browser without driving a page."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

import aiohttp
import yarl

from browsergate.errors import BackendFailed
from browsergate.tasks import in_background

Json = dict[str, Any]
_SECONDS = 30
_LONGEST_MESSAGE = 64_000_000
_GONE = "the remote browser closed its connection. Try again."


class CommandFailed(BackendFailed):
    pass


class Cdp:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket = socket
        self._ids = itertools.count(1)
        self._answers: dict[int, asyncio.Future[Json]] = {}
        self._events: dict[str, asyncio.Queue[Json]] = {}

    async def send(self, method: str, session: str | None = None, /, **params: Any) -> Json:
        id = next(self._ids)
        answer = self._answers[id] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(_SECONDS):
                await self._write(id, method, session, params)
                message = await answer
        except TimeoutError:
            raise BackendFailed(f"the remote browser did not answer {method}. Try again.") from None
        finally:
            del self._answers[id]
        if "error" in message:
            raise CommandFailed(f"the remote browser refused {method}: {message['error'].get('message')}.")
        return dict(message["result"])

    async def navigate(self, session: str, url: str) -> None:
        """Its answer, which comes only once the navigation has ended, is not waited for."""
        await self._write(next(self._ids), "Page.navigate", session, {"url": url})

    @asynccontextmanager
    async def tab(self, context: str | None = None) -> AsyncIterator["RemoteTab"]:
        """A blank one whose requests are paused. With no context, it is in the browser's own."""
        where = {"browserContextId": context} if context else {}
        target = (await self.send("Target.createTarget", url="about:blank", **where))["targetId"]
        session = ""
        try:
            session = (await self.send("Target.attachToTarget", targetId=target, flatten=True))["sessionId"]
            self._events[session] = asyncio.Queue()
            patterns = [{"urlPattern": "*", "requestStage": stage} for stage in ("Request", "Response")]
            await self.send("Fetch.enable", session, patterns=patterns, handleAuthRequests=True)
            yield RemoteTab(self, session, self._events[session])
        finally:
            self._events.pop(session, None)
            with suppress(BackendFailed):
                await self.send("Target.closeTarget", targetId=target)

    async def listen(self) -> None:
        try:
            async for frame in self._socket:
                message = json.loads(frame.data) if frame.type == aiohttp.WSMsgType.TEXT else {}
                if (answer := self._answers.get(message.get("id", 0))) and not answer.done():
                    answer.set_result(message)
                elif "method" in message and (events := self._events.get(message.get("sessionId", ""))):
                    events.put_nowait(message)
        except ValueError:
            await self._socket.close()
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(BackendFailed(_GONE))
        for events in self._events.values():
            events.put_nowait({})

    async def _write(self, id: int, method: str, session: str | None, params: Json) -> None:
        message = {"id": id, "method": method, "params": params} | ({"sessionId": session} if session else {})
        try:
            await self._socket.send_json(message)
        except (ConnectionError, aiohttp.ClientError):
            raise BackendFailed(_GONE) from None


@dataclass(frozen=True)
class RemoteTab:
    cdp: Cdp
    session: str
    _events: asyncio.Queue[Json]

    async def send(self, method: str, /, **params: Any) -> Json:
        return await self.cdp.send(method, self.session, **params)

    async def next(self, *methods: str) -> Json:
        """The next event of these kinds; others before it are passed over. Raises `TimeoutError`."""
        async with asyncio.timeout(_SECONDS):
            while event := await self._events.get():
                if event["method"] in methods:
                    return dict(event["params"])
        raise BackendFailed(_GONE)


@asynccontextmanager
async def connected(address: str) -> AsyncIterator[Cdp]:
    """`address` is a WebSocket URL, or the HTTP one of a debugging port."""
    async with AsyncExitStack() as stack:
        try:
            url = yarl.URL(address, encoded=True)
            here = url.host in ("localhost", "127.0.0.1", "::1")
            http = await stack.enter_async_context(aiohttp.ClientSession(trust_env=not here))
            async with asyncio.timeout(_SECONDS):
                if url.scheme.startswith("http"):
                    async with http.get((url / "json/version").with_query(url.query)) as response:
                        url = yarl.URL((await response.json(content_type=None))["webSocketDebuggerUrl"])
                socket = await stack.enter_async_context(http.ws_connect(url, max_msg_size=_LONGEST_MESSAGE))
        except (aiohttp.ClientError, TimeoutError, ValueError, KeyError, TypeError):
            # The error quotes the address, which holds a key.
            raise BackendFailed("the remote browser cannot be reached. Check its address and key.") from None
        cdp = Cdp(socket)
        async with in_background(cdp.listen()):
            yield cdp
