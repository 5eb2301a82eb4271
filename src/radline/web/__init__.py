"""The workspace in the browser, and its JSON API."""
