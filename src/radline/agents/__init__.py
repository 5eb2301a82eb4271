"""The graph's nodes: extract, check, name groups, assign groups."""
