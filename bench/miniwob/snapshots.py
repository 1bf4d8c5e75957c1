"""Compares our snapshots with Playwright's (the format that Playwright MCP returns), and times a click.

python bench/miniwob/snapshots.py [--tokenizer tokenizer.json] FOLDER ...

Each folder holds a site's HTML files, of which `--pages` are taken at even steps.
"""

import argparse
import asyncio
import re
import shutil
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from aiohttp import web
from playwright.async_api import async_playwright
from transports import FLAGS, bare_driver, serving

from browsergate.browser.actions import Action, Driver

CONTROL = re.compile(r'- \'?(?:link|button|textbox|checkbox|radio|combobox|tab) "([^"]+)" (?:\[\w+\] )*\[ref=')
COUNTER = "<p>Some <a href=/>text</a></p>" * 15 + "<button onclick='n.textContent++'>Add</button><p id=n>0</p>"


def letters(text: str) -> str:
    return re.sub(r"\W", "", text).lower()


async def compare(driver: Driver, folder: Path, pages: int, size: Callable[[str], int]) -> None:
    files = sorted(folder.rglob("*.html"))
    ours = theirs = controls = kept = 0
    async with serving([web.static("/", folder, follow_symlinks=True)]) as site, async_playwright() as playwright:
        page = await (await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)).new_page()
        for file in files[:: max(1, len(files) // pages)][:pages]:
            await driver.perform(Action(action="navigate", url=f"http://{site}/{file.relative_to(folder)}"))
            await page.goto(driver.url)
            our, their = await driver.snapshot(), await page.aria_snapshot(mode="ai")
            ours, theirs = ours + size(our), theirs + size(their)
            shown = letters(" ".join(re.findall(r'"((?:[^"\\]|\\.)*)"', our)))
            found = [letters(name) in shown for name in CONTROL.findall(their)]
            controls, kept = controls + len(found), kept + sum(found)
    print(f"{folder}: {ours} against {theirs} ({ours / theirs:.0%}); {kept} of {controls} control names kept")


async def time_clicks(driver: Driver) -> None:
    async def counter(_: web.Request) -> web.Response:
        return web.Response(text=COUNTER, content_type="text/html")

    async with serving([web.get("/", counter)]) as site:
        await driver.perform(Action(action="navigate", url=f"http://{site}/"))
        click = Action(action="click", ref=re.findall(r'"Add" \[ref=(e\d+)', await driver.snapshot())[0])
        times = []
        for count in range(1, 201):
            started = time.perf_counter()
            await driver.perform(click)
            changes = await driver.changes()
            times.append(1000 * (time.perf_counter() - started))
            assert f'+ "{count}"' in changes
    print(f"click and changes: median {statistics.median(times):.1f} ms, 95th percentile {sorted(times)[189]:.1f} ms")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--pages", type=int, default=20)
    parser.add_argument("--tokenizer", help="count tokens, not characters; needs the tokenizers package")
    options = parser.parse_args()
    size: Callable[[str], int] = len
    if options.tokenizer:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(options.tokenizer)
        size = lambda text: len(tokenizer.encode(text))  # noqa: E731
    async with bare_driver() as driver:
        await time_clicks(driver)
        for folder in options.folders:
            await compare(driver, folder, options.pages, size)


if __name__ == "__main__":
    asyncio.run(main())
