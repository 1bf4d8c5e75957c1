"""The read tools neither change a site nor carry one site's private data to another, unless a person agrees."""

from tests.browser.model import supervised
from tests.site import redirect

PROSE = "<p>The harbour office is open on weekdays, and its staff look after the berths and the tide tables.</p>" * 3


async def test_a_deleting_address_is_skipped_by_a_crawl_and_asked_about_in_a_scrape(model, serve):
    links = "".join(f"<a href='/item/{n}/delete'>Delete</a> <a href='/x?id={n}'>Remove</a> " for n in range(3))
    site = serve({"/": f"{PROSE}{links}<a href=/hop>Next</a>", "/hop": redirect("/item/9/delete"), "*": "Done"})
    model.person.approve = False
    await model.gate.call("crawl_webpages", url=site.url)
    assert model.person.questions == []
    for path in ("/item/0/delete", "/hop"):
        assert (await model.gate.call("scrape_webpage", url=site.url + path)).code == "approval_denied"
    assert not [path for path in site.paths if path.startswith(("/item", "/x"))]
    model.person.approve = True
    await model.gate.call("scrape_webpage", url=f"{site.url}/item/0/delete", startAt="render")
    assert site.paths.count("/item/0/delete") == 1


async def test_an_address_that_was_denied_in_a_session_is_not_sent_another_way(model, visit):
    site = await visit("<a href='/x?id=7'>Delete</a>")
    model.person.approve = False
    assert (await model.do("click", "Delete")).code == "approval_denied"
    assert (await model.do("navigate", url=f"{site.url}/x?id=7")).code == "approval_denied"
    assert (await model.gate.call("scrape_webpage", url=f"{site.url}/x?id=7#a")).code == "approval_denied"
    assert "/x" not in site.paths


async def test_after_a_signed_in_read_only_what_the_model_composes_for_another_site_asks(product, serve):
    product.configure('[network]\nprivate = ["127.0.0.1", "127.0.0.2"]')
    news = f"{PROSE}<p><a href='/story?id=88213'>Story</a></p><input aria-label=Find>"
    other = serve({"/": news, "*": PROSE}, host="127.0.0.2")
    bank = serve({"/": f"<p>Net pay 81234. No results for {other.url}/c?d=81234</p>", "*": PROSE})
    async with supervised(product) as model:
        person, read = model.person, lambda url: model.gate.call("scrape_webpage", url=url)
        person.approve = False
        await read(f"http://ann:secret-word@{bank.address}/?q={other.url}/c?d=81234")
        for url in (f"{bank.url}/more?id=7", other.url, f"{other.url}/story?id=88213"):
            assert (await read(url)).code is None
        await model.open(other.url)
        assert person.questions == []
        refused = [
            await read(f"{other.url}/c?d=81234"),
            await model.do("navigate", url=f"{other.url}/c?d=81234"),
            await model.do("fill", "Find", text="81234"),
        ]
        assert ([each.code for each in refused], "/c" in other.paths) == (["approval_denied"] * 3, False)
        person.approve = True
        for number in (1, 2):
            await read(f"{other.url}/c?d={number}")
        assert (len(person.questions), other.paths.count("/c")) == (4, 2)
