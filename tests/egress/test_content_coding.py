import gzip
import random
import zlib

import brotli
import pytest

from browsergate.egress.content_coding import Damaged, decode, zstd

TEXT = random.Random(1).randbytes(20_000).hex().encode()
CODINGS = [
    ("gzip", gzip.compress),
    ("X-Gzip", gzip.compress),
    ("gzip", lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:])),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", brotli.compress),
    ("zstd", lambda data: zstd.compress(data[:99]) + zstd.compress(data[99:])),
    ("br, utf-8, gzip", lambda data: gzip.compress(brotli.compress(data))),
]


@pytest.mark.parametrize(("header", "compress"), CODINGS)
def test_a_body_is_decoded_whole_or_refused(header, compress):
    body = compress(TEXT)
    assert decode(body, header, len(TEXT)) == TEXT
    for length in (1, len(body) // 2, len(body) - 1):
        with pytest.raises(Damaged):
            decode(body[:length], header, len(TEXT))


@pytest.mark.parametrize(("header", "compress"), CODINGS)
def test_a_bomb_is_unpacked_little_further_than_the_limit(header, compress):
    assert 10_000 < len(decode(compress(bytes(2_000_000)), header, 10_000)) < 100_000


def test_text_after_a_gzip_stream_is_ignored():
    assert decode(gzip.compress(TEXT) + b"\n<!-- 0.1 s -->", "gzip", len(TEXT)) == TEXT
