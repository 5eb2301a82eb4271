"""Reads lesions that a report gives as a form ("Size: 5 mm"), and the fields of any record."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache

from radline.nlp.syntax.negated_trends import settle_negated_trends
from radline.nlp.syntax.negation import denied
from radline.nlp.text.quantities import MONTH, lengths_mm
from radline.nlp.text.sentences import MAX_SENTENCE
from radline.nlp.text.tags import Tag, Tags, tag
from radline.nlp.words.lexicon import Meaning, is_a, vocabulary
from radline.nlp.words.patterns import one_of, whole_words

NUMBERED = rf"{one_of('forms', 'numbered')} ?#?\d{{1,2}}"
"""As in "Nodule 2"."""
_KEY = re.compile(r"(?:^[\s*•-]{0,12}|[;,.|:]\s{1,4}|\s{2})([A-Za-z][A-Za-z /()#-]{1,34}):(?!\d)")
_LEAD = re.compile(rf"(?:\s{{0,8}}{NUMBERED})?", re.IGNORECASE)
UNIT = re.compile(r"\b[cm]m\b", re.IGNORECASE)
BARE_SIZE = re.compile(r"\d{1,3}(?:\.\d)?(?:\s?x\s?\d{1,3}(?:\.\d)?){0,2}")
_LESSER_AXIS = re.compile(rf"{one_of('forms', 'lesser-axis')} ")
TIME_POINT = re.compile(rf"\b{one_of('forms', 'time-point')} ?#?(\d{{1,3}})(?![\d/.-])", re.IGNORECASE)
"""As in "Week 12"."""
_MONTH = re.compile(MONTH, re.IGNORECASE)
_TIMED_SIZE = re.compile(r"\s{0,3}[\d.x ]{1,16}[cm]m\b")
_TOTAL = whole_words("forms", "total")
_NO_LENGTH = re.compile(one_of("forms", "no-length"), re.IGNORECASE)
_CUES_OF_ROLES: dict[str, Meaning] = {
    "baseline": ("time", "previous"),
    "previous": ("time", "previous"),
    "solid": ("part", "solid"),
    "mean": ("part", "mean"),
}
"""The tag that a sentence would have where a form has a key."""
TIMES = frozenset({"baseline", "previous", "dated", "now"})
LONGEST_LINE = 250
_MIN_FIELDS = 3
_SIGNED_DAYS = 7
"""A report may be dated so long after its exam."""


@dataclass(slots=True)
class Field:
    key: str
    start: int
    end: int
    roles: frozenset[str]
    """What its key says that it holds, as `[field]` in words/headings.toml names it."""


@dataclass(slots=True)
class Record:
    start: int
    end: int
    fields: list[Field]
    unit: str = "mm"
    """Of a size that has none, where its key gives none either."""
    is_header: bool = False
    readings: tuple[tuple[date, list[Field]], ...] = ()
    """Where its columns sort otherwise with the day first: the newest date and the fields, read each way."""

    def on(self, day: date) -> "Record":
        """Settles the order of its dates, if just one order has a column for the exam of that day."""
        fitting = [fields for newest, fields in self.readings if 0 <= (day - newest).days <= _SIGNED_DAYS]
        return replace(self, fields=fitting[0], readings=()) if len(fitting) == 1 else self


def find_forms(lines: list[re.Match[str]]) -> Iterator[Record]:
    form: Record | None = None
    for line, below in zip(lines, [*lines[1:], None], strict=True):
        may_be_one = ":" in line[0] and len(line[0]) < LONGEST_LINE
        fields = _form_fields(line, form is not None or _opens_form(line, below)) if may_be_one else []
        is_repeat = form is not None and bool(fields) and any(f.key == fields[0].key for f in form.fields)
        if form and (is_repeat or not fields or form.end - form.start > MAX_SENTENCE):
            yield form
            form = None
        if fields:
            form = form or Record(line.end() - len(line[0].lstrip(" \t*•-")), 0, [])
            form.fields += fields
            form.end = line.start() + len(line[0].rstrip(" \t."))
    if form:
        yield form


def _opens_form(line: re.Match[str], below: re.Match[str] | None) -> bool:
    """ "Description:" is a field when other fields follow it."""
    return (
        is_a(line[0].lstrip().lower(), "description-key")
        and below is not None
        and bool(_form_fields(below, False))
    )


def _form_fields(line: re.Match[str], in_form: bool) -> list[Field]:
    keys = [
        key
        for key in _KEY.finditer(line[0][:LONGEST_LINE])
        if _is_field(key[1], in_form or key.start() > 0 or _dates_a_size(key))
    ]
    is_a_form = len(keys) >= _MIN_FIELDS or (len(keys) > 1 and all(map(_dates_a_size, keys)))
    if not keys or not (is_a_form or _LEAD.fullmatch(line[0], 0, keys[0].start())):
        return []
    ends = [key.start() for key in keys[1:]] + [len(line[0])]
    fields = [
        Field(key[1], line.start() + key.end(), line.start() + end, roles_of(key[1]))
        for key, end in zip(keys, ends, strict=True)
    ]
    is_titled = not _LEAD.fullmatch(line[0], 0, keys[0].start())  # "Observation 1: segment 5. Size: ..."
    return (
        [Field("", line.start(), line.start() + keys[0].start(), frozenset()), *fields]
        if is_titled
        else fields
    )


def _dates_a_size(key: re.Match[str]) -> bool:
    """As "Baseline: 42 mm" does."""
    return bool(roles_of(key[1]) & TIMES and _TIMED_SIZE.match(key.string, key.end()))


@lru_cache(maxsize=4096)
def roles_of(key: str) -> frozenset[str]:
    """A header's "prior" or "image" may be the start of a longer heading, so words count one by one too."""
    tags = [t for part in (key, *key.split()) for t in tag(part, words=vocabulary("headings"))]
    roles = {"dated" if t.kind == "date" else t.value for t in tags if t.kind in ("field", "date")}
    return frozenset(
        roles - {"now"} | {"dated"} if TIME_POINT.search(key) or _MONTH.fullmatch(key) else roles
    )


def _is_field(key: str, in_form: bool) -> bool:
    roles, subject = roles_of(key), tag(key)
    if subject.among("organ", "chest", "side", "level") or subject.has("trend", "new"):
        return False
    if subject.has("finding") and "ambiguous" not in roles and not is_a(key.lower(), "attribute-key"):
        return False
    if "setup" in roles and "size" not in roles:
        return False
    return bool(roles - (set() if in_form else {"ambiguous", "image", *TIMES}))


def record_tags(text: str, record: Record) -> Tags:
    """The record's tags, as a sentence with the same meaning would have them."""
    tags = Tags()
    sized: list[int] = []
    if _TOTAL.match(text, record.start):
        return tags
    for field in record.fields:
        found = settle_negated_trends(_field_tags(text, field, record.unit))
        found = found.without(denied(found))
        if "short" in field.roles and sized and found.has("size"):
            _add_axis(tags[sized[-1] :], found)
        if field.roles & {"minor", "short"} or _LESSER_AXIS.match(text, field.start):
            continue
        if found.has("size") and field.roles.isdisjoint(_CUES_OF_ROLES) and not found.has("part"):
            sized.append(len(tags))
        for role, (kind, value) in _CUES_OF_ROLES.items():
            if role in field.roles and found.has("size"):
                found.insert(0, Tag(kind, value, value, field.start, field.start, -1, -1))
        tags += found.apart_from(tags)
    if len(sized) > 1 and not any(field.roles & {"previous", "baseline"} for field in record.fields):
        # Columns of sizes run from oldest to newest.
        last = next(t for t in tags[sized[-1] :] if t.kind == "size")
        tags.insert(
            sized[-1], Tag("time", "now", "now", last.start, last.start, last.first - 1, last.first - 1)
        )
    return tags


def _add_axis(long: list[Tag], short: Tags) -> None:
    size, other = Tags(long).of("size")[0], short.of("size")[0]
    if len(lengths_mm(size.value)) == 1 and lengths_mm(other.value) <= lengths_mm(size.value):
        size.value = f"{size.value} x {other.value}"


def _field_tags(text: str, field: Field, unit: str) -> Tags:
    value, roles = text[field.start : field.end].strip(" \t.;,"), field.roles
    if "image" in roles and value.isdecimal():
        return Tags([Tag("image", value, value, field.start, field.end, 0, 0)])
    stated = UNIT.search(field.key)
    is_a_length = stated or (roles & {"size", "solid", *TIMES} and not _NO_LENGTH.search(field.key))
    if is_a_length and BARE_SIZE.fullmatch(value):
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
