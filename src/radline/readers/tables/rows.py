"""Puts a report's text together from the cells of a row, or of several numbered rows."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby, pairwise
from typing import NamedTuple

from radline.nlp.layout.sections import with_section
from radline.readers.cleaning import as_written
from radline.readers.dates import parse_date
from radline.readers.items import is_placeholder, usable_id
from radline.readers.pieces import SHORTEST_FIXED_WIDTH, join_pieces
from radline.readers.tables.columns import PROSE, Columns, plain_header

COLUMN_WIDTHS = {250, 254, 255, 256, 500, 512, 1000, 1024, 2000, 2048, 4000, 4096, 8000, 32000, 32767, 65535}
"""Where databases, query tools and spreadsheets cut a text."""
_CHUNK_CHARACTERS = 1000
"""A piece this long was cut from a long text at a fixed width, not at a line end."""
_MOST_LINES = 1000
_KEY_ROLES = ("id", "date", "exam", "patient", "issuer", "status", "issued", "version", "deleted", "current")
_CONTINUES = re.compile(r"(?:[2-9]|1\d|cont|contd|continued)$")
_OPENS_WITH_HEADING = re.compile(r"\s*(?:findings|report|narrative)\s*:", re.IGNORECASE)


class Record(NamedTuple):
    """One report's cells, and the lines of the rows that gave them."""

    lines: tuple[int, ...]
    cells: list[str]
    is_partial: bool = False
    """Whether the rows' numbers show that some are missing."""


def cell(cells: Sequence[str], columns: Columns, role: str) -> str:
    places = columns.get(role, ())
    return (cells[places[0]] if len(places) == 1 else " ".join([cells[at] for at in places])).strip()


def report_text(cells: Sequence[str], columns: Columns, header: Sequence[str]) -> str:
    """The narrative, then the impression, the recommendation and the addenda, each of them once."""
    bodies = _pieces(cells, columns["text"], header)
    text = bodies[0][1] if len(bodies) == 1 else ""
    for name, body in bodies if len(bodies) > 1 else ():
        # Without a heading of its own, it would be read as part of whatever section came before it.
        heading = "FINDINGS" if "finding" in name else "REPORT"
        section = body if _OPENS_WITH_HEADING.match(body) else f"{heading}: {body}"
        text = f"{text}\n\n{section}".lstrip()
    for role in PROSE[1:]:
        for _, section in _pieces(cells, columns[role], header) if role in columns else ():
            if role != "recommendation" or not is_placeholder(section):
                text = with_section(text, role.upper(), section)
    return text


def _pieces(cells: Sequence[str], places: list[int], header: Sequence[str]) -> list[tuple[str, str]]:
    """Each column's plain header and text, less those that say nothing or that another holds."""
    if len(places) == 1:
        return [("", as_written(cells[places[0]]))]
    runs: list[tuple[str, list[str]]] = []
    for at in places:
        name = plain_header(header[at])
        if not (runs and _CONTINUES.search(name)):
            runs.append((name, []))
        if not is_placeholder(cells[at]):
            runs[-1][1].append(cells[at])
    texts = [(name, as_written(_rejoined(run) if len(run) > 1 else run[0])) for name, run in runs if run]
    flat = [" ".join(text.split()) for _, text in texts]
    return [
        piece
        for n, piece in enumerate(texts)
        if flat[n] not in flat[:n] and not any(flat[n] in other != flat[n] for other in flat)
    ]


def _rejoined(pieces: Sequence[str]) -> str:
    """Pieces that are all as long as each other, but for the last, were cut at that width too."""
    *widths, last = map(len, pieces)
    is_cut = len(widths) > 1 and len(set(widths)) == 1 and widths[0] >= max(last, SHORTEST_FIXED_WIDTH)
    if (is_cut or (widths[:1] == widths != [] and widths[0] in COLUMN_WIDTHS)) and not any(
        piece.endswith("  ") for piece in pieces
    ):
        return "".join(pieces)
    if max(map(len, pieces)) < _CHUNK_CHARACTERS:
        return join_pieces(pieces).rstrip("\n")
    return "".join(p if len(p) >= _CHUNK_CHARACTERS else f"{p}\n" for p in pieces).rstrip("\n")


def joined(rows: Iterable[Record], columns: Columns) -> Iterator[Record]:
    """The rows of one report may lie anywhere in the file, so a temporary database gathers them."""
    with closing(sqlite3.connect("")) as db:
        db.execute("CREATE TABLE rows (report TEXT, line INTEGER, cells TEXT)")
        for (line,), cells, _ in rows:
            report, date, exam, *version = (cell(cells, columns, role) for role in _KEY_ROLES)
            key = [*version[:2], usable_id(report) or (date, exam), *version[2:]]
            db.execute("INSERT INTO rows VALUES (?, ?, ?)", (json.dumps(key), line, json.dumps(cells)))
        ordered = db.execute("SELECT * FROM rows ORDER BY report, line")
        for _, group in groupby(ordered, key=lambda row: row[0]):
            records = [Record((line,), json.loads(cells)) for _, line, cells in group]
            for exam_rows in _by_day(records, lambda record: cell(record.cells, columns, "date")):
                yield from _reports(exam_rows, columns)


def _by_day(rows: list[Record], date_of: Callable[[Record], str]) -> Iterable[list[Record]]:
    """Two exams may share an id. A row with no date goes with the one above it."""
    days: dict[object, list[Record]] = {}
    date = next(filter(None, map(date_of, rows)), "")
    for row in rows:
        date = date_of(row) or date
        moment = parse_date(date, "month-first")
        days.setdefault(moment.date() if moment else date, []).append(row)
    return days.values()


def _reports(rows: list[Record], columns: Columns) -> Iterator[Record]:
    """A number that comes again with other words starts another section or, with no id, another report."""
    prose = [at for role in PROSE for at in columns.get(role, ())]
    numbered = [(_number(row, columns), row) for row in rows]
    wordings = {(number, *(row.cells[at] for at in prose)) for number, row in numbered}
    only_repeats = len(wordings) == len({number for number, _ in numbered})
    seen = Counter[float]()
    runs: dict[int, list[tuple[float, Record]]] = {}
    for number, row in numbered:
        runs.setdefault(seen[number], []).append((number, row))
        seen[number] += 1
    parts = [[row for _, row in sorted(run)] for run in runs.values()]
    if only_repeats:
        repeats = [line for part in parts[1:] for row in part for line in row.lines]
        yield _merged(parts[0], columns, repeats)
    elif usable_id(cell(rows[0].cells, columns, "id")):
        yield _merged([row for part in parts for row in part], columns, [])
    else:
        yield from (_merged(part, columns, []) for part in parts)


def _number(row: Record, columns: Columns) -> float:
    """Rows with no number come last, in the order of the file."""
    number = cell(row.cells, columns, "line")
    return float(number) if number.replace(".", "", 1).isdecimal() else 1e9 + row.lines[0]


def _with_heading(cells: list[str], columns: Columns) -> list[str]:
    """In place of a number, a row may have the name of its section."""
    name, at = cell(cells, columns, "line"), columns["text"][0]
    if not name[:1].isalpha():
        return cells
    return [*cells[:at], with_section("", name.upper(), cells[at]), *cells[at + 1 :]]


def _merged(rows: list[Record], columns: Columns, repeats: list[int]) -> Record:
    by_column = list(zip(*(_with_heading(row.cells, columns) for row in rows), strict=False))
    cells = [next(filter(str.strip, pieces), "") for pieces in by_column]
    for at in (at for role in PROSE for at in columns.get(role, ())):
        is_repeated = len(set(by_column[at])) == 1 and columns["text"] != [at]  # as an impression may be
        cells[at] = by_column[at][0] if is_repeated else _rejoined(by_column[at])
    return Record((*(row.lines[0] for row in rows), *repeats), cells, _lacks_lines(rows, columns))


def _lacks_lines(rows: list[Record], columns: Columns) -> bool:
    """Exports leave out blank lines, so a gap counts only in mid-sentence, or before the first line."""
    lines = [(_number(row, columns), cell(row.cells, columns, "text")) for row in rows]
    steps = [(after - number, text) for (number, text), (after, _) in pairwise(lines)]
    if not any(step == 1 for step, _ in steps) or lines[-1][0] > _MOST_LINES:
        return False
    return (lines[0][0] > 1 and lines[0][1][:1].islower()) or any(
        step > 1 and text[-1:].isalnum() and not text.isupper() and len(text.split()) > 4
        for step, text in steps
    )
