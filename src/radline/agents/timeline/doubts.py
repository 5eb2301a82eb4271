"""Steps that leave to the built-in engine what it is sure of, and pay a model only for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from radline.agents.timeline.builtin import RuleExtractor
from radline.agents.timeline.method import Assigner, Extractor
from radline.domain.findings import Reading, Rejection
from radline.domain.hashing import code_digest, digest
from radline.domain.reports import Report
from radline.domain.timelines import Grouping, History, ProposedGroup
from radline.nlp.words.profiles import whole_organ


@dataclass(frozen=True)
class DoubtExtractor:
    """Sends the reports that have unplaced words."""

    model: Extractor

    @property
    def fingerprint(self) -> str:
        return digest(code_digest(__name__), RuleExtractor().fingerprint, self.model.fingerprint)

    def extract(self, report: Report) -> Reading:
        ours = RuleExtractor().extract(report)
        return self.model.extract(report) if ours.unplaced else ours

    def revise(self, report: Report, proposed: Reading, faults: Sequence[Rejection]) -> Reading:
        return self.model.revise(report, proposed, faults)


@dataclass(frozen=True)
class DoubtAssigner:
    """Given the built-in engine's rows, it sends the findings of each organ that has a doubtful link."""

    model: Assigner

    @property
    def fingerprint(self) -> str:
        return digest(code_digest(__name__), self.model.fingerprint)

    def assign(self, history: History, named: Grouping) -> Grouping:
        def organ_of(group: ProposedGroup) -> str:
            return whole_organ(group.members[0].organ or history.findings[group.members[0].index].organ)

        organs = {organ_of(g) for g in named.groups if any(member.link.doubtful for member in g.members)}
        settled = [group for group in named.groups if organ_of(group) not in organs]
        placed = {member.index for group in settled for member in group.members}
        sent = [index for index in range(len(history.findings)) if index not in placed]
        if not organs:
            return named
        part = History(reports=history.reports, findings=tuple(history.findings[index] for index in sent))
        theirs = self.model.assign(part, Grouping())
        regrouped = (
            ProposedGroup(
                name=group.name,
                members=tuple(
                    member.model_copy(update={"index": sent[member.index]}) for member in group.members
                ),
            )
            for group in theirs.groups
        )
        return Grouping(groups=(*settled, *regrouped), method=theirs.method)
