"""Extraction follows a listing's next pages. The site's own request log is the judge."""

from tests.pages import page
from tests.site import Response

ITEM = {"properties": {"name": {"type": "string"}, "price": {"type": "number"}}}
SCHEMA = {"properties": {"products": {"items": ITEM}, "highest_price": {"type": "number"}}}


def listing(pages, last_link=""):
    def one(number):
        rows = "".join(f"<tr><td>Item {number}-{at}<td>${number * 10 + at}" for at in range(3))
        target = f"/products/page/{number + 1}" if number < pages else last_link
        link = f"<nav class=pagination>{number} <a rel=next href={target}>Next</a></nav>" if target else ""
        return page("Products", body=f"<table><tr><th>Name<th>Price{rows}</table>{link}")

    return {f"/products/page/{number}": one(number) for number in range(1, pages + 1)}


async def extract(gate, site, **arguments):
    urls = [f"{site.url}/products/page/1"]
    result = await gate.call("extract_structured_data", urls=urls, schema=SCHEMA, escalateTo="fetch", **arguments)
    return result.json(), [each["pointer"] for each in result.json(1)["missing"]]


async def test_one_address_gives_the_whole_listing(serve, shared_gate):
    data, missing = await extract(shared_gate, serve(listing(4)))
    assert (len(data["products"]), data["highest_price"], missing) == (12, 42, [])


async def test_max_pages_ends_a_listing_and_the_reply_says_so(serve, shared_gate):
    site = serve(listing(4))
    data, missing = await extract(shared_gate, site, maxPages=2)
    assert (len(data["products"]), missing) == (6, ["/products/-", "/highest_price"])
    assert "/products/page/3" not in site.paths


async def test_a_next_page_that_fails_loses_nothing(serve, shared_gate):
    data, missing = await extract(shared_gate, serve(listing(2, last_link="/products/page/3")))
    assert (len(data["products"]), missing) == (6, ["/products/-", "/highest_price"])


async def test_a_next_page_that_robots_txt_forbids_is_not_read(serve, shared_gate):
    site = serve(listing(2) | {"/robots.txt": Response("User-agent: *\nDisallow: /products/page/2", "text/plain")})
    assert (await extract(shared_gate, site))[1] == ["/products/-", "/highest_price"]
    assert "/products/page/2" not in site.paths


async def test_a_next_page_on_another_site_is_not_read(serve, shared_gate):
    other = serve(listing(2))
    site = serve(listing(1, last_link=f"{other.url}/products/page/2"))
    assert (await extract(shared_gate, site))[1] == ["/products/-", "/highest_price"]
    assert other.paths == []
