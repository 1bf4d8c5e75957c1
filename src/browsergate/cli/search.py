"""`browsergate search`."""

from browsergate.cli.tool_commands import tool_command

search = tool_command("search_with_bing", "query")
