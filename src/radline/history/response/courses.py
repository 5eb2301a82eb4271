"""Cuts a history into courses, each with its baseline, and proposes each course's targets."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from radline.domain.answers import Citation
from radline.domain.response import Choices, Response, Target
from radline.history.chart import Chart
from radline.history.grid import Row
from radline.history.response.lesions import Lesions, diameter, is_called, is_node
from radline.history.response.points import Course
from radline.history.response.roles import Role
from radline.history.response.rules import rules, words
from radline.history.response.sizes import counted
from radline.history.response.visits import Visit, visits

_SERIES = (("CT", "PET/CT", "MRI"), ("X-ray",))
"""Sizes are compared only within one of these, and radiographs only where scans give no series."""
_CHOSEN, _CALLED = "a person chose it", "its report calls it one or names the targets"
_BEFORE_TREATMENT = "it is the last exam before a report speaks of treatment"
_FIRST = "it is the first exam with measurable disease"
_PROGRESSED = "it showed progression, and the next report speaks of a new treatment or a response"


def courses(chart: Chart, cancer: Citation, choices: Choices) -> list[Response]:
    lesions = Lesions(chart)
    found = ([*_Walk(lesions, cancer, choices, visits(chart, kinds)).courses()] for kinds in _SERIES)
    return next(filter(None, found), [])


@dataclass
class _Walk:
    lesions: Lesions
    cancer: Citation
    choices: Choices
    visits: list[Visit]
    course: Course | None = None
    why: str = ""
    """Why the current course's first visit is taken as a baseline."""

    def courses(self) -> Iterator[Response]:
        for at, visit in enumerate(self.visits):
            if self.course:
                self.course.add(visit)
            if (why := self._why_a_baseline(at)) and (targets := self._targets(at, why)):
                yield from self._finished()
                self.course, self.why = Course(self.lesions, targets, visit), why
            elif self.course and self.course.is_over:
                yield from self._finished()
                self.course = None
        yield from self._finished()

    def _finished(self) -> Iterator[Response]:
        """A lesion that was measured once is no series, unless it was made a target."""
        is_meant = self.course and self.why in (_CHOSEN, _CALLED) and not self.course.is_over
        if self.course and (self.course.is_counted or (is_meant and self.course.points[1:])):
            chosen = self.choices.targets
            targets = (
                Target(group_id=row.group.id, is_node=is_node(row), is_chosen=row.group.id in chosen)
                for row in self.course.targets
            )
            points = tuple(self.course.points)
            yield Response(
                cancer=self.cancer, targets=tuple(targets), points=points, baseline_reason=self.why
            )

    def _why_a_baseline(self, at: int) -> str | None:
        visit, course = self.visits[at], self.course
        if any(exam.report_id in self.choices.baselines for exam in visit.exams):
            return _CHOSEN
        following = next(iter(self.visits[at + 1 : at + 2]), None)
        if not following or following.exams[-1].date < self.cancer.date or (course and self.why == _CHOSEN):
            return None
        is_before_treatment = following.says("treated") and not visit.says("treated")
        if course is None:
            if visit.says("baseline") or any(
                self._role(row, at) == "target" for row in visit.among(self.lesions.rows)
            ):
                return _CALLED
            is_known = visit.exams[-1].date >= self.cancer.date
            return _BEFORE_TREATMENT if is_before_treatment else _FIRST if is_known else None
        last = course.points[-1]
        is_untreated = not course.is_treated and (last.from_baseline_percent or 0) >= 0
        if visit.says("new-baseline") or (is_untreated and visit.says("baseline")):
            return _CALLED
        if is_untreated and is_before_treatment and self.why != _CALLED:
            return _BEFORE_TREATMENT
        if last.category == "PD" and last.report_id == visit.exams[-1].report_id:
            has_turned = visit.states("PD") and following.states("CR", "PR", "SD")
            if has_turned or (following.says("new-treatment") and not course.baseline.says("new-treatment")):
                return _PROGRESSED
        return None

    def _role(self, row: Row, at: int) -> Role | None:
        return next(filter(None, map(self.lesions.role, self.visits[at].mentions(row))), None)

    def _targets(self, at: int, why: str) -> list[Row]:
        """People's choices, and then as many of the proposed as fit."""
        choices, rows = self.choices, self.lesions.chart.rows
        chosen = [row for row in rows if row.group.id in choices.targets and self.visits[at].measured(row)]
        proposed = self._proposed(at, is_wanted=why == _CHOSEN)
        kept = [row for row in proposed if row not in chosen and row.group.id not in choices.non_targets]
        return sorted(_within_limits([*chosen, *kept]), key=rows.index)

    def _proposed(self, at: int, is_wanted: bool) -> list[Row]:
        """The radiologist's, or else the largest that are measured again."""
        lesions, visit = self.lesions, self.visits[at]
        sized = {row: cell for row in visit.among(lesions.rows) if (cell := visit.measured(row))}
        later = range(at, min(at + 2, len(self.visits)))
        roles = {row: next(filter(None, (self._role(row, one) for one in later)), None) for row in sized}

        def is_fit(row: Row) -> bool:
            if roles[row] in ("target", "index"):
                is_benign = lesions.nature_of(row, [sized[row]]) == "benign"
                return not is_benign and lesions.is_measurable(row, sized[row], is_named=True)
            return (
                not roles[row]
                and lesions.is_measurable(row, sized[row])
                and lesions.is_disease(row, sized[row])
            )

        def merit(row: Row) -> tuple[bool, bool, float]:
            is_followed = any(self.visits[one].mentions(row) for one in later[1:])
            return roles[row] is not None, is_followed, diameter(row, sized[row]) or 0

        fit = sorted(filter(is_fit, sized), key=merit, reverse=True)
        fit = self._imaged_together(fit, at, roles)
        largest, named = _within_limits(fit), _within_limits([row for row in fit if roles[row] == "target"])
        if named:
            is_their_sum = visit.sum_mm == round(sum(merit(row)[-1] for row in largest), 3)
            return largest if is_their_sum else named
        if not (is_wanted or self._is_active(largest, at)):
            return []
        return _within_limits([row for row in fit if self._is_reproducible(row, at)]) or largest

    def _imaged_together(self, rows: list[Row], at: int, roles: dict[Row, Role | None]) -> list[Row]:
        """A brain that is scanned on other days than the body would leave every sum incomplete."""
        body = [row for row in rows if row.group.organ != "brain"]
        following = next((one for one in self.visits[at + 1 :] if any(map(one.mentions, body))), None)
        return [row for row in rows if not following or row in body or roles[row] or following.mentions(row)]

    def _is_reproducible(self, row: Row, at: int) -> bool:
        """A lesion that later reports describe and never measure, as often in the bowel, is no target."""
        spoken = [visit for visit in self.visits[at + 1 :] if not row.spoken.keys().isdisjoint(visit.columns)]
        if any(counted(self.lesions, row, visit.cells(row)).mm is not None for visit in spoken):
            return True
        later = [visit for visit in spoken if visit.mentions(row)]
        findings = (f for visit in later for cell in visit.mentions(row) for f in cell.findings)
        is_excused = any(
            f.change == "stable" or self.lesions.says("unassessed", f) or self.lesions.says("obscured", f)
            for f in findings
        )
        return is_excused or not (later or row.group.organ == "bowel")

    def _is_active(self, rows: list[Row], at: int) -> bool:
        """A nodule in someone who once had a cancer is not that cancer."""
        near = self.visits[at : at + 2]
        if any(self.lesions.nature_of(row) == "tumour" for row in rows) or any(
            one.says("active") for one in near
        ):
            return True
        is_treated = any(one.says("treated") or one.says("baseline") or one.stated for one in near)
        is_extensive = len(rows) > 1 or any(is_called(row, "mass") for row in rows)
        return (is_treated or is_extensive) and not words("past").search(self.cancer.quote)


def _within_limits(rows: Sequence[Row]) -> list[Row]:
    taken, per_organ = [], Counter[str]()
    for row in rows:
        per_organ[row.group.organ] += 1
        if per_organ[row.group.organ] <= rules().most_per_organ:
            taken.append(row)
    return taken[: rules().most_targets]
