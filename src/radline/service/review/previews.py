"""What an import would come to, shown before anything is stored."""

import datetime
import sqlite3
from contextlib import closing
from dataclasses import replace

from radline.domain.documents import DateOrder, Note, TableLayout
from radline.domain.ledger import Outcome
from radline.domain.reports import Frozen
from radline.domain.runs import Progress
from radline.domain.settings import Settings
from radline.readers.dates import parse_date
from radline.readers.items import ReadOptions
from radline.readers.tables.columns import PROSE, ROLES
from radline.service.review.import_words import note_words, problem_words
from radline.service.review.uploads import Upload
from radline.views.ledger import outcome_words

MENU = {**ROLES, "carry": "Keep with the exam"}
"""What a column can be used for."""
_MOST_TABLES = 20
_SMALL_STORE_BYTES = 50_000_000
_COPYING_IS_FASTER_BY = 100


class Role(Frozen):
    name: str
    words: str
    may_repeat: bool
    """Several columns may have it."""


class ReadDate(Frozen):
    written: str
    read: datetime.date | None


class PreviewedTable(Frozen):
    """All the tables that have the same headers."""

    layout: TableLayout
    sources: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    """The first few, cut short."""
    first_dates: tuple[ReadDate, ...]


class Preview(Frozen):
    tables: tuple[PreviewedTable, ...]
    more_tables: int
    roles: tuple[Role, ...]
    patients: int
    outcomes: dict[Outcome, int]
    summary: str
    """The counts, in words."""
    understood: tuple[str, ...]
    """How each file was read, unless it is a table."""
    problems: tuple[str, ...]
    """The worst first."""
    more_problems: int


def preview(options: ReadOptions, settings: Settings, upload: Upload, progress: Progress) -> Preview:
    from radline.service.batch.run import rehearse  # LangGraph is slow to load

    run = rehearse(upload.reports, replace(options, loose=upload.root), _stand_in(settings, upload), progress)
    alike: dict[str, list[Note]] = {}
    for note in run.notes:
        if note.table:
            alike.setdefault(note.table.key, []).append(note)
    tables = tuple(_table(notes, options.dates) for notes in list(alike.values())[:_MOST_TABLES])
    several, problems = (*PROSE, "exam", "carry"), problem_words(run)
    return Preview(
        tables=tables,
        more_tables=len(alike) - len(tables),
        roles=tuple(Role(name=name, words=words, may_repeat=name in several) for name, words in MENU.items()),
        patients=run.patients,
        outcomes=run.outcomes,
        summary=outcome_words(run),
        understood=note_words(note for note in run.notes if not note.table),
        problems=problems,
        more_problems=len(run.problems) - len(problems),
    )


def _stand_in(settings: Settings, upload: Upload) -> Settings:
    """A rehearsal holds up every change to its store. It gets a copy, unless copying would take longer."""
    uploaded = sum(file.stat().st_size for file in upload.files)
    if settings.db.stat().st_size > max(_SMALL_STORE_BYTES, _COPYING_IS_FASTER_BY * uploaded):
        return settings
    path = upload.folder / "store.db"
    with closing(sqlite3.connect(settings.db)) as store, closing(sqlite3.connect(path)) as copy:
        store.backup(copy)
    return settings.model_copy(update={"db": path})


def _table(notes: list[Note], chosen: DateOrder | None) -> PreviewedTable:
    layout = notes[0].table
    assert layout
    order = layout.dates if layout.dates in ("day-first", "month-first") else chosen
    column = next((at for at, name in enumerate(layout.header) if layout.columns.get(name) == "date"), None)
    dates = dict.fromkeys(row[column] for row in layout.rows if column is not None and column < len(row))
    moments = {written: parse_date(written, order) for written in dates if written}
    return PreviewedTable(
        layout=layout,
        sources=tuple(note.source for note in notes),
        rows=layout.rows,
        first_dates=tuple(
            ReadDate(written=text, read=read and read.date()) for text, read in moments.items()
        ),
    )
