"""Settles what a patient's reports are, from every version that was sent."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import chain, count
from typing import NamedTuple

from radline.domain.documents import UNDATED, Details, Document
from radline.domain.ledger import Fate, Version
from radline.domain.reports import Report
from radline.nlp.layout.sections import with_section
from radline.nlp.text.tags import tag
from radline.store.same_exam import RANKS, Stored, are_one_exam, can_amend, issue_times, names, share_an_order

STANDING: tuple[Fate, ...] = ("report", "addendum", "pathology")
_MOST_COMPARED = 50
"""Of the documents that share an id or a date. An id may be a whole stay's, or a date a placeholder."""


class Settled(NamedTuple):
    stored: Stored
    report_id: str
    fate: Fate


class Record(NamedTuple):
    """One patient's reports, oldest first, and what became of each document."""

    reports: list[Report]
    pathology: list[Report]
    details: Details | None
    documents: list[Settled]

    @property
    def versions(self) -> list[Version]:
        """The texts that do not stand, so that nothing is out of sight."""
        return [
            Version(
                report_id=report_id,
                date=None if (d := stored.document).date == UNDATED else d.date,
                exam=d.exam,
                status=d.status,
                fate=fate,
                text=d.text,
            )
            for stored, report_id, fate in self.documents
            if fate not in (*STANDING, "repeated")
        ]


@dataclass(eq=False)
class _Exam:
    versions: list[Stored] = field(default_factory=list)
    report_id: str = ""
    body: Stored | None = None
    addenda: list[Stored] = field(default_factory=list)

    def settle(self) -> None:
        versions = [version for version in self.versions if not version.document.is_order_only]
        issued = issue_times(versions)
        versions.sort(key=issued.__getitem__)
        cancelled = [issued[v] for v in versions if v.document.status == "cancelled"]
        if cancelled:
            versions = [v for v in versions if cancelled[-1] and issued[v] > cancelled[-1]]
        if any(version.is_removed for version in self.versions):
            return
        heirs = (v.document for v in versions if v.document.status != "addendum")
        replaced = {id_ for heir in heirs for id_ in heir.amends if id_ not in _ids(heir)}
        addenda = [version for version in versions if version.document.status == "addendum"]
        dropped = {(v.document.report_id, v.words) for v in versions if v.document.status == "superseded"}
        bodies = [v for v in versions if v.rank >= 0 and (v.document.report_id, v.words) not in dropped]
        bodies = [v for v in bodies if replaced.isdisjoint(_ids(v.document))] or bodies or addenda[:1]
        self.body = max(
            reversed(bodies), key=lambda body: _precedence(body, bodies, issued[body]), default=None
        )
        self.addenda = [version for version in addenda if version is not self.body]

    def fate(self, version: Stored) -> Fate:
        if version.is_held:
            return "skipped"
        if version.document.is_order_only:
            return "set aside"
        if self.body is None and any(one.is_removed for one in self.versions):
            return "removed"
        if self.body is None:
            return "set aside" if all(map(_is_a_notice, self.versions)) else "withdrawn"
        if version is self.body:
            return "pathology" if version.document.kind == "pathology" else "report"
        if version in self.addenda:
            return "addendum"
        return "repeated" if version.words == self.body.words else "superseded"

    def report(self, patient_id: str, body: Stored) -> Report:
        document, text = body.document, body.document.text
        for addendum in self.addenda:
            # Many systems send the whole report again with its addendum, often on top.
            added = addendum.document.text.replace(document.text.strip(), "").strip()
            text = with_section(text, "ADDENDUM", added)
        return Report(
            patient_id=patient_id,
            report_id=self.report_id,
            date=document.date,
            exam=document.exam,
            text=text,
            time=document.time,
        )


def settle(patient_id: str, documents: Sequence[Stored]) -> Record:
    """`documents` come in the order they were last received, which breaks any other tie."""
    exams = _Exams([one for one in documents if not one.is_held]).found
    exams += [_Exam([one]) for one in documents if one.is_held]
    for exam in exams:
        exam.settle()
    _give_ids(exams)
    standing = sorted(
        ((exam, exam.body) for exam in exams if exam.body),
        key=lambda p: (p[1].document.date, p[1].document.time, len(p[0].report_id), p[0].report_id),
    )
    reports, pathology = (
        [exam.report(patient_id, body) for exam, body in standing if body.document.kind == kind]
        for kind in ("imaging", "pathology")
    )
    settled = [Settled(one, exam.report_id, exam.fate(one)) for exam in exams for one in exam.versions]
    return Record(reports, pathology, _details([exam for exam, _ in standing]), settled)


def _is_a_notice(version: Stored) -> bool:
    """Whether it is a cancellation that brings no report of its own."""
    document = version.document
    return document.status == "cancelled" and not tag(document.text).among("finding", "organ", "size")


def _precedence(
    body: Stored, bodies: Sequence[Stored], issued: str
) -> tuple[int, bool, bool, int, str, bool]:
    """An export that was made before an addendum may arrive after it."""
    others = bodies[-_MOST_COMPARED:]
    wholes = [
        o for o in others if len(o.words) > len(body.words) and body.letters in o.letters != body.letters
    ]
    document = body.document
    return (
        body.rank,
        not any(other.extends(body) for other in others),
        all(whole.document.report_id == document.report_id for whole in wholes),
        document.version if all(other.document.version for other in others) else 0,
        issued,
        not any(map(body.came_with, wholes)),
    )


class _Exams:
    """Sorts documents into exams: first the reports, then what amends them."""

    def __init__(self, documents: Sequence[Stored]) -> None:
        self.found: list[_Exam] = []
        self._exam_of: dict[Stored, _Exam] = {}
        self._index: dict[object, list[Stored]] = defaultdict(list)
        for stored in documents:
            if stored.rank >= 0:
                self._add(stored, [one for one in self._candidates(stored) if are_one_exam(stored, one)])
        for status in ("addendum", "superseded", "cancelled"):
            for stored in documents:
                if stored.document.status == status:
                    self._add(stored, self._amended(stored)[: None if status == "superseded" else 1])
        arrival = {stored: at for at, stored in enumerate(documents)}
        for exam in self.found:
            exam.versions.sort(key=arrival.__getitem__)

    def _add(self, stored: Stored, partners: list[Stored]) -> None:
        """Only documents that name each other join two exams, lest a likeness to both lose one of them."""
        if partners:
            exam = self._exam_of[partners[0]]
        else:
            self.found.append(exam := _Exam())
        named = (p for p in partners if p.document.amends or stored.document.amends)
        for other in {self._exam_of[partner] for partner in named} - {exam}:
            self.found.remove(other)
            exam.versions += other.versions
        exam.versions.append(stored)
        self._exam_of |= dict.fromkeys(exam.versions, exam)
        for key in self._keys(stored):
            self._index[key].append(stored)

    def _keys(self, stored: Stored) -> list[object]:
        """The most telling first."""
        document = stored.document
        day = document.date
        return [(day, stored.words), (day, document.report_id), *_ids(document), *document.amends, day]

    def _candidates(self, stored: Stored) -> Iterable[Stored]:
        keys, day = self._keys(stored), stored.document.date
        if stored.document.resource and day != UNDATED:
            keys += [day + timedelta(days) for days in (-1, 1, -2, 2, -3, 3)]
        latest = (reversed(self._index.get(key, ())[-_MOST_COMPARED:]) for key in keys)
        return dict.fromkeys(chain.from_iterable(latest))

    def _amended(self, stored: Stored) -> list[Stored]:
        """What an addendum or a withdrawal is about, the likeliest first."""
        document, candidates = stored.document, self._candidates(stored)
        named = [
            one
            for one in candidates
            if not one.document.is_order_only
            and (
                names(one.document, document)
                or (_has_id_of(document, one.document) and can_amend(document, one.document))
            )
        ]
        if document.resource:  # an accession may be shared, but a resource is one report
            named = [one for one in named if one.document.resource == document.resource] or named
        if document.date == UNDATED and len({self._exam_of[one] for one in named}) > 1:
            return []  # it could be any of the exams that share this id
        if named or document.status != "addendum":
            return sorted(named, key=lambda one: (one.document.date, one.document.exam == document.exam))[
                ::-1
            ]
        # An addendum with an id of its own joins the one report of its date and time, if there is just one.
        then = [one for one in self._index.get(document.date, ()) if one.document.time == document.time]
        then = [one for one in then if one.document.status in RANKS]
        return then if len({self._exam_of[one] for one in then}) == 1 else []


def _ids(document: Document) -> tuple[str, ...]:
    return tuple(filter(None, (document.report_id, document.resource, *document.other_ids)))


def _has_id_of(amendment: Document, other: Document) -> bool:
    return (
        amendment.report_id == other.report_id
        or amendment.resource == other.resource != ""
        or names(amendment, other)
        or share_an_order(amendment, other)
    )


def _give_ids(exams: list[_Exam]) -> None:
    """An exam keeps the id that it was given. One whose own id is taken gets its date after it."""
    taken: set[str] = set()
    for exam in sorted(exams, key=lambda exam: exam.body is None):
        given = (version.report_id for version in exam.versions if not version.document.is_order_only)
        exam.report_id = next((id_ for id_ in given if id_ and id_ not in taken), "")
        taken.add(exam.report_id)
    for exam in sorted(exams, key=lambda exam: exam.body is None):
        if not exam.report_id:
            ids = [version.document for version in exam.versions if version.rank >= 0]
            first = min(ids or [exam.versions[0].document], key=lambda d: (bool(d.amends), len(d.report_id)))
            dated = f"{first.report_id}~{first.date}"
            choices = chain([first.report_id, dated], (f"{dated}~{n}" for n in count(2)))
            exam.report_id = next(id_ for id_ in choices if id_ not in taken)
            taken.add(exam.report_id)


def _details(exams: list[_Exam]) -> Details | None:
    """A report that was moved here says nothing of who this patient is, and a merged one only fills gaps."""
    versions = [version for exam in exams for version in exam.versions]
    telling = sorted((one for one in versions if not one.is_moved), key=lambda one: not one.merged_from)
    stated = ({**vars(one.document.person), "issuer": one.document.issuer} for one in telling)
    person = {name: value for own in stated for name, value in own.items() if value}
    others = {
        "other_names": sorted({one.document.person.name for one in telling} - {"", person.get("name")}),
        "other_ids": sorted({one.merged_from for one in versions if one.merged_from}),
    }
    by_exam: dict[str, dict[str, str]] = defaultdict(dict)
    for exam in exams:
        for version in exam.versions:
            for name, value in {"clinician": version.document.clinician, **version.document.carried}.items():
                if value:
                    by_exam[exam.report_id][name] = value
    is_known = person or by_exam or others["other_ids"]
    return Details.model_validate({**person, **others, "exams": by_exam}) if is_known else None
