"""Signs that a table was damaged on its way, or that its columns do not mean what they seem to."""

import re
from collections.abc import Iterator

from radline.readers.files import printable
from radline.readers.items import Entry, is_placeholder, usable_id
from radline.readers.tables.columns import PROSE, could_be, is_known, is_name, plain_header, positions
from radline.readers.tables.layout import Table, is_report_prose
from radline.readers.tables.rows import COLUMN_WIDTHS, Record, cell

_OF_VERSIONS = re.compile(r"ver|rev|amend", re.IGNORECASE)
_MAY_BE_A_SITE = re.compile(r"facility|hospital|institution")
_RECORD_NUMBER = re.compile(r"[A-Za-z]{0,4}[-_ ]?\d[\d -]{3,}[A-Za-z]?")
_DISOWNS = re.compile(
    r"\b(?:(?:wrong|incorrect|test|dummy) (?:patient|pt|mrn|chart)|in.error|misfiled|disregard"
    r"|do not use|merged"
    r"|retracted|withdrawn|voided|deleted|superseded)\b",
    re.IGNORECASE,
)
_FINISHED = re.compile(r"[.}>]\s?$|\s\s")
"""The end of a sentence, of RTF or HTML, or of a text that was padded."""
_SHORTEST_CUT, _CUTS_AT_ANY_WIDTH = 80, 3
_LONGEST_REMARK = 120
_AGE = re.compile(r"(?:patient|pat|pt)?age(?:at\w+|years|yrs|sex)?")
_YEARS = re.compile(r"0?([1-8]?\d)(?:\.\d+)? ?(?:y\w*)?(?: ?/ ?\w+)?", re.IGNORECASE)
"""Up to 89, since de-identified sets hide a greater age."""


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
    """The patients of the first rows that hold text, which a title or a footer does not."""
    rows = (cells for cells in table.sample if cell(cells, table.columns, "text"))
    return {cell(cells, table.columns, "patient") for cells in rows}


def has_record_numbers(table: Table) -> bool:
    """Whether its patients have numbers, so that a word among them was typed for want of one."""
    ids = _patients(table)
    numbers = [one for one in ids if any(map(str.isdigit, one))]
    words = [one for one in ids.difference(numbers) if not is_placeholder(one)]
    return len(numbers) >= max(1, len(words)) and all(map(_RECORD_NUMBER.fullmatch, numbers))


def why_too_wide(table: Table) -> str:
    """Columns such as "Date 2" and "Report 2" hold another exam, and not the rest of the first."""
    if not table.is_guessed("text") or len(table.columns["text"]) < 2:
        return ""
    date = _unnumbered(table.header[table.columns["date"][0]])
    if sum(_unnumbered(name) == date for name in table.header) < 2:
        return ""
    return "its rows hold several exams side by side; give each exam a row of its own"


def _unnumbered(header: str) -> str:
    return plain_header(header).rstrip("0123456789")


def has_reports_above(table: Table) -> bool:
    above = (cells for line, cells in table.sheet.possible_headers() if line < table.header_line)
    return any(sum(map(bool, cells)) > 2 and any(map(is_report_prose, cells)) for cells in above)


def layout_doubts(table: Table) -> Iterator[str]:
    ids = _patients(table)
    if table.is_guessed("patient") and any(
        is_name(one) and " " in one and not is_placeholder(one) for one in ids
    ):
        yield (
            "its patients are told apart by name alone, so two people of one name would merge; "
            "say which column has the record number (--column patient=HEADER)"
        )
    if rival := _rival_patient_column(table):
        yield (
            f'rows with one "{rival}" are read as several patients; '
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


def _rival_patient_column(table: Table) -> str:
    """The header of an unused record number that joins rows which the chosen one parts, as a visit's does."""
    used = {at for places in table.columns.values() for at in places}
    for at, name in enumerate(table.names) if table.is_guessed("patient") else ():
        if at in used or not could_be(name, "patient"):
            continue
        first: dict[tuple[str, ...], str] = {}
        for cells in table.sample:
            number = cell(cells, table.columns, "patient")
            who = (cell(cells, table.columns, role) for role in ("issuer", "name", "birth_date"))
            is_a_number = usable_id(cells[at]) and not is_name(cells[at])
            if is_a_number and first.setdefault((cells[at].strip(), *who), number) != number:
                return name
    return ""


def _unread_counter(table: Table) -> str:
    """The header of a column that numbers the rows of one report, unless it counts versions."""
    if not table.is_guessed("id") or "line" in table.columns or "line" in table.options.columns:
        return ""
    reports: dict[tuple[str, ...], list[list[str]]] = {}
    for cells in table.sample:
        key = tuple(
            cell(cells, table.columns, role)
            for role in ("patient", "id", "date", "status", "issued", "version")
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
        self._has_overflow = False
        self.doubts: list[str] = []

    def add(self, line: int, cells: list[str]) -> None:
        if not self._watched and len(cells) == len(self._table.header):
            return
        for at in [at for at in self._watched if self._holds_more(cells, at)]:
            self._watched.remove(at)
            self.doubts.append(
                f'the column "{self._table.names[at] or at + 1}" may hold report text, as on line {line}, '
                "and was not read; give it a role (--column) or keep it with the exam (--carry)"
            )
        for at in [at for at in self._watched if _DISOWNS.search(cells[at], 0, _LONGEST_REMARK)]:
            if len(cells[at]) <= _LONGEST_REMARK:
                self._watched.remove(at)
                self.doubts.append(
                    f'on line {line}, the column "{self._table.names[at] or at + 1}" says that a row may not '
                    "stand, but it was read; remove its report if so"
                )

        if not self._has_overflow and any(
            len(value.split()) > 2 for value in cells[len(self._table.header) :]
        ):
            self._has_overflow = True
            self.doubts.append(f"on line {line}, text lies beyond the last header, and was not read")

    def _holds_more(self, cells: list[str], at: int) -> bool:
        return is_report_prose(cells[at]) and not any(
            cells[at].strip() in cell(cells, self._table.columns, role) for role in (*PROSE, "exam")
        )


class Ages:
    """Watches a column of ages for two people under one record number, where no birth date tells."""

    def __init__(self, table: Table) -> None:
        ages = (at for at, name in enumerate(table.header) if _AGE.fullmatch(plain_header(name)))
        self._at = None if "birth_date" in table.columns else next(ages, None)
        self._first: dict[tuple[str, str | None], tuple[int, int]] = {}
        self.doubts: list[str] = []

    def add(self, entry: Entry, cells: list[str]) -> None:
        if self._at is None or not entry.moment or not (found := _YEARS.fullmatch(cells[self._at].strip())):
            return
        age, year = int(found[1]), entry.moment.year
        first_age, first_year = self._first.setdefault((entry.patient, entry.issuer), (age, year))
        # An export may give the age at each exam, or the age today.
        if min(abs(age - first_age), abs(age - first_age - year + first_year)) > 2:
            self.doubts.append(f"the age on line {entry.line} does not fit that patient's other rows")


def _is_unfinished(text: str) -> bool:
    return text.endswith("...") or not _FINISHED.search(text[-2:])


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
            if _is_unfinished(text):
                self._unfinished_line = self._unfinished_line or record.lines[0]

    def cuts_off(self, record: Record) -> bool:
        """Of the record just added, as far as the rows up to it show."""
        text = record.cells[self._at]
        return len(text) == self._longest and self._is_at_a_limit and _is_unfinished(text)

    @property
    def _is_at_a_limit(self) -> bool:
        return self._longest in COLUMN_WIDTHS or len(self._endings) >= _CUTS_AT_ANY_WIDTH

    @property
    def doubts(self) -> list[str]:
        if not (self._is_at_a_limit and self._unfinished_line):
            return []
        return [
            f'the column "{self._name}" seems cut off at {self._longest:,} characters, as on line '
            f"{self._unfinished_line}, so findings and advice may be missing; export it whole"
        ]
