"""Keeps Chromium from sending a write twice.

When a reused connection closes before any answer, Chromium silently sends the request again on another, although the
site may have acted on it. It does not do so after a protocol error, so such a connection is ended with one.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

from browsergate.policy.urls import Site

# How Chromium then reports the request.
CONNECTION_DROPPED = ("net::ERR_RESPONSE_HEADERS_MULTIPLE_CONTENT_LENGTH", "net::ERR_SSL_PROTOCOL_ERROR")
_BAD_HTTP_RESPONSE = b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n"
_BAD_TLS_RECORD = b"\x17\x03\x03\x00\x20" + bytes(32)
# The header of an encrypted alert, such as close_notify: in TLS 1.3, and in TLS 1.2 with AES-GCM or ChaCha20.
_ALERT_HEADERS = (b"\x17\x03\x03\x00\x13", b"\x15\x03\x03\x00\x1a", b"\x15\x03\x03\x00\x12")
_ANSWER_SECONDS = 1
_MAX_WATCH_SECONDS = 600


@dataclass(eq=False)
class WriteInFlight:
    site: Site
    released: float = field(default_factory=time.monotonic)
    # Set by whoever released it, once the browser has reported its response or its failure.
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class ResendGuard:
    def __init__(self) -> None:
        self._writes: list[WriteInFlight] = []

    def watch(self, site: Site) -> WriteInFlight:
        """Call it before a write to `site` is released."""
        oldest = time.monotonic() - _MAX_WATCH_SECONDS
        self._writes = [each for each in self._writes if not each.ended.is_set() and each.released > oldest]
        self._writes.append(write := WriteInFlight(site))
        return write

    def at_risk(self, site: Site, last_sent: float) -> list[WriteInFlight]:
        """The unanswered writes that a connection may be carrying."""
        return [
            each
            for each in self._writes
            if each.site == site and each.released <= last_sent and not each.ended.is_set()
        ]

    async def last_bytes(self, site: Site, last_sent: float, *, secure: bool, answered: bool) -> bytes:
        """What to send to the browser when the site has closed a connection. Empty for an ordinary close."""
        if answered and secure:
            # On HTTP/2, what came back may have been another stream's answer. Only the browser can tell.
            with suppress(TimeoutError):
                async with asyncio.timeout(_ANSWER_SECONDS):
                    for write in self.at_risk(site, last_sent):
                        await write.ended.wait()
        if not self.at_risk(site, last_sent) or (answered and not secure):
            return b""
        return _BAD_TLS_RECORD if secure else _BAD_HTTP_RESPONSE


def split_tls_alert(data: bytes) -> tuple[bytes, bytes]:
    """Divides what was read into the data and the alert that ends it, if there is one."""
    for header in _ALERT_HEADERS:
        length = len(header) + header[-1]
        if data[-length:].startswith(header) and len(data) >= length:
            return data[:-length], data[-length:]
    return data, b""
