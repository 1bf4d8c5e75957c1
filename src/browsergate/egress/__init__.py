"""Every connection that leaves: the guarded HTTP client, and the proxy that Chromium is forced through."""
