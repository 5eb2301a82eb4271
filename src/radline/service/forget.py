"""Removes a patient from the store, and from the indexes of image models."""

import shutil
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from radline.domain.errors import InputError
from radline.domain.extras import require
from radline.domain.runs import Progress, no_progress
from radline.domain.settings import Settings
from radline.imaging.folder import CARD, WORK, read_card
from radline.service.batch.intake import own_store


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
    folders = [*map(Path, models), *filter(None, configured_folders(settings).values())]
    cards = {folder: read_card(folder) for folder in folders}
    knowing = [folder for folder, card in cards.items() if card.pseudonym(patient_id) in card.patients]
    with ExitStack() as stack:
        store = stack.enter_context(own_store(settings.db, progress)) if settings.db.exists() else None
        documents = store.count_documents(patient_id) if store else 0
        if not documents and not knowing:
            elsewhere = ", nor has a model" if cards else ""
            raise InputError(f"The store {settings.db} has no such patient{elsewhere}.")
        held = [f"cases in {folder}" for folder in knowing]
        if documents:
            held.insert(0, f"{documents} report(s)")
        if not confirm(" and ".join(held)):
            return False
        for folder in knowing:
            _purge(folder, patient_id)
        if store:
            if any(cards[folder].kind == "ct" for folder in knowing):
                store.drop_drafts("ct")  # they may be this patient's sentences, listed as they are
            store.forget(patient_id)
    return True


def configured_folders(settings: Settings) -> dict[str, Path | None]:
    """None for a model that cannot be purged: one on the hub, a site's own, or an unfinished one."""
    paths = {name: Path(name).expanduser() for name in (settings.cxr_model, settings.ct_model) if name}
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
