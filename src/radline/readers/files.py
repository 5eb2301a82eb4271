"""Opens input files: gzip undone, bytes decoded, limits kept."""

import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile

import chardet

from radline.domain.limits import MAX_ITEM_BYTES, decompression_limit

DAMAGE = (ValueError, KeyError, EOFError, RecursionError, SyntaxError, BadZipFile, zlib.error)
"""What the libraries raise on a file that is not what its name says."""
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


class UnreadableError(Exception):
    """A file or attachment cannot be read. The message is the reason, and holds no patient text."""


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


class _Gunzipped(io.RawIOBase):
    def __init__(self, path: Path) -> None:
        self._inner, self._compressed = gzip.GzipFile(path), path.stat().st_size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        check_expansion(self._inner.tell(), self._compressed)
        return self._inner.readinto(buffer)

    def close(self) -> None:
        self._inner.close()
        super().close()


@dataclass
class Source:
    path: Path

    def __str__(self) -> str:
        return str(self.path)

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def open(self) -> IO[bytes]:
        return (
            io.BufferedReader(_Gunzipped(self.path))
            if self.path.suffix.lower() == ".gz"
            else self.path.open("rb")
        )

    def head(self) -> bytes:
        with self.open() as file:
            return file.read(4096)

    def read(self) -> bytes:
        with self.open() as file:
            return read_whole(file)

    @cached_property
    def _encoding(self) -> str:
        """Judged by the lines that are not plain ASCII, wherever in the file they are."""
        with self.open() as file:
            lines = iter(lambda: file.readline(2**20), b"")
            return encoding_of(b"".join(islice((line for line in lines if not line.isascii()), 100)))

    def lines(self) -> Iterator[str]:
        with io.TextIOWrapper(self.open(), self._encoding, newline="") as file:
            while line := file.readline(MAX_ITEM_BYTES):
                if len(line) == MAX_ITEM_BYTES:
                    raise UnreadableError(f"a line is longer than {MAX_ITEM_BYTES // 10**6} MB")
                yield line
