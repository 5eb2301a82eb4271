"""Answers a question: a model's moves, their verification, and the rules."""
