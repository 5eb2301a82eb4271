"""The opening sentences: which way things are going, by the report's verdict and by what has changed."""

import re
from itertools import chain

from radline.domain.answers import Statement
from radline.domain.timelines import Exam
from radline.history.chart import Chart
from radline.history.concern import is_current
from radline.history.grid import Row, is_nodule
from radline.history.remarks import remarks
from radline.history.summary.phrasing import (
    Dates,
    counted,
    is_plural,
    joined,
    kinds,
    name,
    noted,
    sentence,
    size,
)
from radline.history.summary.stated import Verdict, verdict
from radline.history.summary.trends import APPEARED, IMPROVED, UNANNOUNCED, Trends
from radline.nlp.linking.groups import main_family

_CHANGES = {
    "new": "new",
    "first reported": "first reported",
    "larger": "growth of",
    "worse": "worsening of",
    "possibly worse": "possible worsening of",
    "measured larger": "a larger measurement of",
    "recurrent": "recurrence of",
    "smaller": "shrinkage of",
    "better": "improvement in",
    "possibly better": "possible improvement in",
    "resolved": "resolution of",
    "stable": "no change in",
}
_ADVERSE = {*APPEARED, "first reported", "larger", "worse", "possibly worse"}
_COUNTABLE = re.compile(r"(?:effusion|fracture|opacity|collection|infarct|hernia|thrombus|hematoma)$")
_MOST_EXAMS, _MOST_NAMED, _MOST_CLAUSES = 2, 2, 3

Changes = dict[str, list[Row]]
"""One exam's rows, by their trend."""


class Direction:
    """Lesions decide it when one is new or growing, or bears out a verdict. Otherwise any finding does."""

    def __init__(self, trends: Trends, dates: Dates) -> None:
        self._trends, self._dates, self._chart = trends, dates, trends.chart
        self.named: set[Row] = set()
        """The rows of which it leaves nothing more to say."""
        said = verdict(self._chart)
        telling = {*_ADVERSE, *IMPROVED} if said else _ADVERSE
        self.is_of_lesions = any(self._trend(row) in telling for row in trends.lesions)
        by_exam = self._changes(said)
        self.statements = [
            self._sentence(exam, by_exam[exam], said if said and said.exam is exam else None)
            for exam in self._telling(by_exam, said)
        ]

    def _trend(self, row: Row) -> str:
        """A first report is a turn only where the lesion is of high risk."""
        trend = self._trends.of.get(row, "")
        return "" if trend == "first reported" and row not in self._trends.ominous else trend

    def _changes(self, said: Verdict | None) -> dict[Exam, Changes]:
        trends = self._trends
        others = [] if self.is_of_lesions else [row for row in trends.processes if not _is_surgical(row)]
        by_exam: dict[Exam, Changes] = {said.exam: {}} if said else {}
        others = [row for row in others if row not in trends.urgent]
        for row in dict.fromkeys((*trends.lesions, *trends.ominous, *others)):
            has_just_resolved = row.outcome == "resolved" and is_current(self._chart, row)
            trend = "resolved" if has_just_resolved else self._trend(row)
            if trend in _CHANGES and (trend != "stable" or row in trends.lesions or not trends.main):
                by_exam.setdefault(row.mentioned[-1].exam, {}).setdefault(trend, []).append(row)
        return by_exam

    def _telling(self, by_exam: dict[Exam, Changes], said: Verdict | None) -> list[Exam]:
        """Those with a verdict or bad news, then the newest. A lesser lesion's stability is no direction."""
        newest = sorted(by_exam, key=self._chart.exams.index, reverse=True)
        grave = [exam for exam in newest if (said and said.exam is exam) or _ADVERSE & {*by_exam[exam]}]
        main, of = self._trends.main[:1], self._trends.of
        sudden = [*self._trends.urgent, *(row for row in of if of[row] in UNANNOUNCED)]
        newest = [exam for exam in newest if all(exam.date >= row.mentioned[-1].exam.date for row in sudden)]
        others = [
            exam
            for exam in newest
            if {*by_exam[exam]} != {"stable"} or all(row in by_exam[exam]["stable"] for row in main)
        ]
        return [*dict.fromkeys((*grave, *others[:1]))][: _MOST_EXAMS if grave or main else 1]

    def _sentence(self, exam: Exam, changes: Changes, said: Verdict | None) -> Statement:
        for exact, loose in (("larger", "worse"), ("smaller", "better")):
            if exact in changes and loose in changes:
                changes[loose] = changes.pop(exact) + changes[loose]
        is_mixed = not _ADVERSE.isdisjoint(changes) and any(trend in changes for trend in IMPROVED)
        steady = changes.get("stable", [])
        if len(changes) > 1 and not any(is_nodule(row) or row in self._trends.main for row in steady):
            changes.pop("stable", None)
        for lesser in ("stable", "resolved"):
            if len(changes) >= _MOST_CLAUSES + (lesser == "resolved"):
                changes.pop(lesser, None)
        told = [trend for trend in _CHANGES if trend in changes]
        shows = joined([self._clause(trend, changes[trend], trend != told[0]) for trend in told])
        cited = self._chart.cite_cells(*(row.mentioned[-1] for row in chain(*changes.values())))
        stated = (r for row in changes.get("first reported", ()) for r in remarks(self._chart, row))
        cited += tuple(remark.citation for remark in stated)
        where = self._dates.exam(exam)
        if not said:
            return sentence(
                f"{where} shows {'mixed change: ' if is_mixed and self.is_of_lesions else ''}{shows}", cited
            )
        words = f"{joined(said.words)} {'are' if said.words[1:] else 'is'} reported on {where}"
        return sentence(f"{words}, which shows {shows}" if shows else words, (*said.citations, *cited))

    def _clause(self, trend: str, rows: list[Row], follows_another: bool) -> str:
        are_lesions = all(row in self._trends.lesions for row in rows)
        if trend == "first reported":
            self.named.update(rows)
            return joined([_as_first_reported(self._chart, row) for row in rows])
        if trend == "new" and are_lesions and rows[1:]:
            return f"new {kinds(rows)} lesions"
        named = rows if len(rows) <= _MOST_NAMED + 1 else rows[:_MOST_NAMED]
        if are_lesions and len(rows) > _MOST_NAMED - follows_another:
            named = [row for row in self._trends.main[:1] if row in rows]
        self.named.update(row for row in named if trend == "resolved" or row not in self._trends.lesions)
        parts = [_as_new(row) if trend == "new" else f"the {name(row)}" for row in named]
        if more := len(rows) - len(named):
            other = "other " if named or follows_another else ""
            noun = "lesion" if are_lesions else "new finding" if trend == "new" else "finding"
            if all(map(is_nodule, rows)):
                noun = "lung nodule"
            parts.append(counted(more, other + noun))
        return joined(parts) if trend == "new" else f"{_CHANGES[trend]} {joined(parts)}"


def _is_surgical(row: Row) -> bool:
    """An operation is new, and is no turn for the worse."""
    return main_family(row.group.findings[0]) in ("operation", "surgery")


def _as_new(row: Row) -> str:
    is_one = not is_plural(row) and (row.is_lesion or _COUNTABLE.search(name(row)))
    doubt = "possible " if row.mentioned[-1].is_uncertain else ""
    return f"{'a ' if is_one else ''}{doubt}new {name(row)}"


def _as_first_reported(chart: Chart, row: Row) -> str:
    notes = [size(row.mentioned[-1]), *(remark.text for remark in remarks(chart, row))]
    doubt = "possible " if row.mentioned[-1].is_uncertain else ""
    return noted(f"{'' if is_plural(row) else 'a '}newly reported {doubt}{name(row)}", notes)
