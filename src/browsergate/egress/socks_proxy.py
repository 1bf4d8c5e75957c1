"""The SOCKS5 proxy that a browser context is forced through. It sees hosts; methods and URLs are judged above it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address

from browsergate.egress.address_guard import AddressGuard
from browsergate.egress.proxy_route import HEAD_END, Route, absolute_form, connect
from browsergate.egress.resend_guard import ResendGuard, split_tls_alert
from browsergate.errors import GateError
from browsergate.policy.addresses import classify
from browsergate.policy.urls import Site, normal_host
from browsergate.scope.scope import Scope

# Awaited with no bytes before a connection is made, then with each piece that the browser sends. False cuts it.
DataCheck = Callable[[bytes], Awaitable[bool]]
# Gives the check for one new connection, by its site and scheme.
TunnelFilter = Callable[[Site, str], DataCheck]

_CHUNK = 256 * 1024
_MAX_TUNNELS = 512
_MAX_REMEMBERED = 2000
_GREETING_SECONDS = 10
_UNUSED_SECONDS = 60
_TLS_HANDSHAKE = b"\x16"
# Chromium offers HTTP/2 in every handshake but that of a WebSocket.
_OFFERS_HTTP2 = b"\x02h2\x08http/1.1"
_GRANTED, _NOT_ALLOWED = (b"\x05%c\x00\x01\x00\x00\x00\x00\x00\x00" % code for code in (0, 2))


@dataclass(eq=False)
class _Tunnel:
    browser: asyncio.StreamWriter
    # Set once it carries HTTP to this site, which it may do only while the site is expected.
    http_site: Site | None = None
    awaiting_answer: bool = False
    last_sent: float = 0


class SocksProxy:
    """Refuses everything until it is bound to a scope.

    Without a filter it connects only to sites that `expect` has named, so that the browser's own services, and
    whatever else slips past the judging of requests, get no connection even to a site that the scope allows.
    """

    def __init__(self, guard: AddressGuard) -> None:
        self.port = 0
        # Why the last connection to a site was not made; the browser reports only that it failed.
        self.failures: dict[Site, GateError] = {}
        self.resends = ResendGuard()
        self._guard = guard
        self._scope: Scope | None = None
        self._filter: TunnelFilter | None = None
        self._expected: set[Site] = set()
        self._private: set[Site] = set()
        self._socket_rule: Callable[[Site], bool] | None = None
        self._tunnels: dict[_Tunnel, asyncio.Task[None]] = {}
        self._server: asyncio.Server | None = None

    async def start(self) -> None:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=_CHUNK, start_serving=False)
        self.port = self._server.sockets[0].getsockname()[1]
        self._guard.heartbeat.ports.add(self.port)
        await self._server.start_serving()

    def bind(
        self,
        scope: Scope,
        tunnel_filter: TunnelFilter | None = None,
        *,
        socket_rule: Callable[[Site], bool] | None = None,
    ) -> None:
        """`socket_rule` says where WebSockets may go, for a context that has no separate proxy for them."""
        self.unbind()
        self._scope, self._filter, self._socket_rule = scope, tunnel_filter, socket_rule

    def unbind(self) -> None:
        """Forgets the scope, and ends every connection but those that carry HTTP. The next scope may use these.

        Nothing is sent on one until `expect` names its site again. Its address is not judged again, so the next scope
        must have the same network rules.
        """
        self._scope = self._filter = self._socket_rule = None
        self._expected.clear()
        self.failures.clear()
        for tunnel in self._tunnels:
            if not tunnel.http_site:
                self._end(tunnel)

    def cut(self) -> None:
        """Ends every connection and forgets the scope, at once."""
        self.unbind()
        self._private.clear()
        for tunnel in self._tunnels:
            self._end(tunnel)

    async def aclose(self) -> None:
        self.cut()
        if self._server:
            self._server.close()
        if self._tunnels:
            await asyncio.wait(self._tunnels.values(), timeout=_GREETING_SECONDS)
        self._guard.heartbeat.ports.discard(self.port)

    def expect(self, site: Site) -> None:
        if len(self._expected) >= _MAX_REMEMBERED:
            self._expected.pop()
        self._expected |= {site, *self._guard.issuer_sites.get(site, ())}

    async def is_public(self, site: Site, scheme: str) -> bool:
        if self._scope is None or site in self._private:
            return False
        return await self._guard.is_public(self._scope, site, scheme)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self._scope is None or len(self._tunnels) >= _MAX_TUNNELS:
            writer.close()
            return
        tunnel = _Tunnel(writer)
        self._tunnels[tunnel] = task = asyncio.create_task(self._serve(self._scope, tunnel, reader))
        task.add_done_callback(lambda _: self._tunnels.pop(tunnel))

    def _end(self, tunnel: _Tunnel) -> None:
        tunnel.browser.transport.abort()
        self._tunnels[tunnel].cancel()

    async def _serve(self, scope: Scope, tunnel: _Tunnel, reader: asyncio.StreamReader) -> None:
        try:
            async with asyncio.timeout(_GREETING_SECONDS):
                site = await _destination(reader, tunnel.browser)
            # What no page asked for is not reported to the caller as blocked.
            asked_for = self._filter is not None or site in self._expected
            admitted = scope.judge(site, asset=True).allowed if asked_for else self._socket_rule is not None
            tunnel.browser.write(_GRANTED if admitted else _NOT_ALLOWED)
            if admitted:
                await self._carry(scope, site, tunnel, reader)
        except (OSError, ValueError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            pass
        finally:
            tunnel.browser.close()

    async def _carry(self, scope: Scope, site: Site, tunnel: _Tunnel, reader: asyncio.StreamReader) -> None:
        # Only the first bytes tell the scheme, which picks the outbound proxy. A mere preconnect never sends any.
        async with asyncio.timeout(_UNUSED_SECONDS):
            first = await reader.readexactly(1)
            secure = first == _TLS_HANDSHAKE
            first += await (reader.read(_CHUNK) if secure else reader.readuntil(HEAD_END))
        scheme = "https" if secure else "http"
        is_socket = _OFFERS_HTTP2 not in first if secure else b"\r\nupgrade: websocket" in first.lower()
        may_pass = self._filter(site, scheme) if self._filter else None
        if may_pass:
            # The browser may have given up while the filter waited.
            allowed = await may_pass(b"") and not reader.at_eof()
        else:
            allowed = site in self._expected
            if is_socket and self._socket_rule:
                allowed = scope.judge(site).allowed and self._socket_rule(site)
        if not allowed:
            return
        try:
            route = await connect(self._guard, scope, site, scheme, tunnel=secure or is_socket)
        except GateError as error:
            if len(self.failures) < _MAX_REMEMBERED:
                self.failures[site] = error
            return
        self.failures.pop(site, None)
        if route.address and classify(route.address) != "public":
            self._private.add(site)
        tunnel.http_site = None if may_pass or is_socket else site
        directions = [
            asyncio.create_task(self._send(site, may_pass, tunnel, first, reader, route)),
            asyncio.create_task(self._receive(site, tunnel, route, secure=secure)),
        ]
        try:
            await asyncio.wait(directions, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for direction in directions:
                direction.cancel()
            route.writer.close()
            await asyncio.gather(*directions, return_exceptions=True)

    async def _send(
        self,
        site: Site,
        may_pass: DataCheck | None,
        tunnel: _Tunnel,
        data: bytes,
        reader: asyncio.StreamReader,
        route: Route,
    ) -> None:
        body_left = 0
        while data and self._is_expected(tunnel) and (may_pass is None or await may_pass(data)):
            if route.forwarder and body_left:
                body_left -= len(data)
            elif route.forwarder:
                data, body_left = absolute_form(data, site, route.forwarder)
            tunnel.awaiting_answer, tunnel.last_sent = True, time.monotonic()
            route.writer.write(data)
            # A reset is left to the other direction, which decides how the browser learns of it.
            with suppress(ConnectionError):
                await route.writer.drain()
            if route.forwarder and not body_left:
                data = await reader.readuntil(HEAD_END)
            else:
                data = await reader.read(min(body_left, _CHUNK) or _CHUNK)

    def _is_expected(self, tunnel: _Tunnel) -> bool:
        """False for a connection that an earlier scope opened, to a site that the present one has not asked for."""
        return tunnel.http_site is None or tunnel.http_site in self._expected

    async def _receive(self, site: Site, tunnel: _Tunnel, route: Route, *, secure: bool) -> None:
        alert = b""
        with suppress(ConnectionError):
            while not alert and (data := await route.reader.read(_CHUNK)):
                if secure and self.resends.at_risk(site, tunnel.last_sent):
                    data, alert = split_tls_alert(data)
                tunnel.awaiting_answer &= not data
                tunnel.browser.write(data)
                await tunnel.browser.drain()
        last = await self.resends.last_bytes(site, tunnel.last_sent, secure=secure, answered=not tunnel.awaiting_answer)
        tunnel.browser.write(last or alert)


async def _destination(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> Site:
    """The SOCKS5 greeting and its CONNECT request. Raises ValueError for anything else."""
    version, methods = await reader.readexactly(2)
    if version != 5:
        raise ValueError("not SOCKS5")
    await reader.readexactly(methods)
    writer.write(b"\x05\x00")
    _, command, _, kind = await reader.readexactly(4)
    if command != 1 or kind not in (1, 3, 4):
        raise ValueError("not a CONNECT request")
    if kind == 3:
        host = (await reader.readexactly((await reader.readexactly(1))[0])).decode("ascii")
    else:
        host = str(ip_address(await reader.readexactly(4 if kind == 1 else 16)))
    return Site(normal_host(host), int.from_bytes(await reader.readexactly(2)))
