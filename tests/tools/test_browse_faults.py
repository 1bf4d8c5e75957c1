"""What a session says when the site or the page goes wrong, and pages that are not plain HTML."""

import hashlib
import re
from urllib.request import parse_http_list, parse_keqv_list

import pytest
from aiohttp import encode_basic_auth, web

from tests.content.test_pdf import pdf
from tests.site import Response

PASSWORD = "mast-and-boom-7"


async def test_no_change_is_lost_between_the_first_two_replies(model, serve):
    site = serve(
        {"/": "<body><script>let n = 0; setInterval(() => n < 900 && document.body.append(` r${++n}`), 5)</script>"}
    )
    model.seen = ""
    await model.open(site.url)
    await model.do("wait", seconds=0.05)
    shown = {int(number) for number in re.findall(r"\br(\d+)", model.seen)}
    assert len(shown) == max(shown)


async def test_a_refused_write_gives_its_status_its_bodies_and_the_scripts_error(model, serve):
    answer = Response('{"error": "qty must be a number", "token": "abcd1234"}', "application/json", status=422)
    script = """function showOrder(reply) { return reply.order.id }
        const save = () => fetch('/orders', {method: 'POST', body: 'qty=x&password=hunter22'})
            .then(r => r.json()).then(showOrder)"""
    site = serve({"/": f"<button onclick=save()>Save</button><script>{script}</script>", "/orders": answer})
    await model.open(site.url)
    notes = (await model.do("click", "Save")).notes
    assert f"answered 422 to POST {site.url}/orders" in notes and "1 new console error" in notes
    details = (await model.do("network", text=re.search(r"#\d+", notes)[0])).text
    assert '"qty" = "x"' in details and "qty must be a number" in details
    assert "hunter22" not in details and "abcd1234" not in details
    console = await model.do("console")
    assert f'at "showOrder" {site.url}/:1:' in console.text and "422" not in console.notes


async def basic(request):
    if request.headers.get("Authorization") == encode_basic_auth("ann", PASSWORD):
        return web.Response(text="Ledger of 2027")
    return web.Response(status=401, headers={"WWW-Authenticate": 'Basic realm="Office"'})


async def digest(request):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    scheme, _, rest = request.headers.get("Authorization", "").partition(" ")
    if scheme == "Digest":
        given = parse_keqv_list(parse_http_list(rest))
        if given["response"] == md5(md5("ann", "Office", PASSWORD), "n1", md5("GET", given["uri"])):
            return web.Response(text="Ledger of 2027")
    return web.Response(status=401, headers={"WWW-Authenticate": 'Digest realm="Office", nonce="n1"'})


@pytest.mark.parametrize("handler", [basic, digest])
async def test_a_site_that_asks_for_a_login_says_so_and_takes_a_stored_secret(model, serve, handler):
    site, product = serve({"/": handler}), model.gate.product
    product.cli("secrets", "set", "office", "--domain", site.address, input=PASSWORD)
    opened = await model.open(site.url)
    assert f'user name and password ({handler.__name__.title()} authentication, realm "Office")' in opened.text
    assert "did not accept" in (await model.do("dialog", values=["ann", "not-the-password"])).text
    assert "Ledger of 2027" in (await model.do("dialog", values=["ann", "{{secret:office}}"])).text
    schemes = {seen.headers["Authorization"].split()[0] for seen in site.log if "Authorization" in seen.headers}
    assert schemes == {handler.__name__.title()}
    assert b"not-the-password" not in product.stored_bytes()


@pytest.mark.parametrize(
    "markup",
    [
        "<embed src=/bill type=application/pdf width=600 height=400>",
        """<iframe id=f width=600 height=400></iframe><script>fetch('/bill').then(r => r.blob())
           .then(blob => f.src = URL.createObjectURL(blob))</script>""",
    ],
    ids=["embed", "blob"],
)
async def test_a_pdf_that_the_page_shows_is_read(model, serve, markup):
    site = serve(
        {"/": f"<h1>Bill</h1>{markup}", "/bill": Response(pdf([(72, 700, 10, "Due: 88 crowns")]), "application/pdf")}
    )
    await model.open(site.url)
    assert "Due: 88 crowns" in (await model.do("read")).text
