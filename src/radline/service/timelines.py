"""One patient's timeline."""

from collections.abc import Iterable

import langsmith
from langchain_core.runnables import RunnableConfig

from radline.domain.errors import InputError
from radline.domain.reports import Report
from radline.domain.settings import Settings, load_settings
from radline.domain.timelines import Timeline
from radline.graphs.cache import Cache
from radline.graphs.timeline import TimelineGraph, timeline_graph
from radline.models.tracing import tracing
from radline.service.methods import Models
from radline.store.database import open_store


class Builder:
    """Runs the graph that the settings describe."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.models = settings, Models()
        self.method = self.models.method(settings)
        self._graph = timeline_graph(self.method)

    def build(self, reports: list[Report], cache: Cache) -> Timeline:
        limit: RunnableConfig = {"max_concurrency": self.settings.llm_concurrency if self.models.llms else 1}
        with tracing(self.settings):
            timeline: Timeline = self._graph.invoke({"reports": reports}, limit, context=cache)["timeline"]
        return timeline


def build_timeline(reports: Iterable[Report], settings: Settings | None = None) -> Timeline:
    """The timeline of one patient's reports. Nothing is stored."""
    ordered = sorted(reports, key=lambda report: report.date)
    if len({report.patient_id for report in ordered}) != 1:
        raise InputError("A timeline needs the reports of exactly one patient.")
    if len({report.report_id for report in ordered}) != len(ordered):
        raise InputError("Each report needs an id of its own.")
    return Builder(settings or Settings()).build(ordered, Cache())


def load_timeline(patient_id: str, settings: Settings | None = None) -> Timeline:
    """The timeline that the last run stored for a patient."""
    path = (settings or Settings()).db
    if path.exists():
        with open_store(path) as store:
            if timeline := next(store.timelines([patient_id]), None):
                return timeline
    raise InputError(
        f"The store {path} has no timeline for that patient; run `radline timeline` on their reports."
    )


def studio_graph() -> TimelineGraph:
    """The graph that `langgraph.json` serves, built from the settings in force."""
    settings = load_settings()
    if not settings.tracing:
        langsmith.configure(enabled=False)
    return timeline_graph(Models().method(settings))
