"""The web for AI agents, inside a policy."""
