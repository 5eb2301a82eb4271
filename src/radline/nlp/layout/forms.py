"""Reads lesions that a report gives as a form ("Size: 5 mm") or as a row of a table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from radline.nlp.syntax.negation import denied, settle_negated_trends
from radline.nlp.text.sentences import MAX_SENTENCE
from radline.nlp.text.tags import WHERE, Tag, Tags, tag
from radline.nlp.words.lexicon import is_a, vocabulary
from radline.nlp.words.schema import Kind

_KEY = re.compile(r"(?:^[\s*•-]{0,12}|[;,.|:]\s{1,4}|\s{2})([A-Za-z][A-Za-z /()#-]{1,34}):(?!\d)")
_LEAD = re.compile(r"(?:\s{0,8}(?:nodule|lesion|mass|finding) ?#?\d{1,2})?", re.IGNORECASE)
_CELL = re.compile(r"[^\s|](?:[^\s|]| (?![\s|]))*+")
_BARRED_CELL = re.compile(r"[^\s|](?:[^|]*[^\s|])?")
_SLASHED_CELL = re.compile(r"[^\s/](?:(?! / ).)*")
_UNIT = re.compile(r"\b[cm]m\b", re.IGNORECASE)
_BARE_SIZE = re.compile(r"\d{1,3}(?:\.\d)?(?:\s?x\s?\d{1,3}(?:\.\d)?){0,2}")
_CUES_OF_ROLES: dict[str, Kind] = {"previous": "time", "solid": "part", "mean": "part"}
"""The kind of tag that a sentence would have where a form has a key."""
_LONGEST_LINE = 250
_MIN_COLUMNS = 3


@dataclass(slots=True)
class Field:
    key: str
    start: int
    end: int


@dataclass(slots=True)
class Record:
    start: int
    end: int
    fields: list[Field]
    unit: str = "mm"
    """Of a size that has none, where its key gives none either."""


def find_records(text: str) -> Iterator[Record]:
    form: Record | None = None
    header: list[str] = []
    above, unit = "", "mm"
    lines = list(re.finditer(r"^[^\n]*", text, re.MULTILINE))
    for line, below in zip(lines, [*lines[1:], None], strict=True):
        is_short = len(line[0]) < _LONGEST_LINE
        fields = _form_fields(line, form is not None or _opens_form(line, below)) if is_short else []
        is_repeat = form is not None and bool(fields) and any(f.key == fields[0].key for f in form.fields)
        if form and (is_repeat or not fields or form.end - form.start > MAX_SENTENCE):
            yield form
            form = None
        if fields:
            form = form or Record(line.end() - len(line[0].lstrip(" \t*•-")), 0, [])
            form.fields += fields
            form.end = line.start() + len(line[0].rstrip(" \t."))
        elif is_short and len(cells := _cells(text, line)) >= _MIN_COLUMNS:
            is_measured = len(header) == len(cells) and any(_BARE_SIZE.fullmatch(c[0]) for c in cells[1:])
            said = tag(text, *line.span())  # a header may begin "Lesion"
            if not (
                is_measured
                or said.among(*WHERE, "organ", "size")
                or said.within(cells[1].start(), line.end()).has("finding")
            ):
                if re.search(r"\w", line[0]):
                    header = [cell[0] for cell in cells]
                    unit = (_UNIT.findall(f"{above} {line[0]}") or ["mm"])[-1].lower()
            elif not any(cell[0].endswith(".") for cell in cells[:-1]) and (header or " / " not in line[0]):
                keys = header if len(header) == len(cells) else [""] * len(cells)
                row = [Field(key, *cell.span()) for key, cell in zip(keys, cells, strict=True)]
                yield Record(cells[0].start(), cells[-1].end(), row, unit)
        above = line[0][-_LONGEST_LINE:]
    if form:
        yield form


def _cells(text: str, line: re.Match[str]) -> list[re.Match[str]]:
    is_slashed = line[0].count(" / ") >= _MIN_COLUMNS - 1
    cell = _BARRED_CELL if "|" in line[0] else _SLASHED_CELL if is_slashed else _CELL
    return list(cell.finditer(text, *line.span()))


def _opens_form(line: re.Match[str], below: re.Match[str] | None) -> bool:
    """ "Description:" is a field when other fields follow it."""
    return (
        is_a(line[0].lstrip().lower(), "description-key")
        and below is not None
        and bool(_form_fields(below, False))
    )


def _form_fields(line: re.Match[str], in_form: bool) -> list[Field]:
    keys = [
        key for key in _KEY.finditer(line[0][:_LONGEST_LINE]) if _is_field(key[1], in_form or key.start() > 0)
    ]
    if not keys or (len(keys) < _MIN_COLUMNS and not _LEAD.fullmatch(line[0], 0, keys[0].start())):
        return []
    ends = [key.start() for key in keys[1:]] + [len(line[0])]
    fields = [
        Field(key[1], line.start() + key.end(), line.start() + end)
        for key, end in zip(keys, ends, strict=True)
    ]
    is_titled = not _LEAD.fullmatch(line[0], 0, keys[0].start())  # "Observation 1: segment 5. Size: ..."
    return [Field("", line.start(), line.start() + keys[0].start()), *fields] if is_titled else fields


def _roles(key: str) -> set[str]:
    """A header's "prior" or "image" may be the start of a longer heading, so words count one by one too."""
    tags = [t for part in (key, *key.split()) for t in tag(part, words=vocabulary("headings"))]
    return {t.value for t in tags if t.kind == "field"} | {"now" for t in tags if t.kind == "date"}


def _is_field(key: str, in_form: bool) -> bool:
    roles, subject = _roles(key), tag(key)
    if subject.among("organ", "chest", "side", "level") or subject.has("trend", "new"):
        return False
    if subject.has("finding") and "ambiguous" not in roles and not is_a(key.lower(), "attribute-key"):
        return False
    if "setup" in roles and "size" not in roles:
        return False
    return bool(roles - (set() if in_form else {"ambiguous", "previous", "now", "image"}))


def record_tags(text: str, record: Record) -> Tags:
    """The record's tags, as a sentence with the same meaning would have them."""
    keyed = [(field, _roles(field.key)) for field in record.fields]
    tags, sized = Tags(), []
    for field, roles in keyed:
        found = settle_negated_trends(_field_tags(text, field, roles, record.unit))
        found = found.without(denied(found))
        if "minor" in roles or text.startswith(("Min ", "Short "), field.start):
            continue
        if found.has("size") and not roles & {"solid", "mean", "previous"} and not found.has("part"):
            sized.append(len(tags))
        for role, kind in _CUES_OF_ROLES.items():
            if role in roles and found.has("size"):
                found.insert(0, Tag(kind, role, role, field.start, field.start, -1, -1))
        tags += found.apart_from(tags)
    if len(sized) > 1 and not any("previous" in roles for _, roles in keyed):
        # Columns of sizes run from oldest to newest.
        last = next(t for t in tags[sized[-1] :] if t.kind == "size")
        tags.insert(
            sized[-1], Tag("time", "now", "now", last.start, last.start, last.first - 1, last.first - 1)
        )
    return tags


def _field_tags(text: str, field: Field, roles: set[str], unit: str) -> Tags:
    value = text[field.start : field.end].strip(" \t.;,")
    if "image" in roles and value.isdecimal():
        return Tags([Tag("image", value, value, field.start, field.end, 0, 0)])
    stated = _UNIT.search(field.key)
    if (stated or roles & {"size", "previous", "now", "solid"}) and _BARE_SIZE.fullmatch(value):
        size = f"{value} {stated[0].lower() if stated else unit}"
        return Tags([Tag("size", size, size, field.start, field.end, 0, 0)])
    if is_a(field.key.lower(), "change-key") and is_a(value.lower(), "bare-denial"):
        return Tags([Tag("trend", "stable", value, field.start, field.end, 0, 0)])
    tags = tag(text, field.start, field.end)
    if "lobe" in roles and tags.has("level") and not tags.has("unit"):
        after = tags.of("level")[-1].last + 1
        tags.insert(
            tags.index(tags.of("level")[-1]) + 1,
            Tag("unit", "lobe", "lobe", field.end, field.end, after, after),
        )
    return tags
