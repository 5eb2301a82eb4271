"""The timeline graph: extract from each report in parallel, check the findings, name groups, assign them."""

import operator
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send

from radline.agents.timeline.assemble import assemble
from radline.agents.timeline.method import Method
from radline.domain.errors import StepError
from radline.domain.findings import Reading
from radline.domain.hashing import digest
from radline.domain.reports import Frozen, Report
from radline.domain.timelines import Grouping, History, Timeline
from radline.graphs.cache import Cache


class Reports(TypedDict):
    """One patient's reports, oldest first."""

    reports: list[Report]


class Built(TypedDict):
    timeline: Timeline


class State(Reports, Built):
    proposed: Annotated[dict[str, Reading], operator.or_]
    """By report id, so that running a thread again replaces them."""
    readings: list[Reading]
    history: History
    named: Grouping


class _Task(Frozen):
    report: Report


TimelineGraph = CompiledStateGraph[State, Cache, Reports, Built]


def extraction_key(method: Method, report: Report) -> str:
    return digest("extract", method.extractor.fingerprint, report.model_dump_json())


def timeline_graph(method: Method) -> TimelineGraph:
    nodes = _Nodes(method)
    graph = StateGraph(State, context_schema=Cache, input_schema=Reports, output_schema=Built)
    graph.add_node("extract", nodes.extract, input_schema=_Task)
    graph.add_node("check", nodes.check)
    graph.add_node("name_groups", nodes.name_groups)
    graph.add_node("assign_groups", nodes.assign_groups)
    graph.add_conditional_edges(START, _each_report, ["extract"])
    graph.add_edge("extract", "check")
    graph.add_edge("check", "name_groups")
    graph.add_edge("name_groups", "assign_groups")
    graph.add_edge("assign_groups", END)
    return graph.compile(name="timeline")


def _each_report(state: Reports) -> list[Send]:
    if not state["reports"]:
        raise ValueError("A timeline needs at least one report.")
    return [Send("extract", _Task(report=report)) for report in state["reports"]]


class _Nodes:
    def __init__(self, method: Method) -> None:
        self.method = method

    def extract(self, state: _Task, runtime: Runtime[Cache]) -> dict[str, object]:
        report, cache = state.report, runtime.context or Cache()
        try:
            key = extraction_key(self.method, report)
            proposed = cache.fetch(key, Reading, lambda: self.method.extractor.extract(report))
        except StepError as error:
            proposed = Reading(error=str(error))
        return {"proposed": {report.report_id: proposed}}

    def check(self, state: State) -> dict[str, object]:
        """All the reports in one task: it waits for nothing, and a task costs more than a check."""
        reports = tuple(map(Report.model_validate, state["reports"]))
        proposals = ((report, state["proposed"][report.report_id]) for report in reports)
        readings = [one if one.error else self.method.checker.check(report, one) for report, one in proposals]
        findings = tuple(finding for reading in readings for finding in reading.findings)
        return {"readings": readings, "history": History(reports=reports, findings=findings)}

    def name_groups(self, state: State, runtime: Runtime[Cache]) -> dict[str, object]:
        history, namer = state["history"], self.method.namer
        key = digest("name", namer.fingerprint, history.model_dump_json())
        try:
            named = (runtime.context or Cache()).fetch(key, Grouping, lambda: namer.name(history))
        except StepError as error:
            named = self._grouped_instead(history, f"naming failed: {error}")
        return {"named": named}

    def assign_groups(self, state: State, runtime: Runtime[Cache]) -> Built:
        history, named, assigner = state["history"], state["named"], self.method.assigner
        key = digest("assign", assigner.fingerprint, history.model_dump_json(), named.model_dump_json())
        try:
            cache = runtime.context or Cache()
            proposed = (
                named if named.failed else cache.fetch(key, Grouping, lambda: assigner.assign(history, named))
            )
            grouping = self.method.checker.check_groups(history, proposed)
        except StepError as error:
            grouping = self._grouped_instead(history, f"assignment failed: {error}")
        return {"timeline": assemble(history, state["readings"], grouping)}

    def _grouped_instead(self, history: History, why: str) -> Grouping:
        return self.method.fallback.name(history).model_copy(update={"note": why, "failed": True})
