"""What a chart comes to, worked out once for the summary, the worklist and the pages."""

from functools import cached_property

from radline.domain.timelines import IndexEntry
from radline.history.attention import is_gone, is_nodule
from radline.history.chart import Chart
from radline.history.followups import FollowUp, follow_ups
from radline.history.grid import Row
from radline.history.growth import growth
from radline.history.remarks import remarks

_WEIGHT_OF_CHANGE = 3


class Overview:
    def __init__(self, chart: Chart) -> None:
        self.chart = chart

    @cached_property
    def follow_ups(self) -> list[FollowUp]:
        return follow_ups(self.chart)

    @cached_property
    def nodules(self) -> list[Row]:
        """The nodules and masses, those of most concern first."""
        return sorted(filter(is_nodule, self.chart.rows), key=self._concern, reverse=True)

    def index_entry(self) -> IndexEntry:
        timeline, rows, lead = self.chart.timeline, self.chart.rows, ""
        if rows:
            row = next((row for row in self.nodules if not is_gone(row)), rows[0])
            latest = row.mentioned[-1]
            lead = ", ".join(filter(None, (row.group.name, latest.size, latest.change)))
        flags = sum(bool(correction.flag) for correction in timeline.corrections)
        return IndexEntry(
            patient_id=timeline.patient_id,
            name=timeline.details.name if timeline.details else "",
            exams=len(timeline.reports),
            failed=sum(exam.status == "failed" for exam in timeline.reports),
            last_date=timeline.reports[-1].date,
            rows=len(rows),
            lead=lead,
            organs=timeline.organs,
            doubts=sum(cell.is_doubtful for row in rows for cell in row.mentioned) + flags,
        )

    def _concern(self, row: Row) -> tuple[bool, int, float]:
        weight = sum(remark.weight for remark in remarks(self.chart, row))
        has_grown = any(step.grew for step in growth(self.chart, row).steps)
        if has_grown or row.mentioned[-1].change in ("worse", "new"):
            weight += _WEIGHT_OF_CHANGE
        return not is_gone(row), weight, (row.measured[-1].size_mm or 0) if row.measured else 0
