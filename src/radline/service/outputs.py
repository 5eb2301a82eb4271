"""Writes a run's files. Each appears whole or not at all, readable by its owner only."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from radline.domain.errors import InputError
from radline.records.store import Store
from radline.views.pages import index_entry, index_page, page_path, patient_page

FORMATS = ("jsonl", "html")


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(
            partial, "w", encoding="utf-8", newline="", opener=lambda p, flags: os.open(p, flags, 0o600)
        ) as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if partial.exists():
            partial.unlink()


def write_outputs(store: Store, patients: list[str], out: Path, formats: tuple[str, ...]) -> None:
    if "jsonl" in formats:
        with replacing(out / "timelines.jsonl") as file:
            file.writelines(t.model_dump_json() + "\n" for t in filter(None, map(store.timeline, patients)))
    if "html" in formats:
        entries = []
        for timeline in filter(None, map(store.timeline, patients)):
            with replacing(out / page_path(timeline.patient_id)) as file:
                file.write(patient_page(timeline, store.reports(timeline.patient_id)))
            entries.append(index_entry(timeline))
        with replacing(out / "index.html") as file:
            file.writelines(index_page(entries))
