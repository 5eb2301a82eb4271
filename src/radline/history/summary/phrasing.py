"""The summary's wording of dates, names, sizes and lists."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from radline.domain.answers import Citation, Statement
from radline.domain.dates import day, month
from radline.domain.timelines import Exam
from radline.history.cells import Cell
from radline.history.chart import Chart
from radline.history.grid import Row

_NUMBER = re.compile(r" \((\d+)\)$")
_LATER = re.compile(r", (later \w+)$")
_LACKS_ITS_ORGAN = {
    "lung": (r"^(?:bilateral )?(?:\S*solid |calcified |ground-glass )?(?=nodule|mass|meta|lesion)", "lung "),
    "kidney": (r"\b(?:pole|interpolar) (?!renal|kidney)", "renal "),
    "breast": (r"\b(?:outer|inner) (?!breast|quadrant)", "breast "),
}
"""Where a name needs its organ, which the timeline's headings give and a sentence does not."""
_PLURAL = re.compile(r"(?:[^isu]s|foci)(?: #\d+)?$")
_DAY_MATTERS = datetime.timedelta(days=90)
_KINDS = ("CT", "PET/CT", "MRI", "X-ray", "ultrasound")
_BEFORE_LESION = {
    "node": "nodal",
    "mediastinum": "mediastinal",
    "heart": "cardiac",
    "vessel": "vascular",
    "pancreas": "pancreatic",
    "spleen": "splenic",
    "kidney": "urinary tract",
    "peritoneum": "peritoneal",
    "pelvis": "pelvic",
}
"""An organ that is not here goes before "lesion" as it is."""


def joined(parts: Sequence[str]) -> str:
    """As in "a, b and c"; with semicolons when a part is itself a list."""
    if len(parts) < 2:
        return "".join(parts)
    bare = [re.sub(r"\(.*?\)", "", part) for part in parts]
    if parts[2:] and any(", " in part for part in bare):
        return f"{'; '.join(parts[:-1])}; and {parts[-1]}"
    comma = "," if any(" and " in part or ", " in part for part in bare) else ""
    return f"{', '.join(parts[:-1])}{comma} and {parts[-1]}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def name(row: Row) -> str:
    """The row's name, less what would mislead in a sentence: "nodules (2)" are not two nodules."""
    named = _NUMBER.sub(r" #\1", row.group.name)
    named = _LATER.sub(r" (\1)", named)
    if found := _LACKS_ITS_ORGAN.get(row.group.organ):
        return re.sub(found[0], rf"\g<0>{found[1]}", named, count=1)
    return named


def is_plural(row: Row) -> bool:
    return _PLURAL.search(name(row)) is not None


def kinds(rows: Iterable[Row]) -> str:
    """Such as "liver, bone and nodal"."""
    return joined([*dict.fromkeys(_BEFORE_LESION.get(row.group.organ, row.group.organ) for row in rows)])


def size(cell: Cell) -> str:
    """With its axis, when that is not the largest."""
    if cell.size_mm is None:
        return ""
    axis = " short axis" if cell.short_axis_mm == cell.size_mm else ""
    return f"{'up to ' if cell.is_bound else ''}{cell.size_mm:g} mm{axis}"


def noted(words: str, notes: Iterable[str | None]) -> str:
    inside = ", ".join(filter(None, notes))
    if inside and words.endswith(")"):
        return f"{words[:-1]}; {inside})"
    return f"{words} ({inside})" if inside else words


def quoted(words: str) -> str:
    return f'"{" ".join(words.split()).rstrip(".")}"'


def sentence(words: str, citations: Iterable[Citation]) -> Statement:
    unique = {(one.report_id, one.start, one.end): one for one in citations}
    return Statement(text=f"{words[0].upper()}{words[1:]}.", citations=tuple(unique.values()))


class Dates:
    """Writes each exam's date as exactly as it takes to tell the exams apart."""

    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._days = Counter(exam.date for exam in chart.exams)
        self._months = Counter(date.replace(day=1) for date in self._days.elements())

    def exact(self, exam: Exam) -> str:
        is_timed = exam.time and self._days[exam.date] > 1
        return f"{day(exam.date)} at {exam.time}" if is_timed else day(exam.date)

    def when(self, exam: Exam) -> str:
        """The month is enough for an old exam that is alone in its month."""
        is_old = self._chart.exams[-1].date - exam.date > _DAY_MATTERS
        if is_old and self._months[exam.date.replace(day=1)] == 1:
            return f"in {month(exam.date)}"
        return f"on {self.exact(exam)}"

    def exam(self, exam: Exam) -> str:
        """Such as "the CT of 6 Feb 2024"."""
        kind = self._chart.modality(exam)
        return f"the {kind if kind in _KINDS else 'exam'} of {self.exact(exam)}"
