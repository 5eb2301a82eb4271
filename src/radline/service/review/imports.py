"""Imports uploads in a process of their own, so that the pages stay quick and can show the progress."""

import multiprocessing
import os
import secrets
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Literal

from radline.domain.errors import NotFoundError, RadlineError
from radline.domain.reports import Frozen
from radline.domain.runs import Run
from radline.domain.settings import Settings
from radline.readers.items import ReadOptions
from radline.service.review.uploads import Upload

_TELL_EVERY_SECONDS, _MOST_LINES, _MOST_KEPT = 0.2, 200, 50
_AS_ON_THE_PAGE = {"with --dates": "under Options", "with --column ": "under Options, as "}


class Import(Frozen):
    id: str
    state: Literal["running", "done", "failed"] = "running"
    stage: str = "Starting"
    done: int = 0
    total: int | None = None
    error: str | None = None
    run: Run | None = None
    understood: tuple[str, ...] = ()
    """How each file was read."""
    problems: tuple[str, ...] = ()
    """The first of what was skipped, set aside or failed."""


class Imports:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._states = settings, dict[str, Import]()
        self._running: dict[BaseProcess, threading.Thread] = {}

    def start(self, upload: Upload, options: ReadOptions) -> Import:
        state = Import(id=secrets.token_hex(8))
        self._states = dict([*self._states.items(), (state.id, state)][-_MOST_KEPT:])
        context = multiprocessing.get_context("spawn")  # a fork would copy the server's threads' locks
        ours, theirs = context.Pipe(duplex=False)
        files = [file for file in upload.files if not file.name.startswith((".", "~$"))] or upload.files
        process = context.Process(target=_work, args=(theirs, upload.root, files, options, self._settings))
        process.start()
        theirs.close()
        self._running[process] = threading.Thread(target=self._follow, args=(state, process, ours, upload))
        self._running[process].start()
        return state

    def get(self, import_id: str) -> Import:
        if import_id not in self._states:
            raise NotFoundError("There is no such import.")
        return self._states[import_id]

    def stop(self) -> None:
        """What was stored stays, and importing the same files carries on from it."""
        for process, follower in list(self._running.items()):
            process.terminate()
            follower.join()

    def _follow(self, state: Import, process: BaseProcess, news: Connection, upload: Upload) -> None:
        with suppress(EOFError), news:
            while state.state == "running":
                self._states[state.id] = state
                state = state.model_copy(update=news.recv())
        process.join()
        upload.discard()
        lost = {"state": "failed", "error": "The import stopped before its end; import the files again."}
        self._states[state.id] = state.model_copy(update=lost if state.state == "running" else {})
        del self._running[process]


def _work(news: Connection, root: Path, files: list[Path], options: ReadOptions, settings: Settings) -> None:
    from radline.service.batch.run import import_reports

    if hasattr(os, "nice"):
        os.nice(10)
    told = 0.0

    def progress(stage: str, done: int, total: int | None) -> None:
        nonlocal told
        if time.monotonic() - told > _TELL_EVERY_SECONDS:
            told = time.monotonic()
            news.send({"stage": stage, "done": done, "total": total})

    def plain(text: str) -> str:
        for flag, words in {f"{root}{os.sep}": "", str(root): "The files", **_AS_ON_THE_PAGE}.items():
            text = text.replace(flag, words)
        return text

    outcome: dict[str, Any] = {"state": "failed"}
    try:
        run = import_reports(files, options, settings, progress)
        outcome = {
            "state": "done",
            "run": run.model_copy(update={"problems": [], "notes": [], "patient_ids": []}),
            "understood": tuple(plain(f"{note.source}: {note.text}") for note in run.notes[:_MOST_LINES]),
            "problems": tuple(plain(f"{p.kind.capitalize()} {p}") for p in run.problems[:_MOST_LINES]),
        }
    except RadlineError as error:
        outcome["error"] = plain(str(error))
    except (Exception, KeyboardInterrupt) as error:  # a traceback could quote a report
        outcome["error"] = f"The import broke off ({type(error).__name__}); import the files again."
    news.send(outcome)
