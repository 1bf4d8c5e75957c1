"""The console beside a stdio server."""

import re
import sqlite3
from contextlib import closing

import httpx2

from tests.browser.model import Model, eventually
from tests.console.office import posts, result_of


async def test_the_printed_link_signs_in_once_to_a_console_that_answers_a_stdio_server(product, launch, screen, shop):
    console = launch("console")
    async with product.connect() as gate:
        link = console.stdout.readline().strip()
        await screen.page.goto(link)
        await screen.arrive()
        for path in ("/", "/live", "/runs", "/profiles", "/policy"):
            await screen.go(path)
            assert await screen.faults() == [], path
        with httpx2.Client(trust_env=False) as http:
            assert http.get(link).status_code == 401
            assert http.get(link, headers={"Host": "rebound.example"}).status_code == 400

        model = Model(gate)
        assert "browsergate itself" in (await model.open(link)).text
        await model.open(f"{shop.url}/checkout")
        held = await model.do("click", "Place order")
        await screen.page.goto(re.search(r"http\S+/console/\S+", held.text)[0])
        await screen.button("Approve once").click()
        assert "Ordered" in (await result_of(model, held)).text
        await screen.go(f"/live/{model.sessions[-1]}")
        assert await screen.picture_width(screen.main.get_by_role("img")) == 1280
    await screen.shows("This session has ended")

    with closing(sqlite3.connect(product.home / "browsergate.db")) as database, database:
        database.execute("UPDATE audit SET entry = replace(entry, 'Berth 7', 'Berth 9')")
    await screen.go("/audit")
    await screen.button("Verify now").click()
    await screen.shows("was changed")
    assert (await screen.go(f"/runs/{held.meta['run']}/bundle")).status == 503
    console.terminate()
    assert console.wait(60) == 0


async def test_on_a_desktop_the_server_opens_the_persons_browser_signed_in(product, screen, shop, tmp_path):
    (browser := tmp_path / "browser").write_text('#!/bin/sh\necho "$1" >> "$0.opened"\n')
    browser.chmod(0o700)
    opened = tmp_path / "browser.opened"
    product.env |= {"BROWSERGATE_DESKTOP": "1", "BROWSER": str(browser)}
    async with product.connect() as gate:
        model = Model(gate)
        await model.open(f"{shop.url}/checkout")
        held = await model.do("click", "Place order")
        again = await gate.call("read_result", id=held.meta["run"])
        await eventually(lambda: opened.exists() and opened.read_text(), 60)
        assert "code=" not in held.text + again.text + opened.read_text()
        await screen.page.goto(opened.read_text().strip())
        await screen.button("Approve once").click()
        await result_of(model, held)
    assert (len(posts(shop)), len(opened.read_text().splitlines())) == (1, 1)
    assert list(product.home.glob("console-*")) == []
