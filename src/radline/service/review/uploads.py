"""Keeps uploaded files in a private folder beside the store, for as long as they are needed."""

import glob
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from filelock import FileLock

from radline.domain.errors import InputError, StoreError
from radline.readers.files import is_hidden
from radline.store.database import is_read_only


class Upload:
    def __init__(self, folder: Path, files: Iterable[tuple[str, IO[bytes]]]) -> None:
        """A name may have folders in it, which say whose text reports these are. It cannot climb out."""
        # The root's name never changes, since a text report is known again by its folder's name.
        self.folder, self.root, self.files = folder, folder / "upload", list[Path]()
        for name, content in files:
            parts = [part for part in re.split(r"[/\\:]", name) if part.strip(". ")]
            path = self.root.joinpath(*parts or ["unnamed"])
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("xb") as file:
                    shutil.copyfileobj(content, file)
            except (OSError, ValueError) as error:
                self.discard()
                cause = (
                    "two have the same name" if isinstance(error, FileExistsError) else "a name is unusable"
                )
                raise InputError(f"The files could not be taken in: {cause}, or the disk is full.") from None
            self.files.append(path)

    @property
    def reports(self) -> list[Path]:
        """Less the hidden files that a dropped folder brings along."""
        return [file for file in self.files if not is_hidden(file.relative_to(self.root))] or self.files

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class Uploads:
    """One server's. It holds a lock on their folder, which the system frees however the server ends."""

    def __init__(self, db: Path) -> None:
        self._db, self._folder = db, Path(_prefix(db) + secrets.token_hex(4))

    @contextmanager
    def private_folder(self) -> Iterator[None]:
        """It is also this process's temporary folder, where a large request is spooled."""
        if is_read_only(self._db):
            yield
            return
        with _removing(self._folder):
            self._folder.mkdir(mode=0o700)
            usual, tempfile.tempdir = tempfile.tempdir, str(self._folder)
            try:
                yield
            finally:
                tempfile.tempdir = usual

    def keep(self, files: Iterable[tuple[str, IO[bytes]]]) -> Upload:
        if is_read_only(self._db):
            raise InputError(f"The store {self._db} is read-only.")
        try:
            folder = tempfile.mkdtemp(dir=self._folder)
        except OSError as error:
            raise StoreError(f"Cannot keep the files beside the store: {error.strerror}.") from None
        return Upload(Path(folder), files)


def clear_abandoned_uploads(db: Path) -> None:
    """Those of a server that was killed. A running server's are left to it."""
    for folder in glob.glob(f"{glob.escape(_prefix(db))}*/"):  # noqa: PTH207 (it is absolute)
        with suppress(OSError), _removing(Path(folder)):  # a lock's timeout is an OSError too
            pass


def _prefix(db: Path) -> str:
    """Hidden, so that an import of the store's own folder passes over it."""
    db = db.resolve()
    return str(db.with_name(f".{db.name}.uploads-"))


@contextmanager
def _removing(folder: Path) -> Iterator[None]:
    lock = Path(f"{folder}.lock")
    with FileLock(lock, timeout=0, mode=0o600):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    lock.unlink(missing_ok=True)
