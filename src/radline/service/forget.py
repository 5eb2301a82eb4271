"""Removes a patient from the store."""

from collections.abc import Callable

from radline.domain.errors import InputError
from radline.domain.settings import Settings
from radline.service.intake import own_store
from radline.service.runs import Progress, no_progress


def forget_patient(
    patient_id: str,
    settings: Settings | None = None,
    confirm: Callable[[int], bool] = lambda documents: True,
    progress: Progress = no_progress,
) -> bool:
    """Every byte of them, once `confirm` accepts the number of documents. Files already written stay."""
    path = (settings or Settings()).db
    if path.exists():
        with own_store(path, progress) as store:
            if documents := store.count_documents(patient_id):
                if is_confirmed := confirm(documents):
                    store.forget(patient_id)
                return is_confirmed
    raise InputError(f"The store {path} has no such patient.")
