"""What a later report says of earlier advice: that it was followed, or is no longer needed."""

import re

from radline.domain.answers import Citation
from radline.domain.findings import Recommendation
from radline.domain.timelines import Exam
from radline.history.chart import Chart
from radline.nlp.syntax.negation import says_not_done

_SAMPLED = (
    r"biops(?:y|ied)|\bbx\b|bronchoscopy|EBUS|thoracentesis|patholog|resect|ectomy|\bS[AB]{2}R\b|SBRT|proven"
    r"|chemo|cycles of|(?:immuno|radio|radiation )therapy"
)
_TRACES = {
    "biopsy": re.compile(_SAMPLED, re.IGNORECASE),
    "referral": re.compile(rf"{_SAMPLED}|clinic\b|\bMDT|tumou?r board", re.IGNORECASE),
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


def workup_trace(chart: Chart, advice: Recommendation, exam: Exam) -> Citation | None:
    """Words that show that the advised biopsy or referral took place."""
    trace = _TRACES[advice.kind]
    if trace.search(exam.exam):
        return None if _GAVE_UP.search(chart.texts[exam.report_id]) else chart.cite(exam)
    # Words that the advising report already had, such as an old lobectomy, show nothing new.
    known = {
        m[0].lower()
        for c in chart.find(trace, [chart.exam(advice.report_id)])
        if not _is_advice(chart, c)
        for m in trace.finditer(c.quote)
    }
    fresh = (c for c in chart.find(trace, [exam]) if {m[0].lower() for m in trace.finditer(c.quote)} - known)
    return next((c for c in fresh if not _is_advice(chart, c) and _took_place(c.quote)), None)


def _took_place(sentence: str) -> bool:
    return not (_NOT_YET.search(sentence) or says_not_done(sentence))


def _is_advice(chart: Chart, citation: Citation) -> bool:
    return any(
        a.report_id == citation.report_id
        and a.evidence[0].start < citation.end
        and citation.start < a.evidence[0].end
        for a in (*chart.timeline.followups, *chart.timeline.referrals)
    )


def discharge(chart: Chart, exam: Exam, can_judge: bool) -> Citation | None:
    """Words that end the follow-up. Unless the exam `can_judge` the finding, they must name it."""
    is_review = _REVIEW.search(exam.exam) and _OF_THE_LUNG.search(chart.texts[exam.report_id])
    for cited in chart.find(_DISCHARGE, [exam], asserted=False):
        # A chest X-ray's "no follow-up" may be about its own finding, but its "cancel the CT" is not.
        cancels = chart.covers_chest(exam) and _CANCELS.search(cited.quote)
        if can_judge or is_review or cancels or _OF_THE_LUNG.search(cited.quote):
            return cited
    return None
