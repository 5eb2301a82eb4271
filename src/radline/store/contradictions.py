"""Doubts that arise only when a patient's documents are seen together."""

import re
from collections import Counter
from collections.abc import Iterator

from radline.domain.dates import day
from radline.domain.documents import INCOMPLETE, Details, Document, Person
from radline.nlp.layout.demographics import stated_of_the_patient
from radline.nlp.layout.exams import concerns
from radline.nlp.layout.header_fields import labelled_as_the_patient
from radline.nlp.text.tags import tag
from radline.store.identity import may_be_one_name
from radline.store.same_exam import Stored, issue_times, may_be_one_exam, similar
from radline.store.versions import STANDING, Record

_MOST_COMPARED = 6
_MUCH_SHORTER = 0.75
_YEARS_OFF = 2
"""A history is often copied from an earlier order."""
_SECTION = re.compile(r"\b(finding|impression)s? ?(?::|\n)", re.IGNORECASE)


def doubts(record: Record) -> Iterator[tuple[list[Stored], str]]:
    """Of an amendment that may have been misapplied, each with the documents that raise it."""
    standing = {one.stored.document.report_id for one in record.documents if one.fate in STANDING}
    bodies = {one.report_id: one.stored for one in record.documents if one.fate == "report"}
    for stored, report_id, fate in record.documents:
        is_for_an_order = stored.document.is_order_only and report_id in bodies
        if fate == "set aside" and stored.document.report_id in standing and not is_for_an_order:
            reason = "a report with the id of this cancellation still stands, as it may be another exam's"
            yield [stored], f"{reason}; remove it if it was meant"
        elif fate == "superseded" and report_id in bodies and _is_no_whole_version(bodies[report_id], stored):
            reason = "it replaced a report with its id, but may be only a part of it or a note on it"
            yield [bodies[report_id], stored], f"{reason}; their record has both (`radline reports list`)"
        elif fate == "pathology" and stored.document.doubt:
            yield [stored], stored.document.doubt


def misfits(record: Record) -> Iterator[tuple[list[Stored], str]]:
    """Reports that may be misfiled or incomplete. Each comes first among the documents that raise it."""
    bodies = {one.report_id: one.stored for one in record.documents if one.fate == "report"}
    # A person is asked about a report's first doubt, and whose it is matters most.
    yield from _misfiled(record, bodies)
    yield from _incomplete(record, bodies)


def _misfiled(record: Record, bodies: dict[str, Stored]) -> Iterator[tuple[list[Stored], str]]:
    for stored, report_id, fate in record.documents:
        if not (body := bodies.get(report_id)):
            continue
        if stored.document.is_order_only:
            issued = issue_times([body, stored])
            if issued[body] <= issued[stored]:
                yield [body, stored], f'the order of the report "{report_id}" was cancelled after its result'
        elif fate in STANDING and (doubt := stored.document.doubt) and not doubt.startswith(INCOMPLETE):
            yield [body, stored], doubt
        elif fate == "report" and (reason := _why_not_theirs(stored.document, record.details)):
            yield [body], f"it may be another patient's, as {reason}"
    ordered = [bodies[report.report_id] for report in record.reports]
    for body in _with_stray_names(ordered, record.details or Details()):
        yield [body], "it may be another patient's, as its text names someone else than another report does"
    copies = Counter(body.words for body in ordered)
    for at, body in enumerate(ordered):
        is_unannounced = body.document.status == "addendum" and "addend" not in body.document.exam.lower()
        if at and is_unannounced and len(_sections(body)) < 2:
            yield [body], "it is an addendum that names no stored report, and is read as an exam of its own"
        is_a_template = copies[body.words] > 2
        for earlier in () if is_a_template else ordered[max(0, at - _MOST_COMPARED) : at]:
            if may_be_one_exam(earlier, body):
                other = f'the report "{earlier.document.report_id}" of {day(earlier.document.date)}'
                yield [body, earlier], f"it may be of the same exam as {other}"
                break


def _incomplete(record: Record, bodies: dict[str, Stored]) -> Iterator[tuple[list[Stored], str]]:
    for stored, report_id, fate in record.documents:
        if fate in STANDING and report_id in bodies and stored.document.doubt.startswith(INCOMPLETE):
            yield [bodies[report_id], stored], stored.document.doubt


def _with_stray_names(reports: list[Stored], details: Details) -> list[Stored]:
    """Of those whose source gave no name. With none in the record the commonest stands, and in a tie none."""
    nameless = (one for one in reports if not (one.document.person.name or one.is_moved or one.merged_from))
    stated = [(one, name) for one in nameless if (name := labelled_as_the_patient(one.document.text))]
    known = [details.name, *details.other_names] if details.name else []
    if not known:
        counts = Counter(name for _, name in stated)
        backing = {a: sum(n for b, n in counts.items() if may_be_one_name(a, b)) for a in counts}
        known = [name for name in backing if backing[name] == max(backing.values())]
        if not all(may_be_one_name(known[0], name) for name in known):
            known = []
    return [one for one, name in stated if not any(may_be_one_name(name, other) for other in known)]


def _why_not_theirs(document: Document, person: Person | None) -> str:
    """How its text gives the patient another age or sex. Models read this, so the record's are not told."""
    if not (person and (person.birth_date or person.sex)):
        return ""
    stated, differences = stated_of_the_patient(document.text), []
    born = re.search(r"\b\d{4}\b", person.birth_date)  # the day and month may be in either order
    if born and stated.age is not None:
        oldest = document.date.year - int(born[0])
        if not oldest - 1 - _YEARS_OFF <= stated.age <= oldest + _YEARS_OFF:
            differences.append(f"{stated.age} years old")
    if {stated.sex, person.sex} == {"female", "male"}:
        differences.append(stated.sex)
    said = " and ".join(differences)
    return said and f"it calls the patient {said}, which does not fit their record"


def _is_no_whole_version(winner: Stored, fallen: Stored) -> bool:
    """Senders also use a report's id for its second half, a short correction, or another organ's report."""
    if fallen.rank < 0 or not tag(fallen.words).has("finding"):
        return False
    is_shorter = len(winner.letters) < _MUCH_SHORTER * len(fallen.letters) or not similar(winner, fallen)
    if fallen.rank > 0 and is_shorter and _sections(fallen) - _sections(winner):
        return True
    if similar(winner, fallen):
        return False
    if not tag(winner.words).among("finding", "organ", "chest", "negation"):
        return True
    shows_lung = [concerns("", one.words, ["lung"]) for one in (winner, fallen)]
    return winner.rank == fallen.rank and winner.came_with(fallen) and shows_lung == [False, True]


def _sections(stored: Stored) -> set[str]:
    return {name.lower() for name in _SECTION.findall(stored.document.text)}
