"""The exam that a model must pass to lead: one fictional patient, marked alike for it and for the rules."""

import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import combinations
from typing import NamedTuple

from radline.agents.timeline.builtin import RuleLinker
from radline.agents.timeline.verify.leading import LeadingReview
from radline.domain.findings import AdviceClaim, Claim, Finding, Reading
from radline.domain.reports import Frozen, Report, Span
from radline.domain.timelines import Grouping, History
from radline.nlp.reading import ParsedReport, read_report
from radline.nlp.words.profiles import whole_organ

PASS_MARK = 85
"""The exam is far harder for the rules than most reports are, so beating them on it is not enough."""
MOST_FALSE_VALUES = 2


class Answer(Claim):
    rows: tuple[str, ...]


class Paper(Report):
    findings: tuple[Answer, ...]
    recommendations: tuple[AdviceClaim, ...]
    traps: tuple[str, ...]
    """Words that look like a finding or advice, and are neither."""


class Mark(Frozen):
    """For one part of the exam, in percent."""

    part: str
    model: int
    rules: int
    false_values: int = 0
    """Quotes, numbers and sides that the reports contradict."""

    @property
    def passes(self) -> bool:
        return self.model >= max(PASS_MARK, self.rules) and self.false_values <= MOST_FALSE_VALUES


class _Key(NamedTuple):
    paper: Paper
    reading: Reading


@cache
def papers() -> list[Paper]:
    listed = tomllib.loads((files(__package__) / "exam.toml").read_text("utf-8"))["reports"]
    return [Paper(patient_id="exam", report_id=f"exam {n}", **paper) for n, paper in enumerate(listed, 1)]


def mark_reading(readings: Sequence[Reading]) -> Mark:
    """Given a model's unchecked readings of the first papers, or all. One that it failed is empty."""
    checked = [_checked(paper, reading) for paper, reading in zip(papers(), readings, strict=False)]
    return Mark(
        part="reading",
        model=_reading_score(checked),
        rules=_reading_score([read_report(paper) for paper in papers()[: len(readings)]]),
        false_values=sum(len(reading.rejections) for reading in checked),
    )


def history_to_group() -> History:
    """The exam's history with its gold findings, so that grouping is marked apart from reading."""
    return History(reports=papers(), findings=tuple(f for key in _keys() for f in key.reading.findings))


def mark_grouping(grouping: Grouping) -> Mark:
    ours = RuleLinker().name(history_to_group())
    return Mark(part="grouping", model=_grouping_score(grouping), rules=_grouping_score(ours))


def _checked(paper: Paper, proposed: Reading) -> Reading:
    return LeadingReview(ParsedReport(paper), proposed, lambda _: False).reading(lists_the_rest=False)


def _keys() -> list[_Key]:
    return [
        _Key(paper, _checked(paper, Reading(claims=paper.findings, advice_claims=paper.recommendations)))
        for paper in papers()
    ]


def _reading_score(readings: Sequence[Reading]) -> int:
    """A point for each finding, size, trend and piece of advice, and one off for each trap fallen into."""
    points: list[bool] = []
    for (paper, right), given in zip(_keys(), readings, strict=False):
        for truth in right.findings:
            found = max(given.findings, key=lambda finding: _likeness(truth, finding), default=None)
            found = found if found and _likeness(truth, found) else None
            points.append(found is not None and _facts(found) == _facts(truth))
            for name in ("size_mm", "change"):
                wanted, stated = getattr(truth, name), getattr(found, name, None)
                points += [wanted == stated] if wanted or stated else []
        for advice in right.recommendations:
            own = (one for one in given.recommendations if one.evidence[0].overlap(advice.evidence[0]))
            points.append(any((one.kind, one.months) == (advice.kind, advice.months) for one in own))
        spans = [f.span for f in given.findings] + [one.evidence[0] for one in given.recommendations]
        points += [False for trap in paper.traps if _is_quoted(paper, trap, spans)]
    return round(100 * sum(points) / len(points))


def _likeness(truth: Finding, finding: Finding) -> float:
    shared = truth.span.overlap(finding.span) / max(len(truth.text), len(finding.text))
    return shared and shared + (truth.size_mm == finding.size_mm) + (_facts(truth) == _facts(finding))


def _facts(finding: Finding) -> tuple[str, bool]:
    return whole_organ(finding.organ), finding.is_out_of_view


def _is_quoted(paper: Paper, words: str, spans: Iterable[Span]) -> bool:
    start = paper.text.index(words)
    return any(span.overlap(Span(start=start, end=start + len(words))) for span in spans)


def _grouping_score(grouping: Grouping) -> int:
    """The F1 of the pairs of findings that share a row."""
    rows: dict[str, list[int]] = {}
    for index, answer in enumerate(answer for paper in papers() for answer in paper.findings):
        for row in answer.rows:
            rows.setdefault(row, []).append(index)
    right = _pairs(rows.values())
    given = _pairs([member.index for member in group.members] for group in grouping.groups)
    return round(200 * len(right & given) / (len(right) + len(given)))


def _pairs(rows: Iterable[Iterable[int]]) -> set[tuple[int, int]]:
    return {pair for row in rows for pair in combinations(sorted(set(row)), 2)}
