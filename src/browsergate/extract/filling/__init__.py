"""Which of a page's records and facts each field means. `page` is the way in."""
