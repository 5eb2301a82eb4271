"""From a method's timeline and people's work on it, all that the store and the pages keep of a patient."""

from collections.abc import Sequence

from radline.domain.corrections import Correction
from radline.domain.hashing import digest
from radline.domain.reports import Report
from radline.domain.timelines import Timeline
from radline.domain.worklists import Handling
from radline.history.attention import agenda
from radline.history.chart import Chart
from radline.history.corrections.replay import apply_corrections
from radline.history.followups import follow_ups
from radline.history.handling import with_actions
from radline.history.summary import summary
from radline.history.worklist import standings
from radline.store.database import Built
from radline.store.standings import Line
from radline.views.pages import index_entry, patient_page


class Finished:
    def __init__(
        self,
        proposal: Timeline,
        reports: Sequence[Report],
        corrections: Sequence[Correction] = (),
        handlings: Sequence[Handling] = (),
    ) -> None:
        self._proposal, self._corrections, self._handlings = proposal, corrections, handlings
        chart = self._chart = Chart(apply_corrections(proposal, reports, corrections), reports)
        self._follow_ups = follow_ups(chart)
        self._agenda = with_actions(agenda(chart, self._follow_ups), chart, handlings)
        if handled := tuple(item for item in self._agenda.items if item.action and not item.reopened):
            chart.timeline = chart.timeline.model_copy(update={"handled": handled})
            self._follow_ups = follow_ups(chart)
        chart.timeline = chart.timeline.model_copy(
            update={"summary": tuple(summary(chart, self._follow_ups))}
        )

    def built(self, key: str, rejections: str) -> Built:
        timeline = self._chart.timeline
        entry, pending = index_entry(self._chart), self._agenda
        words = " ".join([timeline.patient_id, *(group.name for group in timeline.groups)]).casefold()
        return Built(
            timeline.patient_id,
            key,
            entry.model_dump_json(),
            pending.model_dump_json(),
            rejections,
            timeline.model_dump_json(),
            [
                Line(
                    str(s.since), str(s.until), s.section, s.rank, str(pending.last_date), entry.doubts, words
                )
                for s in standings(pending)
            ],
            self._proposal.model_dump_json() if self._corrections or self._handlings else None,
        )

    def page(self, key: str) -> str:
        return patient_page(self._chart, self._follow_ups, page_key(key, self._corrections, self._handlings))


def page_key(key: str, corrections: Sequence[Correction], handlings: Sequence[Handling]) -> str:
    """What a page was made from."""
    return digest(key, *(act.model_dump_json() for act in (*corrections, *handlings)))
