"""The imports that were made, and taking one back."""

from collections.abc import Callable

from radline.domain.errors import InputError
from radline.domain.ledger import LedgerEntry, LedgerFile, LedgerLine, Undone
from radline.domain.runs import Progress
from radline.domain.settings import Settings
from radline.service.stores import existing_store, own_store, require_store, sign


class LedgerDetail(LedgerEntry):
    read_as: tuple[LedgerFile, ...]
    lines: tuple[LedgerLine, ...]
    """The worst first."""


def list_imports(settings: Settings, offset: int = 0, limit: int = -1) -> list[LedgerEntry]:
    """The newest first."""
    with existing_store(settings) as store, store.transaction(writes=False):
        return store.ledger.entries(offset, limit)


def show_import(
    import_id: str, settings: Settings, only_problems: bool = False, limit: int = -1
) -> LedgerDetail:
    """`limit` applies to the files and to the lines."""
    with existing_store(settings) as store, store.transaction(writes=False):
        ledger = store.ledger
        number = ledger.number(import_id)
        lines = tuple(ledger.lines(number, only_problems, limit))
        return LedgerDetail(**dict(ledger.entry(number)), read_as=ledger.files(number, limit), lines=lines)


def undo_import(
    import_id: str,
    settings: Settings,
    confirm: Callable[[Undone], bool] = lambda what: True,
    progress: Progress | None = None,
    by: str | None = None,
) -> Undone | None:
    """What it superseded stands again, and people's work stays. None if `confirm` declines."""
    from radline.service.batch.building import rebuild_stale  # LangGraph is slow to load

    require_store(settings)
    with own_store(settings, progress) as store:
        ledger = store.ledger
        number = ledger.number(import_id)
        if (state := ledger.entry(number).state) in ("undone", "resumed"):
            later = "; undo the import that took its place" if state == "resumed" else " already"
            raise InputError(f"That import was {state}{later}.")
        tally = ledger.tally(number)
        undone = Undone(
            import_id=import_id, removed=tally.new_reports, kept=tally.repeats, patients=tally.new_patients
        )
        if not confirm(undone):
            return None
        with store.transaction():
            patients = ledger.withdraw(number)
            ledger.set_state(number, "undone", sign(by))
            ledger.drop_unheld_documents(patients)
            store.registry.drop_filings_of_nobody()
            store.settle(patients)
        rebuild_stale(store, settings, progress)
    return undone
