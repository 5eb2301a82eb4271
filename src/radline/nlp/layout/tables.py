"""Reads tables of lesions: a record for each row, with each cell under its column's heading."""

import datetime
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from heapq import merge
from typing import NamedTuple

from radline.nlp.layout.forms import (
    BARE_SIZE,
    LONGEST_LINE,
    NUMBERED,
    TIME_POINT,
    TIMES,
    UNIT,
    Field,
    Record,
    find_forms,
    roles_of,
)
from radline.nlp.text.quantities import MONTH, month_number
from radline.nlp.text.tags import WHERE, tag
from radline.nlp.words.lexicon import is_a
from radline.nlp.words.patterns import whole_words

_SEPARATORS = [re.compile(mark) for mark in (r"\|", r"\t", r"\s?\.{3,}\s?", " / ", r"\s{2,}")]
_BAR, _TAB, _DOTS, _SLASH, _GAP = _SEPARATORS
_UNDER_A_HEADER = [re.compile(mark) for mark in (";", ",", r" (?!\()")]
"""Prose has these too, so they part cells only where every cell of the header is a known heading."""
_LAST_SIZES = re.compile(r"(?<!x) (?=(?:\d[\d.]{0,4}(?: ?x ?[\d.]{1,5}){0,2}(?: ?[cm]m)?(?: |$)){1,6}$)")
_NAMES_A_LESION = re.compile(NUMBERED, re.IGNORECASE)
_TARGET = whole_words("forms", "target")
_ROW_NUMBER = re.compile(r"(?:#|N?TL?)?\d{1,2}[.)]?")
_DATE = re.compile(
    rf"\b(?:(?P<month>{MONTH})\W{{1,2}}(?:\d\d?,? )?)?"
    r"(?P<numbers>\d{1,4}(?:[/.-]\d{1,4}){1,2}|\d{4})\b",
    re.IGNORECASE,
)
_EITHER_ORDER = re.compile(r"(?<![\d/.-])([0-3]?\d)[/.-](\d\d?)[/.-]\d")
_MIN_COLUMNS, _LONGEST_HEADER, _MOST_FIELDS = 3, 80, 12
_NOT_THE_SIZE = frozenset({"minor", "solid", "mean", "image", "other"})


class _Cell(NamedTuple):
    text: str
    start: int
    end: int
    column: int
    """Where it starts in its line."""


@dataclass(slots=True)
class _Header:
    cells: list[_Cell]
    separator: re.Pattern[str]
    unit: str
    is_new: bool = True
    """No row has come yet."""


def find_records(text: str) -> Iterator[Record]:
    """A report's forms and rows in order. Where a line could be either, it is a form."""
    lines = list(re.finditer(r"^[^\n]*", text, re.MULTILINE))
    taken = 0
    forms = list(find_forms(lines))
    ends = [form.end for form in forms]
    free = [
        line
        for line in lines
        if (at := bisect_left(ends, line.start())) == len(ends) or forms[at].start >= line.end()
    ]
    for record in merge(forms, _rows(text, free), key=lambda record: record.start):
        if record.start >= taken or _NAMES_A_LESION.match(text, record.start):
            taken = record.end
            yield record


def _rows(text: str, lines: list[re.Match[str]]) -> Iterator[Record]:
    header: _Header | None = None
    for at, line in enumerate(lines):
        if len(line[0]) >= LONGEST_LINE or not re.search(r"\w", line[0]):
            continue
        separator = _separator(line[0], header)
        cells = _cells(line, separator) if separator else []
        if not separator or len(cells) < 2:
            header = None if header and header.separator in _UNDER_A_HEADER else header
        elif all(_NAMES_A_LESION.fullmatch(cell.text) for cell in cells[1:]):
            yield from _columns(cells, lines[at + 1 : at + _MOST_FIELDS], separator)
        elif _is_a_header(text, cells, header):
            above = lines[at - 1][0][-LONGEST_LINE:] if at else ""
            header = _header(cells, separator, f"{above} {line[0]}", header)
        elif _is_a_row(cells, separator, header):
            if header and header.is_new and _is_known(header.cells):
                first, last = header.cells[0], header.cells[-1]
                yield Record(first.start, last.end, [_field("", first)], is_header=True)
            yield _row(cells, separator, header)
            if header:
                header.is_new = False


def _separator(line: str, header: _Header | None) -> re.Pattern[str] | None:
    line = line.strip()
    for separator in _SEPARATORS:
        if separator.search(line) and (separator is not _SLASH or line.count(" / ") > 1):
            return separator
    if header and header.separator in _UNDER_A_HEADER:
        return _LAST_SIZES if header.separator is _UNDER_A_HEADER[-1] else header.separator
    if len(line) > _LONGEST_HEADER or line[-1] in ".:" or ":" in line:
        return None
    for separator in _UNDER_A_HEADER:
        keys = separator.split(line)
        if len(keys) >= _MIN_COLUMNS and _is_a_heading(keys[-1]) and all(map(_is_a_heading, keys[1:])):
            return separator
    return None


def _is_a_heading(words: str) -> bool:
    """Whether each of its words is one that heads a column."""
    return words.strip()[:1].isupper() and all(map(roles_of, re.findall(r"\w+", words)))


def _cells(line: re.Match[str], separator: re.Pattern[str]) -> list[_Cell]:
    """Bars and tabs keep an empty cell's place."""
    edges = [0, *(at for found in separator.finditer(line[0]) for at in found.span()), len(line[0])]
    cells = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        words = line[0][start:end]
        start += len(words) - len(words.lstrip())
        cells.append(
            _Cell(words.strip(), line.start() + start, line.start() + start + len(words.strip()), start)
        )
    if separator is _BAR:
        return cells[line[0].lstrip().startswith("|") : -1 if line[0].rstrip().endswith("|") else None]
    return cells if separator is _TAB else [cell for cell in cells if cell.text]


def _is_known(cells: list[_Cell]) -> bool:
    return 2 * sum(bool(roles_of(cell.text)) for cell in cells[1:]) >= len(cells) - 1


def _is_a_header(text: str, cells: list[_Cell], header: _Header | None) -> bool:
    numbers = [cell.text for cell in cells[1:] if BARE_SIZE.fullmatch(cell.text)]
    if (header and numbers) or any("x" in number for number in numbers):
        return False
    said = tag(text, cells[0].start, cells[-1].end)
    rest = said.within(cells[1].start, cells[-1].end)  # a header may begin "Liver lesion"
    rest = rest.without(t for t in rest if t.text in ("lesion", "lesions") or TIME_POINT.match(text, t.start))
    if said.has("size") or rest.among(*WHERE, "organ", "finding"):
        return False
    if len(cells) < _MIN_COLUMNS or said.within(0, cells[0].end).among(*WHERE, "organ"):
        return all(roles_of(cell.text) & {"size", "short", *TIMES} for cell in cells[1:])
    return True


def _header(cells: list[_Cell], separator: re.Pattern[str], words: str, above: _Header | None) -> _Header:
    unit = (UNIT.findall(words) or ["mm"])[-1].lower()
    if above and above.is_new and _is_known(above.cells) and len(cells) < len(above.cells):
        for cell in cells:  # its second line
            at = _nearest(cell, above.cells)
            above.cells[at] = above.cells[at]._replace(text=f"{above.cells[at].text} {cell.text}")
        above.cells[-1] = above.cells[-1]._replace(end=cells[-1].end)
        return above
    return _Header(cells, separator, unit)


def _nearest(cell: _Cell, header: list[_Cell]) -> int:
    return min(range(len(header)), key=lambda at: abs(header[at].column - cell.column))


def _is_a_row(cells: list[_Cell], separator: re.Pattern[str], header: _Header | None) -> bool:
    is_plain = separator is _LAST_SIZES or separator in _UNDER_A_HEADER
    if is_plain or sum(bool(cell.text) for cell in cells) < _MIN_COLUMNS:
        has_a_size = any(BARE_SIZE.fullmatch(cell.text) or UNIT.search(cell.text) for cell in cells[1:])
        return bool(header and has_a_size and _is_known(header.cells) and _is_of(header, separator, cells))
    is_prose = separator is not _BAR and any(cell.text.endswith(".") for cell in cells[:-1])
    return not is_prose and (header is not None or separator not in (_SLASH, _DOTS))


def _is_of(header: _Header, separator: re.Pattern[str], cells: list[_Cell]) -> bool:
    return separator in (header.separator, _LAST_SIZES) and not cells[0].text.endswith((".", ":"))


def _row(cells: list[_Cell], separator: re.Pattern[str], header: _Header | None) -> Record:
    headings = header.cells if header else []
    keys = [""] * len(cells)
    if len(headings) == len(cells):
        keys = [heading.text for heading in headings]
    elif headings and len(headings) < len(cells) and _lacks_its_first(headings, cells):
        keys[-len(headings) :] = [heading.text for heading in headings]
    elif len(headings) > len(cells) and separator is _LAST_SIZES:
        keys[1:] = [heading.text for heading in headings[1 - len(cells) :]]
    elif headings and separator is _GAP and _is_known(headings):
        columns = [_nearest(cell, headings) for cell in cells]
        keys = [headings[at].text for at in columns] if len(set(columns)) == len(columns) else keys
    titles = [heading.text for heading in headings]
    plain = [_field(key, cell) for key, cell in zip(keys, cells, strict=True) if cell.text]
    orders = _date_orders(titles)
    readings = []
    for is_day_first in orders:
        roles = _column_roles(titles, is_day_first)
        readings.append([replace(field, roles=roles.get(field.key, field.roles)) for field in plain])
    record = Record(plain[0].start, plain[-1].end, readings[0], header.unit if header else "mm")
    if readings[0] != readings[-1]:
        record.readings = tuple(zip((_newest(titles, order) for order in orders), readings, strict=True))
    return record


def _date_orders(keys: list[str]) -> list[bool]:
    """Whether the day comes first. Both, where no column shows which."""
    dates = [found for key in keys if (found := _EITHER_ORDER.search(key))]
    if any(int(found[1]) > 12 for found in dates):
        return [True]
    return [False, True] if dates and all(int(found[2]) <= 12 for found in dates) else [False]


def _newest(keys: list[str], is_day_first: bool) -> datetime.date:
    year, month, day = max(one for one in _dates(keys, is_day_first).values() if len(one) == 3)
    try:
        return datetime.date(2000 + year, month, day)
    except ValueError:
        return datetime.date.min


def _lacks_its_first(headings: list[_Cell], cells: list[_Cell]) -> bool:
    """Nothing heads the rows' numbers, or their names."""
    is_numbered = len(headings) == len(cells) - 1 and _ROW_NUMBER.fullmatch(cells[0].text)
    return bool(is_numbered) or all(roles_of(heading.text) & TIMES for heading in headings)


def _field(key: str, cell: _Cell) -> Field:
    return Field(key, cell.start, cell.end, roles_of(key))


def _column_roles(keys: list[str], is_day_first: bool) -> dict[str, frozenset[str]]:
    """The newest column of sizes is current, the next is previous, and older ones are passed over."""
    roles = {key: roles_of(key) for key in keys}
    if any(own & {"previous", "baseline"} for own in roles.values()):  # "Old | New"
        roles = {
            key: frozenset({"now"}) if is_a(key.lower(), "bare-new") else own for key, own in roles.items()
        }
    sizes = [key for key in keys if roles[key] & {"size", *TIMES} and not roles[key] & _NOT_THE_SIZE]
    names = [
        key for key in keys[:1] if not roles[key] & TIMES and (tag(key).has("finding") or _TARGET.match(key))
    ]
    sizes = [key for key in sizes if key not in names]  # "Lesions (cm)"
    long = [key for key in sizes if "short" not in roles[key]]
    if not any("size" in roles[key] for key in long):
        long = sizes  # of nodes, only the short axis may be given
    if len(long) > 1 and not any(roles[key] & TIMES for key in long):
        return {}
    dates = _dates(long, is_day_first)
    newest_first = sorted(long, key=lambda key: (_recency(roles[key]), dates[key]))[::-1]
    settled = [frozenset({"size"}), frozenset({"size", "previous"})]
    return {
        key: settled[at] if at < len(settled) else frozenset({"minor"}) for at, key in enumerate(newest_first)
    }


def _recency(roles: frozenset[str]) -> int:
    order = ("baseline", "previous", "dated", "size", "now")
    stated = [role for role in ("baseline", "previous", "now", "dated") if role in roles]
    return order.index(stated[0] if stated else "size")


def _dates(keys: list[str], is_day_first: bool) -> dict[str, tuple[int, ...]]:
    """Year first, so that they sort."""
    found = {key: _DATE.search(key) for key in keys}
    parts = {
        key: [int(n) for n in re.findall(r"\d+", date["numbers"])] if date else []
        for key, date in found.items()
    }
    dates: dict[str, tuple[int, ...]] = {}
    for key, numbers in parts.items():
        if (date := found[key]) and date["month"]:
            numbers = [numbers[-1], month_number(date["month"])]
        elif numbers and numbers[0] <= 31:
            numbers = numbers[::-1] if is_day_first else [numbers[-1], *numbers[:-1]]
        if not numbers and (counted := TIME_POINT.search(key)):
            numbers = [int(counted[1])]
        dates[key] = (numbers[0] % 2000, *numbers[1:]) if numbers else ()
    return dates


def _columns(header: list[_Cell], below: list[re.Match[str]], separator: re.Pattern[str]) -> list[Record]:
    """A table on its side has a column for each lesion, and a row for each field."""
    lesions = [cell for cell in header if _NAMES_A_LESION.fullmatch(cell.text)]
    records = [Record(cell.start, cell.end, [_field("", cell)]) for cell in lesions]
    for line in below:
        key, *values = _cells(line, separator) or [_Cell("", 0, 0, 0)]
        if line[0].strip() and not re.search(r"\w", line[0]):
            continue
        if len(values) != len(records) or not roles_of(key.text):
            break
        for record, value in zip(records, values, strict=True):
            record.fields.append(_field(key.text, value))
            record.end = value.end
    return [record for record in records if record.fields[1:]]
