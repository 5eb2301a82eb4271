"""Follows each lesion from report to report."""
