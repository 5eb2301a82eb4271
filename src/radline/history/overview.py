"""What a chart comes to, worked out once for the summary, the worklist and the pages."""

from functools import cached_property

from radline.domain.timelines import IndexEntry, Timeline
from radline.history.advice.followups import FollowUp
from radline.history.advice.tracking import follow_ups
from radline.history.chart import Chart
from radline.history.concern import is_active, is_minor, news, weight
from radline.history.grid import Row, is_gone, is_nodule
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
    def disputed_advice(self) -> list[FollowUp]:
        """What is still pending, of the advice that a model and the rules read differently."""
        return [item for item in self.follow_ups if not item.outcome and item.advice.disputes]

    @cached_property
    def nodules(self) -> list[Row]:
        """The nodules and masses, those of most concern first."""
        return sorted(filter(is_nodule, self.chart.rows), key=self._concern, reverse=True)

    @cached_property
    def minor(self) -> set[Row]:
        """The trivial rows, except those that a person corrected or that pending advice may be about."""
        rows, corrected = self.chart.rows, _corrected(self.chart.timeline)
        trivial = {row for row in rows if is_minor(self.chart, row) and row.group.name not in corrected}
        advised = {(item.advice.organ, item.exam.report_id) for item in self.follow_ups if not item.outcome}
        unexplained = advised.difference(*(_mentions(row) for row in rows if row not in trivial))
        return {row for row in trivial if unexplained.isdisjoint(_mentions(row))}

    @cached_property
    def news(self) -> dict[Row, str]:
        """The rows that are new or worse, and the word for each."""
        rows = (row for row in self.chart.rows if row not in self.minor)
        return {row: word for row in rows if (word := news(self.chart, row))}

    @cached_property
    def active(self) -> set[Row]:
        """The news, and the lesions that were news at an exam just before."""
        rows = (row for row in self.chart.rows if row not in self.minor)
        return {row for row in rows if row in self.news or is_active(self.chart, row)}

    @cached_property
    def ranked(self) -> list[Row]:
        """Every row, those of most concern first, whatever the organ."""

        def concern(row: Row) -> tuple[bool, bool, int, float]:
            remains = not is_gone(row) and row.outcome != "absent"
            matters = row not in self.minor
            told = self.news.get(row, "worse" if row in self.active else None)
            return remains, matters, weight(self.chart, row, told) if matters else 0, _size(row)

        return sorted(self.chart.rows, key=concern, reverse=True)

    def index_entry(self) -> IndexEntry:
        timeline, rows, lead = self.chart.timeline, self.chart.rows, ""
        if rows:
            lesser = self.nodules[1:] if any(row.outcome != "absent" for row in self.nodules[:1]) else []
            row = next(row for row in self.ranked if row not in lesser)
            latest = row.mentioned[-1]
            state = latest.word if latest.state != "present" else None
            if row.outcome not in ("present", "not mentioned"):
                state = row.outcome
            lead = ", ".join(filter(None, (row.group.name, latest.size, state)))
        flags = sum(bool(correction.flag) for correction in timeline.corrections)
        is_graded = any(advice.disputes for advice in (*timeline.followups, *timeline.referrals))
        disputed = {item.advice for item in self.disputed_advice} if is_graded else ()
        return IndexEntry(
            patient_id=timeline.patient_id,
            name=timeline.details.name if timeline.details else "",
            birth_date=timeline.details.birth_date if timeline.details else "",
            exams=len(timeline.reports),
            failed=sum(exam.status == "failed" for exam in timeline.reports),
            last_date=timeline.reports[-1].date,
            rows=len(rows),
            lead=lead,
            organs=timeline.organs,
            unplaced=len(timeline.unplaced),
            doubts=sum(cell.needs_a_look for row in rows for cell in row.mentioned) + flags + len(disputed),
        )

    def _concern(self, row: Row) -> tuple[bool, int, float]:
        stated = sum(remark.weight for remark in remarks(self.chart, row))
        has_grown = any(step.grew for step in growth(self.chart, row).steps)
        if has_grown or row.mentioned[-1].change in ("worse", "new"):
            stated += _WEIGHT_OF_CHANGE
        return not is_gone(row), stated, _size(row)


def _mentions(row: Row) -> set[tuple[str, str]]:
    return {(row.group.organ, finding.report_id) for finding in row.group.findings}


def _size(row: Row) -> float:
    return (row.measured[-1].size_mm or 0) if row.measured else 0


def _corrected(timeline: Timeline) -> set[str]:
    """The names of the rows that a standing correction speaks of."""
    standing = [correction.description for correction in timeline.corrections if not correction.undone]
    return {group.name for group in timeline.groups if any(f"“{group.name}”" in words for words in standing)}
