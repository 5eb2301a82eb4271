"""Radiology language and arithmetic. The words are data, in `words/`; the grammar is here."""
