"""Watching and taking over a session from another process, through the store."""
