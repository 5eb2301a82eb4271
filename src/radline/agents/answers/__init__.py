"""Answering a question about a history: by rules, or by an LLM whose answer is checked."""
