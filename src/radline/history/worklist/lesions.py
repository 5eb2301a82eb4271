"""The rows that are worth watching, and what has been advised and done about each."""

import datetime
from functools import cached_property

from radline.domain.guidelines import Assessment
from radline.domain.timelines import Specimen
from radline.history.advice.conditions import is_live
from radline.history.advice.followups import FollowUp
from radline.history.chart import Chart
from radline.history.grid import Row, is_gone, is_nodule
from radline.history.sightings import latest
from radline.nlp.layout.exams import lies_in
from radline.nlp.linking.groups import main_family
from radline.nlp.subjects import is_complex
from radline.nlp.words.profiles import whole_organ


class Lesion:
    """One row, as the last exam leaves it."""

    def __init__(self, chart: Chart, row: Row, follow_ups: list[FollowUp]) -> None:
        self.chart, self.row, self.seen = chart, row, latest(chart, row)
        self.organ = row.group.organ
        own = (item for item in follow_ups if _is_for(item, row))
        self.advice = [item for item in own if item.outcome or is_live(chart, item, follow_ups)]
        self.pending = [item for item in self.advice if not item.outcome]
        self.done = [item for item in self.advice if item.outcome in ("done", "done late")]

    @cached_property
    def assessment(self) -> Assessment | None:
        """The latest. A lung's is for all the report's nodules, while the one that decides it remains."""
        chart, mentions = self.chart, {cell.exam.report_id for cell in self.row.mentioned}
        for one in reversed(chart.timeline.assessments):
            if one.report_id in mentions and one.agreement and self._is_covered_by(one):
                later = (s for s in self.seen.so_far() if s.exam.date > chart.exam(one.report_id).date)
                return None if any(s.modality != "X-ray" for s in later) else one
        return None

    def _is_covered_by(self, assessment: Assessment) -> bool:
        if assessment.group_id == self.row.group.id:
            return True
        deciding = (
            row for row, _ in self.chart.cells_in[assessment.report_id] if row.group.id == assessment.group_id
        )
        return assessment.organ == "lung" and is_nodule(self.row) and not any(map(is_gone, deciding))

    @property
    def decides(self) -> bool:
        """Whether its assessment goes by this lesion, and not by another."""
        return self.assessment is not None and self.assessment.group_id == self.row.group.id

    @property
    def regions(self) -> frozenset[str]:
        return lies_in(self.row.group.name) or self.chart.regions(self.seen.exam)

    @property
    def is_new(self) -> bool:
        row, last = self.row, self.seen.cell
        if last.change == "new" or last.state == "recurrent":
            return True
        earlier = (exam for exam in self.chart.exams if exam.date < last.exam.date)
        is_first = len(row.mentioned) == 1 and last.change is None
        return is_first and any(self.chart.can_judge(exam, self.organ, self.regions) for exam in earlier)

    @cached_property
    def inconclusive(self) -> Specimen | None:
        """The last specimen since a biopsy of it was advised, when none gave it a diagnosis."""
        biopsies = (
            item for item in self.advice if item.advice.kind == "biopsy" and self.row in item.rows[:1]
        )
        since = min((item.exam.date for item in biopsies), default=datetime.date.max)
        taken = (
            one
            for report in self.chart.timeline.pathology
            if report.date >= since
            for one in report.specimens
        )
        own = [one for one in taken if one.result and one.citations and self._may_answer(one)]
        # A node that is negative has its diagnosis, where a needle may have missed a mass.
        is_open = ("non-diagnostic", "indeterminate", *(() if self.organ == "node" else ("negative",)))
        return own[-1] if own and all(one.result in is_open for one in own) else None

    def _may_answer(self, specimen: Specimen) -> bool:
        organ = whole_organ(specimen.organ or "")
        if organ == self.organ:
            return specimen.group_id in (None, self.row.group.id)
        return (self.organ, organ) == ("lung", "node")

    def is_worked_up(self, since: datetime.date | None = None) -> bool:
        """A biopsy or a referral for it has taken place, and no pathology left it open."""
        day = since or self.seen.exam.date
        is_done = any(item.advice.kind != "imaging" and (item.closed_on or day) >= day for item in self.done)
        return is_done and not self.inconclusive


def lesions(chart: Chart, follow_ups: list[FollowUp]) -> list[Lesion]:
    ids = {one.group_id for one in chart.timeline.assessments if one.agreement}
    ids |= {row.group.id for item in follow_ups if item.advice.kind == "biopsy" for row in item.rows[:1]}
    rows = (row for row in chart.rows if not is_gone(row) and row.group.organ != "device")
    return [Lesion(chart, row, follow_ups) for row in rows if row.group.id in ids or _is_watched(chart, row)]


def _is_for(item: FollowUp, row: Row) -> bool:
    """An exam of the organ shows all its lesions, where a needle reaches one."""
    if row in item.rows:
        return True
    return item.advice.known_organ == row.group.organ and (not item.rows or item.advice.kind == "imaging")


def _is_watched(chart: Chart, row: Row) -> bool:
    """A lesion, a node, an aneurysm or whatever a report fears. A simple cyst only in the pancreas."""
    findings, organ = row.group.findings, row.group.organ
    if latest(chart, row).worry:
        return True
    if organ == "lung":
        return is_nodule(row)
    if main_family(findings[-1]) == "cyst" and organ != "pancreas":
        return any(map(is_complex, row.mentioned[-1].findings))
    return row.is_lesion or any("aneurysm" in finding.concepts for finding in findings)
