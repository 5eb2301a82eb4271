"""What every reader yields, and the checks that turn its raw fields into a document."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Literal, TypeVar

from radline.domain.documents import (
    INCOMPLETE,
    UNDATED,
    DateOrder,
    Document,
    Identifier,
    Merger,
    Note,
    Opened,
    Person,
    Problem,
    Status,
)
from radline.domain.hashing import digest
from radline.domain.limits import MAX_REPORT_CHARACTERS
from radline.nlp.layout.exams import triage
from radline.nlp.layout.legibility import was_not_done, why_illegible
from radline.readers.cleaning import as_written, why_garbled
from radline.readers.dates import why_impossible
from radline.readers.files import UnreadableError, is_undecodable, printable
from radline.readers.misfiling import as_stated, why_misfiled
from radline.readers.paperwork import paperwork

_STATUSES: tuple[tuple[Status, re.Pattern[str]], ...] = (
    (
        "cancelled",
        re.compile(
            r"(?:.*\W)?(?:cancel|(?:in.?)?err(?:or|oneous)|withdrawn|delet|void|retract|rescind"
            r"|reject|invalid"
            r"|wrong|misfil|nullif|unchart|str[iu]ck)|[xdw]$"
        ),
    ),
    ("superseded", re.compile(r"super[sc]eded|replaced|obsolete|outdated")),
    ("addendum", re.compile(r"adden|append|ar?$")),
    ("corrected", re.compile(r"correct|amend|edited|revised|modified|c$")),
    (
        "preliminary",
        re.compile(
            r"prelim|partial|wet|draft|provisional|interim|registered|dictated|transcribed|pending|await"
            r"|(?:un|not )(?:verif|auth|sign|approv|final)|in.?progress|[pri]$"
        ),
    ),
)
_OPENS_AS_ADDENDUM = re.compile(r"[\W_]{0,20}addendum\b", re.IGNORECASE)
_SAYS_PRELIMINARY = re.compile(r"^\W*(?:PRELIMINARY|DRAFT|Preliminary|Draft)(?: (?i:report|read))?\W*$", re.M)
_OPENING = 300
_CONTROLS = re.compile(r"\x00|\x1b\[[\d;]{0,20}m")
"""Padding and colour codes. Spaces of the same length keep the offsets true to the source."""
_SEXES: dict[str, Literal["female", "male", "other"]] = {
    "f": "female",
    "female": "female",
    "m": "male",
    "male": "male",
    "o": "other",
    "other": "other",
}
_PLACEHOLDER = re.compile(
    r"[\W_]*(?:null|nil|none|n[/.]?a|nan|\\N|unk(?:nown)?|undefined|missing|blank|empty|pending|tb[acd]|x{2,}"
    r"|anon(?:ymous|ymi[sz]ed)?|redacted"
    r"|(?:not?|un)[ _-]?(?:mrn|id|known|available|assigned|recorded|identified)"
    r"|0[0 .-]*|9{6,}|-1|#(?:ref|value|name|num|div/0))?[\W_]*",
    re.IGNORECASE,
)
_UNREGISTERED = re.compile(
    r"(?:new[ _-]?|z+[ _-]?)?(?:outside|external|ext|osh|te?mp|temporary|trauma|test(?:ing)?|dummy|training"
    r"|phantom|q[ac]|research|unregistered|unmatched|emergency|stat|walk.?in|referral|transfer|default|misc)"
    r"(?:[ _-]?(?:patient|pt|id|mrn|reads?|films?|study|exam|hospital|(?:fe)?male))?",
    re.IGNORECASE,
)
"""What a desk types as the id of anyone who has none."""
NOT_DONE = re.compile(
    r"no.?show|dna$|did not attend|not (?:done|performed)|missed|(?:re.?)?(?:schedul|book)ed"
    r"|ordered|requested|discontinued|aborted|abandoned",
    re.IGNORECASE,
)
"""The status of an exam that was missed, or is yet to come."""
_GARBLED_SIZE = re.compile(r"\d ?(?:Â\s|Ã—)")
"""A no-break space or a multiplication sign that was encoded twice, which would hide a size."""
_ROUNDED = re.compile(r"\d(?:[.,]\d+E\+?|E\+)\d{1,3}", re.IGNORECASE)
_NO_REPORT = "it gives findings, but reads as a letter, a note, a form or the reason for an exam"
_LONGEST_ID = 256


Item = Opened | Document | Merger | Problem | Note
_Item = TypeVar("_Item", bound=Item)


def is_placeholder(value: str) -> bool:
    """Whether a field is blank, or holds what systems write in place of a value."""
    return len(value) < _LONGEST_ID and _PLACEHOLDER.fullmatch(value.strip()) is not None


@lru_cache(maxsize=1024)
def usable_id(value: str) -> str:
    """The id, or nothing if strangers could share it."""
    value = value.strip()
    return (
        "" if is_placeholder(value) or _ROUNDED.fullmatch(value) or _UNREGISTERED.fullmatch(value) else value
    )


def _without_controls(text: str) -> str:
    has_any = "\0" in text or "\x1b" in text
    return _CONTROLS.sub(lambda found: " " * len(found[0]), text) if has_any else text


@lru_cache(maxsize=1024)
def _title(exam: str) -> str:
    return " ".join(_without_controls(as_written(exam)).split())


def _says_preliminary(opening: str) -> bool:
    lower = opening.lower()
    return ("prelim" in lower or "draft" in lower) and _SAYS_PRELIMINARY.search(opening) is not None


def _stated(value: str) -> str:
    return " ".join(value.split()) if value and not is_placeholder(value) else ""


@lru_cache(maxsize=1024)
def _person(name: str, birth_date: str, sex: str, phone: str) -> Person:
    return Person(
        name=_stated(name),
        birth_date=_stated(birth_date),
        sex=_SEXES.get(sex.strip().lower(), ""),
        phone=_stated(phone),
    )


@lru_cache(maxsize=256)
def named_status(stated: str) -> Status:
    return next((name for name, pattern in _STATUSES if pattern.match(stated.strip().lower())), "final")


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """The header of each role that we would not recognise."""
    dates: DateOrder | None = None
    loose: Path | None = None
    """A folder of uploads, whose name is no patient's id."""
    patient: str = ""
    """The patient id for uploaded text files that state none."""
    carry: Sequence[str] = ()
    """Headers of other columns to keep with each exam."""
    mappings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By a `TableLayout.key`, the `columns` that a person confirmed. Nothing is added to them by guessing."""


@dataclass
class Entry:
    """A report's fields as its source gave them."""

    source: str
    line: int | None = None
    patient: str = ""
    id: str = ""
    moment: datetime | None = None
    exam: str = ""
    category: str = ""
    text: str = ""
    status: str = ""
    issued: datetime | None = None
    version: int = 0
    why_no_text: str = "no text"
    why_no_date: str = "the date is missing or cannot be read"
    issuer: str | None = None
    aliases: tuple[Identifier, ...] = ()
    name: str = ""
    birth_date: str = ""
    sex: str = ""
    phone: str = ""
    clinician: str = ""
    carried: dict[str, str] = field(default_factory=dict)
    other_ids: tuple[str, ...] = ()
    is_order_only: bool = False
    amends: tuple[str, ...] = ()
    resource: str = ""
    more_lines: tuple[int, ...] = ()
    why_no_patient: str = "no patient"
    expects_a_number: bool = False
    """Whether the other patients of its source have numbers for ids."""
    file_id: str = ""
    """From its file's name, for a report with no id of its own."""
    is_shifted: bool = False
    """Whether its date was moved into the future to de-identify it."""

    def admit(self) -> Document | Problem:
        try:
            text = as_written(self.text)
        except UnreadableError as error:
            return self.unused(str(error))
        if len(text) > MAX_REPORT_CHARACTERS:
            return self.unused(f"the report is longer than {MAX_REPORT_CHARACTERS:,} characters")
        exam = _title(self.exam)
        status = self._status(text)
        why_no_text = why_garbled(text) or why_illegible(text) if text.strip() else self.why_no_text
        # Only the title can rule out what says little by itself, such as an addendum or a cancellation.
        is_telling = not why_no_text and status not in ("addendum", "cancelled")
        kind, why_not = triage(exam, self.category, text if is_telling else "")
        if kind is None:
            return self.unused(why_not, "set aside")
        if status in ("preliminary", "final") and was_not_done(text, bool(NOT_DONE.match(self.status))):
            return self.unused("the exam was not done", "set aside")
        paper = paperwork(text) if is_telling else None
        if paper == "bare":
            return self.unused("a letter, a note or a form, not a report", "set aside")
        is_cancelled = status == "cancelled"
        person = _person(self.name, self.birth_date, self.sex, self.phone)
        numbers = [self.patient.strip(), *(alias.number for alias in self.aliases)]
        if reason := (
            self._why_no_patient()
            or ("" if is_cancelled else why_no_text)
            or ("" if is_cancelled and usable_id(self.id) else self._why_no_date())
            or self._why_undecodable(text)
        ):
            return self.unused(reason)
        moment = self.moment or datetime.combine(UNDATED, datetime.min.time())
        own_id = usable_id(self.id)
        held = _NO_REPORT if paper else why_misfiled(text, numbers, person, self.moment)
        return Document(
            patient_id=self.patient.strip(),
            report_id=own_id or self.file_id or f"{moment.date()}-{digest(*text.split(), length=6)}",
            date=moment.date(),
            time=moment.time().isoformat("seconds"),
            exam=exam,
            text=_without_controls(text),
            status=status,
            issued=self.issued.isoformat() if self.issued else "",
            version=self.version,
            kind=kind,
            issuer=self.issuer and _stated(self.issuer),
            aliases=tuple(alias for alias in self.aliases if usable_id(alias.number)),
            person=person if held else as_stated(text, person, self.moment),
            clinician=_stated(self.clinician),
            carried=self.carried,
            has_own_id=bool(own_id),
            other_ids=tuple(dict.fromkeys(filter(usable_id, self.other_ids))),
            is_order_only=self.is_order_only,
            amends=self.amends,
            resource=self.resource,
            held=held,
            lines=(self.line, *self.more_lines) if self.line else (),
        )

    def _status(self, text: str) -> Status:
        status = named_status(self.status)
        if not self.status and _says_preliminary(text[:_OPENING]):
            status = "preliminary"
        return "addendum" if status != "cancelled" and _OPENS_AS_ADDENDUM.match(text) else status

    def _why_no_patient(self) -> str:
        patient = self.patient.strip()
        if not patient:
            return self.why_no_patient
        if _ROUNDED.fullmatch(patient):
            return f'the patient id "{patient}" was rounded by a spreadsheet; export that column as text'
        if not usable_id(patient):
            return f'the patient id "{printable(patient)}" is a placeholder'
        # With a birth date, the store can tell apart the people who share the word.
        if self.expects_a_number and not (any(map(str.isdigit, patient)) or self.birth_date):
            return "the patient id is a word among record numbers, so it is taken for a placeholder"
        return ""

    def _why_no_date(self) -> str:
        if self.moment is None:
            return self.why_no_date
        return why_impossible(self.moment.date(), self.birth_date.strip(), self.is_shifted)

    def _why_undecodable(self, text: str) -> str:
        details = (self.name, self.birth_date, self.phone, self.clinician, self.issuer or "", *self.other_ids)
        whole = "".join([self.patient, self.id, self.exam, text, *details, *self.carried.values()])
        if is_undecodable(whole) or (("Â" in text or "Ã" in text) and _GARBLED_SIZE.search(text)):
            return "a character is broken, or not in the encoding of the rest of the file"
        return ""

    def unused(self, reason: str, kind: Literal["skipped", "set aside", "superseded"] = "skipped") -> Problem:
        return Problem(
            kind=kind,
            source=self.source,
            line=self.line,
            reason=reason,
            patient=printable(usable_id(self.patient))[:_LONGEST_ID],
            more_lines=self.more_lines,
        )


def with_gap(item: _Item, reason: str) -> _Item:
    """A document keeps the reason why a part of it may be missing, so that the doubt outlasts the import."""
    if not (reason and isinstance(item, Document)):
        return item
    doubt = f"{item.doubt}; {reason}" if item.doubt else INCOMPLETE + reason
    return item.model_copy(update={"doubt": doubt})
