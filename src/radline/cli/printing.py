"""Plain lines for the terminal."""

import sys
from collections.abc import Iterable


def print_lines(lines: Iterable[str]) -> None:
    """A report may hold control codes, and Rich, which would drop them, is slow to load."""
    for line in lines:
        sys.stdout.write("".join(c if c.isprintable() else " " for c in line) + "\n")
