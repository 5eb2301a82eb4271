"""The pipeline's last steps, which take a method's proposal to a finished timeline.

They call no model. The timeline graph ends with them, and they run alone after a person's edit.
"""

from collections.abc import Sequence
from typing import TypedDict

from radline.domain.cohorts import Facts
from radline.domain.documents import Details
from radline.domain.doubts import OpenDoubt
from radline.domain.programme import Event
from radline.domain.reports import Report
from radline.domain.settings import BUILT_IN
from radline.domain.timelines import Timeline
from radline.domain.worklists import Acts, Agenda
from radline.history.chart import Chart
from radline.history.cohort.facts import facts
from radline.history.corrections.replay import apply_corrections
from radline.history.doubts import open_doubts
from radline.history.guidelines.assessing import assessments
from radline.history.outcomes import with_outcomes
from radline.history.overview import Overview
from radline.history.programme import events
from radline.history.response import responses
from radline.history.summary import summary
from radline.history.worklist.attention import agenda
from radline.history.worklist.handling import with_actions


class Finishing(TypedDict, total=False):
    reports: Sequence[Report]
    pathology: Sequence[Report]
    details: Details | None
    acts: Acts
    proposal: Timeline
    """The timeline as its method made it."""
    overview: Overview
    agenda: Agenda
    timeline: Timeline


def correct(state: Finishing) -> Finishing:
    corrected = apply_corrections(state["proposal"], state["reports"], state["acts"].corrections)
    corrected = corrected.model_copy(update={"details": state.get("details")})
    return {"overview": Overview(Chart(corrected, state["reports"]))}


def add_outcomes(state: Finishing) -> Finishing:
    """After the corrections, so that a specimen goes to the row as people have left it."""
    corrected, reports = state["overview"].chart.timeline, state["reports"]
    timeline = with_outcomes(corrected, reports, state.get("pathology", ()))
    return {"overview": Overview(Chart(timeline, reports))}


def assess(state: Finishing) -> Finishing:
    chart = state["overview"].chart
    chart.timeline = chart.timeline.model_copy(update={"responses": responses(chart)})
    chart.timeline = chart.timeline.model_copy(update={"assessments": tuple(assessments(chart))})
    return {"overview": state["overview"]}


def follow_up(state: Finishing) -> Finishing:
    overview, chart = state["overview"], state["overview"].chart
    pending = with_actions(agenda(chart, overview.follow_ups), chart, state["acts"])
    details, phone = chart.timeline.details or Details(), "" if pending.is_wrong_number else pending.phone
    if phone != details.phone:
        details = details.model_copy(update={"phone": phone, "imported_phone": details.phone_in_the_input})
        chart.timeline = chart.timeline.model_copy(update={"details": details})
    if handled := tuple(item for item in pending.items if item.is_handled):
        overview = Overview(Chart(chart.timeline.model_copy(update={"handled": handled}), state["reports"]))
    return {"overview": overview, "agenda": pending}


def summarise(state: Finishing) -> Finishing:
    chart = state["overview"].chart
    chart.timeline = chart.timeline.model_copy(
        update={"summary": tuple(summary(state["overview"])), "summary_by": BUILT_IN}
    )
    return {"timeline": chart.timeline}


def derive(state: Finishing) -> Finishing:
    """All but the summary, which a model may write. One node, since a node costs more than most steps."""
    for step in (correct, add_outcomes, assess, follow_up):
        state = state | step(state)
    return {"overview": state["overview"], "agenda": state["agenda"]}


def facts_of(finished: Finishing) -> Facts:
    """For the store's index. It is no step, since a timeline that is not stored needs none."""
    return facts(finished["overview"].chart, finished["agenda"], finished["proposal"])


def events_of(finished: Finishing) -> list[Event]:
    """For the store's count of the programme."""
    return events(finished["overview"], finished["acts"].handlings)


def doubts_of(finished: Finishing) -> list[OpenDoubt]:
    """For the store's review queue."""
    return open_doubts(finished["overview"], finished["agenda"])


def finish(state: Finishing) -> Finishing:
    """Given the reports, the acts and the proposal."""
    state |= derive(state)
    return state | summarise(state)
