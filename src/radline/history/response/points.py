"""Judges each time point of a course: its targets, its new lesions and the rest of the disease."""

from collections.abc import Iterator

from radline.domain.answers import Citation
from radline.domain.findings import Finding
from radline.domain.response import NewLesion, Target, TargetSize, TimePoint
from radline.history.cancer import known_cancer
from radline.history.cells import Cell
from radline.history.grid import Row
from radline.history.response.lesions import Lesions, is_node
from radline.history.response.news import NewLesions
from radline.history.response.rules import Verdict, nadir, of_targets, percent, rules, total, words
from radline.history.response.sizes import counted
from radline.history.response.visits import Visit

_ASSUMED = {
    "unchanged": "a target that is called unchanged has no size, so its last one is counted",
    "too small": "a target too small to measure, or a normal node with no size, counts as {small:g} mm",
    "still normal": "a node that had become normal is no longer mentioned, so its last size is counted",
    "merged": "targets that have merged are counted once",
    "removed": "a target was resected or ablated",
}
_ROUNDING_MM = 1


class Course:
    """A baseline, to which later visits are added."""

    def __init__(self, lesions: Lesions, targets: list[Row], baseline: Visit) -> None:
        self._lesions, self._chart, self.baseline = lesions, lesions.chart, baseline
        self.targets = targets
        self._non_targets = [
            row for row in baseline.among(lesions.rows) if self._is_non_target(row, baseline)
        ]
        self._new = NewLesions(lesions, targets, self._non_targets, baseline)
        self._merged: set[Row] = set()
        self.is_treated = bool(baseline.says("treated"))
        self._is_on_immunotherapy = bool(baseline.says("immunotherapy"))
        sizes = tuple(counted(lesions, row, baseline.cells(row)) for row in targets)
        self.points = [self._point(baseline, sizes)]

    @property
    def is_over(self) -> bool:
        return all(size.basis == "removed" for size in self.points[-1].sizes)

    @property
    def is_counted(self) -> bool:
        """Whether any time point after the baseline has a size or shows progression."""
        return any(
            p.category == "PD" or any(size.mm is not None for size in p.sizes) for p in self.points[1:]
        )

    def add(self, visit: Visit) -> None:
        """A visit that looks at none of the disease is no time point."""
        new, sizes = self._new.at(visit), self._sizes(visit)
        self.is_treated |= bool(visit.says("treated") or visit.stated)
        self._is_on_immunotherapy |= bool(visit.says("immunotherapy"))
        is_imaged = any(cell.is_imaged for row in self.targets for cell in visit.cells(row))
        is_told = any(c.findings or c.absence for row in self.targets for c in visit.cells(row))
        is_assessed = (
            visit.stated
            or visit.sum_mm is not None
            or (is_imaged and self.is_treated and visit.says("treated"))
        )
        if not (
            is_told or is_assessed or visit.says("by-recist") or any(not one.is_equivocal for one in new)
        ):
            return
        kinds = [Target(group_id=row.group.id, is_node=is_node(row)) for row in self.targets]
        point, least, worse = self._point(visit, sizes), nadir(self.points), self._progression(visit)
        verdict = self._overall(of_targets(kinds, sizes, self.points), visit, new, worse)
        judged = {
            "nadir_mm": least,
            "from_baseline_percent": percent(point.sum_mm, self.points[0].sum_mm),
            "from_nadir_percent": percent(point.sum_mm, least),
            "new_lesions": new,
            "non_target_progression": worse,
            "stated": visit.stated,
            "unknown": tuple(
                dict.fromkeys((*self._size_doubts(visit, sizes), *self._doubts(visit, new, verdict)))
            ),
        }
        self.points.append(point.model_copy(update=judged | verdict._asdict()))

    def _point(self, visit: Visit, sizes: tuple[TargetSize, ...]) -> TimePoint:
        exam, is_whole = visit.exams[-1], all(size.mm is not None for size in sizes)
        return TimePoint(
            report_id=exam.report_id,
            date=exam.date,
            sizes=sizes,
            sum_mm=total(sizes) if is_whole else None,
            is_treated=self.is_treated,
        )

    def _sizes(self, visit: Visit) -> tuple[TargetSize, ...]:
        self._merged.update(
            row
            for row in self.targets
            for cell in visit.mentions(row)
            if any(f.is_merged or self._lesions.says("merged", f) for f in cell.findings)
        )
        is_mass_measured = any(map(visit.measured, self._merged))
        sizes: list[TargetSize] = []
        for row, before in zip(self.targets, self.points[-1].sizes, strict=True):
            size = counted(self._lesions, row, visit.cells(row), before)
            if size == TargetSize() and any(cell.is_imaged for cell in visit.cells(row)):
                size = _as_all_are(row, visit, before)
            is_counted = row in self._merged and (size in sizes if size.mm else is_mass_measured)
            sizes.append(TargetSize(mm=0, basis="merged", citation=size.citation) if is_counted else size)
        return tuple(sizes)

    def _overall(
        self, targets: Verdict, visit: Visit, new: tuple[NewLesion, ...], worse: Citation | None
    ) -> Verdict:
        causes = []
        if firm := sum(not one.is_equivocal for one in new):
            causes.append(f"there {'is a new lesion' if firm == 1 else 'are new lesions'} since the baseline")
        if worse:
            causes.append("the disease outside the targets has clearly progressed")
        if targets.category == "PD":
            return Verdict("PD", "; ".join((targets.reason, *causes)))
        if causes:
            return Verdict("PD", f"{', and '.join(causes)}, though {targets.reason}")
        if targets.category == "CR" and self._remains(visit):
            return Verdict("PR", f"{targets.reason}, but other disease is not shown to have gone")
        return targets

    def _is_non_target(self, row: Row, visit: Visit) -> bool:
        return row not in self.targets and any(self._is_apart(row, cell) for cell in visit.mentions(row))

    def _is_apart(self, row: Row, cell: Cell) -> bool:
        """A request's "colon cancer with liver metastases" also makes rows, which are no further lesions."""
        if cell.change == "resolved" or self._lesions.nature_of(row, [cell]) == "benign":
            return False
        if self._lesions.role(cell) == "non-target":
            return not (is_node(row) and (cell.short_axis_mm or 99) < rules().abnormal_node_mm)
        has_a_target = any(target.group.organ == row.group.organ for target in self.targets)
        is_seen = any(
            f.size_mm
            or self._lesions.says("further", f)
            or (not has_a_target and not self._lesions.is_a_diagnosis(f))
            for f in cell.findings
        )
        return is_seen and self._lesions.is_disease(row, cell)

    def _remains(self, visit: Visit) -> bool:
        """Silence does not show that a lesion has gone."""
        if visit.says("non-target-remains"):
            return True
        is_all_gone = visit.says("all-gone") or visit.says("rest-gone") or visit.states("CR")
        for row in self._non_targets:
            cells = [c for at, c in row.spoken.items() if self.baseline.columns[-1] < at <= visit.columns[-1]]
            size = counted(self._lesions, row, cells[-1:]) if cells else TargetSize()
            is_normal = is_node(row) and size.mm is not None and size.mm < rules().abnormal_node_mm
            if not (
                is_normal or size.basis in ("gone", "removed") or (is_all_gone and not visit.mentions(row))
            ):
                return True
        return False

    def _worse(self, visit: Visit) -> list[Finding]:
        """What is said of the other disease alone."""
        rows = (
            row
            for row in visit.among(self._lesions.rows)
            if row in self._non_targets or self._is_non_target(row, visit)
        )
        shared = {f.span for row in self.targets for cell in visit.mentions(row) for f in cell.findings}
        findings = (f for row in rows for cell in visit.mentions(row) for f in cell.findings)
        return [f for f in findings if f.change == "worse" and f.span not in shared]

    def _progression(self, visit: Visit) -> Citation | None:
        """Words that the non-targets have progressed. That is a judgement, so the report must make it."""
        if cited := visit.says("unequivocal-progression"):
            return cited
        says, is_called = self._lesions.says, visit.states("PD")
        if not is_called and (visit.stated or visit.says("short-of-progression")):
            return None
        clear = (
            f for f in self._worse(visit) if says("markedly", f) or (is_called and not says("slightly", f))
        )
        return next(map(self._chart.cite_item, clear), None)

    def _size_doubts(self, visit: Visit, sizes: tuple[TargetSize, ...]) -> Iterator[str]:
        small = rules().too_small_mm
        yield from (_ASSUMED[size.basis].format(small=small) for size in sizes if size.basis in _ASSUMED)
        for own, added, whose in (
            (self.baseline, self.points[0].sizes, "baseline"),
            (visit, sizes, "report"),
        ):
            if own.sum_mm is not None and abs(own.sum_mm - total(added)) > _ROUNDING_MM:
                yield f"the {whose}'s own sum is {own.sum_mm:g} mm"
        for row in self._non_targets:
            cell = visit.measured(row)
            if cell and self._lesions.is_measurable(row, cell) and not self.baseline.measured(row):
                yield "a measurable lesion has no size at the baseline, so the sum leaves it out"
        for row in self.targets:
            cell, first = visit.measured(row), self.baseline.measured(row)
            if first and not self._lesions.is_measurable(row, first):
                yield "a target is not measurable by RECIST's rules"
            if cell and cell.is_doubtful:
                yield "a size may belong to another lesion than its target"
            if cell and is_node(row) and not (cell.short_axis_mm or cell.corrected_by):
                yield "a node's one size is taken for its short axis"

    def _other_criteria(self, visit: Visit, verdict: Verdict) -> Iterator[str]:
        cancer = known_cancer(self._chart, self._chart.exams[-1])
        if cancer and words("own-criteria").search(cancer.quote):
            yield "lymphoma and brain tumours have response criteria of their own"
        if self._is_on_immunotherapy and verdict.category == "PD" and not visit.states("PD"):
            yield "under immunotherapy, iRECIST asks for a later exam to confirm progression"

    def _doubts(self, visit: Visit, new: tuple[NewLesion, ...], verdict: Verdict) -> Iterator[str]:
        if not self.is_treated:
            yield "no report speaks of a treatment"
        elif self.points[0].is_treated and not self.baseline.says("baseline"):
            yield "the treatment may have begun before the baseline"
        yield from self._other_criteria(visit, verdict)
        if any(point.category == "PD" for point in self.points):
            yield "there was progression earlier, so a new treatment would need a new baseline"
        if verdict.category == "PD":
            if self._new.is_only_inferred and not visit.states("PD"):
                yield "no report says outright that a new lesion is tumour"
            doubted = {one.group_id for point in self.points for one in point.new_lesions if one.is_equivocal}
            if any(one.group_id in doubted and not one.is_equivocal for one in new):
                yield "a new lesion was equivocal at first, and RECIST dates progression from then"
            return
        if visit.states("SD") and verdict.category == self.points[-1].category == "PR":
            yield "the report may mean stable since the last exam, where RECIST compares with the baseline"
        if new:
            yield "an equivocal new lesion would be progression if it is confirmed"
        if self._worse(visit):
            yield "disease outside the targets is worse, which is progression only if it is unequivocal"
        unread = (item for exam in visit.exams for item in self._chart.unplaced.get(exam.report_id, ()))
        if any(item.may_be == "lesion" for item in unread) or any(e.status == "failed" for e in visit.exams):
            yield "words that may be a lesion were not understood"
        if any(map(self._chart.is_doubted, visit.exams)):
            yield "a report of this visit is in doubt"


def _as_all_are(row: Row, visit: Visit, before: TargetSize) -> TargetSize:
    """The size of a target that the report does not name, from what it says of all targets."""
    if cited := visit.says("all-gone") or (visit.says("lungs-clear") if row.group.organ == "lung" else None):
        return TargetSize(mm=0, basis="gone", citation=cited)
    if before.mm is not None and (cited := visit.says("all-unchanged")):
        return TargetSize(mm=before.mm, basis="unchanged", citation=cited)
    if is_node(row) and before.mm is not None and before.mm < rules().abnormal_node_mm:
        return TargetSize(
            mm=before.mm, basis="still normal", citation=visit.says("no-nodes") or before.citation
        )
    if is_node(row) and (cited := visit.says("no-nodes")):
        return TargetSize(mm=rules().too_small_mm, basis="too small", citation=cited)
    return TargetSize()
