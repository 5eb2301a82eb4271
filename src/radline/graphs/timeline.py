"""The timeline graph: from one patient's reports, read in parallel, to their finished timeline."""

import operator
from collections.abc import Callable
from hashlib import sha256
from typing import Annotated, NotRequired

from langgraph.channels import UntrackedValue
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Overwrite, Send
from pydantic_core import to_json
from typing_extensions import TypedDict  # before Python 3.12, pydantic makes no schema of typing's

from radline.agents.asking import remembering
from radline.agents.timeline.assemble import assemble
from radline.agents.timeline.method import Extractor, Method
from radline.domain.cache import Cache
from radline.domain.documents import Details
from radline.domain.errors import StepError
from radline.domain.findings import Reading
from radline.domain.hashing import digest, source_digest
from radline.domain.reports import Frozen, Report
from radline.domain.timelines import Grouping, History, Timeline
from radline.domain.worklists import Acts, Agenda
from radline.history import finishing
from radline.history.chart import Chart
from radline.history.overview import Overview
from radline.models.masking import masking
from radline.nlp.words.lexicon import site_digest


class Given(TypedDict):
    """One patient's record, oldest first, and what people have done to it."""

    reports: list[Report]
    pathology: NotRequired[list[Report]]
    details: NotRequired[Details | None]
    acts: NotRequired[Acts]


class Output(TypedDict):
    timeline: Timeline


class State(Given, Output):
    proposed: Annotated[dict[str, Reading], operator.or_]
    """By report id, so that running a thread again replaces them."""
    readings: list[Reading]
    history: History
    named: Grouping
    proposal: Timeline
    overview: Annotated[Overview, UntrackedValue]
    """Working objects, which a checkpointer could not store."""
    agenda: Agenda


class _Task(Frozen):
    reports: list[Report]
    sent: set[str]
    details: Details | None = None


TimelineGraph = CompiledStateGraph[State, Cache, Given, Output]


def extraction_key(extractor: Extractor, report: Report) -> str:
    return digest("extract", extractor.fingerprint, report.model_dump_json())


def pipeline_fingerprint(method: Method) -> str:
    """Changes with anything that could change a finished timeline."""
    return digest(method.fingerprint, source_digest(__name__), site_digest())


def timeline_graph(method: Method) -> TimelineGraph:
    nodes = _Nodes(method)
    graph = StateGraph(State, context_schema=Cache, input_schema=Given, output_schema=Output)
    graph.add_node("extract", nodes.extract, input_schema=_Task)
    graph.add_conditional_edges(START, nodes.each_report, ["extract"])
    previous = "extract"
    steps: list[Callable[..., object]] = [
        nodes.verify,
        nodes.name_groups,
        nodes.assign_groups,
        finishing.derive,
        nodes.summarise,
    ]
    for step in steps:
        graph.add_node(step.__name__, step, input_schema=State)
        graph.add_edge(previous, step.__name__)
        previous = step.__name__
    return graph.compile(name="timeline")


class _Nodes:
    def __init__(self, method: Method) -> None:
        self.method = method

    def each_report(self, state: Given) -> list[Send]:
        if not (reports := [Report.model_validate(one) for one in state["reports"]]):
            raise ValueError("A timeline needs at least one report.")
        sent, details = self.method.triage.sent(reports), state.get("details")
        # Only a model is worth waiting for in parallel: a task costs nearly as much as the rules' reading.
        apart = sent if self.method.has_a_model_reader else set()
        shares = [[one] for one in reports if one.report_id in apart]
        shares.append([one for one in reports if one.report_id not in apart])
        return [
            Send("extract", _Task(reports=own, sent=sent & {one.report_id for one in own}, details=details))
            for own in filter(None, shares)
        ]

    def extract(self, state: _Task, runtime: Runtime[Cache]) -> dict[str, object]:
        cache = runtime.context or Cache()
        return {"proposed": {one.report_id: self._read(one, state, cache) for one in state.reports}}

    def _read(self, report: Report, state: _Task, cache: Cache) -> Reading:
        try:
            extractor = self.method.reader(report.report_id in state.sent)
            key = extraction_key(extractor, report)
            with masking(state.details), remembering(cache):
                proposed = cache.fetch(key, Reading, lambda: extractor.extract(report))
                if faults := self.method.checker.faults(report, proposed):
                    proposed = extractor.revise(report, proposed, faults)
        except StepError as error:
            return Reading(error=str(error))
        return proposed

    def verify(self, state: State) -> dict[str, object]:
        """All the reports in one task: it waits for nothing, and a task costs more than a check."""
        reports = tuple(map(Report.model_validate, state["reports"]))
        proposals = ((report, state["proposed"][report.report_id]) for report in reports)
        readings = [one if one.error else self.method.checker.check(report, one) for report, one in proposals]
        findings = tuple(finding for reading in readings for finding in reading.findings)
        return {
            "reports": list(reports),  # they may have come as JSON
            "pathology": [Report.model_validate(one) for one in state.get("pathology", ())],
            "details": Details.model_validate(details) if (details := state.get("details")) else None,
            "acts": Acts.model_validate(state.get("acts", {})),
            "readings": readings,
            "history": History(reports=reports, findings=findings),
        }

    def name_groups(self, state: State, runtime: Runtime[Cache]) -> dict[str, object]:
        history, namer = state["history"], self.method.namer
        key = digest("name", namer.fingerprint, _content(history))
        try:
            cache = runtime.context or Cache()
            with masking(state.get("details")), remembering(cache):
                named = cache.fetch(key, Grouping, lambda: namer.name(history))
        except StepError as error:
            named = self._grouped_instead(history, f"naming failed: {error}")
        return {"named": named}

    def assign_groups(self, state: State, runtime: Runtime[Cache]) -> dict[str, object]:
        history, named, assigner = state["history"], state["named"], self.method.assigner
        key = digest("assign", assigner.fingerprint, _content(history), _content(named))
        try:
            cache = runtime.context or Cache()
            proposed = named
            if not named.failed:
                with masking(state.get("details")), remembering(cache):
                    proposed = cache.fetch(key, Grouping, lambda: assigner.assign(history, named))
            grouping = self.method.checker.check_groups(history, proposed)
        except StepError as error:
            grouping = self._grouped_instead(history, f"assignment failed: {error}")
        made = assemble(history, state["readings"], grouping, state["pathology"], self.method.checker.leader)
        return {
            "proposal": made.model_copy(update={"nodule_guideline": self.method.nodule_guideline}),
            # No later step reads these, and they are a third of a long history's memory.
            "proposed": Overwrite({}),
            "readings": [],
            "history": History(reports=history.reports, findings=()),
            "named": Grouping(),
        }

    def summarise(self, state: State, runtime: Runtime[Cache]) -> dict[str, object]:
        composed = finishing.summarise({"overview": state["overview"]})["timeline"]
        with masking(state.get("details")), remembering(runtime.context or Cache()):
            timeline = self.method.summariser.summarise(
                Chart(composed, [*state["reports"], *state["pathology"]])
            )
        state["overview"].chart.timeline = timeline
        return {"timeline": timeline}

    def _grouped_instead(self, history: History, why: str) -> Grouping:
        return self.method.fallback.name(history).model_copy(update={"note": why, "failed": True})


def _content(given: Frozen) -> str:
    return sha256(to_json(given)).hexdigest()
