"""The review queue: every patient's open doubts, the most important first, and the answers to them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import get_args

from pydantic import Field

from radline.domain.corrections import Correction, Words
from radline.domain.doubts import Act, DoubtKind, Excerpt, Option, Question, QueueEntry
from radline.domain.errors import ConflictError, InputError, NotFoundError
from radline.domain.hashing import digest
from radline.domain.ledger import Doubt, Misfit
from radline.domain.reports import Frozen
from radline.domain.settings import Settings
from radline.history.doubts import Stake, open_doubts
from radline.history.overview import Overview
from radline.history.settling import Asker
from radline.service.charts import Cohort, open_cohort
from radline.service.review import edits
from radline.service.review.filing import Filer
from radline.service.review.lists import PAGE
from radline.service.review.patients import Who, open_patient, read_patient, who_is
from radline.service.stores import identity_notices, sign

_CHANGED = "Someone else, or an import, has just changed this patient. Look again."


class Queue(Frozen):
    entries: tuple[QueueEntry, ...]
    total: int
    offset: int
    kinds: dict[DoubtKind, int]
    """How many there are of each, whichever was asked for."""
    notices: tuple[str, ...]


class Item(QueueEntry):
    revision: str
    """An answer must quote it."""
    patients: tuple[Who, ...]
    """Two, when they may be one person."""
    question: Question


class Focus(Queue):
    item: Item | None
    """The one entry, opened. None when the queue is empty, or while an import is changing its patient."""


class Answering(edits.Change):
    id: str = Field(description="Of the item.")
    key: str = Field(description="Of one of its options.")


class Receipt(Frozen, extra="forbid"):
    """What an answer did. Sent back, it undoes that."""

    patient_id: str
    act: Act
    number: int | None = Field(None, ge=1, description="Of the correction.")
    other_id: str | None = None
    report_id: str | None = None
    by: Words | None = Field(None, description="Who. Only your own answer is undone here.")


class Settled(Frozen):
    description: str
    receipt: Receipt | None = None


def list_queue(
    settings: Settings, kind: DoubtKind | None = None, offset: int = 0, limit: int = PAGE
) -> Queue:
    with _open_queue(settings) as queue:
        return queue.page(kind, offset, limit)


def focus(
    settings: Settings, kind: DoubtKind | None = None, offset: int = 0, patient_id: str = "", id: str = ""
) -> Focus:
    """On that patient's doubt of that id, if it is open. Or else on the one at the offset, or the last."""
    with _open_queue(settings) as queue:
        found = queue.offset_of(kind, patient_id, id)
        page = queue.page(kind, min(offset, max(queue.total(kind) - 1, 0)) if found is None else found, 1)
        item = next((queue.item(one.patient_id, one.id) for one in page.entries), None)
        return Focus(**dict(page), item=item)


def answer(asked: Answering, settings: Settings) -> Settled:
    with _open_queue(settings) as queue:
        item, acts = queue.item(asked.patient_id, asked.id), queue.store.acts(Correction, asked.patient_id)
    if item is None or item.revision != asked.revision:
        raise ConflictError(_CHANGED)
    if not (option := next((one for one in item.question.options if one.key == asked.key.upper()), None)):
        raise InputError(f"The key must be one of {', '.join(one.key for one in item.question.options)}.")
    if item.kind == "identity" and item.question.report:
        return _file_report(
            option, item.patient_id, item.question.report.report_id, Filer(settings, asked.by)
        )
    if item.kind == "identity":
        return _file(option, [who.patient_id for who in item.patients], Filer(settings, asked.by))
    change, whole = asked.model_dump(include=set(edits.Change.model_fields)), _whole(settings)
    if option.edit:
        made = edits.correct(edits.Correcting(**dict(option.edit), **change), whole).timeline.corrections[-1]
        number, description = made.number, made.description
    else:
        number, is_kept = option.number or 0, option.act == "recheck"
        (edits.recheck if is_kept else edits.undo)(edits.Revisiting(number=number, **change), whole)
        description = f"{'Kept' if is_kept else 'Undone'}: {acts[number - 1].description}"
    receipt = Receipt(patient_id=asked.patient_id, act=option.act, number=number)
    return Settled(description=description, receipt=receipt)


def take_back(receipt: Receipt, settings: Settings) -> Settled:
    """Nobody else's change goes with it."""
    patient_id, whole = receipt.patient_id, _whole(settings)
    if receipt.act == "merge" or receipt.act == "distinct":
        other_id = receipt.other_id or ""
        Filer(settings, receipt.by).take_back(receipt.act, patient_id, other_id, only_own=True)
        return Settled(description=f"Undone: {patient_id} and {other_id} are in doubt again")
    if receipt.act == "accept" or receipt.act == "remove":
        Filer(settings, receipt.by).doubt_again(receipt.act, patient_id, receipt.report_id or "")
        return Settled(description=f"Undone: report {receipt.report_id} is in doubt again")
    patient = open_patient(patient_id, whole)
    logged = next((one for one in patient.timeline.corrections if one.number == receipt.number), None)
    signed = (
        logged and {"correct": logged.signed, "undo": logged.undone, "recheck": logged.rechecked}[receipt.act]
    )
    if not (logged and signed and signed.by == sign(receipt.by).by):
        raise NotFoundError("No such answer of yours stands.")
    change = edits.Revisiting(
        patient_id=patient_id, revision=patient.revision, number=logged.number, by=receipt.by
    )
    if receipt.act == "undo":
        edits.redo(change, whole, may_not_fit=True)
    elif receipt.act == "recheck":
        edits.take_back_recheck(change, whole)
    elif logged.dependents:
        raise InputError("A later correction rests on that answer. Undo it on the patient's page.")
    else:
        edits.undo(change, whole)
    return Settled(
        description=f"{'Undone' if receipt.act == 'correct' else 'In doubt again'}: {logged.description}"
    )


def _file(option: Option, pair: list[str], filer: Filer) -> Settled:
    one, other = sorted(pair, key=lambda patient_id: patient_id == option.keeps)
    filer.settle_doubt("merge" if option.keeps else "distinct", one, other)
    return Settled(
        description=f"Merged {one} into {other}" if option.keeps else f"{one} and {other} are two people",
        receipt=Receipt(patient_id=one, act=option.act, other_id=other),
    )


def _file_report(option: Option, patient_id: str, report_id: str, filer: Filer) -> Settled:
    is_theirs = option.act == "accept"
    (filer.restore if is_theirs else filer.remove)(patient_id, report_id)
    return Settled(
        description=f"{'Accepted' if is_theirs else 'Removed'} report {report_id}",
        receipt=Receipt(patient_id=patient_id, act=option.act, report_id=report_id),
    )


def _whole(settings: Settings) -> Settings:
    """An answer may move a finding to an organ that is not shown."""
    return settings.model_copy(update={"organs": None})


@contextmanager
def _open_queue(settings: Settings) -> Iterator["_Queue"]:
    with open_cohort(settings) as cohort:
        yield _Queue(cohort)


class _Queue:
    """The doubts of identity, which belong to no one timeline, and after them the stored ones."""

    def __init__(self, cohort: Cohort) -> None:
        self.store, self._cohort, self._stored = cohort.store, cohort, cohort.shown.queue
        pairs, misfits = self.store.registry.doubts(), self.store.documents.misfits()
        self._asked_here = identity_notices(len(pairs), len(misfits))
        self._identity: dict[str, Doubt | Misfit] = {
            **{digest(one.patient_id, one.other_id, length=16): one for one in pairs},
            **{digest(one.patient_id, "report", one.report_id, length=16): one for one in misfits},
        }
        self._kinds = dict.fromkeys(get_args(DoubtKind), 0) | self._stored.counts()
        self._kinds["identity"] = len(self._identity)

    def total(self, kind: DoubtKind | None) -> int:
        return self._kinds[kind] if kind else sum(self._kinds.values())

    def page(self, kind: DoubtKind | None, offset: int, limit: int) -> Queue:
        ids = self._identity_ids(kind)
        entries = [self._entry(one) for one in ids[offset : offset + limit]]
        if kind != "identity":
            entries += self._stored.page(kind, max(offset - len(ids), 0), limit - len(entries))
        notices = [one for one in self._cohort.notices if one not in self._asked_here]
        return Queue(
            entries=entries, total=self.total(kind), offset=offset, kinds=self._kinds, notices=notices
        )

    def offset_of(self, kind: DoubtKind | None, patient_id: str, doubt_id: str) -> int | None:
        if doubt_id in (ids := self._identity_ids(kind)):
            return ids.index(doubt_id)
        offset = self._stored.offset_of(kind, patient_id, doubt_id)
        return None if offset is None else len(ids) + offset

    def item(self, patient_id: str, doubt_id: str) -> Item | None:
        match self._identity.get(doubt_id):
            case Doubt() as pair:
                return self._of_a_pair(self._entry(doubt_id), pair)
            case Misfit() as misfit:
                return self._of_a_misfit(self._entry(doubt_id), misfit)
        try:
            patient = read_patient(self.store, patient_id, self._cohort.organs)
        except (ConflictError, NotFoundError):
            return None
        chart = patient.chart
        if not (doubt := next((one for one in open_doubts(Overview(chart)) if one.id == doubt_id), None)):
            return None
        asker = Asker(chart, patient.reports, self.store.acts(Correction, patient_id), sign())
        return Item(
            **doubt.model_dump(include=set(QueueEntry.model_fields)),
            revision=patient.revision,
            patients=[who_is(self.store, patient_id)],
            question=asker.question(doubt),
        )

    def _identity_ids(self, kind: DoubtKind | None) -> list[str]:
        return list(self._identity) if kind in (None, "identity") else []

    def _entry(self, doubt_id: str) -> QueueEntry:
        stake, doubt = Stake.IDENTITY, self._identity[doubt_id]
        is_incomplete = isinstance(doubt, Misfit) and doubt.is_incomplete
        return QueueEntry(
            id=doubt_id,
            patient_id=doubt.patient_id,
            kind="identity",
            importance=stake.importance,
            stake="A finding or advice may be missing" if is_incomplete else stake.words,
        )

    def _of_a_pair(self, entry: QueueEntry, pair: Doubt) -> Item:
        ids = pair.patient_id, pair.other_id
        patients = [who_is(self.store, one) for one in ids]
        merges = (
            Option(key=str(key), label=f"One person, under the id {one}", act="merge", keeps=one)
            for key, one in enumerate(ids, 1)
        )
        question = Question(
            text="Are these two patients one person?",
            reason=pair.reason,
            options=[*merges, Option(key="N", label="No, two people", act="distinct")],
        )
        revision = digest(*(who.model_dump_json() for who in patients), length=16)
        return Item(**dict(entry), revision=revision, patients=patients, question=question)

    def _of_a_misfit(self, entry: QueueEntry, misfit: Misfit) -> Item:
        who, reports = who_is(self.store, misfit.patient_id), self.store.record(misfit.patient_id).reports
        report = next(one for one in reports if one.report_id == misfit.report_id)
        text, yes = "Does this report belong in this patient's record?", "Yes, it belongs"
        hint = "If you know whose it is, open the patient and move it"
        if misfit.is_incomplete:
            text, yes = "Can this report be relied on?", "Yes, rely on it as it is"
            hint = "If a part is missing, import a whole copy"
        question = Question(
            text=text,
            reason=f"{misfit.reason}. {hint}",
            report=Excerpt(**report.model_dump(include={"report_id", "date", "exam", "text"}), evidence=()),
            options=[
                Option(key="Y", label=yes, act="accept"),
                Option(key="N", label="No, take it out of their record", act="remove"),
            ],
        )
        revision = digest(who.model_dump_json(), report.text, length=16)
        return Item(**dict(entry), revision=revision, patients=[who], question=question)
