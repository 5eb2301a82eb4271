"""Arguments that several commands take."""

import argparse
from datetime import date


def day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"give the date as YYYY-MM-DD, not {text!r}") from None


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number of 1 or more, not {text!r}")
    return int(text)


def add_llm(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--llm", metavar="PROVIDER:MODEL", help="from openai, azure, ollama or llamacpp (default: builtin)"
    )
