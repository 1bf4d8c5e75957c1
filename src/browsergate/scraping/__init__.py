"""The ladder, crawls, search and the extraction pipeline."""
