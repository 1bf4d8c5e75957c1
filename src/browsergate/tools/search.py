"""search_with_bing"""

from typing import Any

from browsergate.tools.tool import Tool

SEARCH_TOOLS: tuple[Tool[Any], ...] = ()
