"""The graphs as `langgraph.json` serves them, built from the settings in force."""

import langsmith

from radline.domain.settings import load_settings
from radline.graphs.timeline import TimelineGraph, timeline_graph
from radline.service.methods import Models


def timeline() -> TimelineGraph:
    settings = load_settings()
    if not settings.tracing:
        langsmith.configure(enabled=False)
    return timeline_graph(Models().method(settings))
