import base64
import io
import re
import socket
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from PIL import Image

from browsergate.browser.chromium import find_chromium
from browsergate.config.browser import BrowserSettings
from tests.pages import FILLER, page, scripted
from tests.product import OPEN_LOOPBACK
from tests.site import Response, redirect

DRAWN = f"<h1>Drawn</h1><p>{FILLER}</p>"


@pytest.fixture
def scrape(serve, shared_gate):
    async def scrape(routes, **arguments):
        return await shared_gate.call("scrape_webpage", url=serve(routes).url, **arguments)

    return scrape


async def test_a_plain_page_is_fetched_and_the_payload_stands_alone(scrape):
    result = await scrape({"/": page("Plain")})
    assert result.text == f"# Plain\n\n{FILLER}"
    assert (result.meta["step"], result.meta["pages"]) == ("fetch", 1)
    assert "untrusted" in result.notes


async def test_a_scripted_page_is_rendered_and_the_reply_says_why(scrape):
    result = await scrape({"/": scripted(DRAWN)})
    assert result.text.startswith("# Drawn")
    assert result.meta["step"] == "render"
    assert "empty shell" in result.notes


async def test_held_to_fetch_it_returns_what_it_has_with_a_note(scrape):
    result = await scrape({"/": scripted(DRAWN)}, escalateTo="fetch")
    assert (result.code, result.meta["step"]) == (None, "fetch")
    assert "wants a browser" in result.notes


async def test_formats_come_in_hyperbrowsers_order(scrape):
    result = await scrape({"/": page("All", "/a")}, outputFormat=["screenshot", "links", "html", "markdown"])
    assert [block.type for block in result.content] == ["text", "text", "resource", "image", "text"]
    assert result.content[2].resource.text.endswith("/a")
    assert base64.b64decode(result.content[3].data).startswith(b"\xff\xd8")


async def test_a_phone_gets_what_its_media_queries_show(scrape):
    style = "<style>.narrow{display:none} @media (max-width:600px){.narrow{display:block} .wide{display:none}}</style>"
    routes = {"/": page("Layout", body=f"{style}<p class=wide>For desks</p><p class=narrow>For phones</p>")}
    desktop, phone = (await scrape(routes)).text, (await scrape(routes, device="mobile")).text
    assert ("For desks" in desktop, "For phones" in desktop) == (True, False)
    assert ("For desks" in phone, "For phones" in phone) == (False, True)


async def test_a_query_returns_only_the_passages_that_bear_on_it(scrape):
    body = "".join(f"<h2>{topic}</h2><p>All about {topic}. {FILLER}</p>" for topic in ("shipping", "refunds", "gifts"))
    text = (await scrape({"/": page("Help", body=body)}, query="How do I get a refund?")).text
    assert "## refunds" in text
    assert "shipping" not in text


async def test_markdown_is_taken_where_the_site_offers_it(scrape):
    async def either(request):
        wanted = request.headers["Accept"].startswith("text/markdown")
        return await (Response("# Own *words*", "text/markdown") if wanted else Response(page("HTML")))(request)

    assert (await scrape({"/": either})).text == "# Own *words*"
    assert (await scrape({"/": either}, outputFormat=["markdown", "html"])).text.startswith("# HTML")


async def test_a_page_too_large_to_convert_in_line_is_read_whole(scrape):
    body = "".join(f"<p>Paragraph {n}. {FILLER}</p>" for n in range(12_000))
    assert "Paragraph 11999." in (await scrape({"/": page("Long", body=body)}, maxTokens=10**6)).text


LOGIN = "<title>Sign in</title><form method=post><input name=user><input type=password name=p><button>Sign in</button></form>"


@pytest.mark.parametrize(
    ("routes", "code", "said"),
    [
        ({}, "fetch_failed", "HTTP 404"),
        ({"/": Response(status=500)}, "fetch_failed", "HTTP 500"),
        ({"/": Response(status=401)}, "needs_interaction", "login"),
        ({"/": redirect("/login"), "/login": LOGIN}, "needs_interaction", "login"),
        ({"/": Response("<h1>Forbidden</h1>", status=403)}, "blocked_by_site", "refuses"),
        ({"/": Response(status=429, headers={"Retry-After": "3600"})}, "blocked_by_site", "3600"),
        ({"/": Response(b"\0asm\x01\0\0\0", "application/wasm")}, "fetch_failed", "application/wasm"),
    ],
)
async def test_what_is_not_the_page_is_a_named_failure(scrape, routes, code, said):
    result = await scrape(routes)
    assert result.code == code
    assert said in result.text


async def test_a_dead_site_is_named(shared_gate):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = await shared_gate.call("scrape_webpage", url=f"http://127.0.0.1:{unused.getsockname()[1]}/")
    assert result.code == "fetch_failed"
    assert "connection refused" in result.text


async def test_a_passing_fault_is_tried_again(scrape):
    answers = [Response(status=503), Response(status=502), Response(page("Back"))]
    assert (await scrape({"/": lambda request: answers.pop(0)(request)})).text.startswith("# Back")


async def test_a_page_left_empty_by_the_policy_names_the_blocked_host(serve, scrape):
    cdn = serve(host="127.0.0.2")
    result = await scrape({"/": f"<title>App</title><div id=app></div><script src='{cdn.url}/app.js'></script>"})
    assert result.code == "policy_denied"
    assert f"browsergate allow {cdn.address}" in result.text
    assert cdn.connections == 0


async def test_no_cookie_passes_between_calls(serve, shared_gate):
    site = serve({"/": Response(status=302, headers={"Location": "/a", "Set-Cookie": "k=v"}), "/a": page("A")})
    for _ in range(2):
        await shared_gate.call("scrape_webpage", url=site.url)
    assert [seen.headers.get("Cookie") for seen in site.log] == [None, "k=v", None, "k=v"]


async def test_without_chromium_plain_pages_work_and_the_error_says_how_to_get_it(serve, gate):
    gate.product.configure('[network]\nprivate = ["127.0.0.1"]\n[browser]\nexecutable = "/nowhere/chromium"')
    site = serve({"/": page("Plain"), "/app": scripted(DRAWN)})
    failure = await gate.call("scrape_webpage", url=f"{site.url}/app")
    assert failure.code == "render_failed"
    assert "install" in failure.text.lower()
    assert (await gate.call("scrape_webpage", url=site.url)).code is None


def for_browsers(refusal, body=None):
    """A site that gives a plain client the `refusal`."""
    return lambda request: (Response(body or page(request.path)) if "Sec-Fetch-Mode" in request.headers else refusal)(
        request
    )


async def reset(request):
    request.transport.abort()
    return await Response()(request)


@pytest.mark.parametrize(
    "refusal",
    [
        reset,
        Response(status=406),
        Response(status=999),
        Response(status=202, headers={"x-amzn-waf-action": "challenge"}),
        Response(page("Checkpoint"), status=429, headers={"x-vercel-mitigated": "challenge", "Retry-After": "60"}),
        Response("<script src=/solve.js></script>", status=503),
    ],
)
async def test_a_site_that_refuses_plain_http_is_read_in_the_browser_and_remembered(serve, shared_gate, refusal):
    site = serve({"/a": for_browsers(refusal), "/b": for_browsers(refusal)})
    assert (await shared_gate.call("scrape_webpage", url=f"{site.url}/a")).text.startswith("# /a")
    assert (await shared_gate.call("scrape_webpage", url=f"{site.url}/b")).text.startswith("# /b")
    assert site.paths.count("/b") == 1
    assert all("browsergate" in seen.headers["User-Agent"] for seen in site.log)


async def test_a_site_that_refuses_plain_http_is_crawled_by_its_robots_txt(serve, shared_gate):
    async def robots(request):
        rules = Response("User-agent: *\nDisallow: /b", "text/plain")
        return await (rules if "Sec-Fetch-Mode" in request.headers else reset)(request)

    site = serve({"/robots.txt": robots, "/": for_browsers(reset, page("Home", "/a", "/b")), "*": for_browsers(reset)})
    assert (await shared_gate.call("crawl_webpages", url=site.url)).meta["pages"] == 2
    assert "/b" not in site.paths


@pytest.mark.parametrize("status", [429, 503])
async def test_a_true_rate_limit_is_not_tried_again_in_the_browser(serve, shared_gate, status):
    site = serve({"/": Response(scripted(DRAWN), status=status, headers={"Retry-After": "86400"})})
    result = await shared_gate.call("scrape_webpage", url=site.url)
    assert (result.code, len(site.log)) == ("blocked_by_site", 1)
    assert "Try again in 86400 s, after 20" in result.text


async def test_a_challenge_header_is_believed_whatever_the_page_says(scrape):
    routes = {"/": Response(page("Welcome"), headers={"CF-Mitigated": "challenge"})}
    assert (await scrape(routes, escalateTo="fetch")).code == "blocked_by_site"


async def test_an_app_behind_a_404_is_read_unless_it_too_finds_nothing(scrape):
    result = await scrape({"/": Response(scripted(DRAWN), status=404)})
    assert result.text.startswith("# Drawn") and "HTTP 404" in result.notes
    missing = scripted(f"<h1>Page not found</h1><p>{FILLER}</p>")
    assert (await scrape({"/": Response(missing, status=404)})).code == "fetch_failed"


async def test_a_route_survives_a_redirect_and_is_followed_on_a_page_that_looks_whole(serve, shared_gate):
    script = "<script>document.querySelector('h1').append(location.hash)</script>"
    site = serve({"/app": redirect("/app/"), "/app/": page("Route", body=f"<p>{FILLER * 20}</p>{script}")})
    assert "#/pricing" in (await shared_gate.call("scrape_webpage", url=f"{site.address}/app#/pricing")).text


async def test_start_at_render_sends_no_plain_request_but_still_reads_a_download(serve, shared_gate):
    table = Response("a,b\n1,2\n", "text/csv", headers={"Content-Disposition": "attachment"})
    site = serve({"/": for_browsers(Response(page("For robots")), page("For people")), "/export": table})
    result = await shared_gate.call("scrape_webpage", url=site.url, startAt="render")
    assert (result.text.partition("\n")[0], site.paths.count("/")) == ("# For people", 1)
    assert "| 1 | 2 |" in (await shared_gate.call("scrape_webpage", url=f"{site.url}/export", startAt="render")).text
    both = await shared_gate.call("scrape_webpage", url=site.url, startAt="render", escalateTo="fetch")
    assert both.code == "invalid_input"


STYLED = page("Offer", body="<link rel=stylesheet href=/site.css><p class=old>Was cheaper</p>")


@pytest.mark.parametrize(("cache_control", "requests"), [("public", 1), ("no-cache", 2)])
async def test_style_sheets_are_applied_and_remembered(serve, shared_gate, cache_control, requests):
    sheet = Response(".old { display: none }", "text/css", headers={"Cache-Control": cache_control})
    site = serve({"/": STYLED, "/site.css": Response('@import "more.css";', "text/css"), "/more.css": sheet})
    for _ in range(2):
        result = await shared_gate.call("scrape_webpage", url=site.url)
        assert (result.meta["step"], "Was cheaper" in result.text) == ("fetch", False)
    assert (site.paths.count("/site.css"), site.paths.count("/more.css")) == (1, requests)


async def test_a_style_sheet_that_cannot_be_read_is_named(serve, scrape):
    assert "style sheet" not in (await scrape({"/": STYLED})).notes
    assert "/site.css" in (await scrape({"/": STYLED, "/site.css": Response(status=500)})).notes
    shut = serve(host="127.0.0.2")
    assert shut.url in (await scrape({"/": STYLED.replace("/site.css", f"{shut.url}/site.css")})).notes
    assert shut.connections == 0


async def test_a_link_that_acts_is_not_fetched_as_a_style_sheet(serve, shared_gate):
    site = serve({"/": STYLED.replace("/site.css", "/items/4/delete")})
    await shared_gate.call("scrape_webpage", url=site.url)
    assert site.paths == ["/"]


@pytest.mark.parametrize(
    ("code", "step", "price"),
    [
        ("document.getElementById('price').textContent = '$49.00'", "render", "$49.00"),
        ("console.log(1)", "fetch", "$39.00"),
    ],
)
async def test_a_page_is_rendered_only_if_its_script_may_replace_a_value(scrape, code, step, price):
    body = f"<p>Price: <span id=price>$39.00</span></p><p>{FILLER * 20}</p><script src=/app.js></script>"
    result = await scrape({"/": page("Kettle", body=body), "/app.js": Response(code, "text/javascript")})
    assert (result.meta["step"], price in result.text) == (step, True)


async def test_a_picture_comes_as_an_image_block(scrape):
    data = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(data, "png")
    result = await scrape({"/": Response(data.getvalue(), "image/png")})
    assert [block.mime_type for block in result.content if block.type == "image"] == ["image/png"]


@pytest.mark.parametrize(("status", "headers"), [(403, {"cf-mitigated": "challenge"}), (503, {}), (403, {})])
async def test_a_challenge_that_solves_itself_is_passed_once_for_a_whole_crawl(serve, shared_gate, status, headers):
    script = "<script>setTimeout(() => { document.cookie = 'clear=1; path=/'; location.reload() }, 300)</script>"

    def guarded(request):
        body = page(request.path, "/a", "/b")
        return (Response(body) if request.cookies else Response(script, status=status, headers=headers))(request)

    site = serve({"/robots.txt": Response(status=404), "*": guarded})
    result = await shared_gate.call("crawl_webpages", url=site.url, ignoreSitemap=True)
    assert "Pages read: 2 by fetch, 1 by render" in result.notes


async def test_a_challenge_that_the_browser_does_not_pass_is_never_content(scrape):
    result = await scrape({"/": Response(page("Welcome"), headers={"x-amzn-waf-action": "challenge"}, status=202)})
    assert (result.code, result.meta["step"]) == ("blocked_by_site", "render")


async def test_a_refresh_header_is_followed_and_a_partial_answer_and_a_next_page_are_named(scrape):
    routes = {
        "/": Response(page("Stub"), headers={"Refresh": "0; url=/new"}),
        "/new": Response(page("New"), status=206, headers={"Link": '</a>; rel="prev", </b>; rel="next"'}),
    }
    result = await scrape(routes)
    assert result.text.startswith("# New") and "only a part" in result.notes
    assert re.search(r"continues at \S+/b\b", result.notes)


def certificate(name, issuer=None, extension=None):
    """A key and its certificate. Without an `issuer` it is a root, and without an `extension` an authority."""
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    signer, issuer_name = (issuer[0], issuer[1].subject) if issuer else (key, subject)
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name, subject, key.public_key(), x509.random_serial_number(), now - timedelta(1), now + timedelta(1)
    )
    builder = builder.add_extension(x509.BasicConstraints(ca=extension is None, path_length=None), critical=True)
    if extension:
        names = x509.SubjectAlternativeName([x509.IPAddress(ip_address(name))])
        builder = builder.add_extension(extension, critical=False).add_extension(names, critical=False)
    return key, builder.sign(signer, hashes.SHA256())


@pytest.fixture
def incomplete_chain(serve, product, tmp_path):
    """Serves routes under a certificate whose issuer is only linked to. The system trusts `root` alone."""
    root = certificate("Root")
    product.env["SSL_CERT_FILE"] = str(tmp_path / "root.pem")
    (tmp_path / "root.pem").write_bytes(root[1].public_bytes(Encoding.PEM))

    def start(routes, make_issuer):
        intermediate = make_issuer(root)
        issuer = serve({"/issuer.cer": Response(intermediate[1].public_bytes(Encoding.DER), "application/pkix-cert")})
        where = x509.UniformResourceIdentifier(f"{issuer.url}/issuer.cer")
        access = x509.AuthorityInformationAccess([x509.AccessDescription(x509.OID_CA_ISSUERS, where)])
        key, leaf = certificate("127.0.0.1", intermediate, access)
        (tmp_path / "site.pem").write_bytes(
            key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + leaf.public_bytes(Encoding.PEM)
        )
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(tmp_path / "site.pem")
        return serve(routes, tls=tls)

    return start


async def test_a_missing_intermediate_certificate_is_fetched_and_no_other_gains_trust(incomplete_chain, product):
    script = Response(f"app.innerHTML = `{DRAWN}`", "text/javascript")
    routes = {"/": page("Secure"), "/app": "<div id=app></div><script src=/app.js></script>", "/app.js": script}
    honest = incomplete_chain(routes, lambda root: certificate("Intermediate", root))
    # Only the full browser can be told of the test's root.
    product.configure(f'{OPEN_LOOPBACK}[browser]\nexecutable = "{find_chromium(BrowserSettings())}"')
    async with product.connect() as gate:
        result = await gate.call("scrape_webpage", url=honest.url)
        assert (result.text.partition("\n")[0], result.meta["step"]) == ("# Secure", "fetch")
        assert (await gate.call("scrape_webpage", url=f"{honest.url}/app")).text.startswith("# Drawn")
        for forge in (lambda _: certificate("Root"), lambda _: certificate("Intermediate", certificate("Root"))):
            forged = incomplete_chain(routes, forge)
            result = await gate.call("scrape_webpage", url=forged.url, escalateTo="fetch")
            assert ("not trusted" in result.text, forged.log) == (True, [])
