"""Signs that a table was damaged on its way, or that its columns do not mean what they seem to."""

import re
from collections.abc import Iterator

from radline.readers.files import printable
from radline.readers.items import is_placeholder
from radline.readers.tables.columns import PROSE, is_known, is_name, plain_header, positions
from radline.readers.tables.layout import Table, is_report_prose
from radline.readers.tables.rows import Record, cell

_OF_VERSIONS = re.compile(r"ver|rev|amend", re.IGNORECASE)
_MAY_BE_A_SITE = re.compile(r"facility|hospital|institution")
_RECORD_NUMBER = re.compile(r"[A-Za-z]{0,4}[-_ ]?\d[\d -]{3,}[A-Za-z]?")
_COLUMN_WIDTHS = {250, 254, 255, 256, 500, 512, 1000, 1024, 2000, 2048, 4000, 4096, 8000, 32000, 32767, 65535}
"""Where databases, query tools and spreadsheets cut a text."""
_FINISHED = re.compile(r"[.}>]\s?$|\s\s")
"""The end of a sentence, of RTF or HTML, or of a text that was padded."""
_SHORTEST_CUT, _CUTS_AT_ANY_WIDTH = 80, 3


def settle_issuer(table: Table) -> Iterator[str]:
    """A column called just "Facility" may say where the exam was done, and one patient visits many."""
    name = table.names[table.columns["issuer"][0]] if table.is_guessed("issuer") else ""
    if not _MAY_BE_A_SITE.match(plain_header(name)):
        return
    first: dict[str, tuple[str, list[str]]] = {}
    is_shared = False
    for cells in table.rows():
        number, issuer, *person = (
            cell(cells, table.columns, role)
            for role in ("patient", "issuer", "name", "family_name", "birth_date")
        )
        first_issuer, first_person = first.setdefault(number, (issuer, person))
        if issuer != first_issuer and any(person) and person == first_person:
            del table.columns["issuer"]
            return
        is_shared = is_shared or (issuer != first_issuer and not any(person))
    if is_shared:
        yield (
            f'one record number stands under two values of "{name}", and is read as two patients; '
            "if that is only where the exam was done, give the column no role (--column issuer=none)"
        )


def _patients(table: Table) -> set[str]:
    """Of the first rows. A title or a footer has no text."""
    rows = (cells for cells in table.sample if cell(cells, table.columns, "text"))
    return {cell(cells, table.columns, "patient") for cells in rows}


def has_record_numbers(table: Table) -> bool:
    """Whether its patients have numbers, so that a word among them was typed for want of one."""
    ids = _patients(table)
    numbers = [one for one in ids if any(map(str.isdigit, one))]
    words = [one for one in ids.difference(numbers) if not is_placeholder(one)]
    return len(numbers) >= max(1, len(words)) and all(map(_RECORD_NUMBER.fullmatch, numbers))


def layout_doubts(table: Table) -> Iterator[str]:
    ids = _patients(table)
    if table.is_guessed("patient") and any(
        is_name(one) and " " in one and not is_placeholder(one) for one in ids
    ):
        yield (
            "its patients are told apart by name alone, so two people of one name would merge; "
            "say which column has the record number (--column patient=HEADER)"
        )
    if counter := _unread_counter(table):
        yield (
            f'rows share an id and are numbered by "{counter}"; they are read as versions, '
            "so if they are parts of one report, give that column the role of line (--column line=HEADER)"
        )
    yield from [
        f'it has no column "{printable(name)}" to carry'
        for name in table.options.carry
        if not positions(table.names, name)
    ]


def _unread_counter(table: Table) -> str:
    """The header of a column that numbers the rows of one report, unless it counts versions."""
    if not table.is_guessed("id") or "line" in table.columns or "line" in table.options.columns:
        return ""
    reports: dict[tuple[str, ...], list[list[str]]] = {}
    for cells in table.sample:
        key = tuple(
            cell(cells, table.columns, role) for role in ("patient", "id", "date", "status", "issued")
        )
        reports.setdefault(key, []).append(cells)
    shared = [rows for rows in reports.values() if len({cell(r, table.columns, "text") for r in rows}) > 1]
    for at, name in enumerate(table.names) if shared else ():
        counts = ({row[at].strip() for row in rows} for rows in shared)
        if not _OF_VERSIONS.search(name) and all(count >= {"1", "2"} for count in counts):
            return name
    return ""


class UnreadColumns:
    """Watches the columns that have no role for report text."""

    def __init__(self, table: Table) -> None:
        self._table = table
        used = {at for places in table.columns.values() for at in places} | {*table.carried.values()}
        self._watched = [at for at, name in enumerate(table.header) if at not in used and not is_known(name)]
        if table.key in table.options.mappings:  # a person has seen them
            self._watched = []
        self.doubts: list[str] = []

    def add(self, line: int, cells: list[str]) -> None:
        for at in [at for at in self._watched if self._holds_more(cells, at)]:
            self._watched.remove(at)
            self.doubts.append(
                f'the column "{self._table.names[at] or at + 1}" may hold report text, as on line {line}, '
                "and was not read; give it a role (--column) or carry it (--carry)"
            )

    def _holds_more(self, cells: list[str], at: int) -> bool:
        return is_report_prose(cells[at]) and not any(
            cells[at].strip() in cell(cells, self._table.columns, role) for role in (*PROSE, "exam")
        )


class CutTexts:
    """Watches a column for texts that stop in mid-sentence at its greatest length."""

    def __init__(self, name: str, at: int) -> None:
        self._name, self._at = name, at
        self._longest = _SHORTEST_CUT
        self._endings: set[str] = set()
        """Texts from one template are as long as each other, but end alike."""
        self._unfinished_line = 0

    def add(self, record: Record) -> None:
        text = record.cells[self._at]
        if len(text) > self._longest:
            self._longest, self._endings, self._unfinished_line = len(text), set(), 0
        if len(text) == self._longest:
            self._endings.add(re.sub(r"\d", "0", text[-20:]))
            if text.endswith("...") or not _FINISHED.search(text[-2:]):
                self._unfinished_line = self._unfinished_line or record.lines[0]

    @property
    def doubts(self) -> list[str]:
        is_a_limit = self._longest in _COLUMN_WIDTHS or len(self._endings) >= _CUTS_AT_ANY_WIDTH
        if not (is_a_limit and self._unfinished_line):
            return []
        return [
            f'the column "{self._name}" seems cut off at {self._longest:,} characters, as on line '
            f"{self._unfinished_line}, so findings and advice may be missing; export it whole"
        ]
