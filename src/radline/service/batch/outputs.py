"""Writes a run's files."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from pydantic_core import to_json

from radline.domain.audit import Use
from radline.domain.documents import Problem
from radline.domain.errors import InputError, SettingsError
from radline.domain.runs import Run
from radline.domain.settings import Settings
from radline.domain.timelines import IndexEntry, Timeline
from radline.history.grid import grid
from radline.history.programme import of_organs
from radline.service.audit import record
from radline.service.batch.folder import (
    BUNDLES,
    NAMES,
    PROBLEMS_HEADER,
    claim_folder,
    own_files,
    refuse_if_edited,
    with_checksum,
)
from radline.store.timelines import Timelines
from radline.store.writing import replacing
from radline.views.fhir.bundle import bundle
from radline.views.pages import Page, index_page, is_current, page_path
from radline.views.pseudonyms import Pseudonyms
from radline.views.spreadsheets import AddRow, csv_file, xlsx_file
from radline.views.tables import sheets

FORMATS = ("jsonl", "html", "xlsx", "csv", "fhir")
_PARTICULARS = re.compile(r"""“.*”|".*"|(?<!\w)'.*'|\d+ [A-Z][a-z]{2} \d\S*|\S*\d\S*""", re.DOTALL)
"""What is quoted, a date with its month, and any other word with a digit."""


class Outputs:
    def __init__(
        self, folder: Path, formats: Iterable[str] | None, settings: Settings, pseudonymise: bool
    ) -> None:
        self.folder, self.settings = folder, settings
        wanted = formats or (("jsonl", "csv") if pseudonymise else ("jsonl", "html"))
        self.formats = {name.strip() for names in wanted for name in names.split(",")}
        if unknown := self.formats - set(FORMATS):
            raise InputError(f"Unknown format {unknown.pop()!r}; choose from {', '.join(FORMATS)}.")
        self.wants_pages = "html" in self.formats
        self._pseudonyms = self._checked_pseudonyms() if pseudonymise else None
        self.notices: Sequence[str] = ()

    def _checked_pseudonyms(self) -> Pseudonyms:
        if self.settings.pseudonym_key is None:
            raise SettingsError(
                "Set RADLINE_PSEUDONYM_KEY to a secret of 16 characters or more, and keep it."
            )
        if self.wants_pages:
            raise InputError(
                "Pages show the reports, so html cannot be pseudonymised; leave it out of --format."
            )
        return Pseudonyms(self.settings.pseudonym_key.get_secret_value())

    def claim(self, more: Iterable[str] = ()) -> None:
        """Fails before the work is done, not after it."""
        names = {
            "jsonl": ["timelines.jsonl"],
            "html": ["index.html"],
            "xlsx": ["timelines.xlsx"],
            "fhir": [BUNDLES],
            "csv": [f"{name}.csv" for name in sheets.headers(0)],
        }
        wanted = [*more, "run.json", *(name for form in self.formats for name in names[form])]
        claim_folder(self.folder, wanted, bool(self._pseudonyms))
        refuse_if_edited(self.folder, NAMES)

    def clear(self, patient_ids: Iterable[str], run: Run) -> None:
        """Removes an earlier run's files, so that two cohorts never mix. These patients' pages stay."""
        pages = {page_path(patient_id) for patient_id in patient_ids} if self.wants_pages else set()
        self.claim(pages)
        for path in own_files(self.folder):
            if path.relative_to(self.folder).as_posix() not in pages:
                path.unlink()
        self.write_run(run)

    def record(self, patient_ids: Iterable[str]) -> None:
        """In the access log."""
        what: Use = "exported under pseudonyms" if self._pseudonyms else "exported to a folder"
        record(self.settings, what, patient_ids)

    def write_run(self, run: Run) -> None:
        self.write("run.json", [run.model_dump_json(indent=2), "\n"])

    def lacks_page(self, patient_id: str, made_from: str) -> bool:
        path = self.folder / page_path(patient_id)
        if not path.is_file():
            return True
        with path.open("rb") as file:
            return not is_current(file.read(256), made_from)

    def write_page(self, patient_id: str, page: Page) -> None:
        self.write(page_path(patient_id), page)

    def drop_page(self, patient_id: str) -> None:
        (self.folder / page_path(patient_id)).unlink(missing_ok=True)

    def write_cohort(self, store: Timelines, patients: list[str]) -> None:
        if pseudonyms := self._pseudonyms:
            # The input's order would identify them too.
            patients = sorted(patients, key=lambda patient: pseudonyms.of("patient", patient))
        entries = [IndexEntry.model_validate_json(entry) for entry in store.column("entry", patients)]
        if "jsonl" in self.formats:
            lines = map(to_json, self._timelines(store, patients)) if pseudonyms else store.as_json(patients)
            self.write("timelines.jsonl", (piece for line in lines for piece in (line, b"\n")))
        if "fhir" in self.formats:
            self.write(BUNDLES, self._bundles(store, patients))
        if self.wants_pages:
            self.write("index.html", index_page(entries, self.notices))
        if self.formats & {"csv", "xlsx"}:
            self._write_tables(store, entries)
        rejections = filter(None, store.column("rejections", [] if pseudonyms else patients))
        if first := next(rejections, None):
            claim_folder(self.folder, ["rejections.jsonl"], False)
            self.write("rejections.jsonl", chain([first], rejections))

    def write_problems(self, problems: Sequence[Problem]) -> None:
        with (
            with_checksum(self.folder / "problems.csv") as path,
            csv_file(path, PROBLEMS_HEADER) as add,
        ):
            for problem in problems:
                if self._pseudonyms:  # a path often names its patient, and a reason may quote an id or a date
                    add([problem.kind, None, problem.line, _PARTICULARS.sub("…", problem.reason)])
                else:
                    add([problem.kind, problem.source, problem.line, problem.reason])

    def write(self, name: str, pieces: Iterable[str | bytes]) -> None:
        is_data = name.endswith((".jsonl", ".ndjson"))
        with (
            (with_checksum if is_data else replacing)(self.folder / name) as partial,
            partial.open("wb") as file,
        ):
            file.writelines(piece.encode() if isinstance(piece, str) else piece for piece in pieces)

    def _timelines(self, store: Timelines, patients: list[str]) -> Iterator[Timeline]:
        return (
            map(self._pseudonyms.apply, store.timelines(patients))
            if self._pseudonyms
            else store.timelines(patients)
        )

    def _bundles(self, store: Timelines, patients: list[str]) -> Iterator[str]:
        for patient_id, timeline in zip(patients, self._timelines(store, patients), strict=True):
            events = of_organs(store.index.events(patient_id), timeline.organs)
            if self._pseudonyms:
                events = self._pseudonyms.apply_to_events(patient_id, events)
            made = bundle(timeline, events, self.notices, bool(self._pseudonyms))
            yield f"{json.dumps(made, separators=(',', ':'))}\n"

    def _write_tables(self, store: Timelines, entries: list[IndexEntry]) -> None:
        patients = [entry.patient_id for entry in entries]
        with ExitStack() as files:
            most_exams = max((entry.exams for entry in entries), default=0)
            writers = self._open_tables(sheets.headers(most_exams), files)

            def add(name: str, rows: Iterable[Sequence[object]]) -> None:
                for row in rows:
                    for writer in writers[name]:
                        writer(row)

            for patient_id, timeline in zip(patients, self._timelines(store, patients), strict=True):
                rows, facts = grid(timeline), store.index.facts(patient_id)
                if facts and self._pseudonyms:
                    facts = self._pseudonyms.apply_to_facts(facts)
                add("grid", sheets.grid_rows(timeline, rows))
                for table in sheets.TABLES:
                    add(table.name, table.rows(timeline, rows, facts))
            add("dictionary", sheets.dictionary())
            add(
                "settings", [*(("notice", notice) for notice in self.notices), *self.settings.shown().items()]
            )

    def _open_tables(self, headers: dict[str, Sequence[str]], files: ExitStack) -> dict[str, list[AddRow]]:
        writers: dict[str, list[AddRow]] = {name: [] for name in headers}
        book = (
            files.enter_context(xlsx_file(files.enter_context(with_checksum(self.folder / "timelines.xlsx"))))
            if "xlsx" in self.formats
            else None
        )
        for name, header in headers.items():
            if book:
                writers[name].append(book.sheet(name, header))
            if "csv" in self.formats:
                path = files.enter_context(with_checksum(self.folder / f"{name}.csv"))
                writers[name].append(files.enter_context(csv_file(path, header)))
        return writers
