"""A process that reads uploads, so that the server's pages stay quick. It never outlives the server."""

import multiprocessing
import os
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TypeVar

from radline.domain.errors import RadlineError
from radline.domain.runs import Progress, no_progress
from radline.service.review.uploads import Upload

Result = TypeVar("Result")
_TELL_EVERY_SECONDS = 0.2


class ReadingProcess:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy the server's threads' locks
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,))
        self._process.start()
        theirs.close()

    def run(
        self, work: Callable[[Upload, Progress], Result], upload: Upload, progress: Progress = no_progress
    ) -> Result:
        """Waits for the work, and discards the upload however that ends."""
        try:
            self._pipe.send((work, upload))
            while isinstance(news := self._pipe.recv(), tuple):
                progress(*news)
        except (EOFError, OSError):
            raise RadlineError("The reading stopped before its end; send the files again.") from None
        finally:
            upload.discard()
        if isinstance(news, RadlineError):
            raise news
        result: Result = news
        return result

    def is_alive(self) -> bool:
        return self._process.is_alive()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()


def _serve(pipe: Connection) -> None:
    told, upload = 0.0, None

    def progress(stage: str, done: int, total: int | None) -> None:
        nonlocal told
        if time.monotonic() - told > _TELL_EVERY_SECONDS:
            told = time.monotonic()
            pipe.send((stage, done, total))

    def end_with_the_server() -> None:
        if server := multiprocessing.parent_process():
            server.join()
            if upload:
                upload.discard()
            os._exit(1)

    threading.Thread(target=end_with_the_server, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)
    with suppress(EOFError, OSError, KeyboardInterrupt):
        while True:
            work, upload = pipe.recv()
            tempfile.tempdir = str(upload.folder)  # for what the readers unpack
            try:
                pipe.send(work(upload, progress))
            except RadlineError as error:
                pipe.send(error)
            except Exception as error:  # a traceback could quote a report
                pipe.send(RadlineError(f"The reading broke off ({type(error).__name__})."))
