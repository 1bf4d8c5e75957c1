"""Real MCP clients, set up by `browsergate install` and driven by a stand-in model."""
