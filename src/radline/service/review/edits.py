"""People's changes to a patient: corrections, their undoing, and reviews."""

from collections.abc import Callable
from uuid import uuid4

from pydantic import Field

from radline.domain.corrections import Correction, Edit, Logged, Signature, Words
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
from radline.views.conflicts import conflict_words


class Change(Frozen, extra="forbid"):
    """A misspelt field is refused: left out, a size would be removed."""

    patient_id: str
    revision: str = Field(description="From the patient as it was read.")
    by: Words | None = Field(None, description="Who. Without it, the change is signed as API.")


class Retriable(Change):
    request_id: Words | None = Field(
        None, description="Any unique text. A request that is sent again with it succeeds, and acts once."
    )


class Correcting(Edit, Retriable):
    pass


class Revisiting(Retriable):
    number: int | None = Field(None, description="Of the correction. Without it, the latest of your own.")


def correct(change: Correcting, settings: Settings) -> Patient:
    def write(store: Store, patient: Patient, signed: Signature) -> None:
        whole = whole_patient(store, patient, settings)  # rows that are not shown may share the words
        correction = as_correction(change, whole.timeline, whole.reports, signed)
        correction = correction.model_copy(update={"request_id": change.request_id})
        store.put_act(change.patient_id, len(whole.timeline.corrections) + 1, correction)

    return changed(change, settings, write)


def undo(change: Revisiting, settings: Settings) -> Patient:
    """With those that rest on it. Each stays in the list, with who undid it."""

    def write(store: Store, patient: Patient, signed: Signature) -> None:
        chosen, acts = _standing(patient, change, signed), store.acts(Correction, change.patient_id)
        undone = {"undone": signed, "undo_id": change.request_id or uuid4().hex}
        for number in (chosen.number, *chosen.dependents):
            store.put_act(change.patient_id, number, acts[number - 1].model_copy(update=undone))

    return changed(change, settings, write)


def redo(change: Revisiting, settings: Settings, may_not_fit: bool = False) -> Patient:
    """With those that were undone with it. They are made anew, after all that has been done since."""

    def write(store: Store, patient: Patient, signed: Signature) -> None:
        chosen, acts = _undone(patient, change, signed), store.acts(Correction, change.patient_id)
        undo_id = acts[chosen.number - 1].undo_id
        numbers = (
            [n for n, one in enumerate(acts, 1) if one.undo_id == undo_id] if undo_id else [chosen.number]
        )
        anew = {"signed": signed, "undone": None, "undo_id": None, "request_id": change.request_id}
        for new, old in enumerate(numbers, len(acts) + 1):
            store.put_act(change.patient_id, old, acts[old - 1].model_copy(update={"redone": signed}))
            store.put_act(change.patient_id, new, acts[old - 1].model_copy(update=anew))
        for logged in store.refinish(change.patient_id)["timeline"].corrections[len(acts) :]:
            if not (logged.is_applied or may_not_fit):
                raise InputError(f"That cannot be redone. {logged.flag}")

    return changed(change, settings, write)


def recheck(change: Revisiting, settings: Settings) -> Patient:
    """A correction whose report has changed still holds."""

    def write(store: Store, patient: Patient, signed: Signature) -> None:
        number = _standing(patient, change, signed).number
        correction = store.acts(Correction, change.patient_id)[number - 1]
        anchors = Anchors(patient.reports)
        if not (cell := tuple(filter(None, map(anchors.renewed, correction.cell)))):
            raise InputError("Its words are gone from the report; undo it, and correct the timeline afresh.")
        renewed = {"cell": cell, "former_cell": correction.cell, "rechecked": signed}
        store.put_act(change.patient_id, number, correction.model_copy(update=renewed))

    return changed(change, settings, write)


def take_back_recheck(change: Revisiting, settings: Settings) -> Patient:
    """The correction is flagged again."""

    def write(store: Store, patient: Patient, signed: Signature) -> None:
        number = _standing(patient, change, signed).number
        correction = store.acts(Correction, change.patient_id)[number - 1]
        former = {"cell": correction.former_cell or correction.cell, "former_cell": (), "rechecked": None}
        store.put_act(change.patient_id, number, correction.model_copy(update=former))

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


def _standing(patient: Patient, change: Revisiting, signed: Signature) -> Logged:
    for one in reversed(patient.timeline.corrections):
        is_chosen = one.signed.by == signed.by if change.number is None else one.number == change.number
        if is_chosen and not one.undone:
            return one
    raise NotFoundError(
        "No such correction stands." if change.number else "No correction of yours stands; give a number."
    )


def _undone(patient: Patient, change: Revisiting, signed: Signature) -> Logged:
    """Of those undone within one second, the earliest was undone last, as undoing goes backwards."""
    chosen = [
        (one.undone.at, -one.number, one)
        for one in patient.timeline.corrections
        if one.undone and not one.redone
        if (one.undone.by == signed.by if change.number is None else one.number == change.number)
    ]
    if not chosen:
        raise NotFoundError("There is no such correction to redo.")
    return max(chosen)[-1]


def _was_made(store: Store, change: Change) -> bool:
    if not (isinstance(change, Retriable) and change.request_id):
        return False
    acts = store.acts(Correction, change.patient_id)
    return any(change.request_id in (one.request_id, one.undo_id) for one in acts)


def changed(
    change: Change, settings: Settings, write: Callable[[Store, Patient, Signature], None]
) -> Patient:
    """The check, the change and all that follows from it are one transaction."""
    patient_id = change.patient_id
    signed, organs = sign(change.by), chosen_organs(settings.organs)
    with existing_store(settings) as store, store.transaction():
        patient = read_patient(store, patient_id, organs)
        if _was_made(store, change):
            return patient
        if patient.revision != change.revision:
            raise ConflictError(conflict_words(patient.timeline, patient.log, signed.at))
        write(store, patient, signed)
        store.refinish(patient_id)
        return read_patient(store, patient_id, organs)
