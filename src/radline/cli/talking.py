"""Lines and questions for the person at the terminal."""

import sys
from argparse import Namespace

from radline.domain.errors import InputError
from radline.views.terminal import printable


def say(*lines: str) -> None:
    """An id or a file's name may hold control codes."""
    for line in lines:
        print(printable(line).plain)


def confirm(options: Namespace, deed: str, question: str) -> bool:
    if not options.yes and not sys.stdin.isatty():
        raise InputError(f"Add --yes to {deed} without being asked.")
    return bool(options.yes) or input(f"{question} [y/N] ").lower() in ("y", "yes")
