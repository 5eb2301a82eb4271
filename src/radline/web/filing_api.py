"""The JSON API for whose reports are whose. Each change answers with the record that it leaves."""

from fastapi import APIRouter
from pydantic import Field

from radline.domain.corrections import Words
from radline.service.review.filing import Filer
from radline.service.review.lists import PAGE, Doubts, page_of_doubts
from radline.service.review.patients import PatientRecord, open_record
from radline.web.api import Limit, Offset, Signing
from radline.web.context import Audited, Here, User

router = APIRouter(prefix="/api")


class OnePatient(Signing):
    patient_id: str


class TwoPatients(OnePatient):
    other_id: str


class OneReport(OnePatient):
    report_id: str


class Moving(OneReport):
    to: Words = Field(description="A patient's id, which may be new.")


@router.get("/doubts")
def get_doubts(here: Here, offset: Offset = 0, limit: Limit = PAGE) -> Doubts:
    """A page of the pairs of patients who may be one person."""
    return page_of_doubts(here.settings, offset, limit)


@router.get("/records/{patient_id:path}")
def get_record(here: Here, audit: Audited, patient_id: str) -> PatientRecord:
    """What is filed under an id, even with no timeline. A merged id gives the record that it went into."""
    record = open_record(patient_id, here.settings)
    audit("opened the record", [record.who.patient_id])
    return record


@router.post("/patients/merge")
def merge(here: Here, user: User, change: TwoPatients) -> PatientRecord:
    """Puts a patient's reports, corrections, actions and images under the other's id."""
    Filer(here.settings, user.signs(change.by)).merge(change.patient_id, change.other_id)
    return open_record(change.other_id, here.settings)


@router.post("/patients/part")
def part(here: Here, user: User, change: OnePatient) -> PatientRecord:
    """Makes a patient who was merged into another their own again."""
    Filer(here.settings, user.signs(change.by)).part(change.patient_id)
    return open_record(change.patient_id, here.settings)


@router.post("/patients/distinct")
def tell_apart(here: Here, user: User, change: TwoPatients) -> PatientRecord:
    """Settles a doubt: they are two people."""
    Filer(here.settings, user.signs(change.by)).tell_apart(change.patient_id, change.other_id)
    return open_record(change.patient_id, here.settings)


@router.post("/patients/distinct/undo")
def doubt_again(here: Here, user: User, change: TwoPatients) -> PatientRecord:
    """Takes back the decision that they are two people. Name them in the order that its filing does."""
    Filer(here.settings, user.signs(change.by)).take_back("distinct", change.patient_id, change.other_id)
    return open_record(change.patient_id, here.settings)


@router.post("/reports/move")
def move(here: Here, user: User, change: Moving) -> PatientRecord:
    """Moves a report, with its versions and corrections, to another patient. Actions and calls stay."""
    Filer(here.settings, user.signs(change.by)).move(change.patient_id, change.report_id, change.to)
    return open_record(change.patient_id, here.settings)


@router.post("/reports/remove")
def remove(here: Here, user: User, change: OneReport) -> PatientRecord:
    """Takes a report out of the timeline. It stays out even if it is imported again."""
    Filer(here.settings, user.signs(change.by)).remove(change.patient_id, change.report_id)
    return open_record(change.patient_id, here.settings)


@router.post("/reports/restore")
def restore(here: Here, user: User, change: OneReport) -> PatientRecord:
    """Puts a removed report back, or accepts one that seems to be another patient's."""
    Filer(here.settings, user.signs(change.by)).restore(change.patient_id, change.report_id)
    return open_record(change.patient_id, here.settings)
