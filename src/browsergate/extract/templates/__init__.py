"""Templates: where a site keeps the values of a schema, learned from examples and applied with no model."""
