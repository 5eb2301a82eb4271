"""A timeline as a page, a table or text."""
