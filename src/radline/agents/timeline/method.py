"""The interfaces that built-in, LLM and embedder steps share. Configuration picks one of each."""

from dataclasses import dataclass
from typing import Protocol

from radline.domain.findings import Reading
from radline.domain.hashing import digest
from radline.domain.reports import Report
from radline.domain.timelines import Grouping, History


class Step(Protocol):
    @property
    def fingerprint(self) -> str:
        """Changes with anything that could change the result: code, words, model or prompt."""


class Extractor(Step, Protocol):
    def extract(self, report: Report) -> Reading: ...


class Checker(Step, Protocol):
    def check(self, report: Report, proposed: Reading) -> Reading: ...

    def check_groups(self, history: History, proposed: Grouping) -> Grouping: ...


class Namer(Step, Protocol):
    def name(self, history: History) -> Grouping: ...


class Assigner(Step, Protocol):
    def assign(self, history: History, named: Grouping) -> Grouping: ...


@dataclass(frozen=True)
class Method:
    extractor: Extractor
    checker: Checker
    namer: Namer
    assigner: Assigner
    fallback: Namer
    """Groups the findings when the namer or the assigner fails."""

    @property
    def fingerprint(self) -> str:
        return digest(
            *(step.fingerprint for step in (self.extractor, self.checker, self.namer, self.assigner))
        )
