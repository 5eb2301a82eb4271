"""The check on what a model extracted: models propose, the report decides."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from radline.agents.timeline.grounding import Grounder, UnsupportedError
from radline.agents.timeline.verify_groups import check_groups
from radline.domain.findings import Claim, Finding, Reading, Recommendation, Rejection, Unplaced
from radline.domain.hashing import digest, source_digest
from radline.domain.reports import Report, Span
from radline.domain.timelines import Grouping, History
from radline.nlp.places import on_side
from radline.nlp.reading import ParsedReport
from radline.nlp.recommendations import read_claimed_advice
from radline.nlp.subjects import Subjects
from radline.nlp.syntax.denials import Entity, is_only_absence
from radline.nlp.words.kinship import family

_MAX_CLAIMS = 500
_NOT_THERE = "the quote is not in the report"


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

    @property
    def fingerprint(self) -> str:
        return digest(source_digest(__name__), self.absent.name, self.absent.is_aggressive, self.add_missed)

    def check_groups(self, history: History, proposed: Grouping) -> Grouping:
        return check_groups(history, proposed)

    def check(self, report: Report, proposed: Reading) -> Reading:
        if proposed.method == "builtin":
            return proposed
        parsed = ParsedReport(report)
        review = _Review(parsed, proposed.method)
        findings = parsed.as_corrected(review.findings(proposed, self.absent))
        advice = list(review.advice(proposed, Subjects(report.exam, report.text, parsed.passages, findings)))
        ours = parsed.reading()
        unplaced = tuple(item for item in ours.unplaced if not _is_settled(item, findings, advice, ours))
        if self.add_missed:
            findings += [f for f in ours.findings if not any(_says_the_same(f, kept) for kept in findings)]
            advice += [
                a
                for a in ours.recommendations
                if not any((a.kind, a.evidence) == (b.kind, b.evidence) for b in advice)
            ]
        return Reading(
            method=proposed.method,
            findings=tuple(sorted(findings, key=lambda f: f.span.start)),
            denied=parsed.denied(),
            recommendations=tuple(sorted(advice, key=lambda a: a.evidence[0].start)),
            unplaced=unplaced,
            rejections=tuple(review.rejections),
        )


def _says_the_same(ours: Finding, theirs: Finding) -> bool:
    shared = ours.span.overlap(theirs.span)
    is_kin = bool(set(map(family, ours.concepts)) & set(map(family, theirs.concepts)))
    return (shared > 0 and is_kin) or shared == len(ours.text)


def _is_settled(
    item: Unplaced, findings: Iterable[Finding], advice: Iterable[Recommendation], ours: Reading
) -> bool:
    """Only by what the model adds: a finding that the rules have too does not explain what they left."""
    known = {(a.kind, a.test, a.evidence) for a in ours.recommendations}
    advised = [span for a in advice if (a.kind, a.test, a.evidence) not in known for span in a.evidence]
    found = [
        span
        for theirs in findings
        if not any(_says_the_same(f, theirs) and f.size_mm == theirs.size_mm for f in ours.findings)
        for span in theirs.evidence
    ]
    spans = {"lesion": found, "advice": advised, None: found + advised}[item.may_be]
    return any(span.overlap(item.span) for span in spans)


class _Review:
    """Checks one report's claims, and keeps a list of what it turned down."""

    def __init__(self, parsed: ParsedReport, method: str) -> None:
        self.report, self.method = parsed.report, method
        self.grounder = Grounder(parsed)
        self.rejections: list[Rejection] = []

    def _reject(self, quote: str, reason: str, kept: bool = False) -> None:
        self.rejections.append(
            Rejection(report_id=self.report.report_id, quote=quote, reason=reason, kept=kept)
        )

    def findings(self, proposed: Reading, absent: AbsentFilter) -> list[Finding]:
        claims = [(claim, self.grounder.places_of(claim)) for claim in proposed.claims[:_MAX_CLAIMS]]
        pointed_at = [spans[0] for _, spans in claims if len(spans) == 1]
        kept: dict[tuple[object, ...], Finding] = {}
        for claim, spans in claims:
            if spans and absent.drops(claim):
                self._reject(claim.quote, "it only says what is absent")
            elif finding := self._first_new(claim, spans, pointed_at, kept):
                kept[_identity(finding)] = finding
                self._note_corrections(claim, finding)
        twins = {_identity(twin): twin for finding in kept.values() for twin in self.grounder.twins(finding)}
        return list((kept | {key: twin for key, twin in twins.items() if key not in kept}).values())

    def _first_new(
        self, claim: Claim, spans: list[Span], others: list[Span], kept: dict[tuple[object, ...], Finding]
    ) -> Finding | None:
        """The same words may stand in the indication, the findings and the impression."""
        reason: str | None = _NOT_THERE
        for span in sorted(spans, key=lambda s: any(s.overlap(other) and s != other for other in others)):
            try:
                finding = self.grounder.ground(claim, span, others).model_copy(update={"method": self.method})
            except UnsupportedError as error:
                reason = reason and str(error)
                continue
            if claim.side in ("left", "right") and {s.side for s in finding.place.sites} >= {"left", "right"}:
                finding = finding.model_copy(update={"place": on_side(finding.place, claim.side)})
            if _identity(finding) not in kept:
                return finding
            reason = None  # a repeat is harmless
        if reason:
            self._reject(claim.quote, reason)
        return None

    def _note_corrections(self, claim: Claim, finding: Finding) -> None:
        for what, claimed, stated in (
            ("side", claim.side, finding.place.side),
            ("size", claim.size_mm, finding.size_mm),
            ("trend", claim.change, finding.change),
        ):
            if claimed is not None and claimed != stated and stated != "both":
                self._reject(
                    claim.quote,
                    f"the {what} was given as {claimed}; the report has {stated or 'none'}",
                    kept=True,
                )

    def advice(self, proposed: Reading, subjects: Subjects) -> Iterator[Recommendation]:
        seen = set()
        for claim in proposed.advice_claims[:_MAX_CLAIMS]:
            spans = self.grounder.quotes.find(claim.quote)
            passages = [passage for span in spans for passage in self.grounder.passages_at(span)]
            found = [
                item
                for passage in passages
                for item in read_claimed_advice(self.report, passage, claim.kind, subjects)
            ]
            if not found:
                self._reject(claim.quote, f"it is no advice of {claim.kind}" if spans else _NOT_THERE)
            for item in found:
                if (item.kind, item.organ, item.evidence) not in seen:
                    seen.add((item.kind, item.organ, item.evidence))
                    yield item.model_copy(update={"method": self.method})


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.span, finding.concepts[0], finding.organ, finding.place.side, finding.place.structures
