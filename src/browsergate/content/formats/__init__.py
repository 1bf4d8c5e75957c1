"""What a URL may hold besides HTML."""
