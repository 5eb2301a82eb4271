"""Scores methods against gold timelines, and runs the paper's experiments."""
