"""Forwards a call for a browser session to the replica that owns the session."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict

import aiohttp
from nacl.exceptions import CryptoError
from pydantic import TypeAdapter
from starlette.requests import Request
from starlette.responses import Response

from browsergate.errors import BackendFailed
from browsergate.gateway.admission import MAX_ARGUMENT_CHARACTERS, check_size
from browsergate.gateway.gateway import Gateway
from browsergate.policy.grants import Principal
from browsergate.runs.reply import Reply
from browsergate.server.http.logs import fields, peer
from browsergate.server.http.metrics import Metrics
from browsergate.server.http.middleware import problem, read_body
from browsergate.server.http.replica_encryption import ReplicaCipher
from browsergate.store.audit import digest
from browsergate.store.database import AnyRow
from browsergate.store.queries import replicas as queries

log = logging.getLogger(__name__)

PATH = "/replica/call"
_SENDER = "Browsergate-Replica"
# It runs on this replica's event loop, which under overload can itself be seconds late.
_CONNECT_SECONDS = 15
_MARGIN_SECONDS = 15
# A character takes up to 12 bytes as JSON.
_MAX_CALL_BYTES = 13 * MAX_ARGUMENT_CHARACTERS
_PRINCIPAL, _REPLY = TypeAdapter(Principal), TypeAdapter(Reply)


class Replicas:
    def __init__(self, gateway: Gateway, http: aiohttp.ClientSession, metrics: Metrics) -> None:
        self._gateway, self._http, self._metrics = gateway, http, metrics
        self._store, self._id = gateway.repositories.store, gateway.repositories.heartbeat.id
        self._cipher = ReplicaCipher()

    async def join(self) -> None:
        await self._gateway.repositories.heartbeat.beat()
        await self._store.write(queries.publish_key, self._id, self._cipher.public_key)

    async def forward(self, principal: Principal, tool: str, arguments: object) -> Reply | None:
        """Forwards a call, or returns None if it should run here. It is never sent twice, since it may be a write."""
        # The recording of a session that is still open is in its replica's memory.
        session = arguments.get("id" if tool == "save_recipe" else "session") if isinstance(arguments, dict) else None
        owner = await self._owner(principal, session) if isinstance(session, str) else None
        if owner is None:
            return None
        check_size(arguments)
        call = json.dumps([_PRINCIPAL.dump_python(principal, mode="json"), tool, arguments])
        ciphertext = self._cipher.encrypt(call.encode(), owner.key, "call")
        limits = self._gateway.files.current().config.limits
        seconds = limits.queue_seconds + limits.reply_seconds + _MARGIN_SECONDS
        timeout = aiohttp.ClientTimeout(seconds, sock_connect=_CONNECT_SECONDS)
        try:
            async with self._http.post(
                owner.url + PATH, data=ciphertext, headers={_SENDER: self._id}, timeout=timeout, allow_redirects=False
            ) as response:
                response.raise_for_status()
                answer = self._cipher.decrypt(await response.read(), owner.key, _reply_to(ciphertext))
        except (aiohttp.ClientError, TimeoutError, CryptoError) as error:
            if not owner.alive and _never_ran(error):
                return None
            self._metrics.forwarded.labels("failed").inc()
            log.warning("No answer from the replica at %s: %s. Check its replica_url.", owner.url, error)
            raise _unanswered(error) from None
        self._metrics.forwarded.labels("answered").inc()
        return _REPLY.validate_python(json.loads(answer))

    async def answer(self, request: Request) -> Response:
        # Its heartbeat is not asked for: a busy replica's may be late, and a dead one's private key died with it.
        key = await self._store.read(queries.public_key, request.headers.get(_SENDER))
        try:
            if key is None:
                raise CryptoError
            ciphertext = await read_body(request, _MAX_CALL_BYTES)
            principal, tool, arguments = json.loads(self._cipher.decrypt(ciphertext, key, "call"))
        except CryptoError:
            self._metrics.failed_authentications.labels("replica").inc()
            log.warning("Authentication failed: not a replica", extra=fields(client=peer(request.scope)))
            return problem(401, "invalid_token", "Only another replica may call here.")
        async with asyncio.TaskGroup() as tasks:
            call = tasks.create_task(self._gateway.call(_PRINCIPAL.validate_python(principal), tool, arguments))
            # With the body read, the only thing left to receive is that the other side has given up.
            hung_up = tasks.create_task(_hung_up(request))
            await asyncio.wait([call, hung_up], return_when=asyncio.FIRST_COMPLETED)
            call.cancel()
            hung_up.cancel()
        if call.cancelled():
            return Response(status_code=400)
        return Response(self._cipher.encrypt(json.dumps(asdict(call.result())).encode(), key, _reply_to(ciphertext)))

    async def _owner(self, principal: Principal, session: str) -> AnyRow | None:
        """Finds the other replica that owns a session. One with a late heartbeat may only be overloaded."""
        if not session.isprintable():
            return None
        return await self._store.read(queries.session_owner, principal, session.strip(), self._id)


def _never_ran(error: Exception) -> bool:
    """Whether the call certainly did not run. A 401 comes from a new replica at the same address."""
    refused = isinstance(error, aiohttp.ClientResponseError) and error.status == 401
    return refused or isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)


def _unanswered(error: Exception) -> BackendFailed:
    if _never_ran(error):
        return BackendFailed(
            "the replica that holds this session cannot be reached, so the call did not run. "
            "Send it again, or open a new session."
        )
    return BackendFailed(
        "the replica that holds this session did not answer, and the call may or may not have run. "
        "Look at the page before you repeat it, or open a new session."
    )


def _reply_to(ciphertext: bytes) -> str:
    return f"reply {digest(ciphertext.decode('latin-1'))}"


async def _hung_up(request: Request) -> None:
    await request.receive()


@asynccontextmanager
async def open_replicas(gateway: Gateway, url: str, metrics: Metrics) -> AsyncIterator[Replicas]:
    # A replica's certificate names the service, not its own address; the encryption is what proves who answers.
    # A fresh connection each time, because a call that meets a stale one could not be sent again.
    connector = aiohttp.TCPConnector(ssl=False, force_close=True, limit=0)
    async with aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar()) as http:
        replicas = Replicas(gateway, http, metrics)
        gateway.repositories.heartbeat.url = url
        await replicas.join()
        gateway.forward = replicas.forward
        yield replicas
