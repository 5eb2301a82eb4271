"""Where a table's header is, the role of each column, and how its dates are written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from radline.domain.documents import DateOrder, Note, TableLayout
from radline.domain.hashing import digest
from radline.readers.dates import DateStyle
from radline.readers.files import UnreadableError, printable
from radline.readers.items import ReadOptions
from radline.readers.tables.columns import (
    NO_COLUMN,
    PROSE,
    REQUIRED,
    ROLES,
    Columns,
    find_columns,
    named_columns,
    plain_header,
    positions,
)
from radline.readers.tables.sheets import Row, Sheet

_SAMPLED_ROWS, _PREVIEWED_ROWS, _PREVIEWED_CHARACTERS = 200, 5, 120
_LONGEST_HEADER = 60
_DATES = ("date", "issued", "birth_date")
_DATA = re.compile(r"\d{3}|\d[/.-]\d|^\d+$|\. |\.$|\n|^[^\W\d]+, [^\W\d]+$")
"""What a value may hold, and a header seldom does."""
_OF_A_REPORT = re.compile(
    r"\b(?:nodul|mass(?:es)?\b|lesion|opacit|effusion|consolidat|pneumo|atelecta|emphysem|lungs?\b|lobes?\b"
    r"|[RL][UML]L\b|\d+ ?[cm]m\b|cysts?\b|fractur|aneurysm|metasta|adenopath|recommend|findings:"
    r"|impression:|no acute"
    r"|(?:CT|biopsy|PET)\b.{0,30}\b(?:months?|advised))",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d{3}")
_SENTENCE = re.compile(r"\S\s+\S+\s+\S")


@dataclass
class Table:
    source: str
    sheet: Sheet
    header_line: int
    header: list[str]
    options: ReadOptions
    key: str = ""
    columns: Columns = field(default_factory=dict)
    next_header: tuple[int, list[str]] | None = None
    """Where another export starts in the same sheet. It is known once the rows have been read."""

    def __post_init__(self) -> None:
        self.key = self.key or digest(*filter(None, map(plain_header, self.header)))
        self.columns = self.columns_for([])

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
                (is_wide and len(value.split()) > 7) or (is_report_prose(value) and (is_wide or "." in value))
                for value in cells
            )

        if "text" in self.columns:
            return any(True for _ in self.rows())
        return any(isinstance(cells, str) or is_like_a_report(cells) for _, cells in self.sheet.rows())

    def note(self) -> Note:
        roles = dict.fromkeys(self.carried.values(), "carry")
        roles |= {at: role for role, places in reversed(self.columns.items()) for at in places}
        is_open = self.styles["date"].has_ambiguous and not self.order
        layout = TableLayout(
            key=self.key,
            header=tuple(self.names),
            columns={self.names[at]: role for at, role in sorted(roles.items())},
            missing=tuple(self.missing),
            dates="ambiguous"
            if is_open
            else (self.styles["date"].is_numeric and self.order) or "unambiguous",
            rows=tuple(
                tuple(
                    printable(" ".join(value[:_PREVIEWED_CHARACTERS].split()))
                    for value in row[: len(self.header)]
                )
                for row in self.sample[:_PREVIEWED_ROWS]
            ),
        )
        used = [f"{role}={self.names[at]}" for role, places in self.columns.items() for at in places]
        text = f"{self.sheet.label}; columns {', '.join(used) or 'not recognised'}; dates {layout.dates}"
        return Note(source=self.source, text=printable(text), table=layout)

    def why_missing(self) -> str:
        if not (missing := self.missing):
            return ""
        listed = f"its headers are {', '.join(filter(None, self.names))}"
        found = listed if self.header_line >= 0 else "it has no row of headers"
        advice = f"say which is which (--column {missing[0]}=HEADER)"
        return f"it has no {' or '.join(missing)} column; {found}; {advice}"

    def columns_for(self, rows: list[list[str]]) -> Columns:
        """Those that a person confirmed, or else those that the header and these rows suggest."""
        confirmed = self.options.mappings.get(self.key)
        if confirmed is None:
            return find_columns(self.header, self.options.columns, rows)
        columns: Columns = {}
        for name, role in confirmed.items():
            if role in ROLES and (places := positions(self.names, name)):
                several = sorted({*columns.get(role, ()), *places})
                columns[role] = several if role in (*PROSE, "exam", "alias") else several[:1]
        if "text" not in columns and "impression" in columns:
            columns["text"] = columns.pop("impression")
        return columns | named_columns(self.header, self.options.columns)

    @cached_property
    def names(self) -> list[str]:
        return [printable(" ".join(name.split())) for name in self.header]

    @cached_property
    def carried(self) -> dict[str, int]:
        confirmed = [
            name for name, role in self.options.mappings.get(self.key, {}).items() if role == "carry"
        ]
        found = (positions(self.names, name) for name in (*self.options.carry, *confirmed))
        return {self.names[places[0]]: places[0] for places in found if places}

    def records(self) -> Iterator[Row]:
        return self.sheet._replace(rows=self._until_next_header).records(self.header_line, self.header)

    def rows(self) -> Iterator[list[str]]:
        return (cells for _, cells in self.records() if isinstance(cells, list))

    def _until_next_header(self) -> Iterator[Row]:
        """Exports that were joined into one file each bring a header, and their columns may differ."""
        for line, cells in self.sheet.rows():
            if line <= self.header_line or isinstance(cells, str) or not self._is_a_header(cells):
                yield line, cells
            elif _spelling(cells) != _spelling(self.header):
                self.next_header = line, cells
                return

    def _is_a_header(self, cells: list[str]) -> bool:
        if max(map(len, cells), default=0) > 2 * _LONGEST_HEADER or any(map(_NUMBER.search, cells)):
            return False
        return len(find_columns(cells, self.options.columns).keys() & REQUIRED) > 1

    @cached_property
    def sample(self) -> list[list[str]]:
        return list(islice(self.rows(), _SAMPLED_ROWS))

    @cached_property
    def styles(self) -> dict[str, DateStyle]:
        styles = {role: DateStyle() for role in _DATES}
        dated = [(styles[role], self.columns[role][0]) for role in _DATES if role in self.columns]
        for cells in self.rows() if dated else ():
            for style, at in dated:
                style.add(cells[at].strip())
        return styles

    @cached_property
    def order(self) -> DateOrder | None:
        return self.options.dates or self.styles["date"].order()

    def is_guessed(self, role: str) -> bool:
        return (
            role in self.columns
            and role not in self.options.columns
            and self.key not in self.options.mappings
        )


def _spelling(header: list[str]) -> str:
    return ",".join(map(plain_header, header)).rstrip(",")


def is_report_prose(value: str) -> bool:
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
