"""Opens the store for reading or as its one writer, and says who is acting."""

import datetime
import getpass
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from radline.domain.corrections import Signature
from radline.domain.dates import day
from radline.domain.errors import ConflictError, InputError
from radline.domain.runs import Progress
from radline.domain.settings import Settings
from radline.nlp.words.site import using_words
from radline.store.database import Store, is_read_only, open_store

WAITING = "Waiting for another run on this store"
_QUIET_SECONDS, _SECONDS_BETWEEN_LINES = 2, 10


@contextmanager
def existing_store(settings: Settings) -> Iterator[Store]:
    require_store(settings)
    with using_words(settings), open_store(settings.db, when_slow()) as store:
        if store.stale() and not is_read_only(settings.db):
            with suppress(ConflictError), _lock(settings.db, None):  # whoever holds it will do this
                _catch_up(store, settings)
        yield store


def require_store(settings: Settings) -> None:
    if not settings.db.exists():
        raise InputError(f"There is no store at {settings.db}; run `radline timeline` on your reports first.")


@contextmanager
def own_store(settings: Settings, progress: Progress | None) -> Iterator[Store]:
    """One writer at a time. With no `progress` to tell of a wait, it does not wait."""
    with using_words(settings), open_store(settings.db, when_slow()) as store, _lock(settings.db, progress):
        if store.stale():
            _catch_up(store, settings)
        yield store


def notices(store: Store, patient_id: str | None = None) -> tuple[str, ...]:
    """Why results, of one patient or of all, may be partial or wrong."""
    said = [
        f"Import {entry.import_id} of {day(entry.signed.at)} is unfinished, so reports may be missing."
        " Unless it is still running, import the same files again, or undo it."
        for entry in store.ledger.unfinished()
    ]
    said += limit_notices(store, patient_id)
    if patient_id is not None:
        said += [doubt.notice for doubt in store.registry.doubts([patient_id])]
        said += [misfit.notice for misfit in store.documents.misfits(patient_id)]
    else:
        said += identity_notices(len(store.registry.doubts()), len(store.documents.misfits()))
    return tuple(said)


def identity_notices(pairs: int, misfits: int) -> list[str]:
    of_pairs = (
        f"{pairs} pair(s) of patients may each be one person, and are kept apart until you decide"
        " (`radline patients doubts`, or Review in the workspace)."
    )
    of_misfits = (
        f"{misfits} report(s) may be incomplete, misfiled, withdrawn or sent twice, and complete no follow-up"
        " until you decide (`radline serve`, under Review)."
    )
    return [notice for count, notice in ((pairs, of_pairs), (misfits, of_misfits)) if count]


def limit_notices(store: Store, patient_id: str | None) -> list[str]:
    """Of timelines that are stored with only some organs, as an earlier release made them."""
    return [
        f"{f'{count} timeline(s) cover' if patient_id is None else 'This timeline covers'} no organ but"
        f" {organs}, as made by an earlier release. Importing the reports again adds the other organs"
        " (`radline timeline`, with a model or with --llm builtin)."
        for organs, count in store.limited(patient_id).items()
    ]


def account() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user often has no name
        return "unknown"


def sign(by: str | None = None) -> Signature:
    return Signature(by=by or account(), at=datetime.datetime.now().astimezone().replace(microsecond=0))


@contextmanager
def _lock(path: Path, progress: Progress | None) -> Iterator[None]:
    """The system frees it when its holder dies, however that happens."""
    if is_read_only(path):
        raise InputError(f"The store {path} is read-only.")
    lock = FileLock(f"{path.resolve()}.lock", mode=0o600)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        if progress is None:
            raise ConflictError("An import is running; try again when it has finished.") from None
        progress(WAITING, 0, None)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def when_slow() -> Progress:
    """For work that nobody asked for, and that is usually over at once. Warnings go to standard error."""
    due = time.monotonic() + _QUIET_SECONDS

    def say(stage: str, done: int, total: int | None) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            logging.getLogger("radline").warning("%s: %d%%", stage, 100 * done // (total or 1))

    return say


def _catch_up(store: Store, settings: Settings) -> None:
    """After a migration or a stopped undo. Nobody asked for a run, so no model is called."""
    from radline.service.batch.building import rebuild_stale  # LangGraph is slow to load

    say = when_slow()
    rebuild_stale(
        store,
        settings.for_upkeep(),
        lambda _, done, total: say("Bringing the stored timelines up to date", done, total),
    )
