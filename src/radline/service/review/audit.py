"""Keeps and reads the record of who opened or exported which patient."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from radline.domain.audit import Audit, AuditLine, Use
from radline.domain.corrections import Signature
from radline.domain.settings import Settings
from radline.service.stores import require_store, sign
from radline.store.database import is_read_only, open_store

_PATIENCE_SECONDS = 0.5


class Auditor:
    """A large import holds the store for minutes. Lines then wait in a thread, and readers go on."""

    def __init__(self, settings: Settings) -> None:
        self._path = settings.db
        self._writer = ThreadPoolExecutor(1, "audit")

    def record(self, by: str, what: Use, patient_ids: Iterable[str]) -> None:
        """Raises if the store refuses the line, so that nothing is handed out unrecorded."""
        if is_read_only(self._path):
            return
        writing = self._writer.submit(self._write, sign(by), what, list(patient_ids))
        try:
            writing.result(_PATIENCE_SECONDS)
        except TimeoutError:
            writing.add_done_callback(_warn_if_lost)

    def close(self) -> None:
        """Waits for the lines that are still to be written."""
        self._writer.shutdown()

    def _write(self, signed: Signature, what: Use, patient_ids: list[str]) -> None:
        with open_store(self._path) as store:
            store.wait_to_write()
            with store.transaction():
                store.audit.add(signed, what, patient_ids)


def audit_lines(settings: Settings, patient_id: str = "", by: str = "") -> Iterator[AuditLine]:
    require_store(settings)
    with open_store(settings.db) as store:
        yield from store.audit.lines(patient_id.strip(), by.strip())


def page_of_audit(settings: Settings, patient_id: str, by: str, offset: int, limit: int) -> Audit:
    lines = tuple(islice(audit_lines(settings, patient_id, by), offset, offset + limit + 1))
    return Audit(lines=lines[:limit], offset=offset, has_more=len(lines) > limit)


def _warn_if_lost(writing: Future[None]) -> None:
    if error := writing.exception():
        logging.getLogger("radline").error("A line of the access log was lost to a %s.", type(error).__name__)
