"""Reads reports from a table: one a row, or one over several numbered rows."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from radline.domain.documents import DateOrder, Identifier, Problem
from radline.nlp.layout.header_fields import EXAM_DATE, header_field
from radline.readers.dates import (
    FIRST_SHIFTED_YEAR,
    birth_date,
    parse_date,
    swapped,
    why_unparsed,
    with_offset,
)
from radline.readers.files import UnreadableError, printable
from radline.readers.items import Entry, Item, ReadOptions, is_placeholder, with_gap
from radline.readers.tables import checks
from radline.readers.tables.columns import PROSE, issuer_in, plain_header
from radline.readers.tables.layout import Table, find_table
from radline.readers.tables.rows import Record, cell, joined, report_text
from radline.readers.tables.sheets import Sheet
from radline.readers.tables.statuses import Statuses

NO_ROWS = "it has a header but no reports"
_TRAILER = re.compile(
    r"\W*(?:(\d{1,9}) (?:rows?|records?)(?:\(s\))?(?: affected| selected| returned| exported)?"
    r"|(?:trailer|trl|(?:total )?(?:rows?|records?)(?: ?count)?|total)\W+(\d{1,9}))\W*",
    re.IGNORECASE,
)
_VERSION = re.compile(r"[A-Za-z. ]*(\d{1,6})(?:\.0)?")
_SPACED_NUMBER = re.compile(r"\d{3}[ -]?\d{3}[ -]?\d{4}")
"""As NHS and CHI numbers are printed."""


def read_table(table: Table) -> Iterator[Item]:
    """A note on each layout; then a document or a problem for each report, or one problem for them all."""
    yield from _Reader(table).read()
    if not table.missing and checks.has_reports_above(table):
        reason = "rows above its header may hold reports, and were not read"
        yield Problem(source=table.source, reason=reason, kind="doubt")
    while table.next_header:
        table = Table(table.source, table.sheet, *table.next_header, table.options)
        yield from _Reader(table).read()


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
            yield from read_table(table)
        else:
            yield table.note()
            yield Problem(source=table.source, reason="a sheet with no report text", kind="set aside")


class _Reader:
    def __init__(self, table: Table) -> None:
        table.columns = table.columns_for(table.sample)
        self._table = table
        self._doubts = list(checks.settle_issuer(table))
        self._statuses = Statuses(table)

    def read(self) -> Iterator[Item]:
        table = self._table
        yield table.note()
        why_undated = table.styles["date"].why_unreadable(table.options.dates)
        if reason := table.why_missing() or checks.why_too_wide(table) or why_undated:
            yield Problem(source=table.source, reason=reason)
            return
        is_empty = True
        for item in self._reports():
            is_empty = False
            yield item
        if is_empty and not table.next_header:
            yield Problem(source=table.source, reason=NO_ROWS)
        for doubt in dict.fromkeys([*self._doubts, *checks.layout_doubts(table)]):
            yield Problem(source=table.source, reason=doubt, kind="doubt")

    def _reports(self) -> Iterator[Item]:
        table = self._table
        others: list[Problem] = []
        unread, ages = checks.UnreadColumns(table), checks.Ages(table)
        # A text may go on in the next column, so only the last can be cut short.
        lasts = [table.columns[role][-1] for role in PROSE if role in table.columns]
        cuts = [checks.CutTexts(table.names[at], at) for at in lasts]

        def records() -> Iterator[Record]:
            for above, (line, cells) in enumerate(table.records()):
                if isinstance(cells, str):
                    others.append(Problem(source=table.source, line=line, reason=cells))
                elif trailer := self._trailer(line, cells, above):
                    others.append(trailer)
                else:
                    unread.add(line, cells)
                    yield Record((line,), cells)

        for record in joined(records(), table.columns) if "line" in table.columns else records():
            for column in cuts:
                column.add(record)
            gap = "some of the report's numbered lines are missing" if record.is_partial else ""
            if any(column.cuts_off(record) for column in cuts):
                gap = "it stops in mid-sentence, at its column's greatest length"
            entry = self._entry(record)
            ages.add(entry, record.cells)
            yield with_gap(self._statuses.apply(entry, record.cells) or entry.admit(), gap)
        yield from others
        self._doubts += unread.doubts + [doubt for column in cuts for doubt in column.doubts]
        self._doubts += [*self._statuses.doubts.values(), *ages.doubts]

    def _trailer(self, line: int, cells: list[str], above: int) -> Problem | None:
        """A row such as "(12 rows affected)"."""
        source = self._table.source
        if not cells[0] or any(cells[2:]) or not (found := _TRAILER.fullmatch(" ".join(cells[:2]))):
            return None
        if (stated := int(found[1] or found[2])) > above:
            return Problem(source=source, line=line, reason=f"it counts {stated} rows, but has only {above}")
        return Problem(source=source, line=line, reason="a count of the rows", kind="set aside")

    def _entry(self, record: Record) -> Entry:
        table = self._table
        (line, *more_lines), cells, _ = record
        value = {role: cell(cells, table.columns, role) for role in table.columns if role not in PROSE}
        moment = self._moment(cells)
        names = [value.get(role, "") for role in ("family_name", "given_name")]
        version = _VERSION.fullmatch(value.get("version", ""))
        entry = Entry(
            source=table.source,
            line=line,
            more_lines=tuple(more_lines),
            patient=value["patient"],
            expects_a_number=self._has_record_numbers,
            aliases=tuple(self._aliases(cells)),
            id=value.get("id", ""),
            moment=moment,
            why_no_date="" if moment else why_unparsed(value["date"]),
            is_shifted=moment is not None and moment.year >= FIRST_SHIFTED_YEAR and self._is_shifted,
            exam=value.get("exam", ""),
            category=value.get("category", ""),
            version=int(version[1]) if version else 0,
            issued=with_offset(parse_date(issued := value.get("issued", ""), self._orders["issued"]), issued),
            issuer=value.get("issuer"),
            name=", ".join(names) if not any(map(is_placeholder, names)) else value.get("name") or names[0],
            birth_date=birth_date(value.get("birth_date", ""), self._orders["birth_date"], moment),
            sex=value.get("sex", ""),
            phone=value.get("phone", ""),
            clinician=value.get("clinician", ""),
            carried={name: cells[at].strip() for name, at in table.carried.items()},
        )
        try:
            entry.text = report_text(cells, table.columns, table.header)
        except UnreadableError as error:
            entry.why_no_text = str(error)
        return entry

    def _moment(self, cells: list[str]) -> datetime | None:
        """A report's own date settles whether Excel swapped its day and month."""
        table = self._table
        written = cell(cells, table.columns, "date")
        moment = parse_date(written, table.order)
        if not (table.sheet.is_excel and table.styles["date"].is_half_converted):
            return moment
        if not (moment and (meant := swapped(written))):
            return moment
        own = parse_date(header_field(EXAM_DATE, cell(cells, table.columns, "text")), table.order)
        for reading in (moment, meant):
            if own and own.date() == reading.date():
                return reading
        self._doubts.append(
            "Excel seems to have converted only the dates that it could read with day and month swapped; "
            "they were swapped back, so check them, or import the file that Excel opened"
        )
        return meant

    def _aliases(self, cells: list[str]) -> Iterator[Identifier]:
        for at in self._table.columns.get("alias", ()):
            number = cells[at].strip()
            number = re.sub(r"\D", "", number) if _SPACED_NUMBER.fullmatch(number) else number
            if any(map(str.isdigit, number)) and len(set(number)) > 1 and number not in "01234567890":
                yield Identifier(number=number, issuer=issuer_in(self._table.names[at]))

    @cached_property
    def _orders(self) -> dict[str, DateOrder | None]:
        return {role: style.order(self._table.order) for role, style in self._table.styles.items()}

    @cached_property
    def _has_record_numbers(self) -> bool:
        return checks.has_record_numbers(self._table)

    @cached_property
    def _is_shifted(self) -> bool:
        """Whether dates past 2100 are those of a de-identified set, rather than mistakes."""
        table = self._table
        names = set(map(plain_header, table.header))
        if "subjectid" in names and names & {"charttime", "chartdate", "studyid", "hadmid", "noteid"}:
            return True
        moments = (parse_date(cell(cells, table.columns, "date"), table.order) for cells in table.rows())
        if any(moment and moment.year < FIRST_SHIFTED_YEAR for moment in moments):
            return False
        self._doubts.append(
            f"all its dates are past {FIRST_SHIFTED_YEAR}; they are read as de-identified dates"
        )
        return True
