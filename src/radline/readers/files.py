"""Opens input files: gzip undone, bytes decoded, limits kept."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePath
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import chardet

from radline.domain.limits import MAX_ITEM_BYTES, decompression_limit

DAMAGE = (ValueError, KeyError, EOFError, RecursionError, SyntaxError, BadZipFile, zlib.error)
"""What the libraries raise on a file that is not what its name says."""
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
"""How XLS and DOC files start."""
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_LEFT_BY_THE_SYSTEM = ("__macosx", "thumbs.db", "desktop.ini")


class UnreadableError(Exception):
    """A file or attachment cannot be read. The message is the reason, and holds no patient text."""


FAULTS = (UnreadableError, OSError, NotImplementedError, *DAMAGE)
"""All that can keep one file from being read."""


def printable(text: str) -> str:
    """Fit for a terminal and for the store: control characters and undecodable bytes become "?"."""
    return _UNPRINTABLE.sub("?", text)


def is_undecodable(text: str) -> bool:
    return not text.isascii() and _SURROGATE.search(text) is not None


def is_hidden(path: PurePath) -> bool:
    """Of a path inside a folder, an archive or an upload: whether a person would not see the file there."""
    return any(part.startswith((".", "~$")) or part.lower() in _LEFT_BY_THE_SYSTEM for part in path.parts)


def encoding_of(sample: bytes) -> str:
    return (
        chardet.detect(sample, max_bytes=max(1, len(sample)), include_encodings=_ENCODINGS)["encoding"]
        or "utf-8"
    )


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data))


def read_whole(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    data = stream.read(MAX_ITEM_BYTES + 1)
    if len(data) > MAX_ITEM_BYTES:
        raise UnreadableError(f"it is larger than {MAX_ITEM_BYTES // 10**6} MB")
    return data


def check_expansion(size: int, compressed: int) -> None:
    if size > decompression_limit(compressed):
        raise UnreadableError(f"it expands to more than {decompression_limit(compressed) // 10**6:,} MB")


def open_archive(file: Path | IO[bytes], size: int) -> ZipFile:
    """A ZIP file, which XLSX and DOCX files also are. No member yields more than its stated size."""
    archive = ZipFile(file)
    check_expansion(sum(member.file_size for member in archive.infolist()), size)
    return archive


class _Gunzipped(io.RawIOBase):
    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._inner, self._compressed = file, gzip.GzipFile(fileobj=file), size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        check_expansion(self._inner.tell(), self._compressed)
        return self._inner.readinto(buffer)

    def close(self) -> None:
        self._inner.close()
        self._file.close()
        super().close()


@dataclass
class Source:
    """A file, or a member of an archive. A member's path is the archive's and then its own."""

    path: Path
    open_member: Callable[[], IO[bytes]] | None = None
    member_size: int = 0
    """The member's compressed size, in bytes."""

    def __str__(self) -> str:
        return printable(str(self.path))

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def size(self) -> int:
        return self.member_size if self.open_member else self.path.stat().st_size

    def open(self) -> IO[bytes]:
        file = self.open_member() if self.open_member else self.path.open("rb")
        return io.BufferedReader(_Gunzipped(file, self.size)) if self._is_gzipped else file

    def seekable(self) -> Path | IO[bytes]:
        """For a library that jumps about in the file."""
        return io.BytesIO(self.read()) if self.open_member or self._is_gzipped else self.path

    @property
    def _is_gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    def head(self) -> bytes:
        with self.open() as file:
            return file.read(4096)

    def read(self) -> bytes:
        with self.open() as file:
            return read_whole(file)

    @cached_property
    def _encoding(self) -> str:
        """Judged by the lines that are not plain ASCII, wherever in the file they are.

        No other encoding gives valid UTF-8 by chance, so one such line settles it.
        """
        with self.open() as file:
            lines = iter(lambda: file.readline(2**20), b"")
            sample = list(islice((line for line in lines if not line.isascii()), 100))
        if any(b"\0" not in line and line.decode(errors="ignore").encode() == line for line in sample):
            return "utf-8-sig"
        return encoding_of(b"".join(sample))

    def lines(self, errors: str = "strict") -> Iterator[str]:
        with io.TextIOWrapper(self.open(), self._encoding, errors, newline="") as file:
            while line := file.readline(MAX_ITEM_BYTES):
                if len(line) == MAX_ITEM_BYTES:
                    raise UnreadableError(f"a line is longer than {MAX_ITEM_BYTES // 10**6} MB")
                yield line
