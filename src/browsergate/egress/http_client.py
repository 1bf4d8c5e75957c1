"""The HTTP client. It follows redirects itself, so that every hop is judged."""

import base64
import os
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
from multidict import CIMultiDictProxy

from browsergate.egress.address_guard import AddressGuard
from browsergate.errors import FetchFailed, InvalidInput, TooLarge
from browsergate.policy.addresses import known_addresses
from browsergate.policy.urls import Site, Url
from browsergate.scope.scope import Scope

MAX_BODY_BYTES = 30_000_000
MAX_REDIRECTS = 10
ACCEPT_HTML = "text/html,application/xhtml+xml,*/*;q=0.8"
_TIMEOUT = aiohttp.ClientTimeout(total=90, sock_connect=10, sock_read=30)

_connecting: ContextVar[Scope] = ContextVar("connecting")


class Unreachable(FetchFailed):
    """The connection failed in a way that another try may get past."""


@dataclass(frozen=True, slots=True)
class Response:
    url: Url
    status: int
    headers: CIMultiDictProxy[str]
    body: bytes

    @property
    def content_type(self) -> str:
        return self.headers.get("Content-Type", "")


class HttpClient:
    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard
        self._sessions: dict[object, aiohttp.ClientSession] = {}

    async def get(
        self,
        scope: Scope,
        url: Url,
        *,
        headers: Mapping[str, str] | None = None,
        accept: str = ACCEPT_HTML,
        limit: int = MAX_BODY_BYTES,
        before_redirect: Callable[[Url], Awaitable[None]] | None = None,
    ) -> Response:
        """`headers` go to the first origin alone."""
        origin = url.origin
        for _ in range(MAX_REDIRECTS + 1):
            own = (headers or {}) if url.origin == origin else {}
            response = await self._request(scope, url, {"Accept": accept, **own}, limit)
            location = response.headers.get("Location")
            if response.status not in (301, 302, 303, 307, 308) or location is None:
                return response
            try:
                url = Url.parse(location, url)
            except InvalidInput:
                raise FetchFailed(f"{url} redirects to something that is not a URL.") from None
            if before_redirect:
                await before_redirect(url)
        raise FetchFailed(f"{url} is still redirecting after {MAX_REDIRECTS} hops: the site has a redirect loop.")

    async def aclose(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    async def _request(self, scope: Scope, url: Url, headers: dict[str, str], limit: int) -> Response:
        scope.check(url.site)
        proxy = await self._guard.proxy(scope, url.site, url.scheme)
        if proxy is None and known_addresses(url.site.host):
            # aiohttp asks no resolver about a literal address.
            await self._guard.addresses(scope, url.site)
        headers |= {"User-Agent": scope.device.user_agent, "Accept-Language": "en-US,en;q=0.9"}
        if cookie := scope.cookies.header(url):
            headers["Cookie"] = cookie
        if login := scope.logins.get(url.origin):
            headers["Authorization"] = basic(login)
        proxy_headers = {"Proxy-Authorization": basic(proxy.credentials)} if proxy and proxy.credentials else {}
        secure = url.scheme == "https"
        connecting = _connecting.set(scope)
        try:
            async with self._session(scope, proxied=proxy is not None).get(
                yarl.URL(f"{url.origin}{url.path}{'?' if url.query else ''}{url.query}", encoded=True),
                headers=headers if secure else headers | proxy_headers,
                proxy=proxy.origin if proxy else None,
                proxy_headers=proxy_headers,
                allow_redirects=False,
                ssl=self.tls if secure else True,
            ) as response:
                scope.cookies.receive(url, response.headers.getall("Set-Cookie", ()))
                return Response(url, response.status, response.headers, await _body(response, url, limit))
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise _explained(error, url, proxy) from None
        finally:
            _connecting.reset(connecting)

    @cached_property
    def tls(self) -> ssl.SSLContext:
        # Elsewhere, the system's certificates are in a store that OpenSSL does not read.
        if os.name == "posix" and os.uname().sysname != "Darwin":
            return ssl.create_default_context()
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def _session(self, scope: Scope, proxied: bool) -> aiohttp.ClientSession:
        # An open connection was judged under one set of network rules, and is reused under those alone.
        key = None if proxied else scope.permit.networks
        if key not in self._sessions:
            resolver = None if proxied else _JudgingResolver(self._guard)
            self._sessions[key] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(resolver=resolver, use_dns_cache=False, limit=0),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=_TIMEOUT,
                max_line_size=65_536,
                max_field_size=65_536,
            )
        return self._sessions[key]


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
            return b"".join(chunks)
    raise TooLarge(f"{url} is larger than {limit // 1_000_000} MB once unpacked, which is the most that is read.")


def _explained(error: Exception, url: Url, proxy: Url | None) -> FetchFailed:
    match error:
        case aiohttp.ClientConnectorCertificateError():
            cause = getattr(error.certificate_error, "verify_message", error.certificate_error)
            return FetchFailed(
                f"the certificate of {url.site} is not trusted: {cause}. If a company authority issued it, add that "
                "to the system's certificates."
            )
        case aiohttp.ClientSSLError():
            return FetchFailed(f"the TLS handshake with {url.site} failed. If it speaks plain HTTP, use http://.")
        case aiohttp.ClientHttpProxyError():
            return FetchFailed(f"the outbound proxy refused {url.site} with HTTP {error.status}. Check HTTPS_PROXY.")
        case aiohttp.ClientConnectorError() if proxy:
            return FetchFailed(f"cannot reach the outbound proxy {proxy.site}. Check HTTP_PROXY and HTTPS_PROXY.")
        case aiohttp.ClientConnectorDNSError():
            return FetchFailed(f"the name {url.site.host} does not resolve. Check its spelling and the network.")
        case aiohttp.ClientConnectorError():
            cause = os.strerror(error.errno).lower() if error.errno else "no address answered"
            return Unreachable(f"cannot connect to {url.site}: {cause}. Check the address, and that the site is up.")
        case TimeoutError():
            return FetchFailed(f"{url} timed out: the site is too slow or does not answer. Try again later.")
        case aiohttp.ClientConnectionError() | aiohttp.ClientPayloadError():
            return Unreachable(f"{url.site} broke off its answer, or sent a damaged one. Try again later.")
        case _:
            return FetchFailed(f"{url.site} did not answer in valid HTTP ({type(error).__name__}). Check the port.")
