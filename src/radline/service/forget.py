"""Removes a patient from the store, and from the indexes of image models."""

import shutil
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import product
from pathlib import Path

from radline.domain.arguments import checked_arguments
from radline.domain.errors import InputError
from radline.domain.extras import require
from radline.domain.runs import Progress, no_progress
from radline.domain.settings import Settings
from radline.imaging.folder import CARD, WORK, read_card
from radline.service.audit import take_in
from radline.service.images.models import is_published
from radline.service.review.uploads import clear_abandoned_uploads
from radline.service.stores import own_store


@checked_arguments
def forget_patient(
    patient_id: str,
    settings: Settings | None = None,
    confirm: Callable[[str], bool] = lambda what: True,
    progress: Progress = no_progress,
    models: Iterable[str | Path] = (),
) -> bool:
    """Removes every byte of a patient from the store and from image models. Output files stay.

    Args:
        patient_id: As the reports give it.
        settings: In place of those in the environment.
        confirm: Is told what will go, and may decline.
        progress: Hears of a wait for another run on the store.
        models: Model folders to purge, besides the configured ones.

    Returns:
        False if `confirm` declined.

    Example:
        >>> import radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> radline.forget_patient("A01")
        True
    """
    settings = settings or Settings()
    clear_abandoned_uploads(settings.db)  # they may hold a patient whom the store never got
    folders = [*map(Path, models), *filter(None, configured_folders(settings).values())]
    cards = {folder: read_card(folder) for folder in folders}
    with ExitStack() as stack:
        store = stack.enter_context(own_store(settings, progress)) if settings.db.exists() else None
        if store and (owner := store.registry.owners().get(patient_id)):
            raise InputError(f"That patient was merged into {owner}; forget that id, or part them first.")
        is_stored = bool(store and store.knows(patient_id))
        homes = store.registry.homes(patient_id) if store else [patient_id]
        knowing = [f for f, card in cards.items() if any(card.pseudonym(h) in card.patients for h in homes)]
        if not is_stored and not knowing:
            elsewhere = ", nor has a model" if cards else ""
            raise InputError(f"The store {settings.db} has no such patient{elsewhere}.")
        held = [f"cases in {folder}" for folder in knowing]
        if store and is_stored:
            held.insert(0, f"{store.documents.count(patient_id)} report(s)")
        if not confirm(" and ".join(held)):
            return False
        for folder, home in product(knowing, homes):
            _purge(folder, home)
        if store:
            if any(cards[folder].kind == "ct" for folder in knowing):
                store.drop_drafts("ct")  # they may be this patient's sentences, listed as they are
            try:
                store.forget(patient_id)
            finally:
                take_in(settings.db)  # which drops them from the lines that were waiting
    return True


def configured_folders(settings: Settings) -> dict[str, Path | None]:
    """None for a model that cannot be purged: one on the hub, a site's own, or an unfinished one."""
    # A published model has learned nothing here.
    names = (name for name in (settings.cxr_model, settings.ct_model) if name and not is_published(name))
    paths = {name: Path(name).expanduser() for name in names}
    return {name: path if (path / CARD).is_file() else None for name, path in paths.items()}


def _purge(folder: Path, patient_id: str) -> None:
    require("imaging")
    from radline.imaging.precedents import FILE, Precedents

    card = read_card(folder)
    pseudonym = card.pseudonym(patient_id)
    if (folder / FILE).exists():
        Precedents.load(folder).without(pseudonym).save(folder)
    shutil.rmtree(folder / WORK, ignore_errors=True)  # features and checkpoints of an unfinished stage
    card.model_copy(update={"patients": tuple(p for p in card.patients if p != pseudonym)}).save(folder)
