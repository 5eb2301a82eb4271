"""Runs over a cohort: intake, jobs, workers and output files."""
