"""All that the workspace shows of one patient."""

import datetime
from collections.abc import Iterable
from functools import partial

from pydantic import Field

from radline.domain.corrections import Signature
from radline.domain.documents import Details
from radline.domain.errors import NotFoundError
from radline.domain.findings import Recommendation
from radline.domain.images import Attachment
from radline.domain.ledger import Doubt, Filing, Misfit, Version
from radline.domain.reports import Frozen, Report
from radline.domain.settings import Settings
from radline.domain.timelines import Review, Timeline
from radline.domain.worklists import Agenda, LogLine, WorkItem
from radline.history.advice.tracking import follow_ups, implied_advice
from radline.history.chart import Chart
from radline.history.scope import Organs, chosen_organs, in_both
from radline.history.worklist.ranking import items_on
from radline.service.charts import read_agenda, read_chart
from radline.service.review.reviews import best_review, has_changed
from radline.service.stores import existing_store, notices
from radline.store.database import Store
from radline.store.versions import Record
from radline.tools.attached import with_comparison


class Who(Frozen):
    """What tells one patient from another."""

    patient_id: str
    details: Details | None
    exams: int
    first_date: datetime.date | None
    last_date: datetime.date | None


class DoubtedPair(Doubt):
    patients: tuple[Who, Who]


class PatientRecord(Frozen):
    """What is filed under a patient, who may have no timeline."""

    who: Who
    notices: tuple[str, ...]
    doubts: tuple[DoubtedPair, ...]
    misfits: tuple[Misfit, ...] = ()
    pathology: tuple[Report, ...]
    versions: tuple[Version, ...]
    filings: tuple[Filing, ...]


class Patient(Frozen):
    revision: str
    """Every change must quote it, and is refused if it is out of date."""
    timeline: Timeline
    reports: tuple[Report, ...]
    implied: tuple[Recommendation, ...]
    """The follow-ups that only a category or a named guideline gives. Each is corrected as advice is."""
    items: tuple[WorkItem, ...]
    log: tuple[LogLine, ...]
    """Every action, contact and letter, oldest first."""
    images: tuple[Attachment, ...]
    reviewed: Signature | None
    reviewed_organs: tuple[str, ...] | None
    """Those that the review vouches for, when they are not all that the timeline shows."""
    changed_since_review: bool
    notices: tuple[str, ...]
    doubts: tuple[DoubtedPair, ...]
    misfits: tuple[Misfit, ...] = ()
    pathology: tuple[Report, ...]
    versions: tuple[Version, ...]
    """The texts that were superseded, withdrawn or removed."""
    filings: tuple[Filing, ...]
    """Every merge, move and removal that concerned them."""

    agenda: Agenda = Field(exclude=True)

    @property
    def chart(self) -> Chart:
        return Chart(self.timeline, self.reports)


def open_patient(patient_id: str, settings: Settings) -> Patient:
    with existing_store(settings) as store, store.transaction(writes=False):
        return read_patient(store, patient_id, chosen_organs(settings.organs))


def read_patient(store: Store, patient_id: str, organs: Organs) -> Patient:
    chart = read_chart(store, patient_id, None, organs)
    assert chart  # only an earlier day can leave none
    reports = tuple(
        Report(
            patient_id=patient_id,
            report_id=e.report_id,
            date=e.date,
            exam=e.exam,
            text=chart.texts[e.report_id],
        )
        for e in chart.exams
    )
    timeline, pending = chart.timeline, read_agenda(store, chart, organs)
    review = best_review(store.acts(Review, patient_id), timeline.organs)
    vouched = in_both(review.timeline.organs, timeline.organs) if review else timeline.organs
    sampled = {exam.report_id for exam in timeline.pathology}
    record = store.record(patient_id)
    return Patient(
        revision=next(store.column("revision", [patient_id])),
        timeline=chart.timeline,
        reports=reports,
        implied=tuple(implied_advice(follow_ups(chart))),
        agenda=pending,
        items=tuple(items_on(pending, datetime.date.today())),
        log=pending.log,
        images=tuple(with_comparison(one, timeline) for one in store.attachments(patient_id)),
        notices=notices(store, patient_id),
        doubts=with_details(store, store.registry.doubts([patient_id])),
        misfits=store.documents.misfits(patient_id),
        pathology=[report for report in record.pathology if organs is None or report.report_id in sampled],
        versions=record.versions,
        filings=store.registry.filings(patient_id),
        reviewed=review and review.signed,
        reviewed_organs=None if vouched == timeline.organs else vouched,
        changed_since_review=bool(review and has_changed(review, timeline, reports)),
    )


def open_record(patient_id: str, settings: Settings) -> PatientRecord:
    """Of the patient whom this id now stands for."""
    with existing_store(settings) as store, store.transaction(writes=False):
        patient_id = store.registry.owners().get(patient_id, patient_id)
        record, filings = store.record(patient_id), store.registry.filings(patient_id)
        if not (record.documents or filings):
            raise NotFoundError("The store has no such patient. Check the id's case and leading zeros.")
        return PatientRecord(
            who=_who(patient_id, record),
            notices=notices(store, patient_id),
            doubts=with_details(store, store.registry.doubts([patient_id])),
            misfits=store.documents.misfits(patient_id),
            pathology=record.pathology,
            versions=record.versions,
            filings=filings,
        )


def with_details(store: Store, doubts: Iterable[Doubt]) -> tuple[DoubtedPair, ...]:
    who = partial(who_is, store)
    return tuple(DoubtedPair(**dict(d), patients=(who(d.patient_id), who(d.other_id))) for d in doubts)


def who_is(store: Store, patient_id: str) -> Who:
    return _who(patient_id, store.record(patient_id))


def _who(patient_id: str, record: Record) -> Who:
    dates = [report.date for report in record.reports]
    return Who(
        patient_id=patient_id,
        details=record.details,
        exams=len(dates),
        first_date=min(dates, default=None),
        last_date=max(dates, default=None),
    )
