"""One page read into records and series, whatever schema is asked for. `sheet` puts the sources together."""
