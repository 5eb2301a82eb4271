"""The browsers that are signed in, and whom a request is from."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from starlette.exceptions import HTTPException

LONGEST_SESSION_HOURS = 12
NAME_NEEDED = 428
THE_API = "API"


@dataclass
class Session:
    started: float
    last_seen: float
    name: str = ""
    key: str = field(default_factory=lambda: secrets.token_hex(24), repr=False)


class Sessions:
    """Kept in memory, so a restart ends them all. Only the event loop uses them, so there is no lock.

    The clock is the wall's, since a monotonic one stops while a laptop sleeps.
    """

    def __init__(self, idle_minutes: int, clock: Callable[[], float] = time.time) -> None:
        self._idle_seconds, self._clock = 60 * idle_minutes, clock
        self._by_key: dict[str, Session] = {}

    def start(self) -> Session:
        self._by_key = {key: one for key, one in self._by_key.items() if self.seconds_left(one)}
        session = Session(now := self._clock(), now)
        self._by_key[session.key] = session
        return session

    def resume(self, key: str, is_attended: bool = True) -> Session | None:
        """What a page asks by itself does not put off the end."""
        session = self._by_key.get(key)
        if not (session and self.seconds_left(session)):
            return None
        if is_attended:
            session.last_seen = self._clock()
        return session

    def end(self, key: str) -> None:
        self._by_key.pop(key, None)

    def seconds_left(self, session: Session) -> float:
        ends = min(session.started + 3600 * LONGEST_SESSION_HOURS, session.last_seen + self._idle_seconds)
        return max(0, ends - self._clock())


@dataclass(frozen=True)
class Visitor:
    """Someone whom the guard has let in."""

    name: str = ""
    """As a proxy gave it, or as it was typed for this session."""
    is_named_by_proxy: bool = False
    is_person: bool = True
    can_sign_out: bool = False

    def signs(self, given: str | None = None) -> str:
        """The name for a change. A tab may outlast its user's session, so what it sends comes second."""
        if name := self.name or given:
            return name
        if self.is_person:
            raise HTTPException(NAME_NEEDED, "Give your name first.")
        return THE_API
