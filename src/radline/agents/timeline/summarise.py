"""Has a leading model write the summary that heads a timeline."""

from collections.abc import Callable
from dataclasses import dataclass

from radline.agents.claims.summary import written_summary
from radline.domain.errors import StepError, TooLongError, UnusableReplyError
from radline.domain.hashing import code_digest, digest
from radline.domain.timelines import Timeline
from radline.history.chart import Chart
from radline.models.llm import Llm
from radline.prompts import prompt
from radline.tools.history import HistoryTools
from radline.tools.search import search_words


@dataclass(frozen=True)
class LlmSummariser:
    llm: Llm
    leaders: Callable[[], tuple[str, ...]]

    @property
    def fingerprint(self) -> str:
        checks = (f"radline.agents.claims.{name}" for name in ("check", "figures", "record", "summary"))
        prompts = map(prompt, ("summary", "judge", "rewrite"))
        return digest(self.llm.fingerprint, code_digest(__name__, *checks), *prompts)

    def summarise(self, chart: Chart) -> Timeline:
        if self.llm.spec not in self.leaders() or not chart.rows:
            return chart.timeline
        try:
            told = written_summary(self.llm, HistoryTools(chart, chart.days[-1], search_words))
        except StepError as error:
            may_pass = not isinstance(error, UnusableReplyError | TooLongError)
            return chart.timeline.model_copy(update={"summary_failed": may_pass})
        return chart.timeline.model_copy(update={"summary": tuple(told), "summary_by": self.llm.spec})
