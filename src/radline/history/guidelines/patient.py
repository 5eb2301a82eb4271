"""What the reports say of the patient, by some exam, that decides which guideline holds and how."""

import datetime
from collections.abc import Iterator
from contextlib import suppress

from radline.domain.answers import Citation
from radline.domain.timelines import Exam
from radline.history.cancer import known_cancer
from radline.history.chart import Chart
from radline.history.remarks import lung_rads
from radline.nlp.syntax.negation import denial_of
from radline.nlp.text.quantities import number
from radline.nlp.words.patterns import phrases
from radline.nlp.words.screening import Phrases

_DAYS_IN_A_YEAR = 365.25


def words(name: str) -> Phrases:
    return phrases("words", name, package=__package__)


def _is_denied(name: str, cited: Citation) -> bool:
    """Wherever the sentence says it: "Tobacco: never", "HIV negative, and not on immunosuppressants"."""
    text = cited.quote
    return all(
        words("answered-no").match(text, one.end()) or denial_of(text, one.span(), 0, len(text))
        for one in words(name).finditer(text)
    )


class Patient:
    """Each list is looked for once, however many exams ask."""

    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self._said: dict[str, list[Citation]] = {}

    def _by(self, exam: Exam, name: str, asserted: bool = True) -> Iterator[Citation]:
        """Sentences about this patient, the newest first."""
        if name not in self._said:
            found = self.chart.find(words(name), self.chart.exams, asserted)
            self._said[name] = [
                one for one in found if self._is_their_own(one) and not (asserted and _is_denied(name, one))
            ]
        return (one for one in reversed(self._said[name]) if one.date <= exam.date)

    def _is_their_own(self, cited: Citation) -> bool:
        return not words("in-general").search(cited.quote) and self.chart.section_at(cited) != "footer"

    def age(self, exam: Exam) -> int | None:
        details = self.chart.timeline.details
        with suppress(ValueError):
            born = datetime.date.fromisoformat(details.birth_date if details else "")
            return exam.date.year - born.year - ((exam.date.month, exam.date.day) < (born.month, born.day))
        for cited in self._by(exam, "age", asserted=False):
            if found := words("age").search(cited.quote):
                stated = int(number((found["years"] or found["after"] or found["short"]).lower()))
                return stated + int((exam.date - cited.date).days / _DAYS_IN_A_YEAR)
        return None

    def sex(self, exam: Exam) -> str | None:
        details = self.chart.timeline.details
        return (details and details.sex) or ("female" if any(self._by(exam, "female")) else None)

    def risk(self, exam: Exam) -> tuple[str, Citation] | None:
        """Of lung cancer. A risk factor outweighs the lack of another."""
        high, low = next(self._by(exam, "high-risk"), None), next(self._by(exam, "low-risk", False), None)
        return ("high", high) if high else ("low", low) if low else None

    def has_cancer(self, exam: Exam) -> bool:
        return known_cancer(self.chart, exam) is not None

    def is_immunosuppressed(self, exam: Exam) -> bool:
        return any(self._by(exam, "immunosuppressed"))

    def is_screened(self, exam: Exam) -> bool:
        """By this exam: it says so, or is a low-dose CT that follows one that does."""
        chart = self.chart
        if chart.modality(exam) != "CT" or not chart.is_chest_ct(exam):
            return False
        if self._says_screening(exam):
            return True
        earlier = (one for one in chart.exams if one.date < exam.date and chart.is_chest_ct(one))
        return bool(words("low-dose").search(exam.exam)) and any(map(self._says_screening, earlier))

    def _says_screening(self, exam: Exam) -> bool:
        chart = self.chart
        if words("screening").search(exam.exam) or lung_rads(chart, [exam]):
            return True
        found = chart.find(words("screening"), [exam])
        starts = {cited.start for cited in found if not words("not-screened").search(cited.quote)}
        passages = chart.passages(exam) if starts else []
        own = [p for p in passages if p.section == "context"] or passages[:2]
        return any(p.start <= start < p.sentence.end for p in own for start in starts)
