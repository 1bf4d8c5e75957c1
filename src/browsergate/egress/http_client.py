"""The HTTP client. It follows redirects itself, so that every hop is judged."""

import base64
import os
import re
import socket
import ssl
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property

import aiohttp
import truststore
import yarl
from aiohttp.abc import AbstractResolver, ResolveResult
from cachetools import TTLCache
from multidict import CIMultiDictProxy

from browsergate.egress import content_coding
from browsergate.egress.address_guard import AddressGuard
from browsergate.egress.upstream_proxy import UpstreamProxy
from browsergate.errors import BackendFailed, FetchFailed, InvalidInput, TooLarge
from browsergate.policy.addresses import known_addresses
from browsergate.policy.urls import Site, Url
from browsergate.scope.scope import Scope

MAX_BODY_BYTES = 30_000_000
MAX_REDIRECTS = 10
ACCEPT_HTML = "text/html,application/xhtml+xml,*/*;q=0.8"
_TIMEOUT = aiohttp.ClientTimeout(total=90, sock_connect=10, sock_read=30)
# As much as Chromium takes.
_MAX_HEADER_BYTES = 256 * 1024
# OpenSSL's codes for a chain that lacks an intermediate certificate.
_INCOMPLETE_CHAIN = (20, 21)
# A byte of a header that is not UTF-8, as aiohttp hands it over.
_RAW_BYTE = re.compile("[\udc80-\udcff]")

_connecting: ContextVar[Scope] = ContextVar("connecting")


class Unreachable(FetchFailed):
    """The connection failed in a way that another try may get past."""


class TimedOut(FetchFailed):
    """The site took too long."""


class ClientRejected(FetchFailed):
    """The site is there, and this client got no answer from it that it could use. A browser may get one."""


class IncompleteChain(ClientRejected):
    """The site's certificate leads to no known authority, which it may do only for lack of an intermediate one."""


class Dropped(Unreachable, ClientRejected):
    """The site closed the connection without an answer, which is also what firewalls do to plain clients."""


class Unanswered(TimedOut, ClientRejected):
    """The site took the request and stayed silent, which is also what firewalls do to plain clients."""


@dataclass(frozen=True, slots=True)
class Response:
    url: Url
    status: int
    headers: CIMultiDictProxy[str]
    body: bytes

    @property
    def content_type(self) -> str:
        return self.headers.get("Content-Type", "")


# Sends one request from a remote browser. It takes the scope, the URL, the headers and the size limit.
Relay = Callable[[Scope, Url, dict[str, str], int], Awaitable[Response]]


class HttpClient:
    def __init__(self, guard: AddressGuard, relay: Relay | None = None) -> None:
        """`relay` is used only for a scope that may send nothing from this machine."""
        self.guard, self._relay = guard, relay
        self._sessions: dict[object, aiohttp.ClientSession] = {}
        # For each site that sends an incomplete chain, a TLS context that has the rest.
        self._completed: TTLCache[Site, ssl.SSLContext] = TTLCache(64, 3600)

    async def get(
        self,
        scope: Scope,
        url: Url,
        *,
        headers: Mapping[str, str] | None = None,
        accept: str = ACCEPT_HTML,
        limit: int = MAX_BODY_BYTES,
        before_redirect: Callable[[Url], Awaitable[None]] | None = None,
        asset: bool = False,
    ) -> Response:
        """`headers` go to the first origin alone. An `asset`, such as a style sheet, is judged as a subresource."""
        origin = url.origin
        for _ in range(MAX_REDIRECTS + 1):
            own = (headers or {}) if url.origin == origin else {}
            scope.check(url.site, asset=asset)
            response = await self._sender(scope)(scope, url, {"Accept": accept, **own}, limit)
            location = response.headers.get("Location")
            if response.status not in (301, 302, 303, 307, 308) or location is None:
                return response
            try:
                url = _redirect_target(location, url)
            except InvalidInput:
                raise FetchFailed(f"{url} redirects to something that is not a URL.") from None
            if before_redirect:
                await before_redirect(url)
        raise FetchFailed(f"{url} is still redirecting after {MAX_REDIRECTS} hops: the site has a redirect loop.")

    async def aclose(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    def _sender(self, scope: Scope) -> Relay:
        if not scope.is_remote:
            return self._send
        if self._relay is None:
            raise BackendFailed("this call may fetch nothing from here, and has no remote browser.")
        return self._relay

    async def _send(self, scope: Scope, url: Url, headers: dict[str, str], limit: int) -> Response:
        try:
            return await self._request(scope, url, headers, limit)
        except IncompleteChain:
            from browsergate.egress.certificate_chain import completed_context

            # On macOS and Windows, the system has already looked for what is missing.
            is_native = isinstance(self.tls, truststore.SSLContext)
            if is_native or not (context := await completed_context(self, scope, url.site)):
                raise
            self._completed[url.site] = context
            return await self._request(scope, url, headers, limit)

    async def _request(self, scope: Scope, url: Url, headers: dict[str, str], limit: int) -> Response:
        proxy = await self.guard.proxy(scope, url.site, url.scheme)
        if proxy is None and known_addresses(url.site.host):
            # aiohttp asks no resolver about a literal address.
            await self.guard.addresses(scope, url.site)
        headers |= {"User-Agent": scope.device.user_agent, "Accept-Language": "en-US,en;q=0.9"}
        headers["Accept-Encoding"] = content_coding.ACCEPT_ENCODING
        if cookie := scope.cookies.header(url):
            headers["Cookie"] = cookie
        if login := scope.logins.get(url.origin):
            headers["Authorization"] = basic(login)
        http_proxy = proxy if proxy and not proxy.is_socks else None
        login = http_proxy.credentials if http_proxy else None
        proxy_headers = {"Proxy-Authorization": basic(login)} if login else {}
        secure, answered = url.scheme == "https", False
        connecting = _connecting.set(scope)
        try:
            async with self._session(scope, proxy).get(
                yarl.URL(f"{url.origin}{url.path}{'?' if url.query else ''}{url.query}", encoded=True),
                headers=headers if secure else headers | proxy_headers,
                proxy=http_proxy.origin if http_proxy else None,
                proxy_headers=proxy_headers,
                allow_redirects=False,
                ssl=self._completed.get(url.site, self.tls) if secure else True,
            ) as response:
                answered = True
                scope.cookies.receive(url, response.headers.getall("Set-Cookie", ()))
                return Response(url, response.status, response.headers, await _body(response, url, limit))
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise (_broken_body(error, url) if answered else _no_answer(error, url, proxy)) from None
        except _socks_errors(proxy) as error:
            assert proxy
            is_refusal = hasattr(error, "error_code")
            raise (proxy.refusal(url.site, repr(str(error))) if is_refusal else proxy.unreachable()) from None
        finally:
            _connecting.reset(connecting)

    @cached_property
    def tls(self) -> ssl.SSLContext:
        # Elsewhere, the system's certificates are in a store that OpenSSL does not read.
        if os.name == "posix" and os.uname().sysname != "Darwin":
            return ssl.create_default_context()
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def _session(self, scope: Scope, proxy: UpstreamProxy | None) -> aiohttp.ClientSession:
        # An open connection was judged under one set of network rules, and is reused under those alone.
        key = proxy or scope.permit.networks
        if key not in self._sessions:
            self._sessions[key] = aiohttp.ClientSession(
                connector=self._connector(proxy),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=_TIMEOUT,
                auto_decompress=False,
                max_line_size=_MAX_HEADER_BYTES,
                max_field_size=_MAX_HEADER_BYTES,
            )
        return self._sessions[key]

    def _connector(self, proxy: UpstreamProxy | None) -> aiohttp.TCPConnector:
        if proxy and proxy.is_socks:
            from aiohttp_socks import ProxyConnector

            return ProxyConnector(**proxy.socks_options(), limit=0)
        resolver = None if proxy else _JudgingResolver(self.guard)
        return aiohttp.TCPConnector(resolver=resolver, use_dns_cache=False, limit=0)


class _JudgingResolver(AbstractResolver):
    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard

    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_INET) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=str(address),
                port=port,
                family=socket.AF_INET if address.version == 4 else socket.AF_INET6,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self._guard.addresses(_connecting.get(), Site(host, port))
        ]

    async def close(self) -> None:
        pass


def basic(credentials: tuple[str, str]) -> str:
    return f"Basic {base64.b64encode(':'.join(credentials).encode()).decode()}"


async def _body(response: aiohttp.ClientResponse, url: Url, limit: int) -> bytes:
    chunks, size = [], 0
    if (response.content_length or 0) <= limit:
        async for chunk in response.content.iter_any():
            chunks.append(chunk)
            if (size := size + len(chunk)) > limit:
                break
        else:
            codings = ",".join(response.headers.getall("Content-Encoding", ()))
            if len(body := content_coding.decode(b"".join(chunks), codings, limit)) <= limit:
                return body
    raise TooLarge(f"{url} is larger than {limit // 1_000_000} MB once unpacked, which is the most that is read.")


def _redirect_target(location: str, url: Url) -> Url:
    """As in a browser, raw bytes are percent-encoded, and a target with no fragment keeps the one asked for."""
    location = _RAW_BYTE.sub(lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", location)
    return Url.parse(f"{location}#{url.fragment}" if url.fragment and "#" not in location else location, url)


def _socks_errors(proxy: UpstreamProxy | None) -> tuple[type[Exception], ...]:
    if not (proxy and proxy.is_socks):
        return ()
    from aiohttp_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError

    return ProxyError, ProxyConnectionError, ProxyTimeoutError, EOFError


def _broken_body(error: Exception, url: Url) -> FetchFailed:
    """These are never left to a browser, which would show the first part of the page as if it were all."""
    if isinstance(error, TimeoutError):
        return TimedOut(f"{url} timed out: the site is too slow. Try again later.")
    return Unreachable(f"{url.site} broke off its answer, or sent a damaged one. Try again later.")


def _no_answer(error: Exception, url: Url, proxy: UpstreamProxy | None) -> FetchFailed:
    match error:
        case aiohttp.ClientConnectorCertificateError(certificate_error=cause):
            kind = IncompleteChain if getattr(cause, "verify_code", 20) in _INCOMPLETE_CHAIN else FetchFailed
            return kind(
                f"the certificate of {url.site} is not trusted: {getattr(cause, 'verify_message', cause)}. "
                "If a company authority issued it, add that to the system's certificates."
            )
        case aiohttp.ClientSSLError():
            return ClientRejected(f"the TLS handshake with {url.site} failed. If it speaks plain HTTP, use http://.")
        case aiohttp.ClientHttpProxyError() if proxy:
            return proxy.refusal(url.site, f"HTTP {error.status}")
        case aiohttp.ClientConnectorError() if proxy:
            return proxy.unreachable()
        case aiohttp.ClientConnectorDNSError():
            return FetchFailed(f"the name {url.site.host} does not resolve. Check its spelling and the network.")
        case aiohttp.ClientConnectorError(os_error=ConnectionResetError()):
            return Dropped(f"{url.site} closed the connection during the TLS handshake. Try again later.")
        case aiohttp.ClientConnectorError():
            reason = os.strerror(error.errno).lower() if error.errno else "no address answered"
            return Unreachable(f"cannot connect to {url.site}: {reason}. Check the address, and that the site is up.")
        case aiohttp.SocketTimeoutError():
            return Unanswered(f"{url} timed out: the site does not answer. Try again later.")
        case TimeoutError():
            return TimedOut(f"{url} timed out: the site is too slow or does not answer. Try again later.")
        case aiohttp.ClientConnectionError():
            return Dropped(f"{url.site} broke off the connection without an answer. Try again later.")
        case _:
            return ClientRejected(f"{url.site} did not answer in valid HTTP ({type(error).__name__}). Check the port.")
