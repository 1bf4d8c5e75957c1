"""Remote browsers: the Hyperbrowser service, and any other CDP endpoint."""
