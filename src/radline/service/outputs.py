"""Writes a run's files. Each appears whole or not at all, readable by its owner only."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from radline.domain.errors import InputError
from radline.records.store import Store
from radline.views.pages import IndexEntry, index_page, page_path, page_stamp

FORMATS = ("jsonl", "html")


class Outputs:
    def __init__(self, folder: Path, formats: Iterable[str]) -> None:
        self.folder, self.formats = folder, set(formats)
        if unknown := self.formats - set(FORMATS):
            raise InputError(f"Unknown format {unknown.pop()!r}; choose from {', '.join(FORMATS)}.")
        self.wants_pages = "html" in self.formats

    def lacks_page(self, patient_id: str, key: str) -> bool:
        path, stamp = self.folder / page_path(patient_id), page_stamp(key).encode()
        if not self.wants_pages or not path.is_file():
            return self.wants_pages
        with path.open("rb") as file:
            return stamp not in file.read(256)

    def write_page(self, patient_id: str, page: str) -> None:
        self.write(page_path(patient_id), [page])

    def write_cohort(self, store: Store, patients: list[str]) -> None:
        if "jsonl" in self.formats:
            self.write("timelines.jsonl", (f"{built.timeline}\n" for built in store.built(patients)))
        self.write_if_any("rejections.jsonl", (built.rejections for built in store.built(patients)))
        if self.wants_pages:
            self.write(
                "index.html",
                index_page([IndexEntry.model_validate_json(b.entry) for b in store.built(patients)]),
            )

    def write(self, name: str, pieces: Iterable[str]) -> None:
        with self.replacing(name) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            file.writelines(pieces)

    def write_if_any(self, name: str, pieces: Iterable[str]) -> None:
        """With nothing to say, an earlier run's file goes too."""
        rest = filter(None, pieces)
        if first := next(rest, None):
            self.write(name, chain([first], rest))
        else:
            (self.folder / name).unlink(missing_ok=True)

    @contextmanager
    def replacing(self, name: str) -> Iterator[Path]:
        """Yields a hidden file that takes the name once it is complete."""
        path = self.folder / name
        partial = path.with_name(f".{path.name}.partial")
        try:
            for folder in (self.folder, path.parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            partial.touch(mode=0o600)
            try:
                yield partial
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
