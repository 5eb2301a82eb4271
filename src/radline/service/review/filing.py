"""People's decisions on whose reports are whose. Each can be taken back by its opposite."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from radline.domain.errors import ConflictError, InputError, NotFoundError
from radline.domain.ledger import Doubt, Filing
from radline.domain.runs import Progress
from radline.domain.settings import Settings
from radline.service.stores import existing_store, own_store, require_store, sign
from radline.store.database import Store
from radline.store.versions import Record, Settled

Decision = Literal["merge", "distinct"]
_LEFT_OUT = ("removed", "skipped")


def list_doubts(settings: Settings) -> list[Doubt]:
    with existing_store(settings) as store:
        return store.registry.doubts()


def read_record(patient_id: str, settings: Settings) -> Record:
    with existing_store(settings) as store:
        return store.record(_known(store, patient_id))


class Filer:
    """With no `progress` to tell of a wait, a change is refused while an import runs."""

    def __init__(self, settings: Settings, by: str | None = None, progress: Progress | None = None) -> None:
        self._settings, self._signed, self._progress = settings, sign(by), progress

    def merge(self, patient_id: str, into: str) -> None:
        """The first patient's reports, corrections, actions and images go under the second's id."""
        with self._changing() as store:
            self._decide(
                store, Filing(kind="merge", patient_id=patient_id, other_id=into, signed=self._signed)
            )

    def part(self, patient_id: str) -> None:
        """A patient who was merged into another is their own again."""
        with self._changing() as store:
            if patient_id not in store.registry.owners():
                raise NotFoundError("No patient with that id was merged into another.")
            store.registry.take_back_merges(patient_id, self._signed)

    def tell_apart(self, patient_id: str, other_id: str) -> None:
        """Settles a doubt: they are two people."""
        with self._changing() as store:
            filing = Filing(kind="distinct", patient_id=patient_id, other_id=other_id, signed=self._signed)
            self._decide(store, filing)

    def settle_doubt(self, kind: Decision, patient_id: str, other_id: str) -> None:
        """Merges them or tells them apart, unless someone has decided meanwhile."""
        with self._changing() as store:
            if all(
                other_id not in (one.patient_id, one.other_id) for one in store.registry.doubts([patient_id])
            ):
                raise ConflictError("Someone else has just decided whether these are one person.")
            self._decide(
                store, Filing(kind=kind, patient_id=patient_id, other_id=other_id, signed=self._signed)
            )

    def take_back(self, kind: Decision, patient_id: str, other_id: str, only_own: bool = False) -> None:
        """The two are in doubt again, if they were before."""
        with self._changing() as store:
            for one in store.registry.filings(patient_id):
                stands = (one.kind, one.patient_id, one.other_id, one.undone) == (
                    kind,
                    patient_id,
                    other_id,
                    None,
                )
                if stands and (one.signed.by == self._signed.by or not only_own):
                    return store.registry.take_back(one, self._signed)
            raise NotFoundError(f"No such decision {'of yours ' if only_own else ''}stands.")

    def move(self, patient_id: str, report_id: str, to: str) -> None:
        """Every version goes, and its corrections. Actions and calls stay. `to` may be a new id."""
        with self._changing() as store:
            versions, to = _versions(store, patient_id, report_id), to.strip()
            if not to or not to.isprintable():
                raise InputError("Give the id of the patient to move it to.")
            if store.registry.owners().get(to, to) == patient_id:
                raise InputError("The report is that patient's already.")
            store.documents.set_home(versions, to)
            store.documents.set_removed([one for one in versions if one.fate in _LEFT_OUT], False)
            self._record(store, "move", patient_id, report_id, to)

    def remove(self, patient_id: str, report_id: str) -> None:
        """It stays out even if it is imported again."""
        with self._changing() as store:
            versions = _versions(store, patient_id, report_id)
            if versions[0].fate in _LEFT_OUT:
                raise InputError("That report was removed already.")
            store.documents.set_removed(versions, True)
            self._record(store, "remove", patient_id, report_id)

    def restore(self, patient_id: str, report_id: str) -> None:
        """Also accepts one that was skipped or is in doubt."""
        with self._changing() as store:
            versions = _versions(store, patient_id, report_id)
            if any(one.report_id == report_id for one in store.documents.misfits(patient_id)):
                self._record(store, "accept", patient_id, report_id)
                return
            if versions[0].fate not in _LEFT_OUT:
                raise InputError("Nobody removed that report.")
            store.documents.set_removed(versions, False)
            self._record(
                store, "accept" if versions[0].fate == "skipped" else "restore", patient_id, report_id
            )

    def doubt_again(self, kind: Literal["accept", "remove"], patient_id: str, report_id: str) -> None:
        """Takes back the last decision on a report, if it is this person's own."""
        with self._changing() as store:
            filings = (one for one in store.registry.filings(patient_id)[::-1] if one.report_id == report_id)
            last = next(filings, None)
            if not last or (last.kind, last.signed.by, last.undone) != (kind, self._signed.by, None):
                raise NotFoundError("No such decision of yours stands.")
            store.registry.take_back(last, self._signed)
            if kind == "remove":
                store.documents.set_removed(_versions(store, patient_id, report_id), False)
            store.settle([patient_id])

    def _decide(self, store: Store, filing: Filing) -> None:
        if _known(store, filing.patient_id) == _known(store, filing.other_id):
            raise InputError("Name two patients.")
        store.registry.add(filing)

    def _record(
        self,
        store: Store,
        kind: Literal["move", "remove", "restore", "accept"],
        patient_id: str,
        report_id: str,
        to: str = "",
    ) -> None:
        store.registry.add(
            Filing(kind=kind, patient_id=patient_id, other_id=to, report_id=report_id, signed=self._signed)
        )
        store.settle([patient_id])

    @contextmanager
    def _changing(self) -> Iterator[Store]:
        from radline.service.batch.building import rebuild_stale  # LangGraph is slow to load

        require_store(self._settings)
        with own_store(self._settings, self._progress) as store:
            with store.transaction():
                yield store
                store.settle([])
            rebuild_stale(store, self._settings, self._progress)


def _known(store: Store, patient_id: str) -> str:
    if owner := store.registry.owners().get(patient_id):
        raise NotFoundError(f"Patient {patient_id} was merged into {owner}.")
    if not store.documents.count(patient_id):
        raise NotFoundError(f"The store has no patient {patient_id}. Check the id's case and leading zeros.")
    return patient_id


def _versions(store: Store, patient_id: str, report_id: str) -> list[Settled]:
    documents = store.record(_known(store, patient_id)).documents
    if versions := [one for one in documents if one.report_id == report_id]:
        return versions
    raise NotFoundError("The patient has no report with that id (`radline reports list` shows them).")
