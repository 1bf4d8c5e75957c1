"""The scrape_webpage tool."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from browsergate.tools.formats import UNTRUSTED, Formatted
from browsergate.tools.options import visit
from browsergate.tools.tool import Tool

if TYPE_CHECKING:
    from browsergate.policy.urls import Url
    from browsergate.runs.run import Run
    from browsergate.scraping.page_read import PageRead
    from browsergate.tools.services import Services


class Scrape(Formatted):
    query: str | None = Field(None, description="Return only the passages that bear on this")


async def scrape(arguments: Scrape, run: Run, services: Services) -> None:
    from browsergate.tools.page_output import page_output

    url = arguments.first_url()
    async with page_output(arguments, run, services.files_url, many=False) as output:
        async with visit(arguments, [url], run, services):
            reading = await services.ladder.read(run, url, output.arguments.read_options(may_take_markdown=True))
        for note in _notes(arguments, url, reading):
            run.note(note)
        await output.add(reading, _wanted_text(arguments, run, reading.page.markdown))
    run.note(UNTRUSTED)


def _notes(arguments: Scrape, url: Url, reading: PageRead) -> Iterator[str]:
    page = reading.page
    yield f"Rung: {reading.account}."
    if page.url != url.href:
        yield f"Read at {page.url}"
    yield from reading.all_notes
    if page.next_page:
        yield f"The page continues at {page.next_page}"
    if "screenshot" in arguments.output_format and not reading.picture:
        yield "No screenshot: only an HTML page on the render rung has one."
    if "html" in arguments.output_format and not page.html:
        yield "The document did not come as HTML, so its text is given."


def _wanted_text(arguments: Scrape, run: Run, markdown: str) -> str:
    from browsergate.content import answering

    if not markdown.strip():
        run.note("The page has no text.")
    elif arguments.query and "markdown" in arguments.output_format:
        if passages := answering(markdown, arguments.query):
            run.note("Only the passages that bear most on the query. Leave it out for the whole page.")
            return passages
        run.note("No passage bears on the query; this is the page.")
    return markdown


SCRAPE = Tool(
    "scrape_webpage",
    "Read one page, document or picture as Markdown, HTML, links or a screenshot. Uses a browser only if needed.",
    Scrape,
    scrape,
    read_only=True,
)
