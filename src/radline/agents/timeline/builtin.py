"""The built-in engine: every step, by rules, with no model."""

from collections.abc import Sequence

from radline.domain.findings import Reading, Rejection
from radline.domain.hashing import code_digest, digest, source_digest
from radline.domain.reports import Report
from radline.domain.settings import BUILT_IN
from radline.domain.timelines import Grouping, History, ProposedGroup, Timeline
from radline.history.chart import Chart
from radline.nlp.linking.linker import link_findings
from radline.nlp.linking.names import name_groups
from radline.nlp.reading import read_report
from radline.nlp.words.lexicon import site_digest


class RuleExtractor:
    @property
    def fingerprint(self) -> str:
        return digest(source_digest(read_report.__module__), site_digest())

    def extract(self, report: Report) -> Reading:
        return read_report(report)

    def revise(self, report: Report, proposed: Reading, faults: Sequence[Rejection]) -> Reading:
        return proposed


class RuleChecker:
    """The rules quote their report by construction, so there is little to verify."""

    leader = BUILT_IN

    @property
    def fingerprint(self) -> str:
        return source_digest(__name__)

    def faults(self, report: Report, proposed: Reading) -> Sequence[Rejection]:
        return ()

    def check(self, report: Report, proposed: Reading) -> Reading:
        quoted = tuple(f for f in proposed.findings if f.text == report.text[f.span.start : f.span.end])
        return proposed.model_copy(update={"findings": quoted})

    def check_groups(self, history: History, proposed: Grouping) -> Grouping:
        return proposed


class RuleLinker:
    """Both the namer and the assigner."""

    @property
    def fingerprint(self) -> str:
        return digest(
            source_digest(link_findings.__module__, name_groups.__module__),
            code_digest(__name__),
            site_digest(),
        )

    def name(self, history: History) -> Grouping:
        """Rules cannot name a lesion without following it, so these names come with their members."""
        groups = link_findings(history)
        named = zip(name_groups(groups), groups, strict=True)
        return Grouping(
            groups=tuple(ProposedGroup(name=name, members=tuple(group.members)) for name, group in named)
        )

    def assign(self, history: History, named: Grouping) -> Grouping:
        return named if any(group.members for group in named.groups) else self.name(history)


class ComposedSummary:
    """Leaves the summary as the finishing steps composed it."""

    fingerprint = "composed"

    def summarise(self, chart: Chart) -> Timeline:
        return chart.timeline


class EveryReport:
    fingerprint = "every report"

    def sent(self, reports: Sequence[Report]) -> set[str]:
        return {report.report_id for report in reports}
