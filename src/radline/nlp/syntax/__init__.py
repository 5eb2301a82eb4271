"""Which words of a sentence belong to which finding."""
