"""A timeline with keyed pseudonyms, shifted dates and no free text.

Every object is built anew from the fields that are named here, so a field that is added later is left out
until someone decides that it is safe. A word passes only if one of Radline's lists has it.
"""

import datetime
import hmac
import re
from collections.abc import Container, Iterable
from functools import cache
from typing import Any

from radline.domain.answers import Citation, Statement
from radline.domain.cohorts import Fact, Facts, Hit
from radline.domain.findings import (
    Device,
    Finding,
    Grade,
    Link,
    Measurement,
    Place,
    Recommendation,
    Score,
    Site,
    Unplaced,
)
from radline.domain.guidelines import Assessment
from radline.domain.programme import Course, Event
from radline.domain.reports import Frozen
from radline.domain.response import NewLesion, Response, Stated, Target, TargetSize, TimePoint
from radline.domain.timelines import Absence, Exam, Group, Outcome, Pathology, Specimen, Timeline
from radline.history.cohort.terms import category_label
from radline.nlp.attributes.scores import read_score
from radline.nlp.layout.exams import modality
from radline.nlp.linking.names import name_findings, numbered
from radline.nlp.words.lexicon import concepts, word_list
from radline.nlp.words.profiles import CHEST, profiles

_LONGEST_SHIFT_DAYS = 730
_SECTIONS = ("findings", "impression", "addendum", "recommendation")
_SIZES = ("axes_mm", "mean_mm", "short_mm", "solid_mm", "volume_mm3", "previous_mm", "is_bound")
_CATEGORY = re.compile(
    r"[<>]?\d{1,3}(?:\.\d{1,2})?%|[0-6][ABCX]?|(?:IV|I{1,3})(?:[ABCF][1-3]?)?|M|NC|TIV|X"
    r"|(?:(?:y?[cp]|mr|r)?[TNM](?:[0-4][a-d]?|is|[xX])){1,3}"
)
"""The value of a score: a percentage, a grade, a stage or a TNM class."""
_ASSESSED = re.compile(r"[0-4][ABX]?|CR|PR|SD|PD|NE")


class Pseudonyms:
    """The same key gives the same pseudonyms and shifts, so exports made at different times can be joined."""

    def __init__(self, key: str) -> None:
        self._key = key.encode()

    def of(self, *identity: str) -> str:
        """It starts with a letter, so that no spreadsheet takes it for a number."""
        return "p" + hmac.new(self._key, "\0".join(identity).encode(), "sha256").hexdigest()[:16]

    def apply(self, timeline: Timeline) -> Timeline:
        return _Copier(self, timeline.patient_id).timeline(timeline)

    def apply_to_facts(self, facts: Facts) -> Facts:
        """Without the worklist's items, whose status on a known day would give the shift away."""
        return _Copier(self, facts.patient_id).facts(facts)

    def apply_to_events(self, patient_id: str, events: Iterable[Event]) -> list[Event]:
        return list(map(_Copier(self, patient_id).event, events))


class _Copier:
    """Makes one patient's pseudonymised copies."""

    def __init__(self, pseudonyms: Pseudonyms, patient_id: str) -> None:
        self._of, self._patient = pseudonyms.of, patient_id
        days = 1 + int(self._of("shift", patient_id)[1:], 16) % _LONGEST_SHIFT_DAYS
        self._shift = datetime.timedelta(days=days)

    def timeline(self, timeline: Timeline) -> Timeline:
        rows = [tuple(map(self._finding, group.findings)) for group in timeline.groups]
        names = numbered([name_findings(findings) for findings in rows])
        return Timeline(
            patient_id=self._of("patient", self._patient),
            reports=tuple(Exam(**self._exam(exam)) for exam in timeline.reports),
            pathology=tuple(map(self._pathology, timeline.pathology)),
            groups=tuple(map(self._group, timeline.groups, names, rows)),
            followups=tuple(map(self._advice, timeline.followups)),
            referrals=tuple(map(self._advice, timeline.referrals)),
            unplaced=tuple(map(self._unplaced, timeline.unplaced)),
            assessments=tuple(map(self._assessment, timeline.assessments)),
            nodule_guideline=timeline.nodule_guideline,
            responses=tuple(map(self._response, timeline.responses)),
            organs=timeline.organs and _among(timeline.organs, _organs()),
            grouped_by=timeline.grouped_by,
            led_by=timeline.led_by,
        )

    def facts(self, facts: Facts) -> Facts:
        return Facts(
            patient_id=self._of("patient", self._patient),
            holds_from=facts.holds_from - self._shift,
            facts=tuple(
                Fact(hit=self._hit(one.hit), terms=_among(one.terms, ["gone"])) for one in facts.facts
            ),
        )

    def event(self, event: Event) -> Event:
        """Without the dates that a person's action sets."""
        course = event.course and Course(
            advice=self._advice(event.course.advice),
            others=tuple(map(self._advice, event.course.others)),
            due=event.course.due - self._shift,
            closed_on=event.course.closed_on and event.course.closed_on - self._shift,
            closed_by=event.course.closed_by and self._report(event.course.closed_by),
            **_fields(event.course, "step", "outcome", "action"),
        )
        return Event(
            date=event.date - self._shift,
            report_id=self._report(event.report_id),
            organ=event.organ and _organ(event.organ),
            group_ids=tuple(self._of("row", one) for one in event.group_ids),
            course=course,
            **_fields(event, "measure", "value", "kind", "days"),
        )

    def _hit(self, hit: Hit) -> Hit:
        scores = (_score(stated) for stated in map(read_score, hit.categories) if stated)
        is_measured = hit.growth_basis not in (None, "stated", "first reported")
        return Hit(
            finding_id=hit.finding_id and self._of("row", hit.finding_id),
            name="",
            organ=hit.organ and _organ(hit.organ),
            types=_among(hit.types, concepts()),
            density=hit.density if hit.density in word_list("anatomy")["density"] else None,
            growth_basis="measured" if is_measured else hit.growth_basis,
            categories=tuple(category_label(score.name, score.value) for score in scores if score),
            first_date=hit.first_date - self._shift,
            last_date=hit.last_date - self._shift,
            **_fields(hit, "kind", "side", "size_mm", "growth"),
        )

    def _report(self, report_id: str) -> str:
        return self._of("report", self._patient, report_id)

    def _exam(self, exam: Exam) -> dict[str, Any]:
        """Without its time of day, which no shift of whole days hides."""
        return {
            "report_id": self._report(exam.report_id),
            "date": exam.date - self._shift,
            "exam": modality(exam.exam),
            "status": exam.status,
            "covers": exam.covers and _among(exam.covers, _organs()),
            "regions": _among(exam.regions, word_list("exams")["regions"]),
        }

    def _pathology(self, report: Pathology) -> Pathology:
        specimens = (
            Specimen(
                organ=one.organ if one.organ in _organs() else None,
                place=_place(one.place),
                result=one.result,
                citations=self._citations(one.citations),
                group_id=one.group_id and self._of("row", one.group_id),
            )
            for one in report.specimens
        )
        return Pathology(
            **self._exam(report),
            organs=_among(report.organs, _organs()),
            specimens=tuple(specimens),
            advice=tuple(map(self._advice, report.advice)),
        )

    def _group(self, group: Group, name: str, findings: tuple[Finding, ...]) -> Group:
        return Group(
            id=self._of("row", group.id),
            name=name,
            organ=_organ(group.organ),
            findings=findings,
            absent=self._absences(group.absent),
            not_imaged=self._absences(group.not_imaged),
            outcome=group.outcome and self._outcome(group.outcome),
        )

    def _absences(self, said: Iterable[Absence]) -> tuple[Absence, ...]:
        return tuple(
            Absence(report_id=self._report(one.report_id), text="", evidence=one.evidence) for one in said
        )

    def _outcome(self, outcome: Outcome) -> Outcome:
        def wordless(statement: Statement | None) -> Statement | None:
            return statement and Statement(text="", citations=self._citations(statement.citations))

        return Outcome(
            resected=wordless(outcome.resected),
            resected_by=outcome.resected_by and outcome.resected_by - self._shift,
            corrected_by=outcome.corrected_by and "a person",
            diagnosis=wordless(outcome.diagnosis),
            **_fields(outcome, "result", "days_to_diagnosis"),
        )

    def _citations(self, citations: Iterable[Citation]) -> tuple[Citation, ...]:
        return tuple(map(self._citation, citations))

    def _citation(self, cited: Citation) -> Citation:
        report_id, date = self._report(cited.report_id), cited.date - self._shift
        return Citation(report_id=report_id, date=date, start=cited.start, end=cited.end, quote="")

    def _response(self, response: Response) -> Response:
        """Its reasons are made of Radline's own words and of sizes, with no name or date."""
        targets = (
            Target(group_id=self._of("row", one.group_id), **_fields(one, "is_node", "is_chosen"))
            for one in response.targets
        )
        return Response(
            cancer=self._citation(response.cancer),
            targets=tuple(targets),
            points=tuple(map(self._time_point, response.points)),
            baseline_reason=response.baseline_reason,
        )

    def _time_point(self, point: TimePoint) -> TimePoint:
        cite, stated, worse = self._citation, point.stated, point.non_target_progression
        sizes = (
            TargetSize(mm=one.mm, basis=one.basis, citation=one.citation and cite(one.citation))
            for one in point.sizes
        )
        new = (
            NewLesion(
                group_id=one.group_id and self._of("row", one.group_id),
                is_equivocal=one.is_equivocal,
                citation=cite(one.citation),
            )
            for one in point.new_lesions
        )
        return TimePoint(
            report_id=self._report(point.report_id),
            date=point.date - self._shift,
            sizes=tuple(sizes),
            new_lesions=tuple(new),
            non_target_progression=worse and cite(worse),
            stated=stated and Stated(citation=cite(stated.citation), **_fields(stated, "words", "category")),
            **_fields(point, "sum_mm", "nadir_mm", "from_baseline_percent", "from_nadir_percent"),
            **_fields(point, "is_treated", "category", "reason", "unknown"),
        )

    def _advice(self, advice: Recommendation) -> Recommendation:
        return Recommendation(
            report_id=self._report(advice.report_id),
            text="",
            test=advice.test if _words(advice.test) <= _advice_words() else advice.kind,
            organ=_organ(advice.organ),
            regions=_among(advice.regions, word_list("exams")["regions"]),
            alternatives=tuple(test for test in advice.alternatives if _words(test) <= _advice_words()),
            condition=advice.condition and "stated",
            grades=_grades(advice.grades),
            corrected_by=advice.corrected_by and "a person",
            **_fields(
                advice,
                "evidence",
                "kind",
                "months",
                "days",
                "earliest_days",
                "hours",
                "optional",
                "urgent",
                "is_placeless",
                "method",
            ),
        )

    def _assessment(self, one: Assessment) -> Assessment:
        """Without its words, which name rows and may tell an age."""
        category, stated = (
            said and (said if _ASSESSED.fullmatch(said) else "stated") for said in (one.category, one.stated)
        )
        return Assessment(
            report_id=self._report(one.report_id),
            category=category,
            stated=stated,
            organ=one.organ and _organ(one.organ),
            group_id=one.group_id and self._of("row", one.group_id),
            citations=self._citations(one.citations),
            **_fields(one, "guideline", "months", "agreement", "optional", "work_up"),
        )

    def _unplaced(self, item: Unplaced) -> Unplaced:
        return Unplaced(
            report_id=self._report(item.report_id),
            text="",
            reason="",
            organ=item.organ and _organ(item.organ),
            **_fields(item, "evidence", "may_be"),
        )

    def _finding(self, finding: Finding) -> Finding:
        listed = _among(finding.concepts, concepts()) or ("finding",)
        density = finding.density if finding.density in word_list("anatomy")["density"] else None
        is_listed = _words(finding.type) <= _words(" ".join((*listed, density or "", "and or")))
        device, link = finding.device, finding.link
        return Finding(
            report_id=self._report(finding.report_id),
            text="",
            type=finding.type if is_listed and not finding.corrected_by else listed[0],
            concepts=listed,
            organ=_organ(finding.organ),
            place=_place(finding.place),
            section=finding.section if finding.section in _SECTIONS else "findings",
            measurement=finding.measurement and Measurement(**_fields(finding.measurement, *_SIZES)),
            density=density,
            traits=_among(finding.traits, word_list("anatomy")["trait"]),
            scores=tuple(filter(None, map(_score, finding.scores))),
            device=device and Device(tip=device.tip and "stated", is_malpositioned=device.is_malpositioned),
            link=link and Link(reason="by hand" if finding.corrected_by else "", doubtful=link.doubtful),
            corrected_by=finding.corrected_by and "a person",
            grades=_grades(finding.grades),
            **_fields(finding, "evidence", "size_mm", "short_axis_mm", "suv", "change", "is_merged"),
            **_fields(finding, "is_type_corrected", "is_certainty_corrected", "is_change_hedged"),
            **_fields(finding, "uncertain", "series", "image", "plural", "count", "needs_row", "method"),
        )


def _fields(source: Frozen, *names: str) -> dict[str, Any]:
    """For numbers, flags, closed sets of words, and the method's name, which comes from the settings."""
    return {name: getattr(source, name) for name in names}


def _grades(grades: Iterable[Grade]) -> tuple[Grade, ...]:
    return tuple(Grade(**_fields(grade, "of", "grade", "evidence")) for grade in grades)


def _among(names: Iterable[str], listed: Container[str]) -> tuple[str, ...]:
    return tuple(name for name in names if name in listed)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\s()]+", text))


def _organ(name: str) -> str:
    return name if name in _organs() else "other"


def _place(place: Place) -> Place:
    anatomy = word_list("anatomy")
    levels = (*anatomy["level"], *anatomy["zone"])
    return Place(
        sites=tuple(
            Site(side=site.side, level=site.level if site.level in levels else None, is_lobe=site.is_lobe)
            for site in place.sites
        ),
        segment=_among(place.segment, anatomy["segment"]),
        structures=_among(place.structures, _structures()),
    )


def _score(score: Score) -> Score | None:
    scheme = word_list("scores", "radline.nlp.attributes").get(score.name)
    if scheme is None:
        return None
    is_plain = _CATEGORY.fullmatch(score.value) or score.value in scheme.get("spellings", {}).values()
    return Score(name=score.name, value=score.value if is_plain else "stated")


@cache
def _organs() -> frozenset[str]:
    return frozenset((*profiles(), *CHEST))


@cache
def _structures() -> frozenset[str]:
    organs = word_list("organs").items()
    return frozenset(f"{organ}/{path}" for organ, entry in organs for path in entry.get("parts", ()))


@cache
def _advice_words() -> frozenset[str]:
    return frozenset(
        word for table in word_list("advice").values() for name in table for word in _words(name)
    )
