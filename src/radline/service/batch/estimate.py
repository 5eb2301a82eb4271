"""What a run would ask of its models, found by going through the steps without sending anything."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from radline.agents.asking import CHARACTERS_PER_TOKEN, remembering
from radline.agents.timeline.exam import papers
from radline.agents.timeline.summarise import LlmSummariser
from radline.domain.cache import Cache
from radline.domain.errors import StepError
from radline.domain.findings import Finding, Reading
from radline.domain.settings import BUILT_IN, Settings
from radline.domain.timelines import History
from radline.nlp.reading import read_report
from radline.service.methods import E5_PREFIX, Models, step_models
from radline.store.versions import Record

_TOKENS_PER_ENTRY, _TOKENS_PER_GROUPING_CALL, _TOKENS_PER_GROUPED = 95, 30, 18
"""Of replies. The last is a finding's share of the names and the assignments."""
_SUMMARY_TOKENS = 600


class Estimate:
    """The rules' findings stand in for those that a model has yet to give. Second tries are not foreseen."""

    def __init__(self, settings: Settings) -> None:
        self.tally = Counter[str]()
        models = Models()
        trust = models.trust(settings)
        self._has_models = bool(models.llms)
        with remembering(Cache(), self.tally), suppress(StepError):
            for ask in trust.questions_left():
                ask()
        if self.tally:  # until it has sat the exam, a model is taken to pass
            self.tally["output_tokens"] += _TOKENS_PER_ENTRY * sum(len(paper.findings) for paper in papers())
            settings = settings.model_copy(update={"lead": "model"})
        self._method = models.method(settings)
        self._summarises = (
            isinstance(self._method.summariser, LlmSummariser) and self._method.checker.leader != BUILT_IN
        )
        self._embeds = step_models(settings)[2].startswith(E5_PREFIX)

    def add(self, record: Record, results: Callable[[], dict[str, str]]) -> None:
        """`results` gives what the store has of this patient, which is not paid for again."""
        if not self._has_models:
            return
        findings: list[Finding] = []
        with remembering(Cache(results()), self.tally), suppress(StepError):
            sent = self._method.triage.sent(record.reports)
            for report in record.reports:
                calls = self.tally["calls"]
                proposed = self._method.reader(report.report_id in sent).extract(report)
                if self.tally["calls"] > calls:
                    reading = read_report(report)
                    self.tally["output_tokens"] += _TOKENS_PER_ENTRY * _entries(reading)
                else:
                    if faults := self._method.checker.faults(report, proposed):
                        proposed = self._method.extractor.revise(report, proposed, faults)
                    reading = self._method.checker.check(report, proposed)
                findings += reading.findings
            history, calls = History(reports=record.reports, findings=findings), self.tally["calls"]
            named = self._method.namer.name(history)
            if not self._embeds:
                self._method.assigner.assign(history, named)
            if asked := self.tally["calls"] - calls:
                self.tally["output_tokens"] += (
                    asked * _TOKENS_PER_GROUPING_CALL + len(findings) * _TOKENS_PER_GROUPED
                )
                if self._summarises:  # once to write it and once to check it, each with the whole history
                    shown = sum(len(report.text) for report in record.reports) // CHARACTERS_PER_TOKEN
                    self.tally.update(
                        calls=2, input_tokens=3 * shown + 2 * _SUMMARY_TOKENS, output_tokens=_SUMMARY_TOKENS
                    )


def _entries(reading: Reading) -> int:
    return len(reading.findings) + len(reading.recommendations)
