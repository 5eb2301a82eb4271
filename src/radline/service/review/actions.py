"""What people do about the worklist: actions on items, calls, and the undoing of either."""

import datetime
from typing import Annotated

from pydantic import Field, StringConstraints

from radline.domain.arguments import checked_arguments
from radline.domain.corrections import Action, ActionKind, Signature, Words
from radline.domain.dates import day
from radline.domain.errors import InputError, NotFoundError
from radline.domain.reports import Frozen, checked
from radline.domain.settings import Settings
from radline.domain.worklists import CallOutcome, Contact, Handling, LogKind, LogLine, Party, WorkItem
from radline.history.scope import chosen_organs
from radline.history.worklist.evidence import seen
from radline.service.review.edits import Change, changed, whole_patient
from radline.service.review.patients import Patient, open_patient, read_patient
from radline.service.stores import existing_store, sign
from radline.store.database import Store

Day = Annotated[datetime.date, Field(ge=datetime.date(1900, 1, 1), le=datetime.date(2999, 1, 1))]
Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)]
_LONGEST_DELAY = datetime.timedelta(days=366)
_FEWEST_DIGITS = 5


class Acting(Change):
    item_id: str
    kind: ActionKind | None = Field(description="Null reopens the item.")
    date: Day | None = Field(None, description="Of the appointment, the snooze's end, or when it happened.")
    note: Note | None = None


class Retracting(Change):
    kind: LogKind
    number: int = Field(description="From the log.")


class Calling(Frozen, extra="forbid"):
    """A call that was made is logged, whatever has changed."""

    patient_id: str
    revision: str | None = Field(None, description="May be quoted, as for other changes, and is not checked.")
    whom: Party = "patient"
    outcome: CallOutcome
    note: Note | None = None
    new_phone: str | None = Field(None, max_length=40, description="The patient's number from now on.")
    by: Words | None = Field(None, description="Who. Without it, the change is signed as API.")


def act(change: Acting, settings: Settings) -> Patient:
    def write(store: Store, patient: Patient, signed: Signature) -> None:
        if (item := next((item for item in patient.items if item.id == change.item_id), None)) is None:
            raise NotFoundError("The patient has no worklist item with that id.")
        _check_date(change, item, signed.at.date())
        note = change.note or ""
        action = change.kind and Action(kind=change.kind, date=change.date, note=note, signed=signed)
        whole = whole_patient(store, patient, settings)  # so that it holds in every scope
        if item.is_handled:  # its status is then that of the action, which hides whether it is growing
            stored = (one for one in store.acts_on(change.patient_id).listed if one.id == item.id)
            item = next(stored, item)
        handling = Handling(
            item=item, action=action, signed=signed, seen=seen(whole.chart, item, whole.items)
        )
        store.put_act(change.patient_id, len(store.acts(Handling, change.patient_id)) + 1, handling)

    return changed(change, settings, write)


def _check_date(change: Acting, item: WorkItem, today: datetime.date) -> None:
    date = change.date or datetime.date.min
    if change.kind == "snoozed" and date <= today:
        raise InputError("A snooze needs a date after today.")
    if change.kind not in ("scheduled", "snoozed", None) and date > today:
        raise InputError(f"The date for “{change.kind}” is when it happened, so it cannot be after today.")
    latest = max(today, item.due or today) + _LONGEST_DELAY
    if change.kind and date > latest:
        raise InputError(
            f"{day(date)} is too far off, and would hide this item until then. Check the year: "
            f"the latest date is {day(latest)}."
        )


def retract(change: Retracting, settings: Settings) -> Patient:
    """Undoes an action or a contact. It stays in the log, and what it had replaced stands again."""

    def write(store: Store, patient: Patient, signed: Signature) -> None:
        standing = {(line.kind, line.number) for line in patient.log if not line.undone}
        if (change.kind, change.number) not in standing:
            raise NotFoundError(f"No such {change.kind} stands.")
        acts = store.acts_on(change.patient_id)
        done = (acts.handlings if change.kind == "action" else acts.contacts)[change.number - 1]
        store.put_act(change.patient_id, change.number, done.model_copy(update={"undone": signed}))

    return changed(change, settings, write)


def record_call(call: Calling, settings: Settings) -> Patient:
    new_phone = " ".join((call.new_phone or "").split())
    if (new_phone or call.outcome == "new number") and sum(map(str.isdecimal, new_phone)) < _FEWEST_DIGITS:
        raise InputError(f"Give the new phone number, which has at least {_FEWEST_DIGITS} digits.")
    organs = chosen_organs(settings.organs)
    with existing_store(settings) as store, store.transaction():
        patient = read_patient(store, call.patient_id, organs)
        details = patient.timeline.details
        contact = Contact(
            whom=call.whom,
            outcome=call.outcome,
            note=call.note or "",
            phone=patient.agenda.phone if call.whom == "patient" else "",
            new_phone=new_phone,
            imported_phone=details.phone_in_the_input if details else "",
            signed=sign(call.by),
        )
        log_contact(store, call.patient_id, contact)
        return read_patient(store, call.patient_id, organs)


def log_contact(store: Store, patient_id: str, contact: Contact) -> None:
    store.put_act(patient_id, len(store.acts(Contact, patient_id)) + 1, contact)
    store.refinish(patient_id)


@checked_arguments
def record_action(
    patient_id: str,
    kind: ActionKind,
    settings: Settings | None = None,
    *,
    item_id: str | None = None,
    date: datetime.date | None = None,
    note: str = "",
    by: str | None = None,
) -> LogLine:
    """Records what was done about a worklist item.

    Args:
        patient_id: As the reports give it.
        kind: `scheduled`, `snoozed`, `done elsewhere`, `declined` or `deceased`.
        settings: In place of those in the environment.
        item_id: Needed when the patient has several items, unless they have died.
        date: Of the appointment, the snooze's end, or when it happened.
        note: Up to 1,000 characters.
        by: Who. By default, this account.

    Returns:
        Its line in the patient's log.

    Example:
        >>> import radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> first = radline.worklist().patients[0]
        >>> line = radline.record_action(first.patient_id, "declined", item_id=first.items[0].id)
        >>> radline.undo_logged(first.patient_id, line.kind, line.number).undone is not None
        True
    """
    settings = settings or Settings()
    patient = open_patient(patient_id, settings)
    if not patient.items:
        raise InputError("This patient has no worklist item.")
    if item_id is None and patient.items[1:] and kind != "deceased":
        ids = ", ".join(item.id for item in patient.items)
        raise InputError(f"This patient has several items; name one of {ids}.")
    whose = {"patient_id": patient_id, "revision": patient.revision, "by": by}
    item_id = patient.items[0].id if item_id is None else item_id
    change = checked(Acting, item_id=item_id, kind=kind, date=date, note=note, **whose)
    return _line(act(change, settings), "action")


@checked_arguments
def log_call(
    patient_id: str,
    outcome: CallOutcome,
    settings: Settings | None = None,
    *,
    whom: Party = "patient",
    note: str = "",
    new_phone: str = "",
    by: str | None = None,
) -> LogLine:
    """Logs an attempt to reach a patient or their clinician. It closes no item.

    Args:
        patient_id: As the reports give it.
        outcome: `reached`, `no answer`, `left a message` or `wrong number`; or `new number`, with no call.
        settings: In place of those in the environment.
        whom: `patient` or `clinician`.
        note: Up to 1,000 characters.
        new_phone: The patient's number from now on.
        by: Who called. By default, this account.

    Returns:
        Its line in the patient's log.

    Example:
        >>> import radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> _ = radline.log_call(radline.worklist().patients[0].patient_id, "no answer")
        >>> radline.worklist().patients[0].contact
        'tried'
    """
    call = checked(
        Calling, patient_id=patient_id, outcome=outcome, whom=whom, note=note, new_phone=new_phone, by=by
    )
    return _line(record_call(call, settings or Settings()), "contact")


@checked_arguments
def undo_logged(
    patient_id: str, kind: LogKind, number: int, settings: Settings | None = None, *, by: str | None = None
) -> LogLine:
    """Undoes an action or a contact. What an action had replaced stands again.

    Args:
        patient_id: As the reports give it.
        kind: Of its line in the patient's log: `action` or `contact`.
        number: Of that line.
        settings: In place of those in the environment.
        by: Who. By default, this account.

    Returns:
        The line, which stays in the log.

    Example:
        >>> import radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> line = radline.log_call("A01", "reached")
        >>> radline.undo_logged("A01", line.kind, line.number, by="Jo Marsh").undone.by
        'Jo Marsh'
    """
    settings = settings or Settings()
    revision = open_patient(patient_id, settings).revision
    change = checked(Retracting, patient_id=patient_id, revision=revision, kind=kind, number=number, by=by)
    return _line(retract(change, settings), kind, change.number)


def _line(patient: Patient, kind: LogKind, number: int | None = None) -> LogLine:
    """By default, the newest."""
    own = {line.number: line for line in patient.log if line.kind == kind}
    return own[number or max(own)]
