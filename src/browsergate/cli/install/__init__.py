"""The `install` command, and what it writes for each MCP client."""
