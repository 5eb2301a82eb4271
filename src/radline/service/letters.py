"""Letters about a patient's worklist items."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from radline.domain.arguments import checked_arguments
from radline.domain.errors import InputError, NotFoundError
from radline.domain.settings import Settings
from radline.domain.worklists import Contact, Letter, Party, WorkItem
from radline.history.advice.tracking import follow_ups
from radline.history.scope import chosen_organs
from radline.history.worklist.attention import unlisted
from radline.service.audit import record
from radline.service.review.actions import log_contact
from radline.service.review.patients import read_patient
from radline.service.stores import existing_store, sign
from radline.store.writing import replacing
from radline.views.letters.facts import can_be_written_of, letter_facts
from radline.views.letters.templates import fill, own_templates


@checked_arguments
def write_letter(
    patient_id: str,
    to: Party = "patient",
    settings: Settings | None = None,
    *,
    item_ids: Sequence[str] = (),
    by: str | None = None,
    preview: bool = False,
) -> Letter:
    """Writes a letter about a patient's worklist items, and logs that it was made.

    Args:
        patient_id: As the reports give it.
        to: `patient` or `clinician`.
        settings: In place of those in the environment. `letters` is the folder of the site's templates.
        item_ids: The items to speak of. By default, all that are scheduled or not handled.
        by: Who signs it. By default, this account.
        preview: Log nothing.

    Returns:
        The letter, as plain text.

    Example:
        >>> import radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> first = radline.worklist().patients[0]
        >>> radline.write_letter(first.patient_id, "clinician", by="Jo Marsh").text.endswith("Jo Marsh")
        True
    """
    if to not in get_args(Party):
        raise InputError("A letter goes to the patient or the clinician.")
    settings, signed = settings or Settings(), sign(by)
    with existing_store(settings) as store, store.transaction(writes=not preview):
        patient = read_patient(store, patient_id, chosen_organs(settings.organs))
        items = _chosen(patient.items, item_ids)
        is_of_all = items == _chosen(patient.items, ())
        more = unlisted(patient.chart, follow_ups(patient.chart)) if is_of_all else []
        facts = letter_facts(
            patient.chart, [*items, *more], patient.agenda, signed.by, settings.site_phone, signed.at.date()
        )
        text = fill(to, settings.letters, facts)
        if not preview:
            about = "; ".join(item.reason for item in items)
            log_contact(store, patient_id, Contact(whom=to, outcome="letter", about=about, signed=signed))
    record(settings, "opened a letter", [patient_id], by)
    ids = tuple(item.id for item in items)
    return Letter(patient_id=patient_id, to=to, text=text, item_ids=ids, notices=patient.notices)


def _chosen(items: Sequence[WorkItem], item_ids: Sequence[str]) -> list[WorkItem]:
    if any(item.action and item.action.kind == "deceased" for item in items):
        raise InputError("This patient is recorded as deceased. If that is wrong, undo it first.")
    writable = list(filter(can_be_written_of, items))
    if not {*item_ids} <= {item.id for item in writable}:
        raise NotFoundError("One of those items is handled, or is no longer on the patient's worklist.")
    if not writable:
        raise InputError("This patient has no open item to write about.")
    return [item for item in writable if not item_ids or item.id in item_ids]


def copy_templates(folder: Path) -> list[Path]:
    """Returns those that were written. One that is there already stays."""
    missing = {folder / name: text for name, text in own_templates().items() if not (folder / name).exists()}
    for path, text in missing.items():
        with replacing(path) as partial:
            partial.write_text(text, "utf-8")
    return list(missing)
