"""Every tool, by name."""

from typing import Any

from browsergate.tools.agents import AGENT_TOOLS
from browsergate.tools.browse import BROWSER_ACT, BROWSER_CLOSE, BROWSER_OPEN
from browsergate.tools.crawl import CRAWL
from browsergate.tools.extract import EXTRACT
from browsergate.tools.profiles import CREATE_PROFILE, DELETE_PROFILE, LIST_PROFILES
from browsergate.tools.recipes import RUN_RECIPE, SAVE_RECIPE
from browsergate.tools.results import CANCEL_RUN, READ_RESULT
from browsergate.tools.scrape import SCRAPE
from browsergate.tools.search import SEARCH_TOOLS
from browsergate.tools.tool import Tool

_ALL: tuple[Tool[Any], ...] = (
    SCRAPE,
    CRAWL,
    EXTRACT,
    *SEARCH_TOOLS,
    *AGENT_TOOLS,
    CREATE_PROFILE,
    LIST_PROFILES,
    DELETE_PROFILE,
    BROWSER_OPEN,
    BROWSER_ACT,
    BROWSER_CLOSE,
    SAVE_RECIPE,
    RUN_RECIPE,
    READ_RESULT,
    CANCEL_RUN,
)
TOOLS = {tool.name: tool for tool in _ALL}
