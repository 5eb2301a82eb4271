"""Settles what a patient's reports are, from every version that was sent."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from radline.domain.documents import Document
from radline.domain.reports import Report
from radline.nlp.layout.sections import with_section

_RANKS = {"preliminary": 0, "final": 1, "corrected": 2}
_MIDNIGHT = "00:00:00"


class Record(NamedTuple):
    """One patient's reports, oldest first."""

    reports: list[Report]
    pathology: list[Report]
    superseded: int
    """Versions that were replaced, withdrawn, or repeated under another id."""


def settle(documents: Iterable[Document]) -> Record:
    """`documents` come in the order they were last received, which breaks any other tie."""
    versions: dict[str, list[Document]] = defaultdict(list)
    for document in sorted(documents, key=lambda document: document.issued):
        versions[document.report_id].append(document)
    received = sum(map(len, versions.values()))
    _adopt_addenda(versions)
    standing = [found for own in versions.values() if (found := _standing(own))]
    standing.sort(key=lambda pair: (pair[0].date, pair[0].time, len(pair[0].report_id), pair[0].report_id))
    kept = list(_distinct(standing))
    reports = {
        kind: [
            Report(patient_id=d.patient_id, report_id=d.report_id, date=d.date, exam=d.exam, text=d.text)
            for d, _ in kept
            if d.kind == kind
        ]
        for kind in ("imaging", "pathology")
    }
    return Record(reports["imaging"], reports["pathology"], received - sum(parts for _, parts in kept))


def _adopt_addenda(versions: dict[str, list[Document]]) -> None:
    """An addendum with an id of its own joins the one report of its date and time, if there is just one."""
    exams = defaultdict(set)
    for report_id, own in versions.items():
        for document in own:
            if document.status in _RANKS:
                exams[document.date, document.time].add(report_id)
    for report_id, own in list(versions.items()):
        parents = exams[own[0].date, own[0].time]
        if len(parents) == 1 and all(document.status == "addendum" for document in own):
            versions[min(parents)] += versions.pop(report_id)


def _standing(versions: list[Document]) -> tuple[Document, int] | None:
    """The report that these versions come to, and how many of them it is made of."""
    cancelled = [version.issued for version in versions if version.status == "cancelled"]
    if cancelled:
        versions = [
            v for v in versions if v.status != "cancelled" and cancelled[-1] and v.issued > cancelled[-1]
        ]
    addenda = [version for version in versions if version.status == "addendum"]
    bodies = [version for version in versions if version.status in _RANKS] or addenda[:1]
    if not bodies:
        return None
    body = max(reversed(bodies), key=lambda version: _RANKS.get(version.status, 0))
    text = body.text
    for addendum in (version for version in addenda if version is not body):
        # Many systems send the whole report again with its addendum, often on top.
        text = with_section(text, "ADDENDUM", addendum.text.replace(body.text.strip(), "").strip())
    return body.model_copy(update={"text": text}), len({id(version) for version in (body, *addenda)})


def _distinct(standing: list[tuple[Document, int]]) -> Iterable[tuple[Document, int]]:
    """One dictation is often filed under each of its accessions."""
    times: dict[tuple[object, ...], set[str]] = defaultdict(set)
    for document, parts in standing:
        seen = times[document.date, *document.text.split()]
        if not (seen and (document.time in seen or _MIDNIGHT in seen)):
            yield document, parts
        seen.add(document.time)
