"""Text as sentences, numbers and tagged phrases."""
