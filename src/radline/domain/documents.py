"""What the readers make of a file: documents, whose they are, and what could not be used."""

import datetime
from typing import Literal

from pydantic import Field

from radline.domain.reports import Frozen, Report

Status = Literal["preliminary", "final", "corrected", "addendum", "superseded", "cancelled"]
"""`superseded` withdraws this one version. `cancelled` withdraws its whole exam."""
DateOrder = Literal["day-first", "month-first"]
UNDATED = datetime.date.min
"""The date of a cancellation that gives none."""
INCOMPLETE = "it may be incomplete, as "
"""Opens the doubt about a report that belongs in its record, but may lack a part."""


class Identifier(Frozen):
    """A record number, and who gave it out, where the source says."""

    number: str
    issuer: str = ""


class Person(Frozen):
    """What a source says of a patient. None of it goes into a prompt or into pseudonymised output."""

    name: str = ""
    """As "Family, Given" where the source tells them apart."""
    birth_date: str = ""
    """YYYY-MM-DD; or as written, where the source leaves the order of day and month open."""
    sex: Literal["female", "male", "other", ""] = ""
    phone: str = ""


class Document(Report):
    """One version of a report, as a source sent it. Its `patient_id` is the number that the source gave."""

    time: str = ""
    """The exam's time of day, which orders the exams of one date."""
    status: Status = "final"
    issued: str = ""
    """In ISO 8601, with its offset from UTC where the source gives one."""
    version: int = 0
    """Its number among the versions of its report, where the source counts them."""
    kind: Literal["imaging", "pathology"] = "imaging"
    issuer: str | None = None
    """Of the record number. Empty when the source left it blank, and None when it has no such field."""
    aliases: tuple[Identifier, ...] = ()
    """The patient's other record numbers."""
    person: Person = Person()
    clinician: str = ""
    """Who ordered the exam."""
    carried: dict[str, str] = Field(default_factory=dict)
    """Other columns that the user asked for, by header."""
    has_own_id: bool = True
    """False when `report_id` was made from its text or its file's name, and so proves nothing."""
    other_ids: tuple[str, ...] = ()
    """What another document may call it: its order's placer number, or its FHIR identifiers."""
    is_order_only: bool = False
    """Of a cancellation: it cancels the order and says nothing of a result, so it withdraws none."""
    amends: tuple[str, ...] = ()
    """The ids of documents that it replaces or, if it is an addendum, adds to."""
    resource: str = ""
    """Its FHIR type and id, which may be all that a later cancellation gives."""
    held: str = ""
    """Why it enters no timeline until a person accepts it."""
    doubt: str = ""
    """Why its text may not be a whole and standing report of this exam. It is read all the same."""
    lines: tuple[int, ...] = Field((), exclude=True)
    """Where it is in its file. A report that is spread over rows has several."""


class Merger(Frozen):
    """A source's notice that two record numbers are one patient's."""

    line: int | None = None
    retired: Identifier
    surviving: Identifier


class Problem(Frozen):
    """Something in the input that was not used or is in doubt, and where to find it."""

    source: str
    line: int | None = None
    reason: str
    kind: Literal["skipped", "set aside", "failed", "doubt", "superseded", "withdrawn", "replaced"] = (
        "skipped"
    )
    """What is set aside is sound, but is no report. A doubt is about something that was read."""
    patient: str = Field("", exclude=True)
    """The record number, if it is known, so that `forget` can find this."""
    more_lines: tuple[int, ...] = Field((), exclude=True)
    """The other rows of a report that is spread over several."""

    def __str__(self) -> str:
        where = f"{self.source}, line {self.line}" if self.line else self.source
        return f"{where}: {self.reason}"


class Opened(Frozen):
    """Comes before the items of each file, or of each member of an archive."""

    source: str
    content: str = ""
    """A hash of its bytes, and of its path where that says whose or when it is. A later reading of the same
    content replaces this one."""


class TableLayout(Frozen):
    """How a table's columns were read."""

    key: str
    """The same for any table with these headers."""
    header: tuple[str, ...]
    columns: dict[str, str]
    """The role of each header that has one. `carry` keeps a column with its exam."""
    missing: tuple[str, ...] = ()
    """Roles that it needs and lacks."""
    dates: DateOrder | Literal["unambiguous", "ambiguous"] = "unambiguous"
    rows: tuple[tuple[str, ...], ...] = Field((), exclude=True)
    """The first few, cut short, for a preview. They are never stored."""

    @property
    def unused(self) -> list[str]:
        return [name for name in self.header if name.strip() and name not in self.columns]


class Note(Frozen):
    """How a source was understood. It holds no patient's details."""

    source: str
    text: str
    table: TableLayout | None = None


class Details(Person):
    """What a patient's documents say besides their reports; the newest word on each thing."""

    issuer: str = ""
    other_names: tuple[str, ...] = ()
    other_ids: tuple[str, ...] = ()
    """Of the patients who were merged into this one."""
    exams: dict[str, dict[str, str]] = Field(default_factory=dict)
    """By report id, the `clinician` who ordered it and the columns that were carried through."""
    doubted: tuple[str, ...] = ()
    """The ids of reports that may be incomplete or misfiled. They close no advice, and prove no absence."""
    imported_phone: str | None = None
    """The input's number, once a call has replaced `phone`, or has found it wrong and emptied it."""

    @property
    def phone_in_the_input(self) -> str:
        return self.phone if self.imported_phone is None else self.imported_phone
