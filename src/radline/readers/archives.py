"""The members of a ZIP file, read where they are. Nothing is unpacked, so no name can lead anywhere."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import ZipFile, ZipInfo

from radline.readers.files import FAULTS, Source, UnreadableError, check_expansion, is_hidden, open_archive


@contextmanager
def members_of(source: Source, outer: Source | None) -> Iterator[list[Source]]:
    """`outer` is the archive that this one lies in."""
    if outer and outer.open_member:
        raise UnreadableError("it is an archive inside two others; unpack it")
    with open_archive(source.seekable(), source.size) as archive:
        if outer:  # each inner archive gets its share of what the outer one may expand to
            unpacked = sum(member.file_size for member in archive.infolist())
            check_expansion(unpacked * outer.size // max(1, source.size), outer.size)
        yield _members(source, archive)


def with_members(sources: Iterable[Source], outer: Source | None = None) -> Iterator[Source]:
    """Each archive gives way to its members, which can be read until the next is asked for."""
    for source in sources:
        if source.suffix != ".zip":
            yield source
            continue
        with suppress(*FAULTS), members_of(source, outer) as members:  # it is named when its turn comes
            yield from with_members(members, source)


def _members(source: Source, archive: ZipFile) -> list[Source]:
    def opened(member: ZipInfo) -> IO[bytes]:
        try:
            return archive.open(member)
        except RuntimeError:
            raise UnreadableError(
                "it has a password, or an unusual compression; unpack the archive"
            ) from None

    members = []
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        path = Path(*(part for part in re.split(r"[/\\:]", member.filename) if part.strip(". ")))
        if path.name and not member.is_dir() and not is_hidden(path):
            members.append(Source(source.path / path, partial(opened, member), member.compress_size))
    if not members:
        raise UnreadableError("it is empty")
    return members
