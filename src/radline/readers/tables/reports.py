"""Reads reports from a table: one a row, or one over several numbered rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from radline.domain.documents import DateOrder, Note, Problem, TableLayout
from radline.domain.hashing import digest
from radline.readers.dates import FIRST_SHIFTED_YEAR, DateStyle, birth_date, parse_date, why_unparsed
from radline.readers.files import UnreadableError, printable
from radline.readers.items import Entry, Item, ReadOptions, is_placeholder
from radline.readers.tables.columns import (
    NO_COLUMN,
    PROSE,
    REQUIRED,
    ROLES,
    Columns,
    find_columns,
    is_known,
    is_name,
    named_columns,
    plain_header,
    positions,
    says_report_status,
)
from radline.readers.tables.rows import Record, cell, joined, report_text
from radline.readers.tables.sheets import Sheet

_SAMPLED_ROWS, _PREVIEWED_ROWS, _PREVIEWED_CHARACTERS = 200, 5, 120
_LONGEST_HEADER = 60
_DATES = ("date", "issued", "birth_date")
_DATA = re.compile(r"\d{3}|\d[/.-]\d|^\d+$|\. |\.$|\n|^[^\W\d]+, [^\W\d]+$")
"""What a value may hold, and a header seldom does."""
_OF_A_REPORT = re.compile(
    r"\b(?:nodul|mass(?:es)?\b|lesion|opacit|effusion|consolidat|pneumo|atelecta|emphysem|lungs?\b|lobes?\b"
    r"|[RL][UML]L\b|recommend|findings:|impression:|no acute"
    r"|(?:CT|biopsy|PET)\b.{0,30}\b(?:months?|advised))",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"\S\s+\S+\s+\S")
_OF_VERSIONS = re.compile(r"ver|rev|amend", re.IGNORECASE)
_MAY_BE_A_SITE = re.compile(r"facility|hospital|institution")


@dataclass
class Table:
    source: str
    sheet: Sheet
    header_line: int
    header: list[str]
    options: ReadOptions
    key: str = ""
    columns: Columns = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.key = self.key or digest(*filter(None, map(plain_header, self.header)))
        self.columns = self._columns([])

    @property
    def missing(self) -> list[str]:
        named = [role for role, name in self.options.columns.items() if name != NO_COLUMN]
        return [role for role in dict.fromkeys((*REQUIRED, *named)) if role not in self.columns]

    @property
    def has_header(self) -> bool:
        """Whether its row can be told from a row of data, and so be quoted and stored."""
        names = [name.strip() for name in self.header if name.strip()]
        odd = sum(len(name) > _LONGEST_HEADER or bool(_DATA.search(name.rstrip("."))) for name in names)
        return self.header_line == 0 or len(self.columns) > 1 or (len(names) > 1 and not odd)

    @property
    def is_regular(self) -> bool:
        """Whether it is plainly a table, though it may lack a column."""
        widths = [len(cells) for line, cells in self.sheet.possible_headers() if line > self.header_line]
        return len(self.columns) > 1 and len(self.header) > 2 and set(widths) == {len(self.header)}

    def may_hold_reports(self) -> bool:
        def is_like_a_report(cells: list[str]) -> bool:
            is_wide = sum(map(bool, cells)) > 2
            return any(
                (is_wide and len(value.split()) > 7)
                or (_is_report_prose(value) and (is_wide or "." in value))
                for value in cells
            )

        if "text" in self.columns:
            return any(True for _ in self._rows())
        return any(isinstance(cells, str) or is_like_a_report(cells) for _, cells in self.sheet.rows())

    def read(self) -> Iterator[Item]:
        """A note on its layout; then a document or a problem for each report, or one problem for them all."""
        self.columns = self._columns(self._sample)
        self._check_issuer()
        yield self.note()
        if reason := self.why_missing() or self._styles["date"].why_unreadable(self.options.dates):
            yield Problem(source=self.source, reason=reason)
            return
        is_empty = True
        for item in self._reports():
            is_empty = False
            yield item
        if is_empty:
            yield Problem(source=self.source, reason="it has a header but no reports")
        self._check_layout()
        yield from (Problem(source=self.source, reason=doubt, kind="doubt") for doubt in self.doubts)

    def note(self) -> Note:
        roles = dict.fromkeys(self._carried.values(), "carry")
        roles |= {at: role for role, places in reversed(self.columns.items()) for at in places}
        is_open = self._styles["date"].has_ambiguous and not self._order
        layout = TableLayout(
            key=self.key,
            header=tuple(self._names),
            columns={self._names[at]: role for at, role in sorted(roles.items())},
            missing=tuple(self.missing),
            dates="ambiguous"
            if is_open
            else (self._styles["date"].is_numeric and self._order) or "unambiguous",
            rows=tuple(
                tuple(
                    printable(" ".join(value[:_PREVIEWED_CHARACTERS].split()))
                    for value in row[: len(self.header)]
                )
                for row in self._sample[:_PREVIEWED_ROWS]
            ),
        )
        used = [f"{role}={self._names[at]}" for role, places in self.columns.items() for at in places]
        text = f"{self.sheet.label}; columns {', '.join(used) or 'not recognised'}; dates {layout.dates}"
        return Note(source=self.source, text=printable(text), table=layout)

    def why_missing(self) -> str:
        if not (missing := self.missing):
            return ""
        listed = f"its headers are {', '.join(filter(None, self._names))}"
        found = listed if self.header_line >= 0 else "it has no row of headers"
        advice = f"say which is which (--column {missing[0]}=HEADER)"
        return f"it has no {' or '.join(missing)} column; {found}; {advice}"

    def _columns(self, rows: list[list[str]]) -> Columns:
        confirmed = self.options.mappings.get(self.key)
        if confirmed is None:
            return find_columns(self.header, self.options.columns, rows)
        columns: Columns = {}
        for name, role in confirmed.items():
            if role in ROLES and (places := positions(self._names, name)):
                several = sorted({*columns.get(role, ()), *places})
                columns[role] = several if role in (*PROSE, "exam") else several[:1]
        if "text" not in columns and "impression" in columns:
            columns["text"] = columns.pop("impression")
        return columns | named_columns(self.header, self.options.columns)

    @cached_property
    def _names(self) -> list[str]:
        return [printable(" ".join(name.split())) for name in self.header]

    @cached_property
    def _carried(self) -> dict[str, int]:
        confirmed = [
            name for name, role in self.options.mappings.get(self.key, {}).items() if role == "carry"
        ]
        found = (positions(self._names, name) for name in (*self.options.carry, *confirmed))
        return {self._names[places[0]]: places[0] for places in found if places}

    def _rows(self) -> Iterator[list[str]]:
        return (
            cells for _, cells in self.sheet.records(self.header_line, self.header) if isinstance(cells, list)
        )

    @cached_property
    def _sample(self) -> list[list[str]]:
        return list(islice(self._rows(), _SAMPLED_ROWS))

    @cached_property
    def _styles(self) -> dict[str, DateStyle]:
        styles = {role: DateStyle() for role in _DATES}
        dated = [(styles[role], self.columns[role][0]) for role in _DATES if role in self.columns]
        for cells in self._rows() if dated else ():
            for style, at in dated:
                style.add(cells[at].strip())
        return styles

    @cached_property
    def _order(self) -> DateOrder | None:
        return self.options.dates or self._styles["date"].order()

    @cached_property
    def _is_shifted(self) -> bool:
        """Whether dates past 2100 are those of a de-identified set, rather than mistakes."""
        names = set(map(plain_header, self.header))
        if "subjectid" in names and names & {"charttime", "chartdate", "studyid", "hadmid", "noteid"}:
            return True
        moments = (parse_date(cell(cells, self.columns, "date"), self._order) for cells in self._rows())
        if any(moment and moment.year < FIRST_SHIFTED_YEAR for moment in moments):
            return False
        self.doubts.append(
            f"all its dates are past {FIRST_SHIFTED_YEAR}; they are read as de-identified dates"
        )
        return True

    def _is_guessed(self, role: str) -> bool:
        return (
            role in self.columns
            and role not in self.options.columns
            and self.key not in self.options.mappings
        )

    def _check_issuer(self) -> None:
        """A column called just "Facility" may say where the exam was done, and one patient visits many."""
        name = self._names[self.columns["issuer"][0]] if self._is_guessed("issuer") else ""
        if not _MAY_BE_A_SITE.match(plain_header(name)):
            return
        first: dict[str, tuple[str, list[str]]] = {}
        is_shared = False
        for cells in self._rows():
            number, issuer, *person = (
                cell(cells, self.columns, role)
                for role in ("patient", "issuer", "name", "family_name", "birth_date")
            )
            first_issuer, first_person = first.setdefault(number, (issuer, person))
            if issuer != first_issuer and any(person) and person == first_person:
                del self.columns["issuer"]
                return
            is_shared = is_shared or (issuer != first_issuer and not any(person))
        if is_shared:
            self.doubts.append(
                f'one record number stands under two values of "{name}", and is read as two patients; '
                "if that is only where the exam was done, give the column no role (--column issuer=none)"
            )

    def _check_layout(self) -> None:
        ids = {cell(cells, self.columns, "patient") for cells in self._sample}
        if self._is_guessed("patient") and any(
            is_name(one) and " " in one and not is_placeholder(one) for one in ids
        ):
            self.doubts.append(
                "its patients are told apart by name alone, so two people of one name would merge; "
                "say which column has the record number (--column patient=HEADER)"
            )
        if counter := self._unread_counter():
            self.doubts.append(
                f'rows share an id and are numbered by "{counter}"; they are read as versions, '
                "so if they are parts of one report, give that column the role of line (--column line=HEADER)"
            )
        self.doubts += [
            f'it has no column "{printable(name)}" to carry'
            for name in self.options.carry
            if not positions(self._names, name)
        ]

    def _unread_counter(self) -> str:
        """The header of a column that numbers the rows of one report, unless it counts versions."""
        if not self._is_guessed("id") or "line" in self.columns or "line" in self.options.columns:
            return ""
        reports: dict[tuple[str, ...], list[list[str]]] = {}
        for cells in self._sample:
            key = tuple(
                cell(cells, self.columns, role) for role in ("patient", "id", "date", "status", "issued")
            )
            reports.setdefault(key, []).append(cells)
        shared = [rows for rows in reports.values() if len({cell(r, self.columns, "text") for r in rows}) > 1]
        for at, name in enumerate(self._names) if shared else ():
            counts = ({row[at].strip() for row in rows} for rows in shared)
            if not _OF_VERSIONS.search(name) and all(count >= {"1", "2"} for count in counts):
                return name
        return ""

    def _reports(self) -> Iterator[Item]:
        malformed: list[Problem] = []
        used = {at for places in self.columns.values() for at in places} | {*self._carried.values()}
        unused = [at for at, name in enumerate(self.header) if at not in used and not is_known(name)]
        if self.key in self.options.mappings:  # a person has seen them
            unused = []

        def records() -> Iterator[Record]:
            for line, cells in self.sheet.records(self.header_line, self.header):
                if isinstance(cells, str):
                    malformed.append(Problem(source=self.source, line=line, reason=cells))
                    continue
                for at in [at for at in unused if self._holds_more(cells, at)]:
                    unused.remove(at)
                    self.doubts.append(
                        f'the column "{self._names[at] or at + 1}" may hold report text, as on line {line}, '
                        "and was not read; give it a role (--column) or carry it (--carry)"
                    )
                yield Record((line,), cells)

        for record in joined(records(), self.columns) if "line" in self.columns else records():
            yield self._admitted(record)
        yield from malformed

    def _holds_more(self, cells: list[str], at: int) -> bool:
        return _is_report_prose(cells[at]) and not any(
            cells[at].strip() in cell(cells, self.columns, role) for role in (*PROSE, "exam")
        )

    def _admitted(self, record: Record) -> Item:
        (line, *more_lines), cells = record
        value = {role: cell(cells, self.columns, role) for role in self.columns if role not in PROSE}
        moment = parse_date(value["date"], self._order)
        names = [value.get(role, "") for role in ("family_name", "given_name")]
        status = value.get("status", "")
        if len(status) == 1 and self._is_guessed("status"):
            status = status if says_report_status(self.header[self.columns["status"][0]]) else ""
        entry = Entry(
            source=self.source,
            line=line,
            more_lines=tuple(more_lines),
            patient=value["patient"],
            id=value.get("id", ""),
            moment=moment,
            why_no_date="" if moment else why_unparsed(value["date"]),
            is_shifted=moment is not None and moment.year >= FIRST_SHIFTED_YEAR and self._is_shifted,
            exam=value.get("exam", ""),
            status=status,
            issued=parse_date(value.get("issued", ""), self._styles["issued"].order(self._order)),
            issuer=value.get("issuer"),
            name=", ".join(names) if not any(map(is_placeholder, names)) else value.get("name") or names[0],
            birth_date=birth_date(
                value.get("birth_date", ""), self._styles["birth_date"].order(self._order), moment
            ),
            sex=value.get("sex", ""),
            phone=value.get("phone", ""),
            clinician=value.get("clinician", ""),
            carried={name: cells[at].strip() for name, at in self._carried.items()},
        )
        try:
            entry.text = report_text(cells, self.columns, self.header)
        except UnreadableError as error:
            entry.why_no_text = str(error)
        return entry.admit()


def _is_report_prose(value: str) -> bool:
    return len(value) > 12 and bool(_SENTENCE.search(value) and _OF_A_REPORT.search(value))


def find_table(source: str, sheets: list[Sheet], options: ReadOptions) -> Table:
    """Of the sheets and their first rows, the header under which the most columns are recognised."""
    tables = [
        Table(source, sheet, line, cells, options)
        for sheet in sheets
        for line, cells in sheet.possible_headers()
    ]
    if not tables:
        raise UnreadableError("it is empty")
    best = max(tables, key=lambda table: (-len(table.missing), len(table.columns)))
    if len(best.columns) > 1:
        return best
    best = max(tables, key=lambda table: sum(map(bool, table.header)) - table.header_line / 100)
    if best.has_header:
        return best
    # Numbered headers say nothing of the layout, so the first row stands for it in the key.
    numbered = [f"Column {n}" for n in range(1, len(best.header) + 1)]
    return Table(source, best.sheet, -1, numbered, options, digest(*map(printable, best.header)))


def read_sheets(source: str, sheets: list[Sheet], options: ReadOptions) -> Iterator[Item]:
    """Each sheet of a workbook, or each table of a page. Only one that surely has no report is set aside."""
    tables = [
        find_table(f"{source} ({printable(sheet.label)})", [sheet], options)
        for sheet in sheets
        if sheet.possible_headers()
    ]
    if not tables:
        raise UnreadableError("it is empty")
    wanted = [table for table in tables if table.may_hold_reports()] or tables
    for table in tables:
        if any(table is other for other in wanted):
            yield from table.read()
        else:
            yield table.note()
            yield Problem(source=table.source, reason="a sheet with no report text", kind="set aside")
