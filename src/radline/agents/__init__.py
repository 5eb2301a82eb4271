"""The graphs' nodes, and the LLM's part in the image tools."""
