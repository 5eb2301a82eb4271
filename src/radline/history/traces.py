"""What a later report says of earlier advice: that it was followed, or is no longer needed."""

import re
from collections.abc import Iterator

from radline.domain.answers import Citation
from radline.domain.findings import Recommendation
from radline.domain.timelines import Exam, Pathology
from radline.history.chart import Chart
from radline.nlp.aims import organs_of_test
from radline.nlp.layout.exams import concerns, main_organ
from radline.nlp.subjects import organs_named
from radline.nlp.syntax.negation import says_not_done
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.profiles import whole_organ

_SAMPLED = (
    r"biops(?:y|ied)|\bbx\b|bronchoscopy|EBUS|thoracentesis|patholog|resect|ectomy|\bS[AB]{2}R\b|SBRT|proven"
    r"|chemo|cycles of|(?:immuno|radio|radiation )therapy|\bFNAC?\b|paracentesis"
)
_TREATED = (
    r"(?:endo|colono|sigmoido|gastro|cysto|hystero|laryngo)scop|\bERCP|\bT?EVAR\b|repair|stent.?graft|endograft"
    r"|ablat|emboli[sz]|\bcoil(?:ed|ing)|clipping|craniotomy"
)
_TRACES = {
    "biopsy": re.compile(_SAMPLED, re.IGNORECASE),
    "referral": re.compile(rf"{_SAMPLED}|clinic\b|\bMDT|tumou?r board|{_TREATED}", re.IGNORECASE),
}
_NOT_YET = re.compile(
    r"declin|refus|await|pending|planned|scheduled|defer|abort|abandon|cancel|attempt|pre.?(?:op|biopsy)",
    re.IGNORECASE,
)
_GAVE_UP = re.compile(
    r"abort|abandon|cancel|no (?:tissue|samples?) (?:was|were)|not (?:be )?performed", re.IGNORECASE
)
_DISCHARGE = re.compile(
    r"\bno (?:(?:further|additional|more|routine|dedicated)[^.;]{0,40})?"
    r"(?:follow|surveillance|imaging|CT|scan)"
    r"|(?:follow.?up|surveillance|CT|scan|imaging|recommendation)[^.;]{0,70}"
    r"(?:(?:no longer|not) (?:needed|required|necessary|indicated|warranted|appl\w+)|unnecessary|need not"
    r"|(?:be|is|been) (?:\w+ )?(?:cancell?ed|discontinued|stopped|withdrawn|omitted))"
    r"|\b(?:cancel|disregard|retract the|discharged? from)\b"
    r"|\bnot (?:need|require|warrant) (?:\w+ ){0,2}(?:follow|surveill|imaging)"
    r"|\b(?:needs|requires) no (?:further |more )?(?:follow|surveill|imaging)",
    re.IGNORECASE,
)
_REVIEW = re.compile(r"\b(?:MDT|review|addendum|over.?read)\b", re.IGNORECASE)
_CANCELS = re.compile(r"cancel|disregard|withdraw|retract|supersede|no longer", re.IGNORECASE)
_OF_THE_LUNG = re.compile(r"lung|pulmonary|lobe|chest|\b[RL][UML]L\b", re.IGNORECASE)


def samples(chart: Chart, report: Pathology, advice: Recommendation) -> bool:
    """Whether a pathology report is of the advised organ. A bronchoscopy may sample only nodes."""
    sampled = set(map(whole_organ, report.organs))
    if advice.organ in sampled or (advice.test == "bronchoscopy" and "node" in sampled):
        return True
    text = chart.texts.get(report.report_id)
    is_unplaced = not sampled and advice.organ == "lung"
    return is_unplaced and (text is None or concerns(report.exam, text, {"lung"}, is_pathology=True))


def workup_trace(chart: Chart, advice: Recommendation, exam: Exam) -> Citation | None:
    """Words that show that the advised biopsy or referral took place."""
    trace = _TRACES[advice.kind]
    if trace.search(exam.exam):
        is_done = _is_procedure_on(chart, exam, advice.organ) and not _GAVE_UP.search(
            chart.texts[exam.report_id]
        )
        return chart.cite(exam) if is_done else None
    # Words that the advising report already had, such as an old lobectomy, show nothing new.
    known = {
        m[0].lower()
        for c in chart.find(trace, [chart.exam(advice.report_id)])
        if not _is_advice(chart, c)
        for m in trace.finditer(c.quote)
    }
    fresh = (c for c in chart.find(trace, [exam]) if {m[0].lower() for m in trace.finditer(c.quote)} - known)
    done = (c for c in fresh if not _is_advice(chart, c) and _took_place(c.quote))
    return next((c for c in done if advice.organ in _organs_at(chart, exam, c, trace)), None)


def _is_procedure_on(chart: Chart, exam: Exam, organ: str) -> bool:
    """By the title, or by the report where the title is a bare "CT-guided biopsy"."""
    titled = _organs_of_procedures(exam.exam) or organs_named(exam.exam)
    if titled or chart.regions(exam):
        return organ in titled or (not titled and organ == main_organ(chart.regions(exam)))
    text = chart.texts[exam.report_id]
    return organ in chart.subjects(exam).named(0, len(text), 0)[:1]


def _organs_of_procedures(words: str) -> list[str]:
    procedures = tag(words, words=vocabulary("advice")).among("biopsy", "referral")
    return [organ for procedure in procedures for organ in organs_of_test(procedure.value)]


def _organs_at(chart: Chart, exam: Exam, cited: Citation, pattern: re.Pattern[str]) -> Iterator[str]:
    """The organ that each match is about: the nearest that its sentence names, or else the exam's own."""
    yield from _organs_of_procedures(cited.quote)
    for found in pattern.finditer(cited.quote):
        named = chart.subjects(exam).named(cited.start, cited.end, cited.start + found.start())
        yield named[0] if named else main_organ(chart.regions(exam)) or "lung"


def _took_place(sentence: str) -> bool:
    return not (_NOT_YET.search(sentence) or says_not_done(sentence))


def _is_advice(chart: Chart, citation: Citation) -> bool:
    return any(
        a.report_id == citation.report_id
        and a.evidence[0].start < citation.end
        and citation.start < a.evidence[0].end
        for a in (*chart.timeline.followups, *chart.timeline.referrals)
    )


def discharge(chart: Chart, exam: Exam, organ: str, can_judge: bool) -> Citation | None:
    """Words that end an organ's follow-up. Unless the exam `can_judge` the finding, they must name it."""
    for cited in chart.find(_DISCHARGE, [exam], asserted=False):
        subjects, text = chart.subjects(exam), chart.texts[exam.report_id]
        found = _DISCHARGE.search(text, cited.start, cited.end)
        at = found.start() if found else cited.start
        if organ == "lung" and _OF_THE_LUNG.search(cited.quote) and {*organs_named(cited.quote)} <= {"lung"}:
            return cited
        if next(subjects.likeliest(cited.start, cited.end, at)) != organ:
            continue
        # A chest X-ray's "no follow-up" may be about its own finding, but its "cancel the CT" is not.
        cancels = chart.looks_at(exam, organ) and _CANCELS.search(cited.quote)
        is_review = _REVIEW.search(exam.exam) and organ in subjects.named(0, len(text), 0)
        if can_judge or is_review or cancels or organ in organs_named(cited.quote):
            return cited
    return None
