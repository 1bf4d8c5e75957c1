"""The web pages on which people approve, watch and replay."""
