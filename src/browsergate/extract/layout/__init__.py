"""A page as a person sees it: lines of text, and the boxes that hold them."""
