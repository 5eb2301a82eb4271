"""Keeps uploaded files in a private folder, for as long as they are needed."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from radline.domain.errors import InputError


class Upload:
    def __init__(self, files: Iterable[tuple[str, IO[bytes]]]) -> None:
        """A name may have folders in it, which say whose text reports these are. It cannot climb out."""
        self._folder = TemporaryDirectory(prefix="radline-")
        self.root, self.files = Path(self._folder.name).resolve(), list[Path]()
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

    def discard(self) -> None:
        self._folder.cleanup()
