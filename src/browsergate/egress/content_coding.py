"""Undoes a response's Content-Encoding. The HTTP library would hand over a stream that was cut short as if whole."""

import sys
import zlib
from collections.abc import Callable
from typing import Any

import brotli  # type: ignore[import-untyped]

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
_MAX_CODINGS = 3
# Each one costs a copy of what follows it.
_MAX_FRAMES = 500
_GZIP_MAGIC = b"\x1f\x8b"


class Damaged(ValueError):
    """The data is cut short, or is not in the coding that it names."""


def decode(body: bytes, header: str, limit: int) -> bytes:
    """Stops once the result is longer than `limit`. Like a browser, it passes over a coding that it does not know."""
    codings = [coding for each in header.lower().split(",") if (coding := each.strip()) in _DECODERS]
    if len(codings) > _MAX_CODINGS:
        raise Damaged
    for coding in reversed(codings):
        if 0 < len(body) <= limit:
            try:
                body = _DECODERS[coding](body, limit + 1)
            except (zlib.error, brotli.error, zstd.ZstdError):
                raise Damaged from None
    return body


def _gzip(data: bytes, size: int) -> bytes:
    """Whatever follows the last member is ignored, since some servers append a comment."""
    return _frames(data, size, lambda: zlib.decompressobj(zlib.MAX_WBITS | 32), _GZIP_MAGIC)


def _deflate(data: bytes, size: int) -> bytes:
    """Some servers leave out the zlib header."""
    has_header = data[0] & 0x0F == zlib.DEFLATED and int.from_bytes(data[:2]) % 31 == 0
    return _frames(data, size, lambda: zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS), None)


def _zstd(data: bytes, size: int) -> bytes:
    return _frames(data, size, zstd.ZstdDecompressor, b"")


def _frames(data: bytes, size: int, start: Callable[[], Any], magic: bytes | None) -> bytes:
    """Joins the streams that follow one another, for as long as what is left starts with `magic`."""
    whole = bytearray()
    for _ in range(_MAX_FRAMES):
        stream = start()
        whole += stream.decompress(data, size - len(whole))
        if len(whole) >= size:
            return bytes(whole)
        if not stream.eof:
            break
        data = stream.unused_data
        if not data or magic is None or not data.startswith(magic):
            return bytes(whole)
    raise Damaged


def _brotli(data: bytes, size: int) -> bytes:
    stream = brotli.Decompressor()
    whole: bytes = stream.process(data, output_buffer_limit=size)
    if len(whole) < size and not stream.is_finished():
        raise Damaged
    return whole


_DECODERS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
