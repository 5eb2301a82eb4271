"""Turns settings into the steps that the graph runs."""

from collections import Counter
from dataclasses import replace

from radline.agents.timeline.assign import LlmAssigner
from radline.agents.timeline.assign_e5 import E5Assigner
from radline.agents.timeline.builtin import (
    ComposedSummary,
    EveryReport,
    RuleChecker,
    RuleExtractor,
    RuleLinker,
)
from radline.agents.timeline.doubts import DoubtAssigner, DoubtTriage
from radline.agents.timeline.extract import LlmExtractor
from radline.agents.timeline.method import Assigner, Method, Namer, Summariser
from radline.agents.timeline.name import LlmNamer, NoNames
from radline.agents.timeline.summarise import LlmSummariser
from radline.agents.timeline.verify.checker import AbsentFilter, ModelChecker
from radline.domain.errors import SettingsError
from radline.domain.settings import BUILT_IN, Settings
from radline.models.e5 import E5
from radline.models.llm import Llm
from radline.models.radgraph import RadGraphParser
from radline.nlp.syntax.denials import parse_entities
from radline.service.trust import Trust

E5_PREFIX = "e5:"
BUILT_IN_METHOD = Method(
    RuleExtractor(),
    RuleChecker(),
    RuleLinker(),
    RuleLinker(),
    ComposedSummary(),
    fallback=RuleLinker(),
    triage=EveryReport(),
    first_reader=RuleExtractor(),
)


def step_models(settings: Settings) -> tuple[str, str, str]:
    """What extracts, what names and what assigns."""
    extract, name, assign = (
        spec or settings.llm for spec in (settings.extract_with, settings.name_with, settings.assign_with)
    )
    return extract, BUILT_IN if assign == BUILT_IN else name, assign


def is_an_llm(spec: str) -> bool:
    return spec != BUILT_IN and not spec.startswith(E5_PREFIX)


class Models:
    """The models in use, each made once however many steps share it."""

    def __init__(self) -> None:
        self.llms: dict[str, Llm] = {}
        self.embedders: dict[str, E5] = {}
        self._trust: dict[tuple[str, str, str], Trust] = {}
        self._radgraph = RadGraphParser()

    def method(self, settings: Settings) -> Method:
        extract, name, assign = step_models(settings)
        if extract == assign == BUILT_IN:
            return replace(BUILT_IN_METHOD, nodule_guideline=settings.nodule_guideline)
        linker, only_doubts = RuleLinker(), settings.send == "doubts"
        return Method(
            extractor=RuleExtractor() if extract == BUILT_IN else LlmExtractor(self.llm(extract, settings)),
            checker=ModelChecker(
                self.absent_filter(settings), settings.add_missed, self.trust(settings).leaders
            ),
            namer=linker if assign == BUILT_IN or only_doubts else self._namer(name, settings),
            assigner=linker if assign == BUILT_IN else self._assigner(assign, settings),
            summariser=self._summariser(extract, settings),
            fallback=linker,
            triage=DoubtTriage() if only_doubts else EveryReport(),
            first_reader=RuleExtractor(),
            nodule_guideline=settings.nodule_guideline,
        )

    def trust(self, settings: Settings, stops_early: bool = True) -> Trust:
        extract, _, assign = step_models(settings)
        if (key := (extract, assign, settings.lead)) not in self._trust:
            reader, grouper = (
                self.llm(spec, settings) if is_an_llm(spec) else None for spec in (extract, assign)
            )
            self._trust[key] = Trust(reader, grouper, settings, stops_early)
        return self._trust[key]

    def llm(self, spec: str, settings: Settings) -> Llm:
        if spec not in self.llms:
            self.llms[spec] = Llm(spec, settings)
        return self.llms[spec]

    def absent_filter(self, settings: Settings) -> AbsentFilter:
        parse = parse_entities if settings.absent_parser == BUILT_IN else self._radgraph
        return AbsentFilter(settings.absent_parser, parse, settings.absent_filter == "aggressive")

    def take_usage(self) -> Counter[str]:
        return sum((llm.take_usage() for llm in self.llms.values()), Counter())

    def stop(self) -> None:
        for llm in self.llms.values():
            llm.stop()

    def _summariser(self, spec: str, settings: Settings) -> Summariser:
        if spec == BUILT_IN or settings.send == "doubts" or not settings.write_summary:
            return ComposedSummary()
        return LlmSummariser(self.llm(spec, settings), self.trust(settings).leaders)

    def _namer(self, spec: str, settings: Settings) -> Namer:
        if settings.names_from == "none":
            return NoNames()
        return (
            RuleLinker()
            if spec == BUILT_IN
            else LlmNamer(self.llm(spec, settings), settings.names_from == "reports")
        )

    def _assigner(self, spec: str, settings: Settings) -> Assigner:
        if not spec.startswith(E5_PREFIX):
            only_doubts = settings.send == "doubts"
            assigner = LlmAssigner(
                self.llm(spec, settings),
                one_per_call=settings.assign_per_call == "one",
                with_examples=settings.assign_examples,
                with_reports=settings.assign_reports,
                described=only_doubts,
            )
            return DoubtAssigner(assigner) if only_doubts else assigner
        if settings.names_from == "none":
            raise SettingsError("E5 assigns findings to names, so RADLINE_NAMES_FROM cannot be none.")
        embedder = self.embedders.setdefault(spec, E5(spec.removeprefix(E5_PREFIX)))
        return E5Assigner(embedder, settings.e5_instruction == "specific")
