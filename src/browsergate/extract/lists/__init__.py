"""Lists: proposes each group of repeated records on a page, scores them for a field, and reads the best into items."""
