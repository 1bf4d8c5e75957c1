"""Who is behind a token. The HTTP server and the console both ask here."""
