"""Writes a file whole or not at all, readable by its owner only."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from radline.domain.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a hidden file that takes the path's name once it is complete."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial.touch(mode=0o600)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
