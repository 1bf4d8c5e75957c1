"""Authentication by API token, JWT or OpenID Connect. The HTTP server and the console both use it."""
