"""Enough of CSS to tell, without a browser, what a desktop screen hides, strikes through or lays out as a grid."""
