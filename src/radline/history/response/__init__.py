"""RECIST 1.1 for a patient with a stated cancer and serial measurements."""

from collections.abc import Iterable, Iterator

from radline.domain.guidelines import Assessment
from radline.domain.response import Choices, Response
from radline.history.cancer import known_cancer
from radline.history.chart import Chart
from radline.history.response.courses import courses
from radline.history.response.rules import rules
from radline.history.response.telling import evidence


def responses(chart: Chart, choices: Choices | None = None) -> tuple[Response, ...]:
    """One for each baseline, oldest first. The chart must have all of the patient's organs."""
    if len(chart.exams) < 2 or not (cancer := known_cancer(chart, chart.exams[-1])):
        return ()
    return tuple(courses(chart, cancer, choices or chart.timeline.response_choices))


def response_assessments(found: Iterable[Response]) -> Iterator[Assessment]:
    for response in found:
        for point in response.points:
            if point.category:
                yield Assessment(
                    report_id=point.report_id,
                    guideline="recist",
                    category=point.category,
                    gives=rules().categories[point.category],
                    reason=point.reason,
                    unknown=point.unknown,
                    source=rules().source,
                    stated=point.stated and (point.stated.category or point.stated.words),
                    organ=None,
                    citations=evidence(point),
                )
