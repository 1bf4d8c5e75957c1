import base64
import socket

import pytest

from tests.pages import FILLER, page, scripted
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
        ({"/": Response(b"PK\x03\x04\0\0", "application/zip")}, "fetch_failed", "application/zip"),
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
