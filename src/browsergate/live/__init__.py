"""The live view: watching and taking over a browser session from another process, through the store."""
