"""A row of an evaluation's table."""

from typing import NamedTuple


class Result(NamedTuple):
    table: str
    row: str
    scores: dict[str, float]
