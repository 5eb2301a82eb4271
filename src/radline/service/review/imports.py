"""The imports of one server: their progress while they run, and afterwards what the ledger says."""

import threading
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from radline.domain.errors import NotFoundError, RadlineError
from radline.domain.ledger import LedgerEntry
from radline.domain.reports import Frozen
from radline.domain.runs import Progress, Run
from radline.domain.settings import Settings
from radline.readers.items import ReadOptions
from radline.service.ledger import LedgerDetail, list_imports, show_import
from radline.service.review.import_words import MOST_LINES, note_words, problem_words
from radline.service.review.previews import Preview, preview
from radline.service.review.reading_process import ReadingProcess
from radline.service.review.uploads import Upload
from radline.views.ledger import for_a_browser, line_words, outcome_words

_SMALL_IMPORT = 500
"""In reports."""
_MOST_KEPT = 50
WHY_NOT_DONE = {
    "unfinished": "It is unfinished. Unless it is running elsewhere, import the files again or undo it.",
    "resumed": "It was stopped, and a later import of the same files took its place.",
    "failed": "Nothing in its files could be used.",
}


class Import(Frozen):
    id: str
    state: Literal["running", "done", "failed"] = "running"
    stage: str = "Starting"
    done: int = 0
    total: int | None = None
    error: str | None = None
    run: Run | None = None
    """Once the server that ran it has stopped, only the counts that the ledger keeps."""
    summary: str = ""
    """The counts, in words."""
    understood: tuple[str, ...] = ()
    """How each file was read."""
    problems: tuple[str, ...] = ()
    """The worst of what was skipped, failed, is in doubt or was set aside."""
    ledger: LedgerEntry | None = None
    """Who made it, and whether it was undone."""


class ImportList(Frozen):
    imports: tuple[LedgerEntry, ...]
    """The newest first."""
    offset: int
    has_more: bool


class Imports:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._states = settings, dict[str, Import]()
        self._for_reading = settings.model_copy(update={"workers": 1})  # in the server's own threads
        self._lock = threading.Lock()
        self._processes: set[ReadingProcess] = set()
        self._idle: ReadingProcess | None = None
        """One is kept after a preview or a small import, since starting one takes longer than either."""

    def start(self, upload: Upload, options: ReadOptions, by: str | None) -> Import:
        from radline.service.batch.run import new_import_id  # LangGraph is slow to load

        state = Import(id=new_import_id())
        with self._lock:
            ended = [one.id for one in self._states.values() if one.state != "running"]
            for import_id in ended[:-_MOST_KEPT]:
                del self._states[import_id]
            self._states[state.id] = state
        work = partial(_import, options, self._settings, state.id, by)
        threading.Thread(target=self._follow, args=(state.id, self._take(), work, upload)).start()
        return state

    def preview(self, upload: Upload, options: ReadOptions) -> Preview:
        process = self._take()
        try:
            return process.run(partial(preview, options, self._settings), upload)
        finally:
            self._keep(process)

    def get(self, import_id: str) -> Import:
        state = self._states.get(import_id)
        if state is None:
            return _from_the_ledger(show_import(import_id, self._for_reading, True, MOST_LINES))
        if state.state != "running":
            with suppress(NotFoundError):  # it may have failed before the ledger heard of it
                entry = show_import(import_id, self._for_reading, True, 0)
                return state.model_copy(update={"ledger": entry})
        return state

    def running(self) -> set[str]:
        with self._lock:
            return {one.id for one in self._states.values() if one.state == "running"}

    def close(self) -> None:
        """What was stored stays, and importing the same files carries on from it."""
        for process in list(self._processes):
            process.stop()

    def _take(self) -> ReadingProcess:
        with self._lock:
            self._processes = {process for process in self._processes if process.is_alive()}
            process, self._idle = self._idle, None
            if process is None or process not in self._processes:
                self._processes.add(process := ReadingProcess())
            return process

    def _keep(self, process: ReadingProcess) -> None:
        with self._lock:
            spare, self._idle = self._idle, process
        if spare:
            spare.stop()

    def _follow(
        self, import_id: str, process: ReadingProcess, work: "partial[Import]", upload: Upload
    ) -> None:
        def update(**news: Any) -> None:
            self._states[import_id] = self._states[import_id].model_copy(update=news)

        try:
            ended = process.run(
                work, upload, lambda stage, done, total: update(stage=stage, done=done, total=total)
            )
        except RadlineError as error:
            process.stop()
            update(state="failed", error=for_a_browser(str(error)))
            return
        if ended.run and ended.run.read + ended.run.reused <= _SMALL_IMPORT:
            self._keep(process)
        else:
            process.stop()  # which gives back the memory that it took
        update(**{name: getattr(ended, name) for name in ended.model_fields_set})


def page_of_imports(settings: Settings, offset: int, limit: int) -> ImportList:
    entries = list_imports(settings, offset, limit + 1)
    return ImportList(imports=tuple(entries[:limit]), offset=offset, has_more=len(entries) > limit)


def _from_the_ledger(detail: LedgerDetail) -> Import:
    error, counts = WHY_NOT_DONE.get(detail.state), detail.outcomes
    run = Run(
        import_id=detail.import_id,
        finished=True,
        outcomes=counts,
        tally=detail.tally,
        read=counts.get("report", 0),
        skipped=counts.get("skipped", 0),
        set_aside=counts.get("set aside", 0),
        duplicates=counts.get("repeated", 0),
    )
    return Import(
        id=detail.import_id,
        state="failed" if error else "done",
        stage="Ended",
        error=error,
        run=None if error else run,
        summary=outcome_words(detail),
        understood=note_words(note for file in detail.read_as for note in file.notes),
        problems=tuple(for_a_browser(line_words(line)) for line in detail.lines),
        ledger=detail,
    )


def _import(
    options: ReadOptions,
    settings: Settings,
    import_id: str,
    by: str | None,
    upload: Upload,
    progress: Progress,
) -> Import:
    from radline.service.batch.run import import_reports

    options = replace(options, loose=upload.root)
    run = import_reports(upload.reports, options, settings, progress, import_id, by)
    return Import(
        id=import_id,
        state="done",
        run=run.model_copy(update={"problems": [], "notes": [], "patient_ids": []}),
        summary=outcome_words(run),
        understood=note_words(run.notes),
        problems=problem_words(run),
    )
