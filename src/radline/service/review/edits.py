"""People's changes to a patient: corrections, their undoing, and reviews."""

from collections.abc import Callable

from pydantic import Field

from radline.domain.corrections import Correction, Edit, Signature, Words
from radline.domain.errors import ConflictError, InputError, NotFoundError
from radline.domain.reports import Frozen
from radline.domain.settings import Settings
from radline.domain.timelines import Review
from radline.history.corrections.anchors import Anchors
from radline.history.corrections.edits import as_correction
from radline.history.scope import chosen_organs, only_rows_of
from radline.service.review.patients import Patient, read_patient
from radline.service.stores import existing_store, sign
from radline.store.database import Store


class Change(Frozen, extra="forbid"):
    """A misspelt field is refused: left out, a size would be removed."""

    patient_id: str
    revision: str = Field(description="From the patient as it was read.")
    by: Words | None = Field(None, description="Who. Without it, the change is signed as API.")


class Correcting(Edit, Change):
    pass


class Revisiting(Change):
    number: int | None = Field(None, description="Of the correction. Without it, the latest that stands.")


def correct(change: Correcting, settings: Settings) -> Patient:
    def write(store: Store, patient: Patient, signed: Signature) -> None:
        whole = whole_patient(store, patient, settings)  # rows that are not shown may share the words
        correction = as_correction(change, whole.timeline, whole.reports, signed)
        store.put_act(change.patient_id, len(whole.timeline.corrections) + 1, correction)

    return changed(change, settings, write)


def undo(change: Revisiting, settings: Settings) -> Patient:
    """The correction stays in the list, with who undid it."""

    def write(store: Store, patient: Patient, signed: Signature) -> None:
        number, correction = _standing(store, patient, change)
        store.put_act(change.patient_id, number, correction.model_copy(update={"undone": signed}))

    return changed(change, settings, write)


def recheck(change: Revisiting, settings: Settings) -> Patient:
    """A correction whose report has changed still holds."""

    def write(store: Store, patient: Patient, signed: Signature) -> None:
        number, correction = _standing(store, patient, change)
        anchors = Anchors(patient.reports)
        if not (cell := tuple(filter(None, map(anchors.renewed, correction.cell)))):
            raise InputError("Its words are gone from the report; undo it, and correct the timeline afresh.")
        store.put_act(
            change.patient_id, number, correction.model_copy(update={"cell": cell, "rechecked": signed})
        )

    return changed(change, settings, write)


def review(change: Change, settings: Settings) -> Patient:
    """Keeps the timeline as it is now, as gold for the organs that are shown."""

    def write(store: Store, patient: Patient, signed: Signature) -> None:
        if any(exam.status == "failed" for exam in patient.timeline.reports):
            raise InputError(
                "A report could not be read, so this timeline is not whole; import it again first."
            )
        whole = whole_patient(store, patient, settings)
        seen = only_rows_of(whole.timeline, chosen_organs(settings.organs))
        store.put_review(change.patient_id, Review(signed=signed, timeline=seen, reports=whole.reports))

    return changed(change, settings, write)


def whole_patient(store: Store, patient: Patient, settings: Settings) -> Patient:
    return patient if settings.organs is None else read_patient(store, patient.timeline.patient_id, None)


def _standing(store: Store, patient: Patient, change: Revisiting) -> tuple[int, Correction]:
    shown = {logged.number for logged in patient.timeline.corrections}
    for number, correction in reversed(list(enumerate(store.acts(Correction, change.patient_id), 1))):
        if number in shown and change.number in (None, number) and not correction.undone:
            return number, correction
    raise NotFoundError("No such correction stands.")


def changed(
    change: Change, settings: Settings, write: Callable[[Store, Patient, Signature], None]
) -> Patient:
    """The check, the change and all that follows from it are one transaction."""
    patient_id = change.patient_id
    signed, organs = sign(change.by), chosen_organs(settings.organs)
    with existing_store(settings) as store, store.transaction():
        patient = read_patient(store, patient_id, organs)
        if patient.revision != change.revision:
            raise ConflictError(
                "Someone else, or an import, has just changed this patient. Look again, then retry."
            )
        write(store, patient, signed)
        store.refinish(patient_id)
        return read_patient(store, patient_id, organs)
