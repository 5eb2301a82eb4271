"""Radiology language: from the text of a report to its findings and advice, and from those to groups."""
