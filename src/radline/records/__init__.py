"""Readers for each input format, and the store."""
