"""The check on a model that is held by the rules: it points at words, and the rules say what they mean."""

from collections.abc import Callable, Iterable, Iterator

from radline.agents.timeline.verify.evidence import MAX_CLAIMS, NOT_THERE, UnsupportedError
from radline.agents.timeline.verify.grounding import Grounder
from radline.domain.findings import Claim, Finding, Reading, Recommendation, Rejection, Unplaced
from radline.domain.reports import Span
from radline.nlp.places import on_side
from radline.nlp.reading import ParsedReport
from radline.nlp.recommendations import read_claimed_advice
from radline.nlp.subjects import Subjects
from radline.nlp.words.kinship import family


def held_reading(
    parsed: ParsedReport, proposed: Reading, is_absent: Callable[[Claim], bool], add_missed: bool
) -> Reading:
    report = parsed.report
    review = _Review(parsed, proposed.method)
    findings = parsed.as_corrected(review.findings(proposed, is_absent))
    advice = list(review.advice(proposed, Subjects(report.exam, report.text, parsed.passages, findings)))
    ours = parsed.reading()
    unplaced = tuple(item for item in ours.unplaced if not _is_settled(item, findings, advice, ours))
    if add_missed:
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

    def findings(self, proposed: Reading, is_absent: Callable[[Claim], bool]) -> list[Finding]:
        claims = [(claim, self.grounder.places_of(claim)) for claim in proposed.claims[:MAX_CLAIMS]]
        pointed_at = [spans[0] for _, spans in claims if len(spans) == 1]
        kept: dict[tuple[object, ...], Finding] = {}
        for claim, spans in claims:
            if spans and is_absent(claim) and not any(map(self.grounder.is_asserted, spans)):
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
        reason: str | None = NOT_THERE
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
        for claim in proposed.advice_claims[:MAX_CLAIMS]:
            spans = self.grounder.quotes.find(claim.quote)
            passages = [passage for span in spans for passage in self.grounder.passages_at(span)]
            found = [
                item
                for passage in passages
                for item in read_claimed_advice(self.report, passage, claim.kind, subjects)
            ]
            if not found:
                self._reject(claim.quote, f"it is no advice of {claim.kind}" if spans else NOT_THERE)
            for item in found:
                if (item.kind, item.organ, item.evidence) not in seen:
                    seen.add((item.kind, item.organ, item.evidence))
                    yield item.model_copy(update={"method": self.method})


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.span, finding.concepts[0], finding.organ, finding.place.side, finding.place.structures
