"""One patient's timeline."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import cast

import langsmith
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableConfig

from radline.agents.timeline.method import Method
from radline.domain.arguments import checked_arguments
from radline.domain.cache import Cache
from radline.domain.errors import InputError
from radline.domain.reports import Report
from radline.domain.settings import BUILT_IN, Settings, load_settings
from radline.domain.timelines import Timeline
from radline.graphs.timeline import Given, TimelineGraph, timeline_graph
from radline.history.finishing import Finishing
from radline.history.scope import chosen_organs, narrow
from radline.models.own import with_llm
from radline.models.tracing import tracing
from radline.nlp.layout.exams import triage
from radline.nlp.words.site import using_words
from radline.service.methods import BUILT_IN_METHOD, Models

_FINISHED = list(Finishing.__annotations__)


@cache
def _built_in_graph(method: Method) -> TimelineGraph:
    """Compiling takes longer than a short history. A graph with models is not kept, as they hold state."""
    return timeline_graph(method)


class Builder:
    """Runs the graph that the settings describe."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.models = settings, Models()
        self.method = self.models.method(settings)
        self._graph = (
            _built_in_graph if self.method.extractor is BUILT_IN_METHOD.extractor else timeline_graph
        )(self.method)

    def settings_for_workers(self) -> Settings:
        """With the exam's outcome in them, so that no worker sits it again."""
        return self.settings.model_copy(
            update={"lead": "rules" if self.method.checker.leader == BUILT_IN else "model"}
        )

    def build(self, given: Given, cache: Cache) -> Finishing:
        limit: RunnableConfig = {"max_concurrency": self.settings.llm_concurrency if self.models.llms else 1}
        with using_words(self.settings), tracing(self.settings):
            state = self._graph.invoke(given, limit, context=cache, output_keys=_FINISHED)
        return cast("Finishing", state)


@checked_arguments
def build_timeline(
    reports: Iterable[Report], settings: Settings | None = None, *, llm: BaseChatModel | str | None = None
) -> Timeline:
    """Builds one patient's timeline, and stores nothing.

    Args:
        reports: The patient's reports, in any order, each with an id of its own.
        settings: In place of those in the environment.
        llm: A LangChain chat model of your own, or a name such as "ollama:qwen3", in place of the settings'.

    Returns:
        The timeline that `run_timelines` would store for these reports.

    Example:
        >>> import radline
        >>> report = radline.Report(patient_id="1", report_id="a", date="2024-03-01", text="6 mm RUL nodule.")
        >>> radline.build_timeline([report]).summary[0].text
        'The right upper lobe nodule measured 6 mm on 1 Mar 2024.'
    """
    ordered = sorted(reports, key=lambda report: (report.date, report.time))
    if len({report.patient_id for report in ordered}) != 1:
        raise InputError("A timeline needs the reports of exactly one patient.")
    if len({report.report_id for report in ordered}) != len(ordered):
        raise InputError("Each report needs an id of its own.")
    organs = chosen_organs((settings := with_llm(settings, llm)).organs)
    pathology = [report for report in ordered if triage(report.exam, "", report.text)[0] == "pathology"]
    exams = [report for report in ordered if report not in pathology]
    if not exams:
        raise InputError("A timeline needs an imaging report, and these are all pathology.")
    with using_words(settings):
        shown = narrow(Builder(settings).build({"reports": exams, "pathology": pathology}, Cache()), organs)
    if shown is None:
        raise InputError(f"None of these reports concerns {', '.join(organs or ())}.")
    return shown["timeline"]


def studio_graph() -> TimelineGraph:
    """The graph that `langgraph.json` serves, built from the settings in force."""
    with suppress(FileNotFoundError):  # `langgraph dev` writes its threads there, readable by everybody
        Path(".langgraph_api").chmod(0o700)
    settings = load_settings()
    if not settings.tracing:
        langsmith.configure(enabled=False)
    with using_words(settings):  # they stay in force, as nothing else runs in that server
        return timeline_graph(Models().method(settings))
