"""`browsergate search`."""

from browsergate.cli.calls import tool_command

search = tool_command("search_with_bing", "query")
