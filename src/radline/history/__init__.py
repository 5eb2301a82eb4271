"""What a timeline means: growth, follow-ups, the worklist, corrections and the summary."""
