"""Numbers a patient's sentences, so that a model can cite them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from radline.agents.prompting import fenced
from radline.domain.answers import Citation, Statement
from radline.domain.timelines import Exam
from radline.models.llm import Llm
from radline.models.masking import without_labelled
from radline.tools.history import HistoryTools

_MARK = re.compile(r"\[(\d{1,6}(?:\s?[,–-]\s?\d{1,6})*)\]")
_MARKS = re.compile(rf"(?: ?{_MARK.pattern})+")
_END = re.compile(rf"{_MARKS.pattern}(?:\.|$)|[.?!][\"”)]?{_MARKS.pattern}", re.MULTILINE)
_RANGE = re.compile(r"(\d+)(?:\s?[–-]\s?(\d+))?")
_LONGEST_RANGE = 12
_BYTES_PER_TOKEN, _SHARE_OF_THE_WINDOW = 2.5, 0.7


@dataclass(frozen=True)
class Sentence:
    """One sentence of a model's answer, with the numbers that it cited taken out of its text."""

    text: str
    numbers: tuple[int, ...]
    paragraph: int = 0


def read_sentences(text: str) -> list[Sentence]:
    """A sentence runs to the first marks that stand at a full stop, and has any that lie on the way."""
    found = []
    for paragraph, words in enumerate(re.split(r"\n\s*\n", text.strip())):
        ends = [0, *(end.end() for end in _END.finditer(words)), len(words)]
        for said in (words[start:end] for start, end in pairwise(ends)):
            ranges = (
                (int(low), int(high or low)) for low, high in _RANGE.findall(" ".join(_MARK.findall(said)))
            )
            numbers = (n for low, high in ranges for n in range(low, min(high, low + _LONGEST_RANGE) + 1))
            plain = " ".join(_MARKS.sub("", said).split())
            found.append(Sentence(plain, tuple(dict.fromkeys(numbers)), paragraph))
    return [sentence for sentence in found if re.search(r"\w", sentence.text)]


class Record:
    """A sentence keeps its number from turn to turn, for as long as the reports stay as they are."""

    def __init__(self, tools: HistoryTools) -> None:
        self.tools, self.chart = tools, tools.chart
        self._by_report: dict[str, list[tuple[int, Citation]]] = {}
        for number, sentence in enumerate(tools.sentences, 1):
            self._by_report.setdefault(sentence.report_id, []).append((number, sentence))

    def has(self, number: int) -> bool:
        return 1 <= number <= len(self.tools.sentences)

    def citations(self, numbers: Iterable[int]) -> tuple[Citation, ...]:
        return tuple(self.tools.sentences[number - 1] for number in sorted(set(numbers)))

    def lines(self, statements: Iterable[Statement]) -> str:
        """Each with the numbers of the sentences that it rests on."""
        return "\n".join(
            f"{_without_marks(without_labelled(one.text))}{self._marks(one)}" for one in statements
        )

    def _marks(self, statement: Statement) -> str:
        numbers = {
            number
            for cited in statement.citations
            for number, sentence in self._by_report.get(cited.report_id, ())
            if sentence.start < cited.end and cited.start < sentence.end
        }
        return f" [{', '.join(map(str, sorted(numbers)))}]" if numbers else ""

    @cached_property
    def reports(self) -> str:
        return "\n".join(
            fenced("report", f"{one.date} {one.exam}{self.tools.caveat(one)}\n{self._numbered(one)}")
            for one in self.tools.reports
        )

    def shown(self, llm: Llm, beside: str) -> str:
        """The whole history when it fits the model's window with room to spare, and otherwise the exams."""
        room = (llm.window - llm.endpoint.reply_tokens) * _SHARE_OF_THE_WINDOW * _BYTES_PER_TOKEN
        if len(self.reports.encode()) + len(beside.encode()) <= room:
            return self.reports
        return fenced("exams", self.lines(self.tools.list_exams()))

    def _numbered(self, exam: Exam) -> str:
        """A line with a patient's details gets no number, which could end its mask early."""
        text, marked, start = self.chart.texts[exam.report_id], "", 0
        for number, sentence in self._by_report.get(exam.report_id, ()):
            marked += f"{_without_marks(text[start : sentence.end])} [{number}]"
            start = max(start, sentence.end)
        lines = (marked + _without_marks(text[start:])).split("\n")
        masked = without_labelled(text).split("\n")
        return "\n".join(
            line if safe == plain else safe
            for line, safe, plain in zip(lines, masked, text.split("\n"), strict=False)
        )


def _without_marks(text: str) -> str:
    """A report's own "[2]" must not pass for one of ours."""
    return _MARK.sub(r"(\1)", text)
