"""Reads a document that is no table: its text, the reports in it, and what their headers say."""

import re
from itertools import pairwise
from typing import NamedTuple

from radline.nlp.layout import header_fields as fields
from radline.nlp.layout.exams import covers_chest, modality
from radline.nlp.layout.header_fields import header_field, patient_name
from radline.nlp.text.tags import tag
from radline.nlp.words.patterns import phrases
from radline.readers.attachments import attachment_text, pdf_text
from radline.readers.cleaning import as_written
from radline.readers.dates import parse_date
from radline.readers.files import Source, UnreadableError, decode
from radline.readers.items import usable_id
from radline.readers.pages import join_pages

_PLAIN = (".txt", ".text", ".md")
MARKUP_SUFFIXES = (".html", ".htm", ".xhtml")
TEXT_SUFFIXES = (*_PLAIN, *MARKUP_SUFFIXES, ".pdf", ".docx", ".rtf", ".doc")

_FIELD = phrases("texts", "field", package=__package__)
_OF_ANOTHER_EXAM = phrases("texts", "another-exam", package=__package__)
_BODY_HEADING = phrases("texts", "body-heading", package=__package__)
_NORMAL = phrases("texts", "normal", package=__package__)
_RULE = re.compile(r"\s*([-=_*#~])\1{2,}|\f")


class Written(NamedTuple):
    """One report of a file."""

    text: str
    line: int | None
    """Where it starts, if the file has several."""
    number: str
    """The record number that it states."""

    @property
    def national_number(self) -> str:
        return header_field(fields.NATIONAL_NUMBER, self.text).replace(" ", "")


def reports_in(source: Source) -> list[Written]:
    data = source.read()
    if source.suffix in _PLAIN:
        text = decode(data)
    elif source.suffix == ".pdf":
        text = pdf_text(data)
    else:
        text = attachment_text(data, "text/html" if source.suffix in MARKUP_SUFFIXES else "")
    lines = re.sub(r"\r\n?", "\n", as_written(text)).split("\n")
    if not any(map(str.strip, lines)):
        raise UnreadableError("it is empty")
    starts = _starts(lines)
    if len(starts) == 1:
        return [Written(text := _joined(lines), None, _number(text))]
    texts = [_joined(lines[start:end]).strip() for start, end in pairwise([*starts, len(lines)])]
    # One patient's printout gives the number once, at its head.
    is_one_patients = not any(_number(text) or patient_name(text) for text in texts[1:])
    return [
        Written(text, start + 1, _number(texts[0] if is_one_patients else text))
        for start, text in zip(starts, texts, strict=True)
    ]


def _joined(lines: list[str]) -> str:
    return join_pages("\n".join(lines).split("\f"), "\f")


def _number(text: str) -> str:
    """Some reports give it only at the foot of the page."""
    found = fields.RECORD_NUMBER.search(text)
    return usable_id(found[1]) if found else ""


class _Header(NamedTuple):
    date: str
    number: str
    accession: str
    exam: str

    def is_another_reports(self, last: "_Header", is_set_off: bool) -> bool:
        """`is_set_off` is whether it is plainly a header. A date alone may be a signature's."""
        date, number, accession, exam = (
            bool(mine and theirs and mine != theirs) for mine, theirs in zip(self, last, strict=True)
        )
        date = date and parse_date(self.date, "month-first") != parse_date(last.date, "month-first")
        exam = exam and len({(modality(h.exam), covers_chest(h.exam)) for h in (self, last)}) > 1
        if number and len(self.number) == len(last.number):
            return True
        return bool(self.date or self.exam) and (number or accession or (is_set_off and (date or exam)))


def _starts(lines: list[str]) -> list[int]:
    """A report starts at a header that differs from the last. Each page of one report repeats the same."""
    starts, end, current = [0], 0, _Header("", "", "", "")
    searched = 0
    for first, last in _headers(lines):
        text = "\n".join(lines[first:last])
        exam_date = header_field(fields.EXAM_DATE, text)
        header = _Header(
            exam_date or header_field(fields.ANY_DATE, text),
            *(header_field(label, text) for label in (fields.RECORD_NUMBER, fields.ACCESSION, fields.EXAM)),
        )
        above = [n for n in range(max(end, first - 4), first) if lines[n].strip() or "\f" in lines[n]]
        marks = [n for n in above if _RULE.match(lines[n])] or [n for n in above[-1:] if _is_title(lines[n])]
        end = last
        if any(_OF_ANOTHER_EXAM.match(lines[n]) for n in above[-1:]) and header.number in (
            "",
            current.number,
        ):
            continue
        is_set_off = bool(exam_date or (header.date and (marks or header.exam)))
        is_new = header.is_another_reports(current, is_set_off)
        if is_new:  # unless all that came before it is a letterhead
            is_new, searched = any(map(_is_body, lines[searched:first])), first
        if is_new:
            starts.append(marks[-1] if marks else first)
            current = header
        else:
            current = _Header(*(old or new for old, new in zip(current, header, strict=True)))
    return starts


def _is_body(line: str) -> bool:
    if _BODY_HEADING.search(line):
        return True
    return ":" not in line and not _is_title(line) and bool(_NORMAL.search(line) or tag(line).has("finding"))


def _is_title(line: str) -> bool:
    return len(line) < 80 and not re.search(r"[.:]", line) and modality(line) != "other"


def _headers(lines: list[str]) -> list[tuple[int, int]]:
    """The first line of each run of labelled fields, and the line after its last."""
    runs: list[tuple[int, int]] = []
    is_open = False
    for n, line in enumerate(lines):
        if _FIELD.match(line.lstrip("\f")):
            first = runs.pop()[0] if is_open else n
            runs.append((first, n + 1))
            is_open = True
        elif line.strip():
            is_open = False
    return runs
