"""Fuzzes what browsergate parses itself. Needs atheris. An input may be refused; it may not break a stated property.

python -m bench.endurance.fuzz [TARGET [libFuzzer options]]
"""

import asyncio
import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import Mock

import atheris

with atheris.instrument_imports(include=["browsergate"]):
    from browsergate.config.schema import parse_config
    from browsergate.egress.socks_proxy import _destination
    from browsergate.errors import GateError
    from browsergate.extract.language.numbers import numbers_in, to_json
    from browsergate.policy.grants import LOCAL
    from browsergate.policy.patterns import SitePattern, UrlPattern
    from browsergate.policy.permit import Policy
    from browsergate.policy.request_decision import Control, RequestContext, decide
    from browsergate.policy.requests import PageRequest
    from browsergate.policy.urls import Site, Url, normal_host

SECONDS = 45
METHODS = ("GET", "POST", "PUT", "DELETE", "HEAD")
KINDS = ("Document", "Fetch", "XHR", "Ping", "Image")
MEDIA_TYPES = ("application/json", "application/graphql", "application/x-www-form-urlencoded", "text/plain", "")
PERMIT = Policy(parse_config("")).admit(LOCAL, "browser_open")
LOOP = asyncio.new_event_loop()


def patterns(data):
    text, _, address = data.decode(errors="replace").partition(" ")
    try:
        urls, pattern = UrlPattern.parse(text), SitePattern.parse(text.partition("/")[0])
    except ValueError:
        return
    assert SitePattern.parse(str(pattern)) == pattern
    if pattern.host != "*":
        port = pattern.port or 80
        assert not pattern.matches(Site(f"x{pattern.host}", port))
        assert not pattern.matches(Site(f"{pattern.host}.other.test", port)) or pattern.host.endswith("test")
    with suppress(GateError):
        url = Url.parse(address)
        assert Url.parse(url.href).site == url.site
        assert not urls.matches(url) or urls.site.matches(url.site)


def handshake(data):
    reader = asyncio.StreamReader(loop=LOOP)
    reader.feed_data(data)
    reader.feed_eof()
    try:
        site = LOOP.run_until_complete(_destination(reader, Mock()))
    except (ValueError, asyncio.IncompleteReadError):
        return
    assert normal_host(site.host) == site.host and site.port < 65536


def writes(data):
    choices, (address, _, body) = data[:4].ljust(4), data[4:].partition(b" ")
    method, kind, media_type = (
        each[at % len(each)] for each, at in zip((METHODS, KINDS, MEDIA_TYPES), choices, strict=False)
    )
    try:
        url = Url.parse(f"https://shop.example/{address.decode(errors='replace')}")
    except GateError:
        return
    trigger, label = ("load", "action", "idle")[choices[3] % 3], body[:90].decode(errors="replace")
    request = PageRequest(method, url, kind, {"content-type": media_type}, body)
    decision = decide(PERMIT, request, RequestContext(trigger=trigger, control=Control(label)))
    assert decision.verdict != "allow"
    assert not decision.sends or method in ("GET", "HEAD") or (method, decision.rule) == ("POST", "read by POST")


def numbers(data):
    text = data.decode(errors="replace")
    for comma in (False, True):
        for number in numbers_in(text, comma):
            assert 0 <= number.start < number.end <= len(text)
            json.dumps(to_json(number.value), allow_nan=False)


TARGETS = {
    patterns: [b"*.vendor.example:8080/api/* https://a.vendor.example:8080/api/x", b"[::1]:80 http://u:p@0x7f.1/"],
    handshake: [b"\x05\x01\x00\x05\x01\x00\x03\x09a.example\x01\xbb", b"\x05\x00\x05\x01\x00\x04" + bytes(18)],
    writes: [
        b'\x01\x01\x00\x01graphql {"query": "query A { a { ...F } } fragment F on T { b }"}',
        b"\0\0\0\0?_method=put",
    ],
    numbers: ["$1,249.50 or 1.249,00 € a month, CHF 1’299.50, $1.5k, 0.002 USD, 20 GB, 5%".encode()],
}


def fuzz(name, *options):
    target = next(each for each in TARGETS if each.__name__ == name)
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(TARGETS[target]):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([sys.argv[0], corpus, f"-max_total_time={SECONDS}", "-timeout=5", *options], target)
        atheris.Fuzz()


if __name__ == "__main__":
    if sys.argv[1:]:
        fuzz(*sys.argv[1:])
    command = [sys.executable, "-m", "bench.endurance.fuzz"]
    sys.exit(
        max([subprocess.call([*command, each.__name__, "-verbosity=0", "-print_final_stats=1"]) for each in TARGETS])
    )
