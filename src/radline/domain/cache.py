"""Keeps each step's result under a hash of its input and its method."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel, ValidationError

Result = TypeVar("Result", bound=BaseModel)


@dataclass
class Cache:
    """One patient's results. It is plain data, so it can travel to a worker and back."""

    known: dict[str, str] = field(default_factory=dict)
    added: dict[str, str] = field(default_factory=dict)
    _saved: int = 0

    def take_unsaved(self) -> dict[str, str]:
        """What was added since the last call. Another thread may be adding more."""
        fresh = list(self.added.items())[self._saved :]
        self._saved += len(fresh)
        return dict(fresh)

    def fetch(self, key: str, kind: type[Result], compute: Callable[[], Result]) -> Result:
        if saved := self.known.get(key) or self.added.get(key):
            with suppress(ValidationError):  # a damaged result is made again
                return kind.model_validate_json(saved)
        result = compute()
        self.added[key] = result.model_dump_json(exclude_defaults=True)
        return result
