"""The use cases that the command line and `import radline` share."""
