"""Keeps and reads the record of who opened or exported which patient, through any front end."""

import atexit
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import chain, islice
from pathlib import Path
from typing import get_args

from pydantic import ValidationError

from radline.domain.audit import Access, Audit, AuditLine, Look, Use
from radline.domain.errors import RadlineError
from radline.domain.settings import Settings
from radline.service.stores import require_store, sign
from radline.store.database import is_read_only, open_store
from radline.store.writing import replacing

_READER: ContextVar[str | None] = ContextVar("reader", default="")
"""Empty for this account."""
_NEXT_WRITE: dict[Path, float] = {}
"""By store. A write costs several times what a read does, so a program's loop over patients writes seldom."""
_SECONDS_BETWEEN_WRITES = 1


@contextmanager
def reading_as(name: str | None) -> Iterator[None]:
    """Who signs the lines that name nobody. With None they are left out: the caller records its own."""
    token = _READER.set(name)
    try:
        yield
    finally:
        _READER.reset(token)


def record(settings: Settings, what: Use, patient_ids: Iterable[str], by: str | None = None) -> None:
    """Never waits. Raises if the store refuses the line, so that nothing is handed out unrecorded."""
    name = by or _READER.get()
    if name is None or is_read_only(settings.db) or not (ids := tuple(patient_ids)):
        return
    access = Access(number=time.time_ns(), signed=sign(name), what=what, patient_ids=ids)
    db, now = settings.db.resolve(), time.monotonic()
    if not (is_looping := not by and what in get_args(Look) and now < _NEXT_WRITE.get(db, 0)):
        _NEXT_WRITE[db] = now + _SECONDS_BETWEEN_WRITES
    if is_looping or not take_in(settings.db, access):
        with replacing(_waiting_room(db) / f"{access.number}.json") as partial:
            partial.write_text(access.model_dump_json(), "utf-8")


def take_in(db: Path, *new: Access) -> bool:
    """Stores these, and those that have waited in files. False while another writer holds the store."""
    waiting = list(_waiting_room(db).glob("*.json"))
    if not (new or waiting) or is_read_only(db):
        return True
    with open_store(db) as store:
        if not store.log_unless_busy(chain(new, _read(waiting))):
            return False
    for path in waiting:
        path.unlink(missing_ok=True)
    return True


def audit_lines(settings: Settings, patient_id: str = "", by: str = "") -> Iterator[AuditLine]:
    require_store(settings)
    take_in(settings.db)
    with open_store(settings.db) as store:
        yield from store.audit.lines(patient_id.strip(), by.strip())


def page_of_audit(settings: Settings, patient_id: str, by: str, offset: int, limit: int) -> Audit:
    lines = tuple(islice(audit_lines(settings, patient_id, by), offset, offset + limit + 1))
    return Audit(lines=lines[:limit], offset=offset, has_more=len(lines) > limit)


@atexit.register
def _take_in_the_last() -> None:
    for db in _NEXT_WRITE:
        with suppress(RadlineError):  # they go on waiting
            take_in(db)


def _read(paths: Iterable[Path]) -> Iterator[Access]:
    for path in paths:
        # Another reader may just have stored it, and a power cut can leave one empty.
        with suppress(FileNotFoundError, ValidationError):
            yield Access.model_validate_json(path.read_bytes())


def _waiting_room(db: Path) -> Path:
    """A large import holds the store for minutes, and a command cannot stay that long."""
    db = db.resolve()
    return db.with_name(f".{db.name}.audit")
