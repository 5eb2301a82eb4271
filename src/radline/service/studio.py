"""The graphs as `langgraph.json` serves them, built from the settings in force."""

from radline.domain.settings import Settings
from radline.graphs.timeline import TimelineGraph, timeline_graph
from radline.service.methods import choose_method


def timeline() -> TimelineGraph:
    return timeline_graph(choose_method(Settings()))
