"""What the workspace says of an import or a preview."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from radline.domain.documents import Note, Problem
from radline.domain.ledger import LedgerLine
from radline.domain.runs import Run
from radline.views.ledger import for_a_browser
from radline.views.spreadsheets import csv_file

MOST_LINES = 200
_HARMLESS = ("withdrawn", "superseded", "set aside")


def note_words(notes: Iterable[Note]) -> tuple[str, ...]:
    return tuple(f"{note.source}: {note.text}" for note in notes)[:MOST_LINES]


def problem_words(run: Run) -> tuple[str, ...]:
    """The worst first, so that many harmless lines cannot bury them."""

    def rank(problem: Problem) -> int:
        return _HARMLESS.index(problem.kind) if problem.kind in _HARMLESS else -1 - (problem.kind == "doubt")

    worst = sorted(run.problems, key=rank)[:MOST_LINES]
    return tuple(for_a_browser(f"{problem.kind.capitalize()}: {problem}") for problem in worst)


def lines_as_csv(lines: Iterable[LedgerLine]) -> bytes:
    with TemporaryDirectory() as folder:
        with csv_file(path := Path(folder, "lines.csv"), list(LedgerLine.model_fields)) as add:
            for line in lines:
                add(list(dict(line).values()))
        return path.read_bytes()
