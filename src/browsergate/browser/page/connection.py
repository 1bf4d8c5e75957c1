"""CDP messages: commands with their replies, and events, for each session of one connection."""

import asyncio
import itertools
import json
import logging
import re
from collections.abc import Callable
from typing import Any

from browsergate.browser.page.events import Emitter

Json = dict[str, Any]
_log = logging.getLogger(__name__)
_encode = json.JSONEncoder(separators=(",", ":")).encode
_DOCUMENT_GONE = re.compile(r"navigated or closed|context was destroyed|Cannot find (?:default execution )?context")
_CLOSED = "the page or its browser has closed"


class CdpError(Exception):
    """Chromium refused a command, a script threw, or the page or the browser has gone."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message

    @property
    def document_gone(self) -> bool:
        """Whether a navigation replaced the document that the command was for."""
        return bool(_DOCUMENT_GONE.search(self.message))

    @property
    def script_stopped(self) -> bool:
        """Whether the command's script was terminated, which leaves its document as it was."""
        return "terminated" in self.message


class CdpSession(Emitter):
    """The channel to one target: the browser, a tab, an out-of-process frame or a worker.

    It emits CDP's events under their own names, and `closed` when the target has gone.
    """

    def __init__(self, connection: "Connection", id: str) -> None:
        super().__init__()
        self.connection, self.id = connection, id
        self.closed = False
        self._crashed = False
        self._replies: dict[int, asyncio.Future[Json]] = {}
        self._children: set[CdpSession] = set()
        self.on("Inspector.targetCrashed", self._on_crashed)
        self.on("Inspector.targetReloadedAfterCrash", self._on_reloaded)
        self.on("Target.detachedFromTarget", self._on_detached)

    async def send(self, method: str, params: Json | None = None) -> Json:
        return (await self.send_all((method, params)))[0]

    async def send_all(self, *commands: tuple[str, Json | None]) -> list[Json]:
        """Sends the commands in order without waiting in between, and raises the first failure."""
        if self.closed or self._crashed:
            raise CdpError("the page has crashed" if self._crashed else _CLOSED)
        loop = asyncio.get_running_loop()
        replies = {self.connection.write(self.id, *command): loop.create_future() for command in commands}
        self._replies.update(replies)
        try:
            return [_result(await reply) for reply in replies.values()]
        finally:
            for id in replies:
                self._replies.pop(id, None)

    def post(self, method: str, params: Json | None = None) -> None:
        """Sends a command whose reply, or failure, is of no interest."""
        if not self.closed:
            self.connection.write(self.id, method, params)

    def child(self, id: str) -> "CdpSession":
        """The session of a target that has just been attached through this one."""
        session = self.connection.sessions[id] = CdpSession(self.connection, id)
        self._children.add(session)
        return session

    def receive(self, message: Json) -> None:
        if "method" in message:
            self.emit(message["method"], message.get("params", {}))
        elif (reply := self._replies.pop(message.get("id", 0), None)) and not reply.done():
            reply.set_result(message)

    def close(self) -> None:
        if self.closed:
            return
        self.closed = True
        del self.connection.sessions[self.id]
        for child in self._children:
            child.close()
        self._fail_waiting(_CLOSED)
        self.emit("closed", self)

    def _fail_waiting(self, reason: str) -> None:
        for id in list(self._replies):
            self.receive({"id": id, "error": {"message": reason}})

    def _on_crashed(self, _: Json) -> None:
        self._crashed = True
        self._fail_waiting("the page has crashed")

    def _on_reloaded(self, _: Json) -> None:
        self._crashed = False

    def _on_detached(self, event: Json) -> None:
        if child := self.connection.sessions.get(event["sessionId"]):
            self._children.discard(child)
            child.close()


class Connection:
    """Routes messages between sessions and a transport, which calls `receive` and `close`."""

    def __init__(self, write: Callable[[str], object]) -> None:
        self.root = CdpSession(self, "")
        self.sessions = {"": self.root}
        self._write = write
        self._ids = itertools.count(1)

    def write(self, session: str, method: str, params: Json | None) -> int:
        message: Json = {"id": next(self._ids), "method": method, "params": params or {}}
        if session:
            message["sessionId"] = session
        self._write(_encode(message))
        return int(message["id"])

    def receive(self, text: str) -> None:
        try:
            message = json.loads(text)
            session = self.sessions.get(message.get("sessionId", ""))
        except (ValueError, RecursionError, AttributeError):
            _log.warning("the browser sent a message that is not a JSON object")
            return
        if session:
            session.receive(message)

    def close(self) -> None:
        self.root.close()


def _result(reply: Json) -> Json:
    if "error" in reply:
        raise CdpError(str(reply["error"].get("message")))
    result: Json = reply.get("result", {})
    return result
