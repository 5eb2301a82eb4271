"""What an LLM does for the image tools."""
