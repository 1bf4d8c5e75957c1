"""Browsers that run elsewhere: the Hyperbrowser service, and any other CDP endpoint."""
