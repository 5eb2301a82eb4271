"""Reads a question, and finds what it refers to in a history."""
