"""What the rules share while they answer one question."""

import re
from collections.abc import Iterable
from functools import cached_property

from radline.domain.answers import Answer, Citation, Statement, Verdict
from radline.domain.timelines import Exam
from radline.history.grid import Cell, Row, capital
from radline.history.narrative import seen
from radline.history.questions.reading import Question
from radline.history.questions.subjects import exams_meant, is_usually_the_lungs, rows_meant
from radline.tools.history import HistoryTools

_MOST_ROWS = 3
_MOST_DATES = 4
_LONGEST_QUOTE = 300
_SHORT_ANSWER = 420
_HELP = (
    "I did not understand. You can ask whether a finding is or ever was there, its size, side or trend,"
    " when it appeared or resolved, where a tube ends, what a biopsy showed, what is new,"
    " what was recommended, or for a summary."
    ' Try "has the RUL nodule grown?"'
)


class Asking:
    def __init__(self, tools: HistoryTools, question: Question) -> None:
        self.tools, self.chart, self.question = tools, tools.chart, question

    @cached_property
    def rows(self) -> list[Row]:
        return rows_meant(self.chart, self.question)[:_MOST_ROWS]

    @cached_property
    def exams(self) -> list[Exam]:
        """Those that the question means, and that may show what it asks about."""
        rows = (*self.rows, *rows_meant(self.chart, self.question, strictly=True))
        seen = {cell.exam for row in rows for cell in row.mentioned}
        return [
            exam
            for exam in exams_meant(self.chart, self.question)
            if not self.organ or exam.covers is None or self.organ in exam.covers or exam in seen
        ]

    @cached_property
    def organ(self) -> str | None:
        """None when the question is about the whole patient."""
        question = self.question
        if self.rows and (question.has_subject or question.unknown_words):
            return self.rows[0].group.organ
        return question.organ or ("lung" if is_usually_the_lungs(question) else None)

    @property
    def is_now(self) -> bool:
        question = self.question
        is_present_tense = (
            question.moment != "ever" and not question.period and question.says("present-tense")
        )
        return question.moment == "last" or is_present_tense

    @property
    def chosen(self) -> list[Exam]:
        """Of the exams, those that a question on presence is about."""
        return (
            self.exams[-1:]
            if self.is_now
            else self.exams[:1]
            if self.question.moment == "first"
            else self.exams
        )

    def cells(self, row: Row) -> list[Cell]:
        """The row's mentions in the exams that the question means."""
        return [cell for cell in row.mentioned if cell.exam in self.exams]

    def exams_around(self) -> list[Exam]:
        """The exams that speak of the circumstance, as in "after the biopsy"."""
        words = re.findall(r"[a-z]{5,}", self.question.circumstance.strip().partition(" ")[2])
        texts = {exam: f"{exam.exam} {self.chart.texts[exam.report_id]}".lower() for exam in self.exams}
        return [exam for exam, text in texts.items() if words and all(word[:6] in text for word in words)]

    def about(self, row: Row, text: str, *cells: Cell) -> Statement:
        return Statement(text=f"{capital(row.group.name)}: {text}.", citations=self.chart.cite_cells(*cells))

    def as_seen(self, row: Row, *cells: Cell) -> Statement:
        """The mentions given, in order and once each."""
        shown = [cell for cell in row.mentioned if any(cell is one for one in cells)]
        return self.about(row, ", ".join(map(seen, shown)), *shown)


def said(text: str, *citations: Citation) -> Statement:
    return Statement(text=text, citations=citations)


def quoted(citation: Citation) -> Statement:
    words = " ".join(citation.quote.split())[:_LONGEST_QUOTE]
    return said(f'The report of {citation.date} says: "{words}"', citation)


def reply(statements: Iterable[Statement], verdict: Verdict | None = None) -> Answer:
    """The first statement, and as many more as keep it short."""
    text, citations = {"yes": "Yes.", "no": "No."}.get(verdict or "", ""), list[Citation]()
    for number, statement in enumerate(statements):
        dates = {citation.date for citation in (*citations, *statement.citations)}
        if number and (len(text) + len(statement.text) > _SHORT_ANSWER or len(dates) > _MOST_DATES):
            text += " There is more on the timeline."
            break
        text, citations = f"{text} {statement.text}".strip(), [*citations, *statement.citations]
    return Answer(
        answer=text, verdict=verdict, citations=tuple(sorted(set(citations), key=lambda c: (c.date, c.start)))
    )


def unknown(why: str, *citations: Citation) -> Answer:
    return Answer(answer=f"The reports don't say: {why}.", verdict="unknown", citations=citations)


def not_understood() -> Answer:
    return Answer(answer=_HELP, verdict="not_understood")
