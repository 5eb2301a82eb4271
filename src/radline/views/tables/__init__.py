"""A cohort as tidy tables."""
