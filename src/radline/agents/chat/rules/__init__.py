"""Answers the common questions with no model."""
