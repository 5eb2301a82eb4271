"""What a later report says of earlier advice: that it was followed, or is no longer needed."""

import re
from collections.abc import Iterator

from radline.domain.answers import Citation
from radline.domain.findings import Recommendation
from radline.domain.timelines import Exam, Pathology
from radline.history.chart import Chart, wording
from radline.nlp.aims import organs_of_test
from radline.nlp.layout.exams import concerns, main_organ
from radline.nlp.subjects import organs_named
from radline.nlp.syntax.negation import says_not_done
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.profiles import whole_organ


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
    trace = wording(advice.kind)
    if trace.search(exam.exam):
        gave_up = wording("gave-up").search(chart.texts[exam.report_id])
        return chart.cite(exam) if _is_procedure_on(chart, exam, advice.organ) and not gave_up else None
    # Words that the advising report already had, such as an old lobectomy, show nothing new.
    earlier = (c for c in chart.find(trace, [chart.exam(advice.report_id)]) if not _is_advice(chart, c))
    known = {stem for c in earlier for stem in _stems(trace, c.quote)}
    fresh = (c for c in chart.find(trace, [exam]) if _stems(trace, c.quote) - known)
    done = (c for c in fresh if not _is_advice(chart, c) and _took_place(c.quote))
    return next((c for c in done if advice.organ in _organs_at(chart, exam, c, trace)), None)


def _stems(trace: re.Pattern[str], sentence: str) -> set[str]:
    return {(found["stem"] or found[0]).lower() for found in trace.finditer(sentence)}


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
    return not (wording("not-yet").search(sentence) or says_not_done(sentence))


def _is_advice(chart: Chart, citation: Citation) -> bool:
    return any(
        a.report_id == citation.report_id
        and a.evidence[0].start < citation.end
        and citation.start < a.evidence[0].end
        for a in (*chart.timeline.followups, *chart.timeline.referrals)
    )


def discharge(chart: Chart, exam: Exam, organ: str, can_judge: bool) -> Citation | None:
    """Words that end an organ's follow-up. Unless the exam `can_judge` the finding, they must name it."""
    for cited in chart.find(wording("discharge"), [exam], asserted=False):
        subjects, text = chart.subjects(exam), chart.texts[exam.report_id]
        found = wording("discharge").search(text, cited.start, cited.end)
        at = found.start() if found else cited.start
        is_of_the_lung = wording("lung").search(cited.quote) and {*organs_named(cited.quote)} <= {"lung"}
        if organ == "lung" and is_of_the_lung:
            return cited
        if next(subjects.likeliest(cited.start, cited.end, at)) != organ:
            continue
        # A chest X-ray's "no follow-up" may be about its own finding, but its "cancel the CT" is not.
        cancels = chart.looks_at(exam, organ) and wording("cancels").search(cited.quote)
        is_review = wording("review").search(exam.exam) and organ in subjects.named(0, len(text), 0)
        if can_judge or is_review or cancels or organ in organs_named(cited.quote):
            return cited
    return None
