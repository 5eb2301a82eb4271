"""One patient's bundle: who they are, their reports, and what was read in each."""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from radline.domain.documents import Details
from radline.domain.programme import Event
from radline.domain.timelines import Exam, Pathology, Timeline
from radline.history.grid import grid
from radline.views.fhir import findings
from radline.views.fhir.advice import Advice
from radline.views.fhir.elements import Ids, Json, concept, pruned

SOURCE = "urn:radline"
"""In each bundle's `meta`, so that Radline knows its own files."""


def bundle(
    timeline: Timeline, events: Sequence[Event], notices: Iterable[str] = (), is_pseudonymised: bool = False
) -> Json:
    """The events must be of the timeline's own organs."""
    ids, rows = Ids(timeline.patient_id, timeline.details or Details()), grid(timeline)
    exams = {exam.report_id: exam for exam in (*timeline.reports, *timeline.pathology)}
    events = [event for event in events if event.report_id in exams]
    results: dict[str, list[Json]] = {report_id: [] for report_id in exams}
    for report_id, observation in chain(
        *(findings.observations(ids, row) for row in rows),
        *(findings.specimens(ids, report) for report in timeline.pathology),
        (findings.category(ids, exams[e.report_id], e) for e in events if e.measure == "lung_rads"),
    ):
        results[report_id].append(observation)
    resources = (
        _patient(ids, timeline, is_pseudonymised),
        *(_report(ids, exam, results[exam.report_id]) for exam in exams.values()),
        *(findings.tracked(ids, row) for row in rows),
        *chain(*results.values()),
        *Advice(ids, timeline).resources(events),
        *_gaps(ids, timeline, notices),
    )
    whole: Json = pruned(
        {
            "resourceType": "Bundle",
            "id": ids.of("bundle"),
            "meta": {
                "source": SOURCE,
                "security": concept("Pseudonymised")["coding"] if is_pseudonymised else None,
            },
            "type": "collection",
            "entry": [{"fullUrl": f"urn:uuid:{one['id']}", "resource": one} for one in resources],
        }
    )
    return whole


def _patient(ids: Ids, timeline: Timeline, is_pseudonymised: bool) -> Json:
    known = timeline.details or Details()
    family, comma, given = known.name.partition(",")
    born = None
    with suppress(ValueError):  # it is as written where the order of day and month is open
        born = str(datetime.date.fromisoformat(known.birth_date))
    kind = concept("Pseudonym" if is_pseudonymised else "Medical record number")
    return {
        "resourceType": "Patient",
        "id": ids.of("patient"),
        "identifier": [{"type": kind, "value": timeline.patient_id, "assigner": {"display": known.issuer}}],
        "name": [{"text": known.name, "family": family if comma else None, "given": given.split()}],
        "telecom": [{"system": "phone", "value": known.phone} if known.phone else None],
        "gender": known.sex,
        "birthDate": born,
    }


def _report(ids: Ids, exam: Exam, results: list[Json]) -> Json:
    """It stands for the report, whose text and status stay with the system that issued it."""
    return {
        "resourceType": "DiagnosticReport",
        "id": ids.of("report", exam.report_id),
        "identifier": [{"value": exam.report_id}],
        "status": "unknown",
        "category": [concept("Pathology" if isinstance(exam, Pathology) else "Radiology")],
        "code": {"text": exam.exam.strip() or "Untitled report"},
        "subject": ids.reference("patient"),
        "effectiveDateTime": str(exam.date),
        "result": [{"reference": f"urn:uuid:{one['id']}"} for one in results],
    }


def _gaps(ids: Ids, timeline: Timeline, notices: Iterable[str]) -> Iterator[Json]:
    """What the bundle may lack, so that its silence is not taken for a clear report."""
    scope = [f"Only these organs are shown: {', '.join(timeline.organs)}."] if timeline.organs else []
    said = [
        *dict.fromkeys((*scope, *notices)),
        *(
            f"Report {exam.report_id} could not be read."
            for exam in timeline.reports
            if exam.status == "failed"
        ),
        *(
            f"Words of report {one.report_id} were not understood" + (f": {one.text}" if one.text else ".")
            for one in timeline.unplaced
        ),
    ]
    if said:
        issues = [{"severity": "warning", "code": "incomplete", "details": {"text": text}} for text in said]
        yield {"resourceType": "OperationOutcome", "id": ids.of("gaps"), "issue": issues}
