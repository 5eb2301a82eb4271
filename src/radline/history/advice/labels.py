"""A piece of advice in a few words."""

from math import isclose

from radline.domain.findings import Recommendation


def advice_label(advice: Recommendation) -> str:
    """Such as "CT in 6 months", or "CT in 6 to 12 months"."""
    if advice.days is None:
        return f"urgent {advice.test}" if advice.urgent else advice.test
    if advice.hours is not None:
        wait = (
            f"in {advice.hours:g} hour{'' if advice.hours == 1 else 's'}" if advice.hours else "the same day"
        )
        return f"{'urgent ' if advice.urgent else ''}{advice.test} {wait}"
    if advice.earliest_days and advice.earliest_days < advice.days:
        return f"{advice.test} in {_range_words(advice.earliest_days, advice.days)}"
    is_short = advice.months is None or (advice.days < 90 and advice.days % 7 == 0)
    count, unit = (
        (advice.months, "month")
        if not is_short
        else (advice.days / 7, "week")
        if advice.days % 7 == 0
        else (advice.days, "day")
    )
    return f"{advice.test} in {count:g} {unit}{'' if count == 1 else 's'}"


def _range_words(*ends: int) -> str:
    """In the largest unit of which both ends, which were rounded to days, are whole numbers."""
    for unit, length in (("months", 365 / 12), ("weeks", 7)):
        if all(isclose(round(end / length) * length, end, rel_tol=0.002, abs_tol=0.7) for end in ends):
            return f"{round(ends[0] / length)} to {round(ends[1] / length)} {unit}"
    return f"{ends[0]} to {ends[1]} days"
