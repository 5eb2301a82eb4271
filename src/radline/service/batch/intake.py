"""Brings input into the store, and settles each patient's record."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from radline.domain.documents import Document, Note, Problem
from radline.domain.errors import InputError
from radline.domain.limits import MAX_REPORTS_PER_PATIENT
from radline.domain.runs import Progress, Run
from radline.readers.inputs import read_files
from radline.readers.items import Item, ReadOptions
from radline.store.database import Store, open_store
from radline.store.versions import Record

WAITING = "Waiting for another run on this store"
_REPORT_EVERY = 200


@contextmanager
def own_store(path: Path, progress: Progress) -> Iterator[Store]:
    """One writer at a time. The system frees the lock when its holder dies, however that happens."""
    with open_store(path) as store:
        lock = FileLock(f"{path.resolve()}.lock", mode=0o600)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            progress(WAITING, 0, None)
            lock.acquire()
        try:
            yield store
        finally:
            lock.release()


def take_in(
    files: list[Path], options: ReadOptions, store: Store, run: Run, progress: Progress
) -> Counter[str]:
    """Returns how many documents each patient has in the input."""
    received = Counter[str]()
    distinct = store.add_documents(_documents(read_files(files, options), run, received, progress))
    run.duplicates = received.total() - distinct
    if not received and not run.set_aside and all(problem.line is None for problem in run.problems):
        raise InputError(f"{run.problems[0]}.")
    return received


def _documents(
    items: Iterable[Item], run: Run, received: Counter[str], progress: Progress
) -> Iterator[Document]:
    for count, item in enumerate(items):
        if count % _REPORT_EVERY == 0:
            progress("Importing", count, None)
        if isinstance(item, Document):
            received[item.patient_id] += 1
            yield item
        elif isinstance(item, Problem):
            run.add_problem(item)
        elif isinstance(item, Note):
            run.notes.append(item)


def settled(patient_id: str, store: Store, run: Run) -> Record | None:
    """The patient's record, counted into the run; None when it has nothing to build a timeline from."""
    record = store.record(patient_id)
    run.superseded += record.superseded
    run.pathology += len(record.pathology)
    if len(record.reports) > MAX_REPORTS_PER_PATIENT:
        reason = f"more than {MAX_REPORTS_PER_PATIENT:,} reports; is this id a placeholder?"
        run.add_problem(Problem(source=f"patient {patient_id}", reason=reason))
        return None
    if not record.reports:
        return None
    run.patients += 1
    run.patient_ids.append(patient_id)
    return record
