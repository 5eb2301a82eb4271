"""Reads a whole report."""

from dataclasses import replace

from radline.domain.findings import Finding, Reading
from radline.domain.reports import Report
from radline.nlp.accounting import unplaced_in
from radline.nlp.attributes.reading import with_attributes
from radline.nlp.findings import to_denial, to_findings
from radline.nlp.layout.addenda import apply_addenda, unapplied
from radline.nlp.layout.lists import with_list_headers
from radline.nlp.layout.sections import read_passages
from radline.nlp.organs import UNSURE
from radline.nlp.recommendations import read_recommendations, unread_advice
from radline.nlp.syntax.clauses import Clause
from radline.nlp.syntax.discourse import Discourse
from radline.nlp.words.lexicon import is_a
from radline.nlp.words.profiles import profiles, whole_organ


class ParsedReport:
    def __init__(self, report: Report) -> None:
        self.report, self.passages = report, read_passages(report.text)
        discourse = Discourse(report.text, report.exam)
        for passage in self.passages:
            record = passage.record
            discourse.read(replace(passage, record=record.on(report.date)) if record else passage)
        self.clauses, self._absent, self._heard = discourse.clauses, discourse.absent, discourse.heard

    def reading(self) -> Reading:
        """The findings of every organ, and the recommendations."""
        stated = [c for c in self.clauses if _is_placed(c) and not c.denial]
        mentions = [finding for clause in stated for finding in to_findings(self.report, clause)]
        findings = [finding for finding in mentions if not _is_empty_allusion(finding)]
        findings = with_list_headers(self.report.text, self.passages, findings)
        advice = tuple(read_recommendations(self.report, self.passages, findings))
        unread = unread_advice(self.report, self.passages, advice, findings)
        accounted = [one for one in mentions if not _is_a_lost_diagnosis(one, findings)]
        amended = self._after_addenda(findings)
        ignored = unapplied(self.report.text, self.passages, findings, amended)
        return Reading(
            findings=tuple(with_attributes(self.report.text, self.passages, amended)),
            denied=self.denied(),
            recommendations=advice,
            unplaced=tuple(
                unplaced_in(self.report, self._heard, accounted if findings else [], advice, unread, ignored)
            ),
        )

    def denied(self) -> tuple[Finding, ...]:
        return tuple(to_denial(self.report, clause) for clause in self._absent if _is_placed(clause))

    def as_corrected(self, findings: list[Finding]) -> list[Finding]:
        """The findings that the report's addenda leave standing, with their attributes."""
        return with_attributes(self.report.text, self.passages, self._after_addenda(findings))

    def _after_addenda(self, findings: list[Finding]) -> list[Finding]:
        addenda = [passage for passage in self.passages if passage.section == "addendum"]
        if not addenda:
            return findings
        denials = [c for c in self.clauses if c.denial and c.section == "addendum" and _is_placed(c)]
        retracted = [finding for clause in denials for finding in to_findings(self.report, clause)]
        return apply_addenda(self.report.text, addenda, findings, retracted)


def read_report(report: Report) -> Reading:
    return ParsedReport(report).reading()


def _is_empty_allusion(finding: Finding) -> bool:
    """A bare "malignancy" or "lesion" could belong to any group, and adds nothing to it."""
    return finding.needs_row and not (
        finding.change or finding.measurement or finding.place.sites or finding.traits
    )


def _is_a_lost_diagnosis(mention: Finding, findings: list[Finding]) -> bool:
    """ "Likely sarcoidosis" says more than "likely infection", so it is listed unless a finding has it."""
    return (
        mention.section == "impression"
        and _is_empty_allusion(mention)
        and is_a(mention.type, "named-disease")
        and not any(mention.type in one.text.lower() or one.span.overlap(mention.span) for one in findings)
    )


def _is_placed(clause: Clause) -> bool:
    return clause.organ == UNSURE or whole_organ(clause.organ) in profiles()
