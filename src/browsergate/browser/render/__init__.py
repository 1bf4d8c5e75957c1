"""Reading a page that needs a browser: load it, let it finish, and take its DOM. Nothing is written."""
