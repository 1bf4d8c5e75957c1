"""Recipes: what a session or a read did, saved so that it can be done again with no model."""
