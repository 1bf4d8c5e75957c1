"""The web console, where people approve requests, watch sessions and review runs."""
