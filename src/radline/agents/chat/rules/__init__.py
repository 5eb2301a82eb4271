"""The built-in rules, one module for each kind of question."""
