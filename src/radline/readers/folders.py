"""Says whose a text report is and when it was done, from its header, its folder and its neighbours."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

from radline.domain.documents import Identifier, Note, Problem
from radline.nlp.layout import header_fields as fields
from radline.nlp.layout.header_fields import header_field, patient_name, patient_phone
from radline.readers.dates import DateStyle, birth_date, is_ambiguous, parse_date, why_unparsed
from radline.readers.files import FAULTS, Source, is_hidden, printable
from radline.readers.items import Entry, Item, ReadOptions, usable_id
from radline.readers.soundness import date_in_title
from radline.readers.texts import TEXT_SUFFIXES, Written, reports_in

_STATED = "record number"
_NAMED_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_./]?(\d\d)[-_./]?(\d\d)(?!\d)")
_NUMERIC_DATE = re.compile(r"\b\d\d?[/.-]\d\d?[/.-]\d{2,4}\b")
_LONG_NUMBER = re.compile(r"(?<![\dA-Za-z])(?:MRN|mrn)?(\d{5,10})(?!\d)")
_NAMED_DRAFT = re.compile(r"(?<![a-z])(?:draft|prelim\w*|unsigned)(?![a-z])", re.IGNORECASE)
_NAMED_VOID = re.compile(
    r"(?<![a-z])(?:void(?:ed)?|cancell?ed|withdrawn|superseded|deleted|trash|wrong.?p\w+|in.error"
    r"|do.not.use)(?![a-z])",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE_IN_A_NAME = re.compile(
    r"(?<![a-z\d])(?:(?:19|20)\d\d[-_. ](?:\d\d?[-_. ]\d\d?|0\d|1[0-2]|q[1-4])"
    r"|\d\d?[-_. ]\d\d?[-_. ](?:19|20)?\d\d"
    r"|(?:\d\d?[-_ ]?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
    r"[-_ ]?(?:\d\d?,? )?(?:19|20)\d\d)(?![a-z\d])",
    re.IGNORECASE,
)
_OF_MANY = (
    r"in(?:box|put|coming)?s?|out(?:box|put)?|(?:up|down)loads?|(?:ex|im)ports?|exported|extracts?|batch"
    r"|cohort|data|dataset|backup|desktop|te?mp|misc|unsorted|untitled|folder|todo|fax(?:es)?|shared?"
    r"|patients?(?![\W_]*\d)"
)
"""Names of folders in which anybody's reports are dropped."""
_HOLDS_MANY = re.compile(rf"(?<![a-z])(?:{_OF_MANY})(?![a-z])", re.IGNORECASE)
_GENERIC = re.compile(
    rf"(?:(?:{_OF_MANY}|reports?|results?|radiology|rad|imaging|images?|scans?|scanned|exams?|stud(?:y|ies)"
    r"|notes?|letters?|docs?|documents?|files?|texts?|txt|pdfs?|docx|rtf|html?|word|archive|new|old|all|other"
    r"|copy|of|to|and|for|my|review|done|final|signed|priors?|current|baseline|follow|up|visit|records|pacs"
    r"|ris|ct|cxr|xr|x|rays?|pet|mri?|chest|thorax|lungs?|nodules?|abdomen|pathology|outside|screening"
    r"|january|february|march|april|may|june|july|august|september|october|november|december)"
    r"(?:[\W_]*(?:\d{1,2}|(?:19|20)\d\d(?:\d{4})?)(?!\d))?[\W_]*)+",
    re.IGNORECASE,
)
_NUMBERED_PATIENT = re.compile(r"(?:study|mr|x|lung|nodule|screening)[\W_]*\d+", re.IGNORECASE)
_LIKE_AN_ID = re.compile(r"[A-Za-z]{0,8}[-_ ]?\d[\d-]*[A-Za-z]?|[^\W\d_]+, ?[^\W\d_]+.*")


@dataclass
class _Survey:
    """What the reports of one folder say together."""

    numbers: set[str] = field(default_factory=set)
    national_numbers: set[str] = field(default_factory=set)
    named_numbers: set[str] = field(default_factory=set)
    """Those in the files' names that are no dates."""
    has_unnumbered: bool = False
    years: set[str] = field(default_factory=set)
    dates: DateStyle = field(default_factory=DateStyle)


class Folders:
    """The text reports among some files, or among the members of an archive."""

    def __init__(self, sources: Sequence[Source], options: ReadOptions) -> None:
        self._options = options
        self._given: dict[Path, list[Source]] = {}
        for source in sources:
            if source.suffix in TEXT_SUFFIXES:
                self._given.setdefault(_folder_of(source), []).append(source)
        self._surveys: dict[Path, _Survey] = {}
        self._folder_by_number: dict[str, Path] = {}

    def read(self, source: Source) -> tuple[list[Item], list[str]]:
        """The file's items, and whatever outside its bytes gave them their patient or date."""
        folder, reports = _folder_of(source), reports_in(source)
        items: list[Item] = []
        outside: list[str] = []
        told = "no patient"
        for n, report in enumerate(reports, 1):
            stem = printable(source.path.stem)
            entry = _entry(str(source), report, stem if n == 1 else f"{stem}-{n}")
            outside += self._date(entry, source)
            how, doubt = self._identify(entry, report, folder)
            outside += [] if how == _STATED else [entry.patient]
            entry.status = entry.status or ("preliminary" if _NAMED_DRAFT.search(stem) else "")
            doubt = doubt or self._path_doubt(entry, source)
            told = f"patient by {how}" if entry.patient else told
            items.append(entry.admit())
            if doubt and not isinstance(items[-1], Problem):
                where = {"source": entry.source, "line": entry.line, "patient": entry.patient}
                items.append(Problem.model_validate({**where, "reason": doubt, "kind": "doubt"}))
        count = "one report" if len(reports) == 1 else f"{len(reports)} reports"
        return [*items, Note(source=str(source), text=f"{count}; {told}")], outside

    def _date(self, entry: Entry, source: Source) -> list[str]:
        """Dates the entry. Returns the date if it came from the path."""
        stated, any_date = (header_field(label, entry.text) for label in (fields.EXAM_DATE, fields.ANY_DATE))
        folder = _folder_of(source)
        named = _date_in(source.path.stem) if entry.line is None or not any_date else ""
        home = self._home(folder)
        date = (
            stated or named or any_date or _date_in("/".join(folder.parts[len(home.parts) if home else -3 :]))
        )
        if not date:
            date = stated = date_in_title(entry.text)
        style = DateStyle()
        style.add(date)
        if is_ambiguous(date) and not self._options.dates:
            style.proofs = self._together(folder).dates.proofs
        order = self._options.dates or style.order()
        if reason := style.why_unreadable(self._options.dates):
            entry.why_no_date = reason
        else:
            entry.moment = parse_date(date, order)
            if entry.moment and (time := fields.exam_time(entry.text)):
                entry.moment = datetime.combine(entry.moment, time)
            entry.why_no_date = (
                why_unparsed(date) if date else "it has no exam date in its header or its name"
            )
        entry.birth_date = birth_date(header_field(fields.BIRTH_DATE, entry.text), order, entry.moment)
        return [] if date in (stated, any_date) else [date]

    def _identify(self, entry: Entry, report: Written, folder: Path) -> tuple[str, str]:
        """Gives the entry its patient. Returns what told, and any doubt about that."""
        home, number, survey = self._home(folder), report.number, self._together(folder)
        is_typed = home is not None and home == self._options.loose
        owner = self._options.patient if is_typed else _name(home) if home else ""
        where = "the id given" if is_typed else "folder"
        # Reports that name different patients must never share a timeline because they share a folder.
        if not (owner and home) or len(survey.numbers) > 1 or len(survey.national_numbers) > 1:
            entry.patient = number or report.national_number
            entry.why_no_patient = (
                "it states no record number, and the reports beside it are of several patients"
                if owner
                else "it names no patient; name its folder by their id, or give the id on upload"
            )
            is_misfiled = is_typed or any(_agree(owner, other) for other in survey.numbers)
        elif number and not _agree(owner, number) and (is_typed or _same_shape(owner, number)):
            entry.patient, is_misfiled = number, True
        elif number and not (_agree(owner, number) or survey.has_unnumbered or self._holds_reports(home)):
            entry.patient, is_misfiled = number, False
        else:
            entry.patient = owner
            # Another import may have filed these reports by their number, and the store must notice.
            entry.aliases = tuple(Identifier(number=one) for one in survey.numbers if not _agree(owner, one))
            other = self._folder_by_number.setdefault(number, home) if number else home
            if len(survey.named_numbers) > 1 and not (
                is_typed or survey.numbers or _LIKE_AN_ID.fullmatch(owner)
            ):
                return (
                    where,
                    "it is filed under its folder's name, but the files there are named by several numbers",
                )
            shared = f"it states the record number {number}, as reports in another patient's folder do"
            return where, "" if other == home else shared
        if owner and number and is_misfiled and not _agree(owner, number):
            said = where if is_typed else "its folder's name"
            return _STATED, f"it states the record number {number}, and is filed under that, not {said}"
        return _STATED, ""

    def _path_doubt(self, entry: Entry, source: Source) -> str:
        """What the names of the file and its folder say against the way that it was filed."""
        folder = _folder_of(source)
        if _NAMED_VOID.search(source.path.stem) or _NAMED_VOID.fullmatch(folder.name):
            return "its file or folder is named as if it did not stand; remove it if so"
        if entry.patient != _name(folder):
            return ""
        if (
            folder.parent in self._given
            and _LONG_NUMBER.fullmatch(folder.parent.name)
            and not _LIKE_AN_ID.fullmatch(entry.patient)
        ):
            return "it is filed under its folder's name, but that folder lies in another patient's"
        named = _numbers_in(source)[:1]
        if named and named != [entry.patient] and folder.parent / named[0] in self._given:
            return "its name has the number of another patient's folder"
        return ""

    def _holds_reports(self, home: Path) -> bool:
        """A folder that only lies above the reports says less than a number that all of them state."""
        return home in self._given and home.suffix.lower() != ".zip"

    def _home(self, folder: Path) -> Path | None:
        """The folder that names the patient. It may lie above others, such as "reports" and "2023-03-14"."""
        is_shared = False
        for home in (folder, *folder.parents):
            if home == self._options.loose:
                return home
            if home == Path.home() or not home.name:
                return None
            if self._is_generic(home, folder):
                is_shared = is_shared or _HOLDS_MANY.search(home.name) is not None
                continue
            is_archive, is_like_an_id = home.suffix.lower() == ".zip", _LIKE_AN_ID.fullmatch(_name(home))
            if home == folder and not is_archive:
                return home
            # Further up lie folders of any name, so it takes an id, or others like it among the inputs.
            signs = [is_like_an_id, not is_archive and self._root in home.parents]
            if all(signs) if is_shared else any(signs):
                return home
            if not is_archive:
                return None
        return None

    def _is_generic(self, home: Path, folder: Path) -> bool:
        name = _name(home)
        if name.isdecimal():  # a record number can look like a date, so the reports' own dates decide
            if len(name) <= 2:
                return any(_YEAR.fullmatch(above.name) for above in home.parents[:2]) and self._is_generic(
                    home.parent, folder
                )
            if not (_YEAR.fullmatch(name) or (len(name) in (6, 8) and parse_date(f"{name}01"[:8]))):
                return False
            years = self._survey(folder).years
            return name[:4] in years or not years
        rest = _DATE_IN_A_NAME.sub("", name).strip(" _-.")
        is_generic = not rest or (_GENERIC.fullmatch(rest) and not _NUMBERED_PATIENT.fullmatch(name))
        return bool(is_generic) or not usable_id(name)

    @cached_property
    def _root(self) -> Path:
        with suppress(ValueError):  # on two drives
            return Path(os.path.commonpath(list(self._given)))
        return Path()

    @cached_property
    def _by_home(self) -> dict[Path, _Survey]:
        together: dict[Path, _Survey] = {}
        for folder in self._given:
            whole, part = together.setdefault(self._home(folder) or folder, _Survey()), self._survey(folder)
            whole.numbers |= part.numbers
            whole.national_numbers |= part.national_numbers
            whole.named_numbers |= part.named_numbers
            whole.has_unnumbered |= part.has_unnumbered
            whole.dates.proofs |= part.dates.proofs
        return together

    def _together(self, folder: Path) -> _Survey:
        return self._by_home[self._home(folder) or folder]

    def _survey(self, folder: Path) -> _Survey:
        """Of all the folder's reports, even those that were not asked for."""
        if folder not in self._surveys:
            survey = self._surveys[folder] = _Survey()
            for source, report in self._reports(folder):
                survey.numbers |= {report.number} - {""}
                survey.named_numbers |= set(_numbers_in(source)[:1])
                survey.has_unnumbered |= not report.number
                survey.national_numbers |= {report.national_number} - {""}
                dates = [header_field(label, report.text) for label in (fields.EXAM_DATE, fields.ANY_DATE)]
                moment = parse_date(dates[0] or _date_in(source.path.stem) or dates[1], "month-first")
                survey.years |= {str(moment.year)} if moment else set()
                for date in _NUMERIC_DATE.findall(report.text):
                    survey.dates.add(date)
        return self._surveys[folder]

    def _reports(self, folder: Path) -> Iterator[tuple[Source, Written]]:
        sources = self._given[folder]
        with suppress(OSError):
            sources = [Source(path) for path in folder.iterdir() if not is_hidden(Path(path.name))]
        for source in sources:
            with suppress(*FAULTS):
                if source.suffix in TEXT_SUFFIXES:
                    yield from ((source, report) for report in reports_in(source))


def _entry(source: str, report: Written, file_id: str) -> Entry:
    text = report.text
    return Entry(
        source,
        line=report.line,
        id=header_field(fields.ACCESSION, text),
        file_id=file_id,
        exam=header_field(fields.EXAM, text),
        text=text,
        status=header_field(fields.STATUS, text),
        name=patient_name(text),
        sex=header_field(fields.SEX, text).rpartition("/")[2],
        phone=patient_phone(text),
        clinician=header_field(fields.CLINICIAN, text),
    )


def _numbers_in(source: Source) -> list[str]:
    return _LONG_NUMBER.findall(_NAMED_DATE.sub(" ", source.path.stem))


def _folder_of(source: Source) -> Path:
    return source.path.resolve().parent


def _name(folder: Path) -> str:
    return printable(folder.stem if folder.suffix.lower() == ".zip" else folder.name)


def _date_in(name: str) -> str:
    return "-".join(next(iter(_NAMED_DATE.findall(name)), ()))


def _agree(owner: str, number: str) -> bool:
    """Whether a folder's name holds that record number, as "Smith_00123" holds "123"."""
    digits = re.sub(r"\D", "", number).lstrip("0")
    if _same_shape(owner, number) and not owner.isdecimal():
        return owner.lower() == number.lower()
    return digits in (part.lstrip("0") for part in (*re.findall(r"\d+", owner), re.sub(r"\D", "", owner)))


def _same_shape(owner: str, number: str) -> bool:
    """Whether a folder is named by a record number, rather than by a study's own code for the patient."""
    if owner.isdecimal() and number.isdecimal():
        return min(len(owner), len(number)) >= 4
    return re.sub(r"\d", "0", owner.lower()) == re.sub(r"\d", "0", number.lower())
