"""The one parse of a page: its lines of text, the boxes that hold them, and its markup."""
