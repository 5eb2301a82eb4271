"""Whether advice that is optional, or has a condition, is a matter for someone to decide."""

from radline.history.advice.followups import FollowUp
from radline.history.chart import Chart, wording
from radline.history.guidelines.patient import Patient
from radline.history.sightings import Sighting, latest


def is_live(chart: Chart, item: FollowUp, follow_ups: list[FollowUp]) -> bool:
    """For pending advice. Firm advice always is."""
    if item.is_firm:
        return True
    if item.after:
        return False
    condition, seen = item.advice.condition or "", [latest(chart, row) for row in item.rows]
    beside = [
        o for o in follow_ups if o.exam is item.exam and o.is_firm and o.advice.organ == item.advice.organ
    ]
    if wording("if-it-changes").search(condition):
        return any(one.is_growing and one.exam is not item.exam for one in seen)
    if wording("if-it-persists").search(condition) and not wording("symptoms").search(condition):
        later = [one for one in seen if one.exam.date > item.exam.date]
        return any(map(_persists, later)) if later or any(one.outcome for one in beside) else not beside
    if any(not one.outcome for one in beside) and not item.advice.days:
        return False
    is_for_a_lesion = any(
        (row.is_lesion or row.group.organ in ("node", "vessel")) and not one.benignity
        for row, one in zip(item.rows, seen, strict=True)
    )
    is_dated = item.advice.days and not wording("symptoms").search(condition)
    return bool(is_dated or is_for_a_lesion or item.rank > 1) and not _is_spared(chart, item)


def _persists(seen: Sighting) -> bool:
    has_eased = seen.cell.change in ("better", "resolved") or any(step.shrank for step in seen.steps)
    return not (has_eased or seen.benignity or seen.words.says("explained"))


def _is_spared(chart: Chart, item: FollowUp) -> bool:
    """The guideline's own CT is optional or none, and no condition of high risk is known to be met."""
    condition = item.advice.condition
    own = (one for one in chart.timeline.assessments if one.report_id == item.exam.report_id)
    is_spare = any(
        one.organ == item.advice.organ
        and (one.optional or not (one.months or one.work_up))
        and one.guideline in ("fleischner", "bts")
        for one in own
    )
    if not is_spare or (condition and not wording("by-risk").search(condition)):
        return False
    risk = Patient(chart).risk(chart.exams[-1])
    return not (condition and not item.advice.optional and risk and risk[0] == "high")
