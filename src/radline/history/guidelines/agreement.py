"""Compares a report's own advice with a guideline's plan."""

from collections.abc import Sequence

from radline.domain.findings import Recommendation
from radline.domain.guidelines import Agreement
from radline.history.changes import DAYS_IN_A_MONTH
from radline.history.guidelines.tables import Plan

_SLACK_MONTHS = 0.5
"""Twelve weeks are three months."""
_BEST_FIRST: tuple[Agreement, ...] = ("agrees", "sooner", "later")


def agreement(plan: Plan, advice: Sequence[Recommendation]) -> Agreement:
    """Of "CT in 3 months or PET/CT", either may agree. A later step of a plan is not its next exam."""
    advice = [one for one in advice if one.test != "X-ray"]
    firm = [one for one in advice if not (one.condition or one.optional)]
    if not plan.asks_for_something:
        return "not_needed" if firm or any(not one.condition for one in advice) else "agrees"
    if not advice:
        return "missing"
    timed = [one for one in firm or advice if one.days and not is_work_up(one)]
    soonest = min(timed, key=lambda one: one.days or 0, default=None)
    # An opinion beside a timed exam does not bring that exam forward.
    counts = [one for one in advice if one.kind != "referral" or plan.work_up or not soonest]
    given = [one for one in counts if is_work_up(one)] + ([soonest] if soonest else [])
    return min((_compared(plan, one) for one in given or advice), key=_BEST_FIRST.index)


def is_work_up(advice: Recommendation) -> bool:
    return advice.kind != "imaging" or "PET/CT" in (advice.test, *advice.alternatives) or advice.urgent


def _compared(plan: Plan, advice: Recommendation) -> Agreement:
    months = (advice.days or 0) / DAYS_IN_A_MONTH
    months = min(months, advice.months or months)  # a month that is named falls due on its last day
    if plan.any_plan or (plan.work_up and (is_work_up(advice) or not months)):
        return "agrees"
    if plan.months is None:
        return "agrees" if months <= 1 + _SLACK_MONTHS else "later"
    if not months:
        return "sooner" if is_work_up(advice) else "agrees"
    low, high = plan.months
    return (
        "sooner" if months < low - _SLACK_MONTHS else "later" if months > high + _SLACK_MONTHS else "agrees"
    )
