"""The words of a report that belong to one lesion, so that those on a neighbour never count for it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter

from radline.domain.answers import Citation
from radline.domain.findings import Finding
from radline.domain.timelines import Exam
from radline.history.cells import Cell
from radline.history.chart import Chart, is_asserted, is_denied
from radline.nlp.linking.groups import is_focal
from radline.nlp.subjects import organs_named
from radline.nlp.text.sentences import Sentence
from radline.nlp.text.tags import tag
from radline.nlp.words.patterns import phrases
from radline.nlp.words.profiles import whole_organ
from radline.nlp.words.screening import Phrases

_MOST_SENTENCES_AFTER = 3
_OF_ITS_TYPE = ("benign", "calcified", "benign-calcium", "other-calcium", "solid-mass")
"""The lists that a corrected type overrules. A report's suspicion is not among them, and stands."""
_LABEL = re.compile(r"[A-Za-z /]{2,30}:")


def feature(name: str) -> Phrases:
    return phrases("descriptions", name, package=__package__)


def denies_nodules(chart: Chart, exam: Exam, after: int = 0) -> Citation | None:
    """All of them, as "no new nodules" and "the lung bases are clear" do not."""
    text, sentences = chart.texts[exam.report_id], chart.sentences(exam)
    for found in feature("no-nodules").finditer(text, after):
        at = bisect_right(sentences, found.start(), key=attrgetter("end"))
        if not (
            feature("only-some").search(found[0])
            or any(_is_of_a_part(found, s) for s in sentences[at : at + 1])
        ):
            return chart.cite(exam, *found.span())
    return None


def _is_of_a_part(denial: re.Match[str], sentence: Sentence) -> bool:
    tags = tag(denial.string, sentence.start, sentence.end)
    if not (inside := tags.within(*denial.span())):
        return False
    own = tags.between(tags.of("conjunction", "stop", "comma", "with", "there"), inside[-1])
    sides = {t.value for t in own.of("side")}
    return sides in ({"left"}, {"right"}) or bool(own.among("level", "zone", "size"))


class Description:
    """Its findings' sentences, as far as the next lesion, and those that follow and name nothing else."""

    def __init__(self, chart: Chart, cell: Cell) -> None:
        self._chart, self._cell, self._text = chart, cell, chart.texts[cell.exam.report_id]
        self._spans = {finding.span for finding in cell.findings}
        self.typed = next((finding.type for finding in cell.findings if finding.is_type_corrected), "")
        """What a person has said that it is."""
        self._said: dict[str, Citation | None] = {}

    def says(self, name: str) -> Citation | None:
        """The first sentence that asserts a list of descriptions.toml."""
        if self.typed and feature(name).search(self.typed):
            return self._chart.cite_cells(self._cell)[0]
        if name not in self._said:
            self._said[name] = next((self._cite(sentence) for _, sentence in self._asserted(name)), None)
        return self._said[name]

    def matches(self, name: str) -> Iterator[re.Match[str]]:
        return (found for found, _ in self._asserted(name))

    def has_words(self, name: str) -> Citation | None:
        """For phrases that hold their own negation, such as "no follow-up"."""
        return next((self._cite(sentence) for _, sentence in self._found(name)), None)

    def raises(self, name: str) -> Citation | None:
        """Also as a question or a possibility."""
        return next((self._cite(s) for found, s in self._found(name) if not is_denied(found, s)), None)

    def holds(self, offset: int) -> bool:
        return any(start <= offset < end for start, end, _ in self._stretches)

    def _asserted(self, name: str) -> Iterator[tuple[re.Match[str], Sentence]]:
        for found, sentence in self._found(name):
            is_supposed = feature("not-so").search(
                self._text, max(sentence.start, found.start() - 40), found.start()
            )
            if not is_supposed and is_asserted(found, sentence):
                yield found, sentence

    def _found(self, name: str) -> Iterator[tuple[re.Match[str], Sentence]]:
        pattern = feature(name)
        for start, end, sentence in () if self.typed and name in _OF_ITS_TYPE else self._stretches:
            yield from ((found, sentence) for found in pattern.finditer(self._text, start, end))

    def _cite(self, sentence: Sentence) -> Citation:
        return self._chart.cite(self._cell.exam, sentence.start, sentence.end)

    @cached_property
    def _stretches(self) -> list[tuple[int, int, Sentence]]:
        sentences, found = self._chart.sentences(self._cell.exam), {}
        for span in (span for finding in self._cell.findings for span in finding.evidence):
            at, is_last = bisect_right(sentences, span.start, key=attrgetter("end")), False
            while at < len(sentences) and sentences[at].start < span.end:
                sentence = sentences[at]
                rivals = [f.span for f in self._within(sentence) if self._is_a_rival(f)]
                start = span.start if any(r.start < span.start for r in rivals) else sentence.start
                end = min((r.start for r in rivals if r.start >= span.end), default=sentence.end)
                found[max(start, sentence.start), end] = sentence
                at, is_last = at + 1, end == sentence.end
            for sentence in sentences[at : at + _MOST_SENTENCES_AFTER] if is_last else ():
                if not self._goes_on(sentence):
                    break
                found[sentence.start, sentence.end] = sentence
        return [(start, end, sentence) for (start, end), sentence in found.items()]

    def _within(self, sentence: Sentence) -> list[Finding]:
        """The findings of other rows."""
        return [
            f
            for f in self._chart.findings_at(self._cell.exam).get(sentence.start, ())
            if f.span not in self._spans
        ]

    def _is_a_rival(self, finding: Finding) -> bool:
        """In "a nodule with pleural retraction, suspicious for cancer", the retraction is none."""
        return is_focal(finding) or whole_organ(finding.organ) != self._cell.organ

    def _goes_on(self, sentence: Sentence) -> bool:
        words = self._text[sentence.start : sentence.end]
        if sentence.opens_line or sentence.is_item or _LABEL.match(words) or self._within(sentence):
            return False
        if self._chart.section_at(self._cite(sentence)) == "footer":
            return False
        return not feature("another-subject").search(words) and {*organs_named(words)} <= {self._cell.organ}
