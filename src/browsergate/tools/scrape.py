"""scrape_webpage"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from browsergate.tools.formats import UNTRUSTED, Formatted
from browsergate.tools.options import visit
from browsergate.tools.tool import Tool

if TYPE_CHECKING:
    from browsergate.runs.run import Run
    from browsergate.tools.services import Services


class Scrape(Formatted):
    query: str | None = Field(None, description="Return only the passages that bear on this")


async def scrape(arguments: Scrape, run: Run, services: Services) -> None:
    from browsergate.content import answering

    url = arguments.first_url()
    async with visit(arguments, [url], run, services):
        reading = await services.ladder.read(run, url, arguments.read_options(may_take_markdown=True))
    page, markdown = reading.page, reading.page.markdown
    run.note(f"Rung: {reading.account}.")
    if page.url != url.href:
        run.note(f"Read at {page.url}")
    if not markdown.strip():
        run.note("The page has no text.")
    elif arguments.query and "markdown" in arguments.output_format:
        passages = answering(markdown, arguments.query)
        run.note(
            "Only the passages that bear on the query."
            if passages
            else "No passage bears on the query; this is the page."
        )
        markdown = passages or markdown
    if "screenshot" in arguments.output_format and not reading.screenshot:
        run.note("No screenshot: only an HTML page on the render rung has one.")
    run.note(UNTRUSTED)
    await run.emit(*arguments.blocks(reading, markdown))


SCRAPE = Tool(
    "scrape_webpage",
    "Read one page, PDF or data file as Markdown, HTML, links or a screenshot. Uses a browser only if needed.",
    Scrape,
    scrape,
    read_only=True,
)
