"""Binds the listening socket, sets up TLS, and works out the service's own URLs."""

import socket
import ssl
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address

from browsergate.config.server import ServerSettings, is_loopback
from browsergate.errors import InvalidInput
from browsergate.policy.urls import Url

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_BACKLOG = 2048


def bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host and not host.startswith("[") else host


@dataclass(frozen=True)
class ListenAddress:
    settings: ServerSettings
    # As bound, which for port 0 or a host name differs from the settings.
    ip: str
    port: int

    @cached_property
    def url(self) -> str:
        """The origin that clients use."""
        return self.settings.url or self._direct(self.settings.host)

    @cached_property
    def replica_url(self) -> str:
        if self.settings.replica_url:
            return self.settings.replica_url
        if not ip_address(self.ip).is_unspecified:
            return self._direct(self.ip)
        try:
            return self._direct(socket.gethostbyname(socket.gethostname()))
        except OSError:
            return self._direct("localhost")

    @property
    def resources(self) -> tuple[str, ...]:
        """The resource URLs for which an OAuth client may request a token."""
        return tuple(self.url + path for path in ("/mcp", "/sse", "/", ""))

    @cached_property
    def hosts(self) -> frozenset[str]:
        named = (Url.parse(url).site.host for url in (self.url, self.replica_url))
        return frozenset((*named, *_LOOPBACK_NAMES, *self.settings.allowed_hosts))

    @cached_property
    def origins(self) -> frozenset[str]:
        own = map(self._direct, _LOOPBACK_NAMES) if is_loopback(self.ip) else ()
        return frozenset((self.url, *own, *self.settings.allowed_origins))

    def _direct(self, host: str) -> str:
        return Url.parse(f"{'https' if self.settings.tls_cert else 'http'}://{bracketed(host)}:{self.port}").origin


def listen(settings: ServerSettings) -> socket.socket:
    """Binds the socket. It refuses an address on which tokens would travel unencrypted."""
    place = f"{bracketed(settings.host)}:{settings.port}"
    try:
        found = socket.getaddrinfo(settings.host.strip("[]"), settings.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InvalidInput(f"{settings.host!r} is not an address of this machine. Check --host.") from None
    family, kind, protocol, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    ip = ip_address(address[0])
    if not ip.is_loopback and not (settings.tls_cert or settings.tls_proxy):
        raise InvalidInput(
            f"other machines could reach {place}, which needs TLS. Under [server], give tls_cert and tls_key, or, "
            'if a proxy in front does TLS, tls_proxy = true and url = "https://its.name".'
        )
    if ip.is_unspecified and not settings.url:
        raise InvalidInput(f'{place} is every address, so say which name clients use: url = "https://…" in [server].')
    # With the protocol left at 0, asyncio would not turn off Nagle's algorithm, and replies would wait 40 ms.
    listener = socket.socket(family, kind, protocol)
    try:
        if hasattr(socket, "SO_EXCLUSIVEADDRUSE"):
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
        else:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen(_BACKLOG)
    except OSError as error:
        listener.close()
        raise InvalidInput(f"cannot listen on {place}: {error.strerror}. Choose another --host or --port.") from None
    return listener


def tls_context(settings: ServerSettings) -> ssl.SSLContext | None:
    if settings.tls_cert is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # The empty password keeps OpenSSL from waiting for one at a terminal.
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except OSError as error:
        raise InvalidInput(
            f"cannot use server.tls_cert and tls_key: {error.strerror}. They must be a matching pair of PEM files."
        ) from None
    return context
