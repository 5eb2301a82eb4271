"""Finds the resource that a FHIR reference names."""

from collections.abc import Iterable

from radline.readers.files import Source


class Resources:
    """The FHIR resources in all the files of one import."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._unread = list(sources)

    def include(self, sources: Iterable[Source]) -> None:
        """More files, such as an archive's members. Call this before any of them is read."""
        self._unread += sources
