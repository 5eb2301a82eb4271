"""The questions that can be put to one patient's history. Each returns cited statements."""

import datetime
from collections.abc import Callable
from functools import cached_property

from radline.domain.answers import Citation, Statement
from radline.history.chart import Chart
from radline.history.followups import FollowUp, follow_ups
from radline.history.grid import Cell, Row, capital
from radline.history.narrative import (
    advice_statement,
    course,
    growth_statements,
    seen,
    unplaced_in_order,
    unplaced_statement,
)
from radline.history.questions.subjects import rows_named
from radline.nlp.words.profiles import profiles

Search = Callable[[list[str], str], list[int]]
"""Gives the positions of the sentences that best fit a query."""
_MOST_UNPLACED = 10


class HistoryTools:
    """No tool takes a patient, so no model can ask for another."""

    def __init__(self, chart: Chart, today: datetime.date, search: Search) -> None:
        self.chart, self.today, self._search = chart, today, search

    @cached_property
    def follow_ups(self) -> list[FollowUp]:
        return follow_ups(self.chart)

    @cached_property
    def sentences(self) -> list[Citation]:
        chart = self.chart
        pathology = (report for report in chart.timeline.pathology if report.report_id in chart.texts)
        reports = sorted([*chart.exams, *pathology], key=lambda report: report.date)
        return [chart.cite(r, p.start, p.sentence.end) for r in reports for p in chart.passages(r)]

    def list_findings(self) -> list[Statement]:
        """Every finding of every organ, lines and tubes included, with its first and last mention; then the
        sentences that were not understood, and may hold more."""
        organs = list(profiles())
        rows = sorted(self.chart.rows, key=lambda row: organs.index(row.group.organ))
        unplaced = unplaced_in_order(self.chart)[:_MOST_UNPLACED]
        return [
            *(course(self.chart, row) for row in rows),
            *(unplaced_statement(self.chart, item) for item in unplaced),
        ]

    def follow_finding(self, finding: str) -> list[Statement]:
        """What each report says of the finding, or of the organ, that you name."""
        return [self._cell(row, cell) for row in self._rows(finding) for cell in row.mentioned]

    def compute_growth(self, finding: str) -> list[Statement]:
        """The stated trend and the measured change of the finding that you name."""
        return [
            Statement(text=f"{capital(row.group.name)}. {statement.text}", citations=statement.citations)
            for row in self._rows(finding)
            for statement in growth_statements(self.chart, row)
        ]

    def compare_exams(self, dates: str) -> list[Statement]:
        """Each finding at two exams; give both dates as YYYY-MM-DD."""
        cells = ((row, cell) for row in self.chart.rows for cell in row.mentioned)
        return [self._cell(row, cell) for row, cell in cells if str(cell.exam.date) in dates]

    def list_recommendations(self) -> list[Statement]:
        """What was advised, and whether it was done."""
        return [advice_statement(self.chart, item, self.today) for item in self.follow_ups]

    def read_report(self, date: str) -> list[Statement]:
        """The whole report of a date, given as YYYY-MM-DD."""
        return [_quoted(sentence) for sentence in self.sentences if str(sentence.date) in date]

    def search_reports(self, words: str) -> list[Statement]:
        """Sentences about anything in any report, pathology and absent findings included."""
        found = self._search([sentence.quote for sentence in self.sentences], words)
        return [_quoted(self.sentences[position]) for position in found]

    def _rows(self, finding: str) -> list[Row]:
        named = [row for row in self.chart.rows if row.group.name.lower() == finding.strip().lower()]
        return named or rows_named(self.chart, finding)

    def _cell(self, row: Row, cell: Cell) -> Statement:
        citations = self.chart.cite_cells(cell)
        return Statement(
            text=f'{capital(row.group.name)}: {seen(cell)}. "{citations[0].quote}"', citations=citations
        )


def _quoted(sentence: Citation) -> Statement:
    return Statement(text=f'{sentence.date}: "{" ".join(sentence.quote.split())}"', citations=(sentence,))
