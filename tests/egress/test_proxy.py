import asyncio
from contextlib import suppress

import pytest

from browsergate.egress.address_guard import AddressGuard
from browsergate.egress.socks_proxy import SocksProxy
from browsergate.policy.addresses import known_addresses
from browsergate.policy.decision import Refused
from browsergate.policy.urls import Site

GET = b"GET /page HTTP/1.1\r\nHost: other.example\r\nConnection: close\r\n\r\n"
HELLO = b"\x16\x03\x01 a handshake that offers \x02h2\x08http/1.1"
SOCKET_HELLO = b"\x16\x03\x01 a handshake that offers \x08http/1.1"
PUBLIC = Site("shop.example.com", 80)


@pytest.fixture
def answers():
    """What names resolve to, one answer for each look-up."""
    return []


@pytest.fixture
async def proxy(run, answers):
    async def resolve(host):
        if not answers:
            raise OSError("unknown name")
        return known_addresses(answers.pop(0))

    proxy = SocksProxy(AddressGuard(run.repositories.heartbeat, resolve, proxies={}))
    await proxy.start()
    proxy.bind(run.scope)
    yield proxy
    await proxy.aclose()


@pytest.fixture
async def outbound(run):
    """A company's proxy that answers each request head with 200, and keeps what it was sent."""
    received = bytearray()

    async def serve(reader, writer):
        while data := await reader.read(65536):
            received.extend(data)
            if data.endswith(b"Connection: close\r\n\r\n") or data.startswith(b"\x16"):
                break
            if data.startswith(b"CONNECT"):
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    run.scope.proxy = f"http://ann:sesame@127.0.0.1:{server.sockets[0].getsockname()[1]}"
    yield received
    server.close()


async def through(proxy, site, sent=GET):
    """All that comes back after the SOCKS exchange."""
    reader, writer = await asyncio.open_connection("127.0.0.1", proxy.port)
    writer.write(
        b"\x05\x01\x00\x05\x01\x00\x03%c%s%s%s" % (len(site.host), site.host.encode(), site.port.to_bytes(2), sent)
    )
    answer = b""
    with suppress(ConnectionError):
        answer = await reader.read()
    writer.close()
    return answer[12:]


async def expected(proxy, site, sent=GET):
    proxy.expect(site)
    return await through(proxy, site, sent)


async def test_it_connects_only_to_a_site_that_was_expected(proxy, serve):
    site = serve({"/page": "Hello"})
    assert await through(proxy, Site("127.0.0.1", site.port)) == b""
    assert site.connections == 0
    assert (await expected(proxy, Site("127.0.0.1", site.port))).endswith(b"Hello")


async def test_with_no_scope_it_refuses_everything(proxy, serve):
    site = serve()
    proxy.cut()
    assert await expected(proxy, Site("127.0.0.1", site.port)) == b""
    assert site.connections == 0


async def test_it_connects_to_the_address_that_it_judged(proxy, serve, answers):
    site = serve({"/page": "Hello"})
    answers += ["127.0.0.1", "127.0.0.2"]
    assert (await expected(proxy, Site("turncoat.example", site.port))).endswith(b"Hello")
    assert answers == ["127.0.0.2"]


async def test_a_name_that_resolves_to_a_forbidden_address_is_refused(proxy, serve, answers):
    site = serve(host="127.0.0.2")
    answers.append("127.0.0.2")
    await expected(proxy, name := Site("inside.example", site.port))
    assert isinstance(proxy.failures[name], Refused)
    assert site.connections == 0


async def test_its_own_port_cannot_be_reached_through_it(proxy):
    await expected(proxy, own := Site("127.0.0.1", proxy.port))
    assert proxy.failures[own].decision.rule == "own ports"


async def test_plain_http_goes_to_an_outbound_proxy_in_absolute_form(proxy, outbound):
    body = b"GET /smuggled HTTP/1.1\r\n\r\n"
    await expected(proxy, PUBLIC, b"POST /a HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s%s" % (len(body), body, GET))
    login = b"Proxy-Authorization: Basic YW5uOnNlc2FtZQ==\r\n"
    assert outbound.startswith(b"POST http://shop.example.com/a HTTP/1.1\r\n" + login)
    assert body + b"GET http://shop.example.com/page HTTP/1.1\r\n" + login in outbound


async def test_tls_goes_through_an_outbound_proxy_in_a_tunnel(proxy, outbound):
    await expected(proxy, Site(PUBLIC.host, 443), HELLO)
    assert outbound.startswith(b"CONNECT shop.example.com:443 HTTP/1.1\r\n")
    assert outbound.endswith(b"Proxy-Authorization: Basic YW5uOnNlc2FtZQ==\r\n\r\n" + HELLO)


@pytest.mark.parametrize("opening", [SOCKET_HELLO, b"GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n"])
async def test_a_socket_is_judged_by_its_own_rule_even_at_an_expected_site(proxy, run, outbound, opening):
    proxy.bind(run.scope, socket_rule=lambda site: False)
    await expected(proxy, PUBLIC, opening)
    assert outbound == b""


@pytest.mark.parametrize("noise", [b"", b"GET / HTTP/1.1\r\n\r\n", b"\x05\x01\x00\x05\x03\x00\x01" + bytes(6)])
async def test_anything_but_a_socks_connect_is_hung_up_on(proxy, noise):
    reader, writer = await asyncio.open_connection("127.0.0.1", proxy.port)
    writer.write(noise)
    writer.write_eof()
    assert await reader.read() in (b"", b"\x05\x00")
    writer.close()


@pytest.mark.parametrize("expected", [False, True])
async def test_a_connection_that_outlives_its_scope_is_used_only_if_expected_again(proxy, new_run, serve, expected):
    server = serve({"/page": "Hello"})
    proxy.expect(site := Site("127.0.0.1", server.port))
    request = GET.replace(b"close", b"keep-alive")
    reader, writer = await asyncio.open_connection("127.0.0.1", proxy.port)
    writer.write(b"\x05\x01\x00\x05\x01\x00\x01\x7f\x00\x00\x01" + server.port.to_bytes(2) + request)
    await reader.readuntil(b"Hello")
    proxy.unbind()
    proxy.bind(new_run().scope)
    if expected:
        proxy.expect(site)
    writer.write(GET)
    assert (b"Hello" in await reader.read(), len(server.log), server.connections) == (expected, 1 + expected, 1)
    writer.close()
