"""The scrape_webpage tool."""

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
    from browsergate.tools.page_output import page_output

    url = arguments.first_url()
    async with page_output(arguments, run, services.files_url, many=False) as output:
        async with visit(arguments, [url], run, services):
            reading = await services.ladder.read(run, url, output.arguments.read_options(may_take_markdown=True))
        run.note(f"Rung: {reading.account}.")
        if reading.page.url != url.href:
            run.note(f"Read at {reading.page.url}")
        for note in reading.all_notes:
            run.note(note)
        if "screenshot" in arguments.output_format and not reading.picture:
            run.note("No screenshot: only an HTML page on the render rung has one.")
        await output.add(reading, _wanted_text(arguments, run, reading.page.markdown))
    run.note(UNTRUSTED)


def _wanted_text(arguments: Scrape, run: Run, markdown: str) -> str:
    from browsergate.content import answering

    if not markdown.strip():
        run.note("The page has no text.")
    elif arguments.query and "markdown" in arguments.output_format:
        if passages := answering(markdown, arguments.query):
            run.note("Only the passages that bear on the query.")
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
