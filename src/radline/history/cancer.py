"""Whether the reports say that the patient has, or has had, a cancer."""

import re
from collections.abc import Iterable, Iterator
from weakref import WeakKeyDictionary

from radline.domain.answers import Citation
from radline.domain.timelines import Exam
from radline.history.chart import Chart, wording
from radline.nlp.layout.sections import Passage
from radline.nlp.syntax.negation import denial_of

_CLAUSE_END = re.compile(r"[,;()]|\s[-–]\s")
_LONGEST_HISTORY = 160
_FIRST: WeakKeyDictionary[Chart, Citation | None] = WeakKeyDictionary()
"""Each guideline asks, for each exam."""


def known_cancer(chart: Chart, exam: Exam) -> Citation | None:
    """The first words to state the patient's own cancer, by the day of this exam.

    They may be in a history, a finding or a pathology report. A suspicion, a relative's cancer, screening
    and a skin cancer other than melanoma do not count.
    """
    if chart not in _FIRST:
        said = (
            chart.cite(e, p.start, p.sentence.end)
            for e in chart.exams
            for p in _stating(chart, e, chart.passages(e))
        )
        firsts = filter(None, (next(said, None), *_proven(chart)))
        _FIRST[chart] = min(firsts, key=lambda citation: citation.date, default=None)
    first = _FIRST[chart]
    return first if first and first.date <= exam.date else None


def cancer_history(chart: Chart) -> Citation | None:
    """The latest short sentence of a request that names the patient's cancer."""
    for exam in reversed(chart.exams):
        for passage in _stating(chart, exam, _request(chart, exam), "cancer"):
            start, end = passage.sentence.start, passage.sentence.end
            if end - start <= _LONGEST_HISTORY:
                return chart.cite(exam, start, end)
    return None


def treatments(chart: Chart) -> list[Citation]:
    """Of a patient with a cancer, each sentence of a request that is the first to name some treatment."""
    found, told = [], set[str]()
    for exam in chart.exams if known_cancer(chart, chart.exams[-1]) else ():
        for passage in _request(chart, exam):
            cited = chart.cite(exam, passage.sentence.start, passage.sentence.end)
            names = wording("cancer-treatment").finditer(cited.quote)
            named = {
                one[0].lower() for one in names if not wording("not-given").search(cited.quote[: one.start()])
            }
            if named - told and len(cited.quote) <= _LONGEST_HISTORY:
                found.append(cited)
                told |= named
    return found


def is_metastatic(chart: Chart) -> bool:
    """Known, not feared: a finding whose head is a metastasis, or a history that says so."""
    findings = (f for row in chart.rows if row.outcome == "present" for f in row.mentioned[-1].findings)
    return any(f.concepts[:1] == ("metastasis",) and not f.uncertain for f in findings) or any(
        chart.find(wording("metastatic"), chart.exams)
    )


def _request(chart: Chart, exam: Exam) -> list[Passage]:
    return [passage for passage in chart.passages(exam) if passage.section == "context"]


def _proven(chart: Chart) -> Iterator[Citation]:
    for report in chart.timeline.pathology:
        for one in report.specimens:
            words = " ".join(citation.quote for citation in one.citations)
            if one.result == "malignant" and one.citations and not wording("skin-cancer").search(words):
                yield one.citations[0]


def _stating(
    chart: Chart, exam: Exam, passages: Iterable[Passage], name: str = "any-cancer"
) -> Iterator[Passage]:
    text = chart.texts[exam.report_id]
    for passage in passages:
        named = wording(name).finditer(text, passage.sentence.start, passage.sentence.end)
        is_read = passage.section not in ("footer", "recommendation")
        if is_read and any(_is_their_own(found, passage) for found in named):
            yield passage


def _is_their_own(found: re.Match[str], passage: Passage) -> bool:
    text, start, end = found.string, passage.sentence.start, passage.sentence.end
    # A heading may say whose it is: "Family history: lung cancer".
    heading = text[max(text.rfind("\n", 0, start) + 1, start - 40) : start] if passage.opens_field else ""
    before, after = heading + text[start : found.start()], text[found.end() : end + 1]
    before = wording("surely").split(before)[-1] if not wording("no-history").search(before) else before
    clause = _CLAUSE_END.split(before)[-1] + found[0] + _CLAUSE_END.split(after)[0]
    return not (
        wording("not-their-cancer").search(before.rpartition(";")[2])
        or wording("not-their-cancer-after").match(after.lstrip(" ,:(-"))
        or wording("skin-cancer").search(clause)
        or denial_of(text, found.span(), start, end)
    )
