"""A radiologist's advice as a ServiceRequest, and a guideline's arithmetic as a GuidanceResponse.

The two never share a resource, so no reader can take the one for the other.
"""

import datetime
from collections.abc import Iterable, Iterator, Sequence

from radline.domain.findings import Recommendation
from radline.domain.guidelines import Assessment
from radline.domain.programme import Course, Event
from radline.domain.timelines import Timeline
from radline.history.advice.labels import advice_label
from radline.history.grid import capital
from radline.views.fhir.elements import Ids, Json, note

_ARITHMETIC = "This is a guideline's arithmetic. It is neither the radiologist's word nor Radline's advice."
_ENDED_BY_A_PERSON = {"done elsewhere": "completed", "declined": "revoked", "deceased": "revoked"}
_Key = tuple[object, ...]


class Advice:
    def __init__(self, ids: Ids, timeline: Timeline) -> None:
        self._ids, self._timeline = ids, timeline
        self._dates = {exam.report_id: exam.date for exam in (*timeline.reports, *timeline.pathology)}
        self._rows = {group.id: {f.report_id for f in group.findings} for group in timeline.groups}

    def resources(self, events: Iterable[Event]) -> Iterator[Json]:
        for event in events:
            if not (course := event.course):
                continue
            # Which alternative leads depends on which was done, and neither an id nor a text may.
            offered = sorted((course.advice, *course.others), key=lambda one: (not one.days, one.test))
            place = offered[0].evidence[0].start, course.step
            key = self._ids.counted(event.report_id, *place, event.organ, *(one.test for one in offered))
            written = self._left_open(event) if event.kind == "guideline" else offered
            if written:
                yield self._request(key, event, course, written)
            if event.kind == "guideline":
                yield self._due_date(key, event, course, offered, bool(written))
        yield from map(self._assessment, self._timeline.assessments)

    def _left_open(self, event: Event) -> list[Recommendation]:
        """What the report itself asks for, where a guideline supplies the rest."""
        own = (one for one in self._timeline.followups if one.report_id == event.report_id)
        untimed = (one for one in own if one.organ == event.organ and one.days is None)
        return [one for one in untimed if one.test != "PET/CT" and not one.urgent][:1]

    def _request(self, key: _Key, event: Event, course: Course, offered: Sequence[Recommendation]) -> Json:
        advice = offered[0]
        terms = advice.condition and f"Condition: {advice.condition}", "Optional" if advice.optional else None
        remarks = (
            f"Any one of these: {_tests(offered, with_intervals=True)}." if offered[1:] else None,
            f"Step {course.step} of a plan." if course.step > 1 else None,
            "Corrected by a person in Radline." if any(one.corrected_by for one in offered) else None,
            *(f"A model and the rules differ: {dispute}" for one in offered for dispute in one.disputes),
        )
        closer = course.closed_by if course.closed_by in self._dates else None
        return {
            "resourceType": "ServiceRequest",
            "id": self._ids.of("advice", *key),
            "status": _status(course),
            "intent": "proposal",
            "category": [{"text": kind} for kind in dict.fromkeys(one.kind for one in offered)],
            "priority": "urgent" if advice.urgent else None,
            "code": {"text": _tests(offered)},
            "orderDetail": [{"text": advice.text}],
            "subject": self._ids.reference("patient"),
            "occurrencePeriod": _window(event.date, course, advice),
            "asNeededBoolean": True if any(terms) else None,
            "authoredOn": str(event.date),
            "requester": {"display": "The author of the report"},
            "reasonReference": self._reasons(event.report_id, event.group_ids),
            "supportingInfo": [closer and self._ids.reference("report", closer)],
            "bodySite": [{"text": advice.organ}] if advice.known_organ else None,
            "note": [*map(note, (*terms, *remarks, _ending(course)))],
        }

    def _due_date(
        self, key: _Key, event: Event, course: Course, offered: Sequence[Recommendation], is_written: bool
    ) -> Json:
        due = _window(event.date, course, offered[0]).get("end")
        said = capital(_tests(offered, with_intervals=True)) + (f", due {due}." if due else ".")
        title = "The follow-up that a stated category or a named guideline implies"
        return {
            **self._guidance(("due", *key), title, event.report_id, event.group_ids),
            "requestIdentifier": {"value": self._ids.of("advice", *key) if is_written else None},
            "note": [*map(note, (_ARITHMETIC, said, _ending(course)))],
        }

    def _assessment(self, one: Assessment) -> Json:
        key = self._ids.counted("assessment", one.report_id, one.guideline, one.organ)
        lines = {
            "Category": one.category,
            "The report's own category": one.stated,
            "It gives": one.gives,
            "Months to the next exam": one.months
            and " to ".join(dict.fromkeys(f"{m:g}" for m in one.months)),
            "From": one.reason,
            "Unknown": "; ".join(one.unknown),
            "The report's own advice": one.agreement and one.agreement.replace("_", " "),
            "Source": one.source,
        }
        return {
            **self._guidance(key, one.guideline, one.report_id, [one.group_id or ""]),
            "note": [note(_ARITHMETIC), *(note(f"{name}: {said}") for name, said in lines.items() if said)],
        }

    def _guidance(self, key: _Key, module: str, report_id: str, rows: Iterable[str]) -> Json:
        return {
            "resourceType": "GuidanceResponse",
            "id": self._ids.of("guidance", *key),
            "moduleCodeableConcept": {"text": module},
            "status": "success",
            "subject": self._ids.reference("patient"),
            "occurrenceDateTime": str(self._dates[report_id]),
            "reasonReference": self._reasons(report_id, rows),
        }

    def _reasons(self, report_id: str, rows: Iterable[str]) -> list[Json]:
        """The report, and then what it says of each lesion."""
        mentioned = (row for row in rows if report_id in self._rows.get(row, ()))
        findings = (self._ids.reference("observation", report_id, row) for row in mentioned)
        return [self._ids.reference("report", report_id), *findings]


def _tests(offered: Iterable[Recommendation], with_intervals: bool = False) -> str:
    named = ((advice_label(one) if with_intervals else one.test, *one.alternatives) for one in offered)
    return " or ".join(dict.fromkeys(name for names in named for name in names))


def _window(advised_on: datetime.date, course: Course, advice: Recommendation) -> Json:
    """Empty for advice with no interval, since the one that Radline assumes is nobody's word."""
    if advice.days is None:
        return {}
    due = course.due if advice == course.advice else advised_on + datetime.timedelta(advice.days)
    width = advice.days - (advice.earliest_days or advice.days)
    return {"start": str(due - datetime.timedelta(width)) if width > 0 else None, "end": str(due)}


def _status(course: Course) -> str:
    """What is pending is a draft, as in IHE's Imaging Diagnostic Report: nobody has ordered it."""
    by_the_reports = {None: "draft", "superseded": "revoked"}.get(course.outcome, "completed")
    return _ENDED_BY_A_PERSON.get(course.action or "", by_the_reports)


def _ending(course: Course) -> str | None:
    if course.action in _ENDED_BY_A_PERSON:
        return f"A person recorded: {course.action}."
    return course.outcome and f"{capital(course.outcome.removesuffix(' late'))} by {course.closed_on}."
