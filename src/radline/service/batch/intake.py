"""Brings input into the store, and writes in the ledger what became of each item."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from radline.domain.corrections import Signature
from radline.domain.documents import Document, Merger, Note, Opened, Problem
from radline.domain.ledger import WHY_FALLEN, Filing
from radline.domain.runs import Progress, Run
from radline.readers.inputs import read_files
from radline.readers.items import Item, ReadOptions
from radline.store.contradictions import doubts, misfits
from radline.store.database import Store
from radline.store.identity import Identity
from radline.store.same_exam import Stored
from radline.store.versions import STANDING, Record, Settled

_REPORT_EVERY = 200


class Intake:
    """One import's reading of its files. The caller's transaction makes it happen whole or not at all."""

    def __init__(self, store: Store, number: int, signed: Signature, run: Run) -> None:
        self._store, self._number, self._signed, self._run = store, number, signed, run
        self._opened, self._file, self._is_usable = Opened(source=""), 0, False
        self._homes: dict[Identity, str] = {}
        self._affected: set[str] = set()

    def take(self, files: list[Path], options: ReadOptions, progress: Progress) -> Counter[str]:
        """Returns how many items each patient has. One who only lost an earlier reading has none."""
        store, ledger = self._store, self._store.ledger
        remembered = replace(options, mappings={**ledger.mappings(), **options.mappings})
        for count, item in enumerate(read_files(files, remembered)):
            if count % _REPORT_EVERY == 0:
                progress("Importing", count, None)
            self._add(_as_uploaded(item, options.loose), options)
        for earlier in ledger.resumed_by(self._number):
            self._affected |= ledger.withdraw(earlier)
            ledger.set_state(earlier, "resumed")
        ledger.drop_unheld_documents(self._affected)
        store.documents.follow_moves()
        store.documents.follow_identities()
        self._affected |= store.refile()
        received = ledger.patients(self._number)
        received.update(dict.fromkeys(sorted(self._affected), 0))
        for patient_id in received:
            record = store.documents.settle(patient_id)
            self._note_fallen(record.documents)
            for documents, reason in chain(doubts(record), self._misfits(patient_id, record)):
                if ours := [one for one in documents if str(self._number) in one.imports]:
                    self._doubt(ours[0].digest, patient_id, reason)
        for digest, patient_id, other_id in ledger.filed_twice(self._number):
            reason = f'its exam is also filed under patient "{other_id}"; remove the wrong one'
            self._doubt(digest, patient_id, reason)
        ledger.close_items(self._number)
        store.mark_stale(received, self._number)
        self._report(received)
        return received

    def _add(self, item: Item, options: ReadOptions) -> None:
        ledger = self._store.ledger
        match item:
            case Opened():
                self._opened, self._file = item, ledger.add_file(self._number, item)
                self._is_usable, self._homes = False, {}
            case Document():
                key = self._store.documents.add(item, self._home(Identity.of(item)))
                ledger.add_item(self._file, next(iter(item.lines), None), None, item.held, key)
                self._add_joined(item.lines[1:], item.patient_id)
            case Merger():
                self._merge(item)
            case Problem():
                self._run.add_problem(item)
                ledger.add_item(self._file, item.line, item.kind, item.reason, record_number=item.patient)
                self._add_joined(item.more_lines, item.patient)
            case Note():
                self._run.notes.append(item)
                ledger.add_note(self._file, item, bool(item.table and item.table.key in options.mappings))

    def _add_joined(self, lines: Iterable[int], record_number: str) -> None:
        for line in lines:
            self._store.ledger.add_item(self._file, line, "joined", record_number=record_number)

    def _home(self, identity: Identity) -> str:
        if not self._is_usable:  # a reading that gives nothing must not displace one that did
            self._affected |= self._store.ledger.replace_readings(self._file)
            self._is_usable = True
        if identity not in self._homes:
            self._homes[identity] = self._store.registry.admit(identity, self._file, self._opened.content)
        return self._homes[identity]

    def _merge(self, merger: Merger) -> None:
        retired, surviving = (self._home(Identity(**dict(one))) for one in (merger.retired, merger.surviving))
        registry, reason = self._store.registry, ""
        if registry.was_parted(retired, surviving):
            reason = "a person had parted these two, so they stay apart"
        elif retired != surviving:
            filing = Filing(kind="merge", patient_id=retired, other_id=surviving, signed=self._signed)
            registry.add(filing, self._file)
        self._store.ledger.add_item(
            self._file, merger.line, "merger", reason, record_number=merger.retired.number
        )

    def _misfits(self, patient_id: str, record: Record) -> Iterator[tuple[list[Stored], str]]:
        """Those that nobody has accepted."""
        if doubted := {one.report_id for one in self._store.documents.misfits(patient_id)}:
            bodies = {one.stored for one in record.documents if one.report_id in doubted}
            for documents, reason in misfits(record):
                if documents[0] in bodies:
                    yield documents, f"{reason}; it is read, but completes no follow-up until you accept it"

    def _doubt(self, digest: str, patient_id: str, reason: str) -> None:
        file, source, line = self._store.ledger.place_of(self._number, digest)
        self._run.add_problem(Problem(source=source, line=line, reason=reason, kind="doubt"))
        self._store.ledger.add_item(file, line, "doubt", reason, record_number=patient_id)

    def _note_fallen(self, documents: list[Settled]) -> None:
        """Texts of earlier imports that this one has superseded or withdrawn."""
        for stored, _, fate in documents:
            if stored.fate in STANDING and fate in WHY_FALLEN and str(self._number) not in stored.imports:
                self._store.ledger.add_effect(self._number, stored.digest, fate)

    def _report(self, received: Counter[str]) -> None:
        run, ledger = self._run, self._store.ledger
        entry = ledger.entry(self._number)
        run.outcomes, run.tally = entry.outcomes, entry.tally
        run.duplicates = run.outcomes.get("repeated", 0)
        for line in ledger.lines(self._number, only_problems=True):
            if line.patient_id:
                kind = "withdrawn" if line.outcome == "removed" else line.outcome
                where = {"source": line.source, "line": line.line}
                run.add_problem(Problem.model_validate({**where, "reason": line.reason, "kind": kind}))
        for doubt in self._store.registry.doubts(received):
            source = f"patients {doubt.patient_id} and {doubt.other_id}"
            reason = (
                f"{doubt.reason}. They are kept apart until you merge them or say that they are two people"
            )
            run.add_problem(Problem(source=source, reason=reason, kind="doubt"))


def _as_uploaded(item: Item, folder: Path | None) -> Item:
    """An upload is named as the person gave it, and not by where it waits."""
    if folder and isinstance(item, Opened | Problem | Note):
        return item.model_copy(update={"source": item.source.removeprefix(f"{folder}{os.sep}")})
    return item
