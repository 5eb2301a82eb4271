"""What the reports say about one worklist item, and whether the person who acted on it had seen that."""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, get_args

from radline.domain.corrections import ActionKind
from radline.domain.dates import day
from radline.domain.findings import Finding, Recommendation, Unplaced
from radline.domain.hashing import digest
from radline.domain.reports import Report
from radline.domain.timelines import Absence, Exam, Pathology
from radline.domain.worklists import Handling, WorkItem
from radline.history.cells import Cell
from radline.history.chart import Chart
from radline.history.worklist.matching import is_of_a_lesion, is_quoted, rows_of


class _Evidence(NamedTuple):
    exam: Exam
    words: str
    """Empty when it is the exam itself that counts."""


def _mark(date: datetime.date, words: str) -> str:
    """It leaves out white space and the report's id, which change when nothing else does."""
    return digest(date, *words.casefold().split(), length=8)


def seen(chart: Chart, item: WorkItem, items: Sequence[WorkItem]) -> tuple[str, ...]:
    """Marks of whole reports outlast a change of method, and marks of words an addendum on another matter."""
    words = (_mark(exam.date, words) for exam, words in _evidence(chart, item, items))
    reports = (_mark_of(chart, exam) for exam in (*chart.exams, *chart.timeline.pathology))
    return tuple(dict.fromkeys((*reports, *words)))


def upgraded(handling: Handling, reports: Sequence[Report], pathology: Sequence[Exam]) -> Handling:
    """An action of release 0.1 has seen the reports that it hashed. One that they had reopened stays so."""
    hashed = (*((one.report_id, one.text) for one in reports), *((one.report_id, None) for one in pathology))
    if handling.evidence != digest(*hashed, length=12):
        return handling
    marks = (
        *(_mark(one.date, one.text) for one in reports),
        *(_mark(one.date, one.exam) for one in pathology),
    )
    return handling.model_copy(update={"seen": marks})


def why_reopened(chart: Chart, handling: Handling, item: WorkItem, items: Sequence[WorkItem]) -> str | None:
    """None while the action holds."""
    if handling.is_death:
        exam = _exam_since_death(chart, handling)
        return f"an exam of {day(exam.date)} has come since" if exam else None
    is_worse = _is_worse(handling, item)
    if exam := _news_since(chart, handling, item, items, is_worse or item.kind == "unplaced"):
        # Release 0.1 had reopened one that has seen nothing, and did not keep why.
        return (
            f"the report of {day(exam.date)} has news of it" if handling.seen else "a report has come since"
        )
    return "it is now read as worse than it was then" if is_worse else None


def _is_worse(handling: Handling, item: WorkItem) -> bool:
    """A correction or a better method can make it so, with no new report. Release 0.1 stored no risk."""
    then = handling.item
    if item.status == "growing" and then.status not in ("growing", *get_args(ActionKind)):
        return True
    return item.risk > then.risk and not handling.is_of_0_1


def _news_since(
    chart: Chart, handling: Handling, item: WorkItem, items: Sequence[WorkItem], at_any_date: bool
) -> Exam | None:
    """The latest exam with unseen evidence about the item."""
    cited, known = handling.item.citation, set(handling.seen)
    since = cited.date if cited and not at_any_date else datetime.date.min
    unseen = (
        exam
        for exam, words in _evidence(chart, item, items)
        if exam.date >= since and known.isdisjoint((_mark_of(chart, exam), _mark(exam.date, words)))
    )
    return max(unseen, key=lambda exam: exam.date, default=None)


def _exam_since_death(chart: Chart, handling: Handling) -> Exam | None:
    died = (handling.action and handling.action.date) or handling.signed.at.date()
    later = (exam for exam in reversed(chart.exams) if exam.date > died)
    return next((e for e in later if _mark_of(chart, e) not in handling.seen and chart.took_place(e)), None)


def _mark_of(chart: Chart, exam: Exam) -> str:
    """A chart does not hold a pathology report's text, so its title and any unread words stand for it."""
    if isinstance(exam, Pathology):
        return _mark(exam.date, " ".join([exam.exam, *(one.text for one in exam.unplaced)]))
    return _mark(exam.date, chart.texts[exam.report_id])


def _evidence(chart: Chart, item: WorkItem, items: Sequence[WorkItem]) -> Iterator[_Evidence]:
    if item.kind == "report":
        yield _Evidence(exam := chart.exam(item.report_id), chart.texts[exam.report_id])
        return
    if item.kind == "unplaced":
        yield from _quotes(chart, (*chart.unsettled, *chart.unread_pathology))
        return
    if item.citation and item.test:
        yield _Evidence(chart.exam(item.report_id), item.citation.quote)
    for row in rows_of(chart, item):
        for cell in row.cells:
            if cell.absence or cell.findings:
                said = [cell.absence] if cell.absence else cell.findings
                yield from _quotes(chart, said if _tells_of_it(chart, cell, item) else ())
            elif is_of_a_lesion(item) and cell.is_imaged and chart.can_judge(cell.exam, cell.organ):
                yield _Evidence(cell.exam, "")
        for result in chart.timeline.pathology:
            own = (specimen for specimen in result.specimens if specimen.group_id == row.group.id)
            yield from (_Evidence(result, specimen.diagnosis or "") for specimen in own)
    yield from _quotes(chart, (one for one in _advice(chart, item) if _is_own(one, item, items)))


def _tells_of_it(chart: Chart, cell: Cell, item: WorkItem) -> bool:
    """A line-check X-ray that names a known nodule in passing tells nothing of it."""
    is_news = bool(cell.size_mm or cell.change not in (None, "stable"))
    return is_news or cell.exam.report_id == item.report_id or chart.can_judge(cell.exam, cell.organ)


def _advice(chart: Chart, item: WorkItem) -> Iterator[Recommendation]:
    return (one for one in chart.timeline.advice if (one.known_organ, one.test) == (item.organ, item.test))


def _is_own(advice: Recommendation, item: WorkItem, items: Sequence[WorkItem]) -> bool:
    """The item's own words, or a repeat of them, which makes no item."""
    return is_quoted(advice, item) or not any(is_quoted(advice, other) for other in items)


def _quotes(
    chart: Chart, said: Iterable[Finding | Recommendation | Absence | Unplaced]
) -> Iterator[_Evidence]:
    for one in said:
        if isinstance(exam := chart.exam(one.report_id), Pathology):
            yield _Evidence(exam, one.text)
        else:
            text = chart.texts[one.report_id]
            yield from (_Evidence(exam, text[span.start : span.end]) for span in one.evidence)
