"""One patient's timeline together with the reports' text."""

import datetime
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from functools import cached_property
from operator import attrgetter
from typing import Any, Concatenate, ParamSpec, TypeVar

from radline.domain.answers import Citation
from radline.domain.findings import Finding, Recommendation, Unplaced
from radline.domain.reports import Report, Span
from radline.domain.settings import BUILT_IN
from radline.domain.timelines import Absence, Exam, Pathology, Timeline
from radline.history.cells import Cell
from radline.history.grid import Row, grid
from radline.history.outcomes import outcomes_by
from radline.nlp.layout.exams import (
    Modality,
    covers_chest,
    exam_title,
    lies_in,
    modalities,
    modality,
    reaches,
)
from radline.nlp.layout.legibility import was_not_done
from radline.nlp.layout.sections import Passage, read_passages
from radline.nlp.linking.names import name_findings
from radline.nlp.subjects import Subjects
from radline.nlp.syntax.negation import denial_of
from radline.nlp.text.sentences import Sentence, split_sentences
from radline.nlp.text.tags import tag
from radline.nlp.words.patterns import phrases
from radline.nlp.words.profiles import profiles, whole_organ
from radline.nlp.words.screening import Phrases

_LONGEST_QUOTE = 600
_Asked = ParamSpec("_Asked")
_Answer = TypeVar("_Answer")
_Item = TypeVar("_Item", Finding, Recommendation, Unplaced)
_LINE = re.compile(r"\w[^\n]{0,160}")


def wording(name: str) -> Phrases:
    """A list of wording.toml, to look for in a report's sentences."""
    return phrases("wording", name, package=__package__)


def _remembered(
    method: Callable[Concatenate["Chart", Exam, _Asked], _Answer],
) -> Callable[Concatenate["Chart", Exam, _Asked], _Answer]:
    """For what every row and every piece of advice asks of an exam. The answers end with the chart."""

    def recall(chart: "Chart", exam: Exam, /, *asked: _Asked.args, **named: _Asked.kwargs) -> _Answer:
        key = (method, exam.report_id, *asked, *named.items())
        if key not in chart._known:
            chart._known[key] = method(chart, exam, *asked, **named)
        answer: _Answer = chart._known[key]
        return answer

    return recall


class Chart:
    def __init__(self, timeline: Timeline, reports: Sequence[Report]) -> None:
        self.timeline, self.exams = timeline, timeline.reports
        self.texts = {report.report_id: report.text for report in reports}
        self._by_id = {exam.report_id: exam for exam in (*self.exams, *timeline.pathology)}
        self.sightings: dict[Row, list[Any]] = {}
        """Kept here for sightings.py, so that they live no longer than the chart."""
        self._known: dict[tuple[Hashable, ...], Any] = {}

    @property
    def days(self) -> list[datetime.date]:
        return [exam.date for exam in self.exams]

    @cached_property
    def rows(self) -> list[Row]:
        return grid(self.timeline)

    @cached_property
    def spoken_in(self) -> dict[str, list[tuple[Row, Cell]]]:
        """By report id, the rows that it mentions or denies."""
        found: dict[str, list[tuple[Row, Cell]]] = {report_id: [] for report_id in self._by_id}
        for row in self.rows:
            for cell in row.spoken.values():
                found[cell.exam.report_id].append((row, cell))
        return found

    @cached_property
    def cells_in(self) -> dict[str, list[tuple[Row, Cell]]]:
        """By report id, the rows that it mentions."""
        return {key: [one for one in own if one[1].findings] for key, own in self.spoken_in.items()}

    @cached_property
    def findings_in(self) -> dict[str, list[Finding]]:
        """By report id, for the reports that have any."""
        return _by_report(finding for group in self.timeline.groups for finding in group.findings)

    def exam(self, report_id: str) -> Exam:
        return self._by_id[report_id]

    @_remembered
    def title(self, exam: Exam) -> str:
        return exam.exam if isinstance(exam, Pathology) else exam_title(exam.exam, self.texts[exam.report_id])

    @_remembered
    def covers_chest(self, exam: Exam) -> bool:
        return covers_chest(exam.exam, self.texts[exam.report_id])

    @_remembered
    def modality(self, exam: Exam) -> Modality:
        return modality(self.title(exam))

    def is_chest_ct(self, exam: Exam) -> bool:
        is_ct = self.modality(exam) in ("CT", "PET/CT")
        return is_ct and self.covers_chest(exam) and self.took_place(exam)

    @_remembered
    def regions(self, exam: Exam) -> frozenset[str]:
        """A timeline of an earlier release does not hold them."""
        if isinstance(exam, Pathology):
            return frozenset()
        return frozenset(exam.regions) or self.subjects(exam).regions

    def looks_at(self, exam: Exam, organ: str, where: Set[str] = frozenset()) -> bool:
        """Whether the exam took in the whole organ, by whatever modality.

        `where` has the finding's regions, which count for an organ that lies in many.
        """
        profile, seen = profiles()[organ], self.regions(exam)
        if (
            organ != "vessel"
            and self.modality(exam) == "ultrasound"
            and wording("of-vessels").search(exam.exam)
        ):
            return False  # a probe shows only what it is pointed at
        is_there = not (profile.is_scattered and where) or reaches(seen, where)
        return is_there and not seen.isdisjoint(profile.regions) and self.took_place(exam)

    def can_judge(self, exam: Exam, organ: str, where: Set[str] = frozenset()) -> bool:
        """Whether it also shows the organ well enough to end a follow-up, as a radiograph does not."""
        if isinstance(exam, Pathology):
            return False
        if organ == "lung":
            return self.is_chest_ct(exam)
        fitting = modalities(self.title(exam)).intersection(profiles()[organ].modalities) - {"X-ray"}
        return bool(fitting) and self.looks_at(exam, organ, where)

    @_remembered
    def subjects(self, exam: Exam) -> Subjects:
        key = exam.report_id
        return Subjects(exam.exam, self.texts[key], self.passages(exam), self.findings_in.get(key, ()))

    @_remembered
    def is_doubted(self, exam: Exam) -> bool:
        """Whether its report may be incomplete, another patient's, a withdrawn one or a second copy."""
        return bool(self.timeline.details and exam.report_id in self.timeline.details.doubted)

    def may_lack_findings(self, exam: Exam) -> bool:
        """If so, its report's silence proves nothing."""
        return exam.status == "failed" or self.is_doubted(exam)

    def took_place(self, exam: Exam) -> bool:
        """A missed appointment is often filed as a report of a few lines, with no finding."""
        text = self.texts[exam.report_id]
        if not (was_not_done(text) or wording("non-diagnostic").search(text)):
            return True
        return exam.report_id in self.findings_in

    @cached_property
    def advice(self) -> dict[str, list[Recommendation]]:
        """By report id, for the reports that give any."""
        return _by_report(self.timeline.advice)

    @cached_property
    def unplaced(self) -> dict[str, list[Unplaced]]:
        """By report id, for the reports that have any."""
        return _by_report(self.timeline.unplaced)

    @cached_property
    def unsettled(self) -> list[Unplaced]:
        """What may be a lesion or advice, until a later exam of its region is read whole. Newest first."""
        feared = [item for item in self.timeline.unplaced if item.may_be]
        unsure = {item.report_id for item in feared}
        whole = [e for e in self.exams if not self.may_lack_findings(e) and e.report_id not in unsure]
        left = [item for item in feared if not any(self._outdates(exam, item) for exam in reversed(whole))]
        return sorted(left, key=lambda item: self.exam(item.report_id).date, reverse=True)

    @cached_property
    def unread_pathology(self) -> list[Unplaced]:
        """What may be a pathologist's advice, until that organ is sampled again. Newest first."""
        reports = self.timeline.pathology
        return [
            item
            for report in reversed(reports)
            for item in report.unplaced
            if not any(later.date > report.date and item.organ in later.organs for later in reports)
        ]

    def _outdates(self, later: Exam, item: Unplaced) -> bool:
        """Reports of one day come in no known order, and a film does not answer for a scan."""
        own = self.exam(item.report_id)
        if later.date <= own.date or not self.took_place(later):
            return False
        where = self.regions(own)
        if item.organ and self.can_judge(later, whole_organ(item.organ), lies_in(item.text) or where):
            return True
        is_as_good = self.modality(later) in (self.modality(own), "CT", "PET/CT", "MRI")
        return is_as_good and (where <= self.regions(later) if where else later.exam == own.exam)

    @_remembered
    def passages(self, exam: Exam) -> list[Passage]:
        return read_passages(self.texts[exam.report_id])

    @_remembered
    def sections(self, exam: Exam) -> set[str]:
        return {passage.section for passage in self.passages(exam)}

    def section_at(self, cited: Citation) -> str | None:
        passages = self.passages(self.exam(cited.report_id))
        at = bisect_right(passages, cited.start, key=attrgetter("sentence.end"))
        return passages[at].section if at < len(passages) and passages[at].start < cited.end else None

    def statements(self, exam: Exam) -> list[Citation]:
        """The report's sentences, without its history, technique and footer."""
        own = (p for p in self.passages(exam) if p.section not in ("context", "footer"))
        return [self.cite(exam, passage.start, passage.sentence.end) for passage in own]

    def cite(self, exam: Exam, start: int = 0, end: int | None = None) -> Citation:
        """With no span, the first line of the impression, or of the report, stands for the exam."""
        text = self.texts[exam.report_id]
        if end is None:
            heading = wording("impression").search(text)
            start, end = next(
                (m.span() for m in _LINE.finditer(text, heading.end() if heading else 0)), (0, 1)
            )
        quote = text[start : min(end, start + _LONGEST_QUOTE)]
        return Citation(
            report_id=exam.report_id, date=exam.date, start=start, end=start + len(quote), quote=quote
        )

    def cite_item(self, item: Finding | Recommendation | Absence | Unplaced) -> Citation:
        exam, span = self.exam(item.report_id), item.evidence[0]
        if isinstance(exam, Pathology):  # whose text a chart may not hold
            return Citation(report_id=exam.report_id, date=exam.date, quote=item.text, **dict(span))
        return self.cite(exam, span.start, span.end)

    def cite_cells(self, *cells: Cell) -> tuple[Citation, ...]:
        return tuple(
            dict.fromkeys(self.cite_item(cell.absence or cell.measured or cell.findings[0]) for cell in cells)
        )

    def find(self, pattern: Phrases, exams: Iterable[Exam], asserted: bool = True) -> Iterator[Citation]:
        """Sentences that match; when `asserted`, only those that state the match plainly.

        A sentence from anywhere in a report can close a follow-up, so any negation before the match rules
        it out, even one whose scope has ended.
        """
        for exam in exams:
            for found, sentence in self._matches(exam, pattern):
                if not asserted or _is_plainly_stated(found, sentence):
                    yield self.cite(exam, sentence.start, sentence.end)

    @_remembered
    def _matches(self, exam: Exam, pattern: Phrases) -> tuple[tuple[re.Match[str], Sentence], ...]:
        text = self.texts[exam.report_id]
        sentences = self.sentences(exam) if pattern.search(text) else ()
        return tuple((found, one) for one in sentences if (found := pattern.search(text, one.start, one.end)))

    def find_in(self, pattern: Phrases, cell: Cell) -> Iterator[Citation]:
        """Those of a cell's own sentences that assert the pattern."""
        return self._matching(pattern, cell, is_asserted)

    def denied_in(self, pattern: Phrases, cell: Cell) -> Iterator[Citation]:
        """Those of a cell's own sentences that deny the pattern."""
        return self._matching(pattern, cell, is_denied)

    def _matching(
        self, pattern: Phrases, cell: Cell, counts: Callable[[re.Match[str], Sentence], bool]
    ) -> Iterator[Citation]:
        text = self.texts[cell.exam.report_id]
        spans = tuple(span for finding in cell.findings for span in finding.evidence)
        for sentence in self._sentences_of(cell.exam, spans):
            for found in pattern.finditer(text, sentence.start, sentence.end):
                if counts(found, sentence):
                    yield self.cite(cell.exam, sentence.start, sentence.end)
                    break

    @_remembered
    def _sentences_of(self, exam: Exam, spans: tuple[Span, ...]) -> list[Sentence]:
        touched = {one.start: one for span in spans for one in _touched(self.sentences(exam), span)}
        return [touched[start] for start in sorted(touched)]

    @_remembered
    def findings_at(self, exam: Exam) -> dict[int, list[Finding]]:
        """By the start of each sentence that their first spans touch."""
        found: dict[int, list[Finding]] = {}
        for finding in self.findings_in.get(exam.report_id, ()):
            for sentence in _touched(self.sentences(exam), finding.span):
                found.setdefault(sentence.start, []).append(finding)
        return found

    @_remembered
    def sentences(self, exam: Exam) -> list[Sentence]:
        return list(split_sentences(self.texts[exam.report_id]))


def _by_report(items: Iterable[_Item]) -> dict[str, list[_Item]]:
    found: dict[str, list[_Item]] = {}
    for item in items:
        found.setdefault(item.report_id, []).append(item)
    return found


def _touched(sentences: list[Sentence], span: Span) -> list[Sentence]:
    first = bisect_right(sentences, span.start, key=attrgetter("end"))
    return sentences[first : bisect_left(sentences, span.end, key=attrgetter("start"))]


def is_denied(found: re.Match[str], sentence: Sentence) -> bool:
    return denial_of(found.string, found.span(), sentence.start, sentence.end) is not None


def is_asserted(found: re.Match[str], sentence: Sentence) -> bool:
    is_queried = tag(found.string, sentence.start, found.start()).has_a("query")
    return not is_queried and not is_denied(found, sentence)


def _is_plainly_stated(found: re.Match[str], sentence: Sentence) -> bool:
    follows_a_cue = tag(found.string, sentence.start, found.start()).has("negation", "before", "after")
    return not follows_a_cue and is_asserted(found, sentence)


def as_of(timeline: Timeline, day: datetime.date) -> Timeline:
    """Without later reports. A group that lost findings is renamed, so its name gives none away."""
    kept = {exam.report_id for exam in timeline.reports if exam.date <= day}
    groups = []
    for group in timeline.groups:
        if findings := tuple(f for f in group.findings if f.report_id in kept):
            name = group.name if len(findings) == len(group.findings) else name_findings(findings)
            groups.append(group.model_copy(update={"name": name, "findings": findings}))
    earlier = timeline.model_copy(
        update={
            "reports": tuple(exam for exam in timeline.reports if exam.report_id in kept),
            "groups": tuple(groups),
            "summary": (),
            "summary_by": BUILT_IN,
            "handled": tuple(i for i in timeline.handled if i.action and i.action.signed.at.date() <= day),
            "assessments": tuple(a for a in timeline.assessments if a.report_id in kept),
            "followups": tuple(a for a in timeline.followups if a.report_id in kept),
            "referrals": tuple(a for a in timeline.referrals if a.report_id in kept),
            "overruled": tuple(a for a in timeline.overruled if a.report_id in kept),
            "unplaced": tuple(item for item in timeline.unplaced if item.report_id in kept),
            "pathology": tuple(exam for exam in timeline.pathology if exam.date <= day),
            "responses": tuple(filter(None, (one.until(day) for one in timeline.responses))),
        }
    )
    return outcomes_by(earlier, day)
