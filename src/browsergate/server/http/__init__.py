"""The MCP server as a shared service. `service` runs it, and `routes` says what it answers."""
