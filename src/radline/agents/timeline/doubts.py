"""Steps that leave to the built-in engine what it is sure of, and pay a model only for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from radline.agents.timeline.builtin import RuleExtractor, RuleLinker
from radline.agents.timeline.method import Assigner
from radline.domain.findings import Reading
from radline.domain.hashing import code_digest, digest, source_digest
from radline.domain.reports import Report
from radline.domain.timelines import Grouping, History, ProposedGroup
from radline.nlp.layout.sections import read_passages
from radline.nlp.words.profiles import whole_organ


class DoubtTriage:
    """Sends the reports with unplaced words. Of a patient with a doubtful link, it also sends those that
    measure several lesions in one sentence, since most wrong links begin there."""

    @property
    def fingerprint(self) -> str:
        return source_digest(__name__)

    def sent(self, reports: Sequence[Report]) -> set[str]:
        readings = [RuleExtractor().extract(report) for report in reports]
        history = History(reports=tuple(reports), findings=tuple(f for one in readings for f in one.findings))
        is_doubted = any(map(_has_a_doubt, RuleLinker().name(history).groups))
        return {
            report.report_id
            for report, reading in zip(reports, readings, strict=True)
            if reading.unplaced or (is_doubted and _measures_several_at_once(report, reading))
        }


def _has_a_doubt(group: ProposedGroup) -> bool:
    return any(member.link.doubtful for member in group.members)


def _measures_several_at_once(report: Report, reading: Reading) -> bool:
    sized = [finding for finding in reading.findings if finding.size_mm]
    return any(
        len({f.size_mm for f in sized if passage.start <= f.span.start < passage.sentence.end}) > 1
        for passage in read_passages(report.text)
    )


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

        organs = {organ_of(g) for g in named.groups if _has_a_doubt(g)}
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
