"""CPR-RAG: a chest CT draft from each organ's closest precedent."""
