"""The exams of one time point, and what their reports say of the treatment and the disease as a whole."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from radline.domain.answers import Citation
from radline.domain.response import Category, Stated
from radline.domain.timelines import Exam
from radline.history.cells import Cell
from radline.history.chart import Chart
from radline.history.grid import Row
from radline.history.response.lesions import diameter
from radline.history.response.rules import is_asserted, rules, words
from radline.nlp.attributes.scores import schemes, stated_scores
from radline.nlp.attributes.sums import stated_sum
from radline.nlp.words.screening import Phrases

_HEADING = 20
"""In characters: how far before a sentence its heading may begin."""


class Visit:
    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self.exams: list[Exam] = []
        self.columns: list[int] = []
        self._said: dict[str, Citation | None] = {}

    def cells(self, row: Row) -> list[Cell]:
        return [row.cells[at] for at in self.columns]

    def spoken(self, row: Row) -> list[Cell]:
        return [row.spoken[at] for at in self.columns if at in row.spoken]

    def mentions(self, row: Row) -> list[Cell]:
        return [cell for cell in self.spoken(row) if cell.findings]

    def among(self, rows: Mapping[Row, int]) -> list[Row]:
        """Those that its reports speak of, in the order of their numbers."""
        own = {row for exam in self.exams for row, _ in self._chart.spoken_in[exam.report_id]}
        return sorted(own & rows.keys(), key=rows.__getitem__)

    def measured(self, row: Row) -> Cell | None:
        return next((cell for cell in reversed(self.spoken(row)) if diameter(row, cell)), None)

    def says(self, name: str) -> Citation | None:
        """The first sentence to assert a listed phrase, outside the advice and the list of earlier exams."""
        if name not in self._said:
            self._said[name] = next(self._asserting(words(name)), None)
        return self._said[name]

    def states(self, *categories: Category) -> bool:
        return self.stated is not None and self.stated.category in categories

    @cached_property
    def stated(self) -> Stated | None:
        """Of several responses, the one that is called overall, or else progression, or else the last."""
        categories = {name: category for category, name in rules().categories.items()}
        scheme = [one for one in schemes() if one.name == "response"]
        found = []
        for exam in self.exams:
            for _, value, span in stated_scores(self._chart.texts[exam.report_id], (), scheme):
                cited = self._chart.cite(exam, span.start, span.end)
                # The response of the targets alone is not the patient's.
                is_whole = words("overall").search(cited.quote) or not words("in-part").search(cited.quote)
                if is_whole or categories.get(value) == "PD":
                    found.append(Stated(words=value, category=categories.get(value), citation=cited))

        def rank(one: Stated) -> tuple[bool, bool, int]:
            return bool(words("overall").search(one.citation.quote)), one.category == "PD", one.citation.start

        return max(found, key=rank, default=None)

    @cached_property
    def sum_mm(self) -> float | None:
        """The report's own sum of diameters."""
        sums = (stated_sum(self._chart.texts[exam.report_id]) for exam in reversed(self.exams))
        return next((one for one in sums if one is not None), None)

    def _asserting(self, pattern: Phrases) -> Iterator[Citation]:
        for exam in self.exams:
            text = self._chart.texts[exam.report_id]
            for passage in self._chart.passages(exam):
                start, end = passage.start, passage.sentence.end
                sentence = text[start:end]
                for found in pattern.finditer(sentence):
                    lead = text[max(text.rfind("\n", 0, start) + 1, start - _HEADING) : start + found.start()]
                    is_aside = passage.section in ("recommendation", "footer") or words("aside").search(lead)
                    if not is_aside and is_asserted(found, 0, len(sentence)):
                        yield self._chart.cite(exam, start, end)


def visits(chart: Chart, modalities: Sequence[str]) -> list[Visit]:
    found: list[Visit] = []
    for at, exam in enumerate(chart.exams):
        if chart.modality(exam) in modalities and chart.took_place(exam):
            if not found or (exam.date - found[-1].exams[0].date).days > rules().time_point_days:
                found.append(Visit(chart))
            found[-1].exams.append(exam)
            found[-1].columns.append(at)
    return found
