"""Single values: candidates from labels, markup and the look of a value, judged by the trained scorer."""
