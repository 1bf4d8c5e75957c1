"""The MCP server as a shared HTTP service. `service` runs it, and `routes` lists its paths."""
