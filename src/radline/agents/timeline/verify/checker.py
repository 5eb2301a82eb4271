"""Chooses how a model's work is checked, by whether the model leads."""

from collections.abc import Callable
from dataclasses import dataclass

from radline.agents.timeline.verify.groups import held_groups, led_groups
from radline.agents.timeline.verify.holding import held_reading
from radline.agents.timeline.verify.leading import LeadingReview
from radline.domain.findings import Claim, Reading, Rejection
from radline.domain.hashing import digest, source_digest
from radline.domain.reports import Report
from radline.domain.settings import BUILT_IN
from radline.domain.timelines import Grouping, History
from radline.nlp.reading import ParsedReport
from radline.nlp.syntax.denials import Entity, is_only_absence


@dataclass(frozen=True)
class AbsentFilter:
    """The paper's filter of findings that only say what is not there."""

    name: str
    parse: Callable[[str], list[Entity]]
    is_aggressive: bool

    def drops(self, claim: Claim) -> bool:
        return claim.change != "resolved" and is_only_absence(self.parse(claim.quote), self.is_aggressive)


@dataclass(frozen=True)
class ModelChecker:
    absent: AbsentFilter
    add_missed: bool
    leaders: Callable[[], tuple[str, ...]]
    """The models that lead. It is asked late, since finding out may take an exam."""

    @property
    def leader(self) -> str:
        return next(iter(self.leaders()), BUILT_IN)

    @property
    def fingerprint(self) -> str:
        options = self.absent.name, self.absent.is_aggressive, self.add_missed, self.leaders()
        return digest(source_digest(__name__), *options)

    def faults(self, report: Report, proposed: Reading) -> tuple[Rejection, ...]:
        """A model that is held gets no second try, as the rules put it right for nothing."""
        return self.check(report, proposed).rejections if proposed.method in self.leaders() else ()

    def check(self, report: Report, proposed: Reading) -> Reading:
        if proposed.method == BUILT_IN:
            return proposed
        parsed = ParsedReport(report)
        if proposed.method in self.leaders():
            return LeadingReview(parsed, proposed, self.absent.drops).reading(self.add_missed)
        return held_reading(parsed, proposed, self.absent.drops, self.add_missed)

    def check_groups(self, history: History, proposed: Grouping) -> Grouping:
        if proposed.method == BUILT_IN:
            return proposed
        return (led_groups if proposed.method in self.leaders() else held_groups)(history, proposed)
