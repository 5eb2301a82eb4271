"""Prompt templates. Fixed instructions come first, so that servers can reuse them between calls."""

from functools import cache
from importlib.resources import files


@cache
def prompt(name: str) -> str:
    return (files(__package__) / f"{name}.txt").read_text("utf-8").strip()
