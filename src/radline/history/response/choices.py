"""What a person may choose. A choice of target or baseline that would have no effect is refused."""

from radline.domain.errors import InputError
from radline.domain.response import Response
from radline.history.cancer import known_cancer
from radline.history.chart import Chart
from radline.history.grid import Row
from radline.history.response import responses
from radline.history.response.lesions import Lesions
from radline.history.response.rules import rules


def candidates(chart: Chart) -> list[Row]:
    """The measured lesions that a person might add to the latest targets."""
    if chart.timeline.organs or len(chart.exams) < 2 or not known_cancer(chart, chart.exams[-1]):
        return []
    taken = {target.group_id for one in chart.timeline.responses[-1:] for target in one.targets}
    rows = (row for row in Lesions(chart).rows if row.measured and row.group.id not in taken)
    return [row for row in rows if row.measured[0].exam is not chart.exams[-1]]


def check_target(chart: Chart, row_id: str) -> None:
    choices = chart.timeline.response_choices
    wanted = _chosen(chart.timeline.responses) | {row_id}
    if wanted <= _chosen(_with(chart, targets=(*choices.targets, row_id))):
        return
    if row_id not in _chosen(_with(chart, targets=(row_id,))):
        raise InputError("A target needs its own size at the baseline, and a later exam to compare.")
    raise InputError(
        f"RECIST allows {rules().most_targets} targets, and {rules().most_per_organ} in one organ."
        " Take one out first."
    )


def check_baseline(chart: Chart, report_id: str) -> None:
    day = chart.exam(report_id).date
    found = _with(chart, baselines=(*chart.timeline.response_choices.baselines, report_id))
    if not any(0 <= (one.points[0].date - day).days <= rules().time_point_days for one in found):
        raise InputError("A baseline needs a measurable lesion, and a later exam to compare.")


def _with(chart: Chart, **chosen: tuple[str, ...]) -> tuple[Response, ...]:
    """The responses that these choices would give."""
    if not known_cancer(chart, chart.exams[-1]):
        raise InputError("No report states a cancer, so there is no response to assess.")
    return responses(chart, chart.timeline.response_choices.model_copy(update=chosen))


def _chosen(found: tuple[Response, ...]) -> set[str]:
    return {target.group_id for one in found for target in one.targets if target.is_chosen}
