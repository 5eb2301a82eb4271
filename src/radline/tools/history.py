"""The questions that can be put to one patient's history. Each returns cited statements.

A tool's docstring and its arguments' descriptions are what a model reads.
"""

import datetime
from collections.abc import Callable
from functools import cached_property
from typing import Annotated

from pydantic import Field

from radline.domain.answers import Citation, Statement
from radline.domain.dates import day
from radline.domain.errors import NotFoundError
from radline.domain.timelines import Exam
from radline.history.advice.followups import FollowUp
from radline.history.advice.tracking import follow_ups
from radline.history.cells import Cell
from radline.history.changes import change_statement, interval_words
from radline.history.chart import Chart
from radline.history.cohort.terms import organ_named
from radline.history.grid import Row, capital
from radline.history.guidelines.telling import assessment_statement
from radline.history.narrative import (
    advice_statement,
    course,
    growth_statements,
    seen,
    unplaced_in_order,
    unplaced_statement,
)
from radline.history.questions.subjects import rows_named
from radline.history.response.telling import in_full
from radline.history.scope import Organs, may_be_of
from radline.nlp.words.profiles import profiles

Search = Callable[[list[str], str], list[int]]
"""Gives the positions of the sentences that best fit a query."""
Organ = Annotated[str | None, Field(description=f"One of {', '.join(profiles())}; all by default")]
FindingName = Annotated[
    str, Field(description='As list_findings names it, or such as "RUL nodule" or "liver"')
]
ExamDate = Annotated[datetime.date, Field(description="A report's date, as YYYY-MM-DD")]
Start = Annotated[datetime.date | None, Field(description="Ignore sizes before this day")]
End = Annotated[datetime.date | None, Field(description="Ignore sizes after this day")]
_MOST_UNPLACED = 10


class HistoryTools:
    """No tool takes a patient, so no model can ask for another."""

    def __init__(self, chart: Chart, today: datetime.date, search: Search) -> None:
        self.chart, self.today, self._search = chart, today, search

    @cached_property
    def follow_ups(self) -> list[FollowUp]:
        return follow_ups(self.chart)

    @cached_property
    def reports(self) -> list[Exam]:
        """The exams and the pathology reports, oldest first."""
        pathology = (one for one in self.chart.timeline.pathology if one.report_id in self.chart.texts)
        return sorted([*self.chart.exams, *pathology], key=lambda report: report.date)

    @cached_property
    def sentences(self) -> list[Citation]:
        return [
            self.chart.cite(r, p.start, p.sentence.end) for r in self.reports for p in self.chart.passages(r)
        ]

    def list_findings(self, organ: Organ = None) -> list[Statement]:
        """Every finding, lines and tubes included, with its first and last mention; then the sentences that
        were not understood, and may hold more."""
        organs = list(_organs(organ) or profiles())
        rows = (row for name in organs for row in self.chart.rows if row.group.organ == name)
        unplaced = [one for one in unplaced_in_order(self.chart) if may_be_of(one.organ, organs)]
        return [
            *(course(self.chart, row) for row in rows),
            *(unplaced_statement(self.chart, item) for item in unplaced[:_MOST_UNPLACED]),
        ]

    def list_exams(self) -> list[Statement]:
        """The date and title of each exam and pathology report."""
        return [
            Statement(
                text=f"{day(one.date)}: {one.exam}{' (not read)' if one.error else self.caveat(one)}",
                citations=(self.chart.cite(one),),
            )
            for one in self.reports
        ]

    def caveat(self, exam: Exam) -> str:
        """What follows an exam's title, where a model must not go by its report's silence."""
        if self.chart.is_doubted(exam):
            return " (in doubt: it may be incomplete or misfiled, so its silence proves nothing)"
        return ""

    def follow_finding(self, finding: FindingName) -> list[Statement]:
        """What each report says of a finding."""
        return [self._cell(row, cell) for row in self._rows(finding) for cell in row.mentioned]

    def compute_growth(self, finding: FindingName, start: Start = None, end: End = None) -> list[Statement]:
        """How much a finding changed in size, in mm and percent, over how long, and its doubling time."""
        found, days = [], sorted([start or datetime.date.min, end or datetime.date.max])
        for row in self._rows(finding):
            cells = [cell for cell in row.measured if days[0] <= cell.exam.date <= days[1]]
            change = change_statement(self.chart, row, cells[0], cells[-1]) if cells[1:] else None
            name = capital(row.group.name)
            found.append(change or Statement(text=f"{name}: fewer than two sizes are given in that time."))
            for one in () if start or end else growth_statements(self.chart, row):
                found.append(Statement(text=f"{name}. {one.text}", citations=one.citations))
        return found

    def compute_interval(self, start: datetime.date, end: datetime.date) -> list[Statement]:
        """The days and months between two dates."""
        return [Statement(text=f"From {day(start)} to {day(end)} is {interval_words(start, end)}.")]

    def compare_exams(self, earlier: ExamDate, later: ExamDate) -> list[Statement]:
        """Each finding that either of two exams mentions, as it is in both."""
        found = []
        for row in self.chart.rows:
            cells = [
                cell for cell in row.cells if cell.exam.date in (self._known(earlier), self._known(later))
            ]
            if said := [cell for cell in cells if cell.findings or cell.absence]:
                text = f"{capital(row.group.name)}: {', '.join(map(seen, cells))}."
                found.append(Statement(text=text, citations=self.chart.cite_cells(*said)))
        return found

    def assess_response(self) -> list[Statement]:
        """A cancer's response at each exam: what the report states, then RECIST 1.1's arithmetic on the
        targets, which is not the radiologist's word."""
        found = [told for one in self.chart.timeline.responses for told in in_full(self.chart, one)]
        lack = "It needs a stated cancer, a measurable lesion, a later exam, and a timeline of every organ."
        return found or [Statement(text=f"No response is worked out. {lack}")]

    def list_recommendations(self, organ: Organ = None) -> list[Statement]:
        """What was advised, when it fell due, and whether it was done."""
        organs = _organs(organ)
        own = (item for item in self.follow_ups if not organs or item.advice.organ in organs)
        return [advice_statement(self.chart, item, self.today) for item in own]

    def check_guidelines(self, organ: Organ = None) -> list[Statement]:
        """What Fleischner or BTS, Lung-RADS and the thresholds for incidental findings give at each exam, and
        whether the report's advice agrees. It is arithmetic, and not the radiologist's word."""
        organs = _organs(organ)
        own = (one for one in self.chart.timeline.assessments if not organs or one.organ in organs)
        return [assessment_statement(self.chart, one) for one in own if one.agreement]

    def read_report(self, date: ExamDate) -> list[Statement]:
        """The whole text of the reports of one day."""
        self._known(date)
        return [_quoted(sentence) for sentence in self.sentences if sentence.date == date]

    def search_reports(self, words: str) -> list[Statement]:
        """Sentences about anything in any report, pathology and absent findings included."""
        found = self._search([sentence.quote for sentence in self.sentences], words)
        return [_quoted(self.sentences[position]) for position in found]

    def _rows(self, finding: str) -> list[Row]:
        named = [row for row in self.chart.rows if row.group.name.lower() == finding.strip().lower()]
        if rows := named or rows_named(self.chart, finding):
            return rows
        raise NotFoundError("No finding has that name; list the findings, or search the reports.")

    def _known(self, date: datetime.date) -> datetime.date:
        if date not in (days := dict.fromkeys(report.date for report in self.reports)):
            raise NotFoundError(f"No report has that date; there are {', '.join(map(str, days))}.")
        return date

    def _cell(self, row: Row, cell: Cell) -> Statement:
        citations = self.chart.cite_cells(cell)
        return Statement(
            text=f'{capital(row.group.name)}: {seen(cell)}. "{citations[0].quote}"', citations=citations
        )


def _organs(organ: str | None) -> Organs:
    return (organ_named(organ),) if organ and organ.strip().lower() != "all" else None


def _quoted(sentence: Citation) -> Statement:
    return Statement(
        text=f'{day(sentence.date)}: "{" ".join(sentence.quote.split())}"', citations=(sentence,)
    )
