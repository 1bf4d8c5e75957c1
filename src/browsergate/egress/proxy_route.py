"""How the browser's proxy reaches a site: at an address that was judged, or through a company's outbound proxy."""

import asyncio
import os
import re
import socket
import ssl
from dataclasses import dataclass

from browsergate.egress.address_guard import AddressGuard
from browsergate.egress.http_client import basic
from browsergate.egress.upstream_proxy import UpstreamProxy
from browsergate.errors import FetchFailed
from browsergate.policy.addresses import Address
from browsergate.policy.urls import Site
from browsergate.scope.scope import Scope

HEAD_END = b"\r\n\r\n"
_CONNECT_SECONDS = 10
_NEXT_ADDRESS_SECONDS = 2
_REQUEST_LINE = re.compile(rb"([!-~]+) (/[!-~]*) (HTTP/1\.[01])\r\n")
_CONTENT_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Route:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    # None behind an outbound proxy, which picks the address itself.
    address: Address | None = None
    # The outbound proxy, where it takes each plain HTTP request in absolute form rather than as a tunnel.
    forwarder: UpstreamProxy | None = None


async def connect(guard: AddressGuard, scope: Scope, site: Site, scheme: str, *, tunnel: bool) -> Route:
    """Raises `Refused` or `FetchFailed`."""
    outbound = await guard.proxy(scope, site, scheme)
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            if outbound:
                return await _through(outbound, site, tunnel)
            return await _direct(await guard.addresses(scope, site), site.port)
    except (OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError) as error:
        if outbound:
            raise outbound.unreachable() from None
        if isinstance(error, socket.gaierror):
            message = f"the name {site.host} does not resolve. Check its spelling and the network."
        else:
            cause = os.strerror(number).lower() if (number := getattr(error, "errno", None)) else "no answer"
            message = f"cannot connect to {site}: {cause}. Check the address, and that the site is up."
        raise FetchFailed(message) from None


def absolute_form(head: bytes, site: Site, forwarder: UpstreamProxy) -> tuple[bytes, int]:
    """A request's head as an outbound proxy wants it, and the length of its body.

    The authority is the site that was judged, whatever the Host header says.
    """
    line = _REQUEST_LINE.match(head)
    if not line:
        raise ConnectionError("not an HTTP request")
    authority = site.host if site.port == 80 else f"{site.host}:{site.port}"
    start = b"%s http://%s%s %s\r\n" % (line[1], authority.encode(), line[2], line[3])
    length = _CONTENT_LENGTH.search(head)
    return start + _authorization(forwarder) + head[line.end() :], int(length[1]) if length else 0


async def _direct(addresses: list[Address], port: int) -> Route:
    for address in addresses[:-1]:
        try:
            async with asyncio.timeout(_NEXT_ADDRESS_SECONDS):
                return Route(*await asyncio.open_connection(str(address), port), address)
        except OSError:
            continue
    return Route(*await asyncio.open_connection(str(addresses[-1]), port), addresses[-1])


async def _through(outbound: UpstreamProxy, site: Site, tunnel: bool) -> Route:
    if outbound.is_socks:
        return await _through_socks(outbound, site)
    tls = ssl.create_default_context() if outbound.scheme == "https" else None
    reader, writer = await asyncio.open_connection(outbound.site.host.strip("[]"), outbound.site.port, ssl=tls)
    if not tunnel:
        return Route(reader, writer, forwarder=outbound)
    try:
        authority = f"{site.host}:{site.port}".encode()
        writer.write(b"CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n" % (authority, authority, _authorization(outbound)))
        status = (await reader.readuntil(HEAD_END))[9:12].decode(errors="replace")
        if not status.startswith("2"):
            raise outbound.refusal(site, f"HTTP {status}")
    except BaseException:
        writer.close()
        raise
    return Route(reader, writer)


async def _through_socks(outbound: UpstreamProxy, site: Site) -> Route:
    from python_socks import ProxyError
    from python_socks.async_.asyncio import Proxy

    try:
        connected = await Proxy(**outbound.socks_options()).connect(site.host.strip("[]"), site.port)
    except ProxyError as error:
        raise outbound.refusal(site, repr(str(error))) from None
    return Route(*await asyncio.open_connection(sock=connected))


def _authorization(outbound: UpstreamProxy) -> bytes:
    return f"Proxy-Authorization: {basic(outbound.credentials)}\r\n".encode() if outbound.credentials else b""
