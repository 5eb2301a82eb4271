"""Reads text and PDF files, a report each, in a folder for each patient."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from radline.domain.documents import DateOrder, Note
from radline.readers.attachments import pdf_text
from radline.readers.dates import decide_order, is_ambiguous, parse_date
from radline.readers.files import Source, UnreadableError, decode
from radline.readers.items import Entry, Item, ReadOptions

TEXT_SUFFIXES = (".txt", ".text", ".pdf")

_DATE = (
    r"\d{1,4}[/.-]\w{1,9}[/.-]\d{2,4}|(?:\d\d?\w{0,2} )?[A-Z][a-z]{2,8}\.?,? (?:\d\d?\w{0,2},? )?\d{4}|\d{8}"
)
_HEADER_CHARACTERS = 1500


def _labelled(labels: str, value: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?:^|\t|  )[ *]{{0,8}}(?:{labels})[ *]{{0,4}}[:#][\s*]{{0,20}}({value})",
        re.IGNORECASE | re.MULTILINE,
    )


_EXAM_DATE = _labelled(
    r"(?:exam(?:ination)?|study|scan|service|procedure) date(?:/time)?"
    r"|date of (?:exam(?:ination)?|study|scan|service)|DOS",
    _DATE,
)
_ANY_DATE = _labelled(r"date(?:/time)?|report date|performed(?: on)?", _DATE)
_NAMED_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)")
_EXAM = _labelled(r"exam(?:ination)?|study|procedure", r"\S[^\n]{0,100}")
_RECORD_NUMBER = _labelled(r"MRN|patient id|hospital (?:number|no\.?)", r"[\w-]{0,20}\d[\w-]{0,20}")
_ACCESSION = _labelled(r"accession(?: number| no\.?)?", r"[\w-]{0,20}\d[\w-]{0,20}")
_STATUS = _labelled(r"(?:report )?status", r"prelim\w+|final|cancell?ed")
_NUMERIC_DATE = re.compile(r"\b\d\d?[/.-]\d\d?[/.-]\d{2,4}\b")


class Folder:
    """What the reports of one folder say together: how they spell dates, and whose they are."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self.options = path, options

    def read(self, source: Source) -> Iterator[Item]:
        text = _text(source)
        date = (
            _find(_EXAM_DATE, text)
            or "-".join(next(iter(_NAMED_DATE.findall(source.path.stem)), ()))
            or _find(_ANY_DATE, text)
        )
        entry = Entry(
            str(source),
            id=_find(_ACCESSION, text) or source.path.stem,
            exam=_find(_EXAM, text),
            text=text,
            status=_find(_STATUS, text),
        )
        entry.moment = parse_date(date, self._date_order if is_ambiguous(date) else None)
        # Reports that name different patients must never share a timeline because they share a folder.
        is_loose = self.path == self.options.loose
        owner, how = (self.options.patient, "the id given") if is_loose else (self.path.name, "folder")
        if len(self._survey[0]) > 1 or not owner:
            owner, how = _find(_RECORD_NUMBER, text), "record number"
        entry.patient = owner
        if is_loose and not owner:
            raise UnreadableError("it names no patient; give their id under Options, or drop their folder")
        yield entry.admit()
        yield Note(source=str(source), text=f"one report; patient by {how}")

    @cached_property
    def _date_order(self) -> DateOrder:
        return decide_order(self._survey[1], self.options.dates, str(self.path))

    @cached_property
    def _survey(self) -> tuple[set[str], set[str]]:
        """The record numbers and the numeric dates in the folder's files."""
        numbers, dates = set(), set()
        for source in map(Source, self.path.iterdir()):
            with suppress(UnreadableError, OSError, UnicodeError):
                text = _text(source) if source.suffix in TEXT_SUFFIXES else ""
                numbers.add(_find(_RECORD_NUMBER, text))
                dates.update(_NUMERIC_DATE.findall(text))
        return numbers - {""}, dates


def _text(source: Source) -> str:
    return (
        pdf_text(source.read()) if source.suffix == ".pdf" else re.sub(r"\r\n?", "\n", decode(source.read()))
    )


def _find(pattern: re.Pattern[str], text: str) -> str:
    match = pattern.search(text, 0, _HEADER_CHARACTERS)
    return match[1].strip() if match else ""
