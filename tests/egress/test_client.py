import asyncio
import gzip
import socket
import ssl
from ipaddress import ip_address
from types import SimpleNamespace

import brotli
import pytest
import trustme
from aiohttp import web

from browsergate.egress.address_guard import AddressGuard
from browsergate.egress.http_client import HttpClient
from browsergate.egress.proxy_route import connect
from browsergate.egress.upstream_proxy import proxy_for
from browsergate.errors import BackendFailed, FetchFailed, PolicyDenied, TooLarge
from browsergate.policy.urls import Site, Url
from tests.product import OPEN_LOOPBACK
from tests.site import Response, redirect


@pytest.fixture
async def get(run):
    """Names resolve only as `names` says: each look-up takes the next address in its list."""
    clients = []

    async def get(url, names=None, proxies=None, **options):
        async def resolve(host):
            if not (names or {}).get(host):
                raise socket.gaierror(socket.EAI_NONAME, "unknown")
            return [ip_address(names[host].pop(0))]

        clients.append(HttpClient(AddressGuard(run.repositories.heartbeat, resolve, proxies or {})))
        url = Url.parse(url)
        run.scope.open(url)
        return await clients[-1].get(run.scope, url, **options)

    yield get
    for client in clients:
        await client.aclose()


@pytest.mark.parametrize("spelling", ["127.0.0.2", "2130706434", "0x7f.2", "[::ffff:127.0.0.2]", "inside.example"])
async def test_a_redirect_to_a_forbidden_host_makes_no_connection(serve, get, spelling):
    forbidden = serve(host="127.0.0.2")
    site = serve({"/": redirect("/next"), "/next": redirect(f"http://{spelling}:{forbidden.port}/")})
    with pytest.raises(PolicyDenied, match="browsergate allow"):
        await get(site.url, {"inside.example": ["127.0.0.2"]})
    assert forbidden.connections == 0


async def test_a_redirect_out_of_the_grants_domains_makes_no_connection(serve, get, run, new_run):
    other = serve()
    site = serve({"/": redirect(other.url)})
    run.scope = new_run(f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\ndomains = ["{site.address}"]').scope
    with pytest.raises(PolicyDenied, match="not among the sites"):
        await get(site.url)
    assert (len(site.log), other.connections) == (1, 0)


async def test_a_redirect_to_another_scheme_is_refused(serve, get):
    with pytest.raises(PolicyDenied, match="file:"):
        await get(serve({"/": redirect("file:///etc/passwd")}).url)


async def test_the_address_that_was_judged_is_the_one_connected_to(serve, get):
    site, answers = serve({"/": "here"}), {"shifty.example": ["127.0.0.1", "127.0.0.2"]}
    assert (await get(f"http://shifty.example:{site.port}/", answers)).body == b"here"
    assert answers == {"shifty.example": ["127.0.0.2"]}
    with pytest.raises(PolicyDenied):
        await get(f"http://shifty.example:{site.port}/", answers)


async def test_the_gateways_own_ports_stay_shut_on_an_opened_host(serve, get, run):
    console = serve({"/": "approve"})
    run.repositories.heartbeat.ports.add(console.port)
    with pytest.raises(PolicyDenied, match="browsergate itself"):
        await get(console.url)
    assert console.connections == 0


async def test_a_login_in_the_url_and_given_headers_go_to_their_own_origin_alone(serve, get):
    other = serve({"/": "other"})
    site = serve({"/": redirect(other.url)})
    await get(f"http://ann:p%40ss@{site.address}/", headers={"X-Key": "k"})
    assert (site.log[0].headers["Authorization"], site.log[0].headers["X-Key"]) == ("Basic YW5uOnBAc3M=", "k")
    assert not {"Authorization", "X-Key"} & other.log[0].headers.keys()


async def test_a_decompression_bomb_and_an_endless_body_are_cut_off(serve, get):
    async def endless(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(b"x" * 65536)

    site = serve(
        {"/bomb": Response(gzip.compress(bytes(20_000_000)), headers={"Content-Encoding": "gzip"}), "/": endless}
    )
    for path in ("/bomb", "/"):
        with pytest.raises(TooLarge):
            await get(site.url + path, limit=1_000_000)


async def test_a_redirect_loop_and_an_unknown_name_are_named(serve, get):
    with pytest.raises(FetchFailed, match="redirect loop"):
        await get(serve({"/": redirect("/")}).url)
    with pytest.raises(FetchFailed, match="does not resolve"):
        await get("http://nowhere.example/")


@pytest.fixture
def secure(serve, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", "vendor.example").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "company.pem")
    return serve({"/": "secure"}, tls=context)


async def test_a_certificate_is_trusted_only_once_the_system_trusts_its_authority(secure, get, tmp_path, monkeypatch):
    with pytest.raises(FetchFailed, match="certificate"):
        await get(secure.url)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "company.pem"))
    assert (await get(secure.url)).body == b"secure"


async def test_plain_http_goes_through_the_companys_proxy_by_name(serve, get):
    proxy = serve({"/page": "proxied"})
    response = await get("http://vendor.example/page", proxies={"http": f"ann:pw@{proxy.address}"})
    assert response.body == b"proxied"
    assert (proxy.log[0].headers["Host"], proxy.log[0].headers["Proxy-Authorization"]) == (
        "vendor.example",
        "Basic YW5uOnB3",
    )


async def test_https_is_tunnelled_and_the_site_never_sees_the_proxys_login(secure, get, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "company.pem"))
    heads = []

    async def pump(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        heads.append(await reader.readuntil(b"\r\n\r\n"))
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", secure.port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(pump(reader, far_writer), pump(far_reader, writer))

    proxy = await asyncio.start_server(tunnel, "127.0.0.1", 0)
    proxies = {"https": f"http://ann:pw@127.0.0.1:{proxy.sockets[0].getsockname()[1]}"}
    assert (await get("https://vendor.example/", proxies=proxies)).body == b"secure"
    proxy.close()
    assert heads[0].startswith(b"CONNECT vendor.example:443 ")
    assert b"Basic YW5uOnB3" in heads[0]
    assert "Proxy-Authorization" not in secure.log[0].headers


async def test_the_proxy_is_not_asked_for_what_is_forbidden(serve, get):
    proxy = serve({"*": "proxied"})
    for host in ("127.0.0.2", "inside.example", "intranet"):
        with pytest.raises(PolicyDenied):
            await get(f"http://{host}/", {"inside.example": ["127.0.0.2"]}, {"http": proxy.url})
    assert proxy.connections == 0


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("", "a.example", False),
        ("*", "a.example", True),
        (" b.example , A.example", "www.a.example", True),
        ("*.a.example", "www.a.example", True),
        (".a.example", "nota.example", False),
        ("a.example:8443", "a.example", False),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("", "localhost", True),
    ],
)
def test_no_proxy_is_read_as_other_tools_read_it(no_proxy, host, direct):
    assert (proxy_for(Site(host, 443), "https", {"https": "proxy.example:3128", "no": no_proxy}) is None) is direct


@pytest.fixture
async def socks(serve):
    """A SOCKS5 proxy that wants a login, and takes every name to its `site`."""

    async def pump(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def handle(reader, writer):
        async def counted():
            return await reader.readexactly((await reader.readexactly(1))[0])

        await reader.readexactly(1), await counted()
        writer.write(b"\x05\x02")
        await reader.readexactly(1)
        login = await counted(), await counted()
        writer.write(b"\x01\x00" if login == (b"ann", b"p@ss") else b"\x01\x01")
        if await reader.read(4):
            proxy.names.append(await counted())
            await reader.readexactly(2)
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", proxy.site.port)
            writer.write(b"\x05\x00\x00\x01" + bytes(6))
            await asyncio.gather(pump(reader, far_writer), pump(far_reader, writer))

    server = await asyncio.start_server(handle, "127.0.0.1", 0)
    proxy = SimpleNamespace(
        names=[], site=serve({"/": "proxied"}), address=f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    )
    yield proxy
    server.close()


async def test_a_socks_proxy_gets_the_name_from_the_client_and_from_the_browsers_route(socks, get, run):
    proxies = {"all": f"socks5://ann:p%40ss@{socks.address}"}
    assert (await get("http://vendor.example/", proxies=proxies)).body == b"proxied"
    assert "Proxy-Authorization" not in socks.site.log[0].headers

    async def resolve(host):
        raise socket.gaierror

    guard = AddressGuard(run.repositories.heartbeat, resolve, proxies)
    route = await connect(guard, run.scope, Site("shop.example", 80), "http", tunnel=False)
    route.writer.write(b"GET / HTTP/1.0\r\n\r\n")
    assert (await route.reader.read()).endswith(b"proxied")
    route.writer.close()
    assert socks.names == [b"vendor.example", b"shop.example"]
    with pytest.raises(FetchFailed, match="outbound proxy refused"):
        await get("http://vendor.example/", proxies={"all": f"socks5h://ann:wrong@{socks.address}"})


async def test_brotli_and_headers_as_large_as_a_browser_takes_are_read(serve, get):
    headers = {"Content-Encoding": "br", "Content-Security-Policy": "a" * 200_000}
    assert (await get(serve({"/": Response(brotli.compress(b"packed"), headers=headers)}).url)).body == b"packed"


async def test_a_scope_that_runs_elsewhere_sends_nothing_from_here(serve, get, run):
    site, run.scope.placed_remotely = serve({"/": "here"}), True
    with pytest.raises(BackendFailed):
        await get(site.url)
    assert site.connections == 0
