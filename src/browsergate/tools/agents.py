"""The three agent tools."""

from typing import Any

from browsergate.tools.tool import Tool

AGENT_TOOLS: tuple[Tool[Any], ...] = ()
