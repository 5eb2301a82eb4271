"""Keeps each step's result under a hash of its input and its method."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel

Result = TypeVar("Result", bound=BaseModel)


@dataclass
class Cache:
    """One patient's results. It is plain data, so it can travel to a worker and back."""

    known: dict[str, str] = field(default_factory=dict)
    added: dict[str, str] = field(default_factory=dict)

    def fetch(self, key: str, kind: type[Result], compute: Callable[[], Result]) -> Result:
        if key in self.known:
            return kind.model_validate_json(self.known[key])
        result = compute()
        self.added[key] = result.model_dump_json(exclude_defaults=True)
        return result
