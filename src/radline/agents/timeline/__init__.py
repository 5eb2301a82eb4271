"""The timeline graph's steps: extract, verify, name and assign."""
