"""The interfaces that built-in, LLM and embedder steps share. Configuration picks one of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from radline.domain.findings import Reading, Rejection
from radline.domain.guidelines import NoduleGuideline
from radline.domain.hashing import digest
from radline.domain.reports import Report
from radline.domain.timelines import Grouping, History, Timeline
from radline.history.chart import Chart


class Step(Protocol):
    @property
    def fingerprint(self) -> str:
        """Changes with anything that could change the result: code, words, model or prompt."""


class Triage(Step, Protocol):
    def sent(self, reports: Sequence[Report]) -> set[str]:
        """The ids of the reports that go to the extractor. The built-in engine reads the rest."""


class Extractor(Step, Protocol):
    def extract(self, report: Report) -> Reading: ...

    def revise(self, report: Report, proposed: Reading, faults: Sequence[Rejection]) -> Reading:
        """One more try at what the check turned down."""


class Checker(Step, Protocol):
    @property
    def leader(self) -> str:
        """Whose reading stands in a dispute: a model's, or the built-in engine's."""

    def faults(self, report: Report, proposed: Reading) -> Sequence[Rejection]:
        """What the extractor should be told, and try again."""

    def check(self, report: Report, proposed: Reading) -> Reading: ...

    def check_groups(self, history: History, proposed: Grouping) -> Grouping: ...


class Namer(Step, Protocol):
    def name(self, history: History) -> Grouping: ...


class Assigner(Step, Protocol):
    def assign(self, history: History, named: Grouping) -> Grouping: ...


class Summariser(Step, Protocol):
    def summarise(self, chart: Chart) -> Timeline:
        """Given a finished timeline, with its composed summary."""


@dataclass(frozen=True)
class Method:
    extractor: Extractor
    checker: Checker
    namer: Namer
    assigner: Assigner
    summariser: Summariser
    fallback: Namer
    """Groups the findings when the namer or the assigner fails."""
    triage: Triage
    first_reader: Extractor
    """Reads what the triage does not send."""
    nodule_guideline: NoduleGuideline = "fleischner"

    def reader(self, is_sent: bool) -> Extractor:
        return self.extractor if is_sent else self.first_reader

    @property
    def has_a_model_reader(self) -> bool:
        return self.extractor.fingerprint != self.first_reader.fingerprint

    @property
    def fingerprint(self) -> str:
        return digest(
            self.nodule_guideline,
            *(
                step.fingerprint
                for step in (
                    self.extractor,
                    self.checker,
                    self.namer,
                    self.assigner,
                    self.summariser,
                    self.triage,
                )
            ),
        )
