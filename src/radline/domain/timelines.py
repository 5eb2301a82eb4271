"""A patient's timeline: a row per finding, a column per exam."""

import datetime
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from radline.domain.answers import Citation, Statement
from radline.domain.corrections import Logged, Signature
from radline.domain.documents import Details
from radline.domain.findings import Finding, Link, Place, Recommendation, Rejection, Unplaced
from radline.domain.guidelines import Assessment, NoduleGuideline
from radline.domain.reports import Frozen, Report, Span
from radline.domain.response import Choices, Response
from radline.domain.worklists import WorkItem


class Exam(Frozen):
    """A column of the timeline."""

    report_id: str
    date: datetime.date
    exam: str
    status: Literal["ok", "failed"] = "ok"
    error: str | None = None
    time: str | None = None
    """As HH:MM, where the source gives it."""
    covers: tuple[str, ...] | None = None
    """The organs that it shows, in whole or in part. None when that is not known."""
    regions: tuple[str, ...] = ()
    """Where in the body it looked, if that is known."""


Result = Literal["malignant", "indeterminate", "benign", "negative", "non-diagnostic", "other"]
"""`negative` only denies a disease, where `benign` names one. `other` is in words that are not listed."""


class Specimen(Frozen):
    """One sample of a pathology report."""

    organ: str | None = None
    place: Place = Place()
    procedure: str | None = None
    """In the report's words, as the diagnosis is."""
    diagnosis: str | None = None
    result: Result | None = None
    citations: tuple[Citation, ...] = ()
    group_id: str | None = None
    """The row that it samples."""
    note: str | None = None
    """Why it is tied to no row."""


class Pathology(Exam):
    """A pathology report, and what was read in it."""

    organs: tuple[str, ...] = ()
    """Those that were sampled. Empty when the report names none."""
    specimens: tuple[Specimen, ...] = ()
    markers: tuple[Citation, ...] = ()
    """The sentences that give the result of a gene or a receptor."""
    advice: tuple[Recommendation, ...] = ()
    """What the pathologist recommends."""
    unplaced: tuple[Unplaced, ...] = ()
    """Words that may be more advice."""


class Absence(Frozen):
    """A later report's denial of a finding, such as "no pneumothorax"."""

    report_id: str
    text: str
    evidence: tuple[Span, ...]


class Outcome(Frozen):
    """What is known of a group from words that are not about the finding itself."""

    resected: Statement | None = None
    """It lay in a lobe or an organ that was taken out."""
    resected_by: datetime.date | None = None
    corrected_by: str | None = None
    """Who said that it was resected, or was not."""
    diagnosis: Statement | None = None
    """From a pathology report, in its words."""
    result: Result | None = None
    days_to_diagnosis: int | None = None
    """From the first mention."""


class Group(Frozen):
    """A row of the timeline: one physical finding over time."""

    id: str
    name: str
    organ: str = "lung"
    findings: tuple[Finding, ...]
    absent: tuple[Absence, ...] = ()
    not_imaged: tuple[Absence, ...] = ()
    """Where a report says that its exam does not show it."""
    outcome: Outcome | None = None


class History(Frozen):
    """One patient's reports, oldest first, and their checked findings in the same order."""

    reports: tuple[Report, ...]
    findings: tuple[Finding, ...]


class Member(Frozen):
    """One of a history's findings, placed in a row."""

    index: int
    link: Link
    place: Place | None = None
    """The part that belongs here, when the finding covers several rows."""
    organ: str | None = None
    """The group's, when the finding's own was a guess."""


class ProposedGroup(Frozen):
    """A row in the making: a name, and then its members."""

    name: str
    members: tuple[Member, ...] = ()
    since: int = 0
    """The position of the first report that can need this name."""


class Grouping(Frozen):
    groups: tuple[ProposedGroup, ...] = ()
    method: str = "builtin"
    note: str | None = None
    """Why the configured method did not make these rows."""
    failed: bool = False


class Timeline(Frozen):
    patient_id: str
    reports: tuple[Exam, ...]
    groups: tuple[Group, ...]
    followups: tuple[Recommendation, ...] = ()
    """Advice of further imaging."""
    referrals: tuple[Recommendation, ...] = ()
    """Advice of a biopsy or a referral."""
    overruled: tuple[Recommendation, ...] = ()
    """Follow-ups that a category or a guideline implied, and that a person dismissed or changed."""
    unplaced: tuple[Unplaced, ...] = ()
    pathology: tuple[Pathology, ...] = ()
    """Evidence that a biopsy was done, and no part of the grid."""
    assessments: tuple[Assessment, ...] = ()
    nodule_guideline: NoduleGuideline = "fleischner"
    """For lung nodules that are found outside screening."""
    responses: tuple[Response, ...] = ()
    """By RECIST 1.1, one for each baseline. A timeline of only some organs has none."""
    response_choices: Choices = Choices()
    organs: tuple[str, ...] | None = None
    """Those that it follows, when that is not all of them."""
    details: Details | None = None
    summary: tuple[Statement, ...] = ()
    summary_by: str = "builtin"
    summary_failed: bool = False
    """A server's fault kept the model from writing it, so the next run asks again."""
    corrections: tuple[Logged, ...] = ()
    handled: tuple[WorkItem, ...] = ()
    """Worklist items with an action that no report has reopened."""
    led_by: str = "builtin"
    """Whose reading stands where a model and the rules differ."""
    grouped_by: str = "builtin"
    grouping_note: str | None = None
    grouping_failed: bool = False
    rejections: tuple[Rejection, ...] = Field(default=(), exclude=True)
    """Kept out of the JSON, so that no unsupported words travel with a timeline."""

    @property
    def advice(self) -> tuple[Recommendation, ...]:
        """Of radiologists and pathologists."""
        return (*self.followups, *self.referrals, *(a for report in self.pathology for a in report.advice))

    @property
    def models(self) -> list[str]:
        """Those that had a part in it."""
        methods = {self.grouped_by, *(advice.method for advice in (*self.followups, *self.referrals))}
        methods.update(finding.method for group in self.groups for finding in group.findings)
        return sorted(methods - {"builtin", "person"})

    def fits(self, reports: Iterable[Report]) -> bool:
        """Whether each of its exams and quotes is still in these reports."""
        texts = {report.report_id: report.text for report in reports}
        quotes: list[Finding | Unplaced] = [*(f for g in self.groups for f in g.findings), *self.unplaced]
        return all(exam.report_id in texts for exam in self.reports) and all(
            texts[quote.report_id].startswith(quote.text, quote.span.start) for quote in quotes
        )


class Review(Frozen):
    """A timeline that a person has checked, with the reports as they then stood."""

    signed: Signature
    timeline: Timeline
    reports: tuple[Report, ...]


class IndexEntry(Frozen):
    """The few facts that a list of patients shows."""

    patient_id: str
    name: str = ""
    birth_date: str = ""
    exams: int
    failed: int
    last_date: datetime.date
    rows: int
    lead: str
    """The row of most concern, and its latest news."""
    doubts: int = 0
    """Links, disputed values and corrections that a person should check."""
    unplaced: int = 0
    organs: tuple[str, ...] | None = None
