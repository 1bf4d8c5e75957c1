"""The client of the hosted Hyperbrowser service."""
