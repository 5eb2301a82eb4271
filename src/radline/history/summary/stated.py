"""What the reports say of the patient as a whole: the impression and a verdict."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from radline.domain.answers import Citation
from radline.domain.timelines import Exam
from radline.history.chart import Chart, wording
from radline.history.concern import is_recent
from radline.history.summary.phrasing import quoted
from radline.nlp.layout.sections import Passage
from radline.nlp.syntax.negation import denial_of
from radline.nlp.text.tags import tag

_FIRST_ITEM = re.compile(r"\b1[.)]\s{1,4}$")
_HINTS = ("progress", "respon", "remission", "stable disease", "metabolic disease", "recurren")
"""A report with none of these has no verdict, which saves searching it."""


class Verdict(NamedTuple):
    exam: Exam
    words: list[str]
    """Such as "partial response". Two, when the report states both progression and response."""
    citations: list[Citation]


def latest_impression(chart: Chart) -> Citation | None:
    exam = chart.exams[-1]
    closing = [p for p in chart.passages(exam) if p.section in ("impression", "addendum")]
    if not closing:
        return None
    text, start, end = chart.texts[exam.report_id], closing[0].start, closing[-1].sentence.end
    start = item.start() if (item := _FIRST_ITEM.search(text, max(0, start - 8), start)) else start
    end += text.startswith(".", end)
    return Citation(report_id=exam.report_id, date=exam.date, start=start, end=end, quote=text[start:end])


def verdict(chart: Chart) -> Verdict | None:
    """The latest statement of progression, response or stable disease, until a later scan looks again."""
    if chart.timeline.organs:
        return None  # it may be about an organ that is left out
    for at, exam in reversed([*enumerate(chart.exams)]):
        text = chart.texts[exam.report_id].lower()
        if not is_recent(chart, exam):
            break
        may_hold_one = any(hint in text for hint in _HINTS)
        if may_hold_one and (found := _verdict_of(chart, exam)):
            return None if _is_repeated(chart, exam, chart.exams[at + 1 :]) else found
    return None


def _is_repeated(chart: Chart, exam: Exam, later: tuple[Exam, ...]) -> bool:
    scans = (one for one in later if chart.modality(one) in (chart.modality(exam), "CT", "PET/CT", "MRI"))
    where = chart.regions(exam)
    return any(2 * len(where & chart.regions(one)) >= len(where) for one in scans)


def _verdict_of(chart: Chart, exam: Exam) -> Verdict | None:
    passages = chart.passages(exam)
    closing = [p for p in passages if p.section in ("impression", "addendum")]
    closing = closing or [p for p in passages if p.section == "findings"]
    said = {
        kind: found
        for kind in ("progression", "response", "stable-disease")
        if (found := next(_verdicts(chart, exam, closing, kind), None))
    }
    if "response" in said and "mixed" in said["response"][0]:
        said = {"response": said["response"]}
    elif "progression" in said:
        said.pop("stable-disease", None)
    told = [*said.values()] or [*_all_clear(chart, exam, closing)][:1]
    return Verdict(exam, [words for words, _ in told], [cited for _, cited in told]) if told else None


def _all_clear(chart: Chart, exam: Exam, passages: list[Passage]) -> Iterator[tuple[str, Citation]]:
    for sentence in (passage.sentence for passage in passages):
        if found := wording("all-clear").fullmatch(chart.texts[exam.report_id], sentence.start, sentence.end):
            yield " ".join(found[0].lower().split()), chart.cite(exam, *found.span())


def _verdicts(chart: Chart, exam: Exam, passages: list[Passage], kind: str) -> Iterator[tuple[str, Citation]]:
    text = chart.texts[exam.report_id]
    for passage in passages:
        start, end = passage.sentence.start, passage.sentence.end
        for found in wording(kind).finditer(text, start, end):
            is_a_verb = bool(found.groupdict().get("verb"))
            if _is_firm(found, start, end) and _is_of_a_tumour(chart, exam, found, passage, is_a_verb):
                words = kind if is_a_verb else " ".join(found[0].lower().split())
                rest = text[found.end() : end]
                if kind != "progression" and wording("qualified").match(rest):
                    words = quoted(text[start:end])  # the verdict alone would say more than the report
                yield words, chart.cite(exam, start, end)


def _is_firm(found: re.Match[str], start: int, end: int) -> bool:
    """Neither denied, doubted, asked about nor a heading."""
    text = found.string
    opening = re.split(r"[,;:] ", text[start : found.start()])[-1]
    rest = re.split(r"[,;] ", text[found.end() : end + 1])[0]
    is_doubted = tag(f"{opening}{found[0]}{rest}").has("hedge") or "?" in rest
    is_other = wording("no-verdict").search(opening) or wording("no-verdict-after").match(rest.lstrip())
    is_heading = rest.startswith(":") and not opening.strip() and " " not in found[0]
    return not (is_doubted or is_other or is_heading or denial_of(text, found.span(), start, end))


def _is_of_a_tumour(
    chart: Chart, exam: Exam, found: re.Match[str], passage: Passage, is_a_verb: bool
) -> bool:
    """Fibrosis and plaque progress too, and are told with the other findings."""
    start, end = passage.sentence.start, passage.sentence.end
    if wording("tumour").search(found.string, found.start() if is_a_verb else start, end):
        return True
    if is_a_verb and found[0].lower().startswith("progress"):
        return False
    meant = [
        row
        for row in chart.rows
        for finding in row.group.findings
        if finding.report_id == exam.report_id and finding.span.start < end and start < finding.span.end
    ]
    return any(row.is_lesion and row.group.organ != "device" for row in meant or chart.rows)
