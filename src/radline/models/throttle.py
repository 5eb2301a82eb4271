"""How many calls go to a model at once: half as many when it is overloaded, and one more as it recovers."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from radline.domain.errors import ModelUnavailableError

_FIRST_RISE, _SLOWEST_RISE = 2, 64
"""Answers in a row before one more call is let in. Each setback doubles it."""


@dataclass(eq=False)
class Turn:
    setbacks: int
    """The throttle's count of setbacks when this call began."""
    crowd: int = 1
    """The most calls that ran at once while it did."""


class Throttle:
    def __init__(self, most: int) -> None:
        self._most = self._limit = most
        self._running: set[Turn] = set()
        self._setbacks = self._answers = 0
        self._rise = _FIRST_RISE
        self._paused_until = 0.0
        self._stop_reason: str | None = None
        self._changed = threading.Condition()

    @contextmanager
    def turn(self) -> Iterator[Turn]:
        with self._changed:
            while not self._stop_reason:
                pause = self._paused_until - time.monotonic()
                if pause <= 0 and len(self._running) < self._limit:
                    break
                self._changed.wait(pause if pause > 0 else None)
            if self._stop_reason:
                raise ModelUnavailableError(self._stop_reason)
            self._running.add(turn := Turn(self._setbacks))
            for other in self._running:
                other.crowd = max(other.crowd, len(self._running))
        try:
            yield turn
        finally:
            with self._changed:
                self._running.remove(turn)
                self._changed.notify_all()

    def cap(self, most: int) -> None:
        with self._changed:
            self._most, self._limit = min(self._most, most), min(self._limit, most)

    def answered(self) -> None:
        with self._changed:
            self._answers += 1
            if self._answers >= self._rise:
                if self._limit == self._most:
                    self._rise = _FIRST_RISE
                self._limit, self._answers = min(self._most, self._limit + 1), 0

    def overloaded(self, turn: Turn, pause: float) -> None:
        """Calls that were sent together, and fail together, count as one setback."""
        with self._changed:
            self._paused_until = max(self._paused_until, time.monotonic() + pause)
            if turn.setbacks == self._setbacks and turn.crowd > 1:
                self._setbacks, self._answers = self._setbacks + 1, 0
                self._limit = max(1, min(self._limit, turn.crowd) // 2)
                self._rise = min(_SLOWEST_RISE, self._rise * 2)

    def sleep(self, seconds: float) -> None:
        """It ends early on `stop`."""
        with self._changed:
            self._changed.wait_for(lambda: self._stop_reason, seconds)

    def stop(self, reason: str) -> None:
        """Every turn from now on raises the first reason given."""
        with self._changed:
            self._stop_reason = self._stop_reason or reason
            self._changed.notify_all()
