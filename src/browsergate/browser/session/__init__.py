"""A browser that a model drives, and whose writes wait for a person."""
