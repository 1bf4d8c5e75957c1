"""The search_with_bing tool."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from pydantic import Field

from browsergate.errors import InvalidInput
from browsergate.runs.blocks import Block
from browsergate.tools.formats import UNTRUSTED
from browsergate.tools.options import SessionOptions, placement_for
from browsergate.tools.tool import Paged, Tool

if TYPE_CHECKING:
    from browsergate.runs.run import Run
    from browsergate.tools.services import Services


class Search(Paged):
    query: str
    num_results: int = Field(10, ge=1, le=50)
    session_options: SessionOptions = SessionOptions()


async def search_the_web(arguments: Search, run: Run, services: Services) -> None:
    from browsergate.scraping.search import search

    options = arguments.session_options
    if not arguments.query.strip():
        raise InvalidInput("the query is empty. Give words to search for.")
    if options.profile and options.profile.id:
        run.note("The profile was not used: a search engine never gets one.")
    needs = options.needs()
    async with services.backends.placed(run, placement_for(needs, run), needs, []):
        results = await search(services.ladder, run, arguments.query, arguments.num_results)
    run.note(UNTRUSTED)
    await run.emit(Block.json({"allSearchResults": [asdict(result) for result in results]}))


SEARCH_TOOLS: tuple[Tool[Any], ...] = (
    Tool("search_with_bing", "Search the web, for titles, URLs and snippets.", Search, search_the_web, read_only=True),
)
