"""Applies the guidelines to each exam, and compares the report's own advice with what they give."""

from collections.abc import Iterator

from radline.domain.findings import Recommendation
from radline.domain.guidelines import Agreement, Assessment, Guideline, NoduleGuideline
from radline.domain.timelines import Exam
from radline.history.advice.traces import waiver
from radline.history.chart import Chart, wording
from radline.history.grid import capital, is_nodule
from radline.history.guidelines import incidental, nodules
from radline.history.guidelines.agreement import agreement, is_work_up
from radline.history.guidelines.patient import Patient, words
from radline.history.guidelines.ruling import Ruling
from radline.history.guidelines.screening import Screening
from radline.history.guidelines.tables import table
from radline.history.remarks import lung_rads
from radline.history.response import response_assessments
from radline.history.sightings import sighting
from radline.nlp.layout.legibility import was_not_done


def assessments(chart: Chart) -> Iterator[Assessment]:
    """For each exam, one for the lungs and one for each other finding that needs a plan; then RECIST's."""
    patient, screening = Patient(chart), Screening(chart)
    for exam in (exam for exam in chart.exams if exam.status == "ok"):
        if was_not_done(chart.texts[exam.report_id]) or wording("biopsy").search(exam.exam):
            continue
        if patient.is_screened(exam):
            yield from _of_screening(chart, screening, exam)
        elif ruling := nodule_ruling(patient, exam, chart.timeline.nodule_guideline):
            name = chart.timeline.nodule_guideline
            yield _assessment(chart, exam, name, ruling, _agreement(chart, exam, "lung", ruling))
        for row, cell in chart.cells_in[exam.report_id]:
            if row.group.organ in incidental.ORGANS and cell.change != "resolved":  # noqa: SIM102
                if ruling := incidental.ruling(patient, row, sighting(chart, row, cell)):
                    agrees = _agreement(chart, exam, row.group.organ, ruling)
                    yield _assessment(chart, exam, "incidental", ruling, agrees)
    yield from response_assessments(chart.timeline.responses)


def nodule_ruling(patient: Patient, exam: Exam, name: NoduleGuideline) -> Ruling | None:
    chart = patient.chart
    cells = [
        (row, c) for row, c in chart.cells_in[exam.report_id] if is_nodule(row) and c.change != "resolved"
    ]
    if not cells or chart.modality(exam) != "CT" or not nodules.applies(name, patient, exam):
        return None
    found = [nodules.Nodule(row, sighting(chart, row, cell)) for row, cell in cells]
    found = [one for one in found if not one.seen.explained_away]
    told = [one for one in found if nodules.is_told_apart(*one)]
    return nodules.ruling(name, patient, exam, told or found)


def _of_screening(chart: Chart, screening: Screening, exam: Exam) -> Iterator[Assessment]:
    remark = lung_rads(chart, [exam])
    stated = remark.text.removeprefix("Lung-RADS ") if remark else None
    if (ruling := screening.ruling(exam, stated)) is None:
        return
    agrees = _agreement(chart, exam, "lung", ruling)
    advice = [one for one in _advice_of(chart, exam) if one.organ == "lung"]
    if stated and not any(one.days or is_work_up(one) for one in advice):  # it stands for its own plan
        own = table("lung-rads").categories[stated]
        waits = [(plan.months or (0, 0))[1] for plan in (own, ruling.plan)]
        agrees = "agrees" if waits[0] == waits[1] else "sooner" if waits[0] < waits[1] else "later"
    yield _assessment(chart, exam, "lung-rads", ruling, agrees).model_copy(update={"stated": stated})


def _agreement(chart: Chart, exam: Exam, organ: str, ruling: Ruling) -> Agreement:
    advice = [one for one in _advice_of(chart, exam) if one.organ == organ]
    is_deferred = organ == "lung" and deferral(chart, exam) and not any(one.days for one in advice)
    if is_deferred and all(one.kind == "imaging" and one.test != "PET/CT" for one in advice):
        return "agrees"
    found = agreement(ruling.plan, advice)
    if found == "later" and ruling.as_written:
        return "agrees" if agreement(ruling.as_written, advice) == "agrees" else found
    if found == "missing" and ruling.may_be_waived and ruling.seen and waiver(ruling.seen):
        return "agrees"
    return found


def deferral(chart: Chart, exam: Exam) -> tuple[NoduleGuideline, int, int] | None:
    """The guideline that a report leaves the follow-up to, and the sentence that does so."""
    text = chart.texts[exam.report_id]
    names: tuple[NoduleGuideline, ...] = ("fleischner", "bts")
    for name in (name for name in names if words(f"by-{name}").search(text)):
        for cited in chart.statements(exam):
            asks = words(f"by-{name}").search(cited.quote) and words("asks").search(cited.quote)
            if asks and not words("declines").search(cited.quote):
                return name, cited.start, cited.end
    return None


def _advice_of(chart: Chart, exam: Exam) -> list[Recommendation]:
    """The report's own. What a person put in the place of an implied follow-up is none of it."""
    replaced = [one.evidence for one in chart.timeline.overruled if one.report_id == exam.report_id]
    advice = chart.advice.get(exam.report_id, [])
    return [one for one in advice if one.method != "person" or one.evidence not in replaced]


def _assessment(chart: Chart, exam: Exam, name: Guideline, ruling: Ruling, agrees: Agreement) -> Assessment:
    plan, seen, rules = ruling.plan, ruling.seen, table(name)
    cited = [seen.citation, *([seen.sized.citation] if seen.sized else [])] if seen else [chart.cite(exam)]
    return Assessment(
        report_id=exam.report_id,
        guideline=name,
        category=ruling.category,
        months=plan.months,
        agreement=agrees,
        gives=plan.gives,
        reason=capital(ruling.reason),
        unknown=ruling.unknown,
        source=ruling.source or rules.source,
        optional=plan.optional,
        work_up=plan.work_up,
        organ=ruling.row.group.organ if ruling.row else "lung",
        group_id=ruling.row and ruling.row.group.id,
        citations=tuple(dict.fromkeys((*cited, *ruling.citations))),
    )
