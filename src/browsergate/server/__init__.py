"""The MCP door onto the gateway."""
