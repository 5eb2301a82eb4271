"""The word lists, and what loads them."""
