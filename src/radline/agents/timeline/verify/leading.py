"""The check on a model that leads: its values stand, and what only the rules found is listed as unplaced."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from radline.agents.timeline.verify.advice import AdviceGrader
from radline.agents.timeline.verify.evidence import MAX_CLAIMS, MAX_SENTENCES, NOT_THERE, Evidence
from radline.agents.timeline.verify.grades import absent_by_the_rules
from radline.agents.timeline.verify.grading import Grader
from radline.agents.timeline.verify.kinds import are_kin, concepts_named
from radline.domain.findings import Claim, Finding, Reading, Recommendation, Rejection, Unplaced
from radline.domain.reports import Span
from radline.nlp.attributes.reading import with_attributes
from radline.nlp.layout.sections import STATES_FINDINGS
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.linking.groups import is_focal
from radline.nlp.reading import ParsedReport
from radline.nlp.subjects import Subjects
from radline.nlp.syntax.negation import denial_of
from radline.nlp.text.quantities import lengths_mm
from radline.nlp.text.tags import tag
from radline.nlp.words.profiles import profiles, whole_organ

_RULES_ALONE = "the rules read {} here, which the model left out"
_DENIED = "the model reads a finding here, and the rules read a denial"


class _Located(NamedTuple):
    claim: Claim
    span: Span
    ours: Finding | None
    """The rules' finding in the same words."""


class LeadingReview:
    """Checks one report's claims."""

    def __init__(self, parsed: ParsedReport, proposed: Reading, is_absent: Callable[[Claim], bool]) -> None:
        self._parsed, self._proposed, self._is_absent = parsed, proposed, is_absent
        self._evidence = Evidence(parsed)
        self._ours = self._evidence.ours
        self._rejections: list[Rejection] = []
        self._unplaced: list[Unplaced] = []

    def reading(self, lists_the_rest: bool) -> Reading:
        located = list(self._located())
        findings = self._findings(located)
        advice = list(dict.fromkeys(self._advice(findings)))
        unplaced = [
            *self._unplaced,
            *(i for i in self._ours.unplaced if not _is_settled(i, findings, advice)),
        ]
        if lists_the_rest:
            unplaced += self._left_out(findings, {one.ours for one in located}, advice)
        # Of several items on the same words, one that reaches the worklist is kept.
        by_words = {item.span.start: item for item in sorted(unplaced, key=lambda item: bool(item.may_be))}
        return Reading(
            method=self._proposed.method,
            findings=tuple(findings),
            denied=self._ours.denied,
            recommendations=tuple(sorted(advice, key=lambda one: one.evidence[0].start)),
            unplaced=tuple(by_words[start] for start in sorted(by_words)),
            rejections=tuple(dict.fromkeys([*self._proposed.rejections, *self._rejections])),
        )

    def _reject(self, quote: str, reason: str, kept: bool = False) -> None:
        report_id = self._evidence.report.report_id
        self._rejections.append(Rejection(report_id=report_id, quote=quote, reason=reason, kept=kept))

    def _located(self) -> Iterator[_Located]:
        """The same words may stand in the history, the findings and the impression, so order decides."""
        used: set[tuple[object, ...]] = set()
        cursor = 0
        for claim in map(_with_a_known_organ, self._proposed.claims[:MAX_CLAIMS]):
            places = self._evidence.quotes.find(claim.quote)
            places = [span for span in places if not self._evidence.passages_at(span)[MAX_SENTENCES:]]
            if not places:
                is_there = self._evidence.quotes.find(claim.quote)
                self._reject(claim.quote, "the quote runs over too many sentences" if is_there else NOT_THERE)
                continue
            identity = claim.type, claim.organ, claim.side, claim.place, claim.size_mm
            options = [_Located(claim, span, self._counterpart(claim, span)) for span in places]
            best = min(
                options,
                key=lambda one: (
                    bool(self._denial(one)),
                    self._evidence.section_at(one.span) not in STATES_FINDINGS,
                    (one.span, *identity) in used,
                    one.span.start < cursor,
                ),
            )
            if reason := self._denial(best):
                self._reject(claim.quote, reason)
                self._unplaced.append(self._item(best.span, _DENIED, bool(claim.size_mm), claim.organ))
            elif (best.span, *identity) not in used:
                used.add((best.span, *identity))
                cursor = best.span.start
                yield best

    def _counterpart(self, claim: Claim, span: Span) -> Finding | None:
        names = concepts_named(claim.type, claim.organ or "lung")

        def likeness(ours: Finding) -> float:
            return (
                2 * span.overlap(ours.span) / (span.end - span.start + len(ours.text))
                + are_kin(names, ours.concepts)
                + (whole_organ(ours.organ) == claim.organ)
                + 1.5 * bool(claim.size_mm and claim.size_mm == ours.size_mm)
                + 0.5 * bool(claim.side and claim.side == ours.place.side)
            )

        return max((f for f in self._ours.findings if f.span.overlap(span)), key=likeness, default=None)

    def _denial(self, one: _Located) -> str | None:
        """Why the quote is no finding, if it was cut from a denial or is plainly one."""
        claim, span, ours = one
        if ours or claim.change == "resolved" or any(r.says == "not imaged" for r in claim.remarks):
            return None
        around = self._evidence.passages_at(span)[:1]
        cue = around and denial_of(
            self._evidence.text, (span.start, span.end), around[0].start, around[0].sentence.end
        )
        if cue and span.end <= around[0].sentence.end and not span.start <= cue.start < span.end:
            return "the quote leaves out words that seem to deny it"
        is_described = claim.size_mm or claim.change not in (None, "new")
        return "it only says what is absent" if not is_described and self._is_absent(claim) else None

    def _findings(self, located: list[_Located]) -> list[Finding]:
        findings = []
        for one in located:
            rivals = [
                other.claim for other in located if one.ours and other.ours is one.ours and other is not one
            ]
            grader = Grader(self._evidence, *one, rivals)
            finding = grader.finding(self._proposed.method)
            for fault in grader.faults:
                self._reject(one.claim.quote, fault, kept=True)
            if one.ours is None and (reading := self._against(finding)):
                finding = finding.model_copy(
                    update={"grades": (*finding.grades, absent_by_the_rules(reading))}
                )
            if one.ours and _may_hide(finding, one.ours):
                reason = "the model reads this as gone or out of view, and the rules as there"
                self._unplaced.append(self._item(one.ours.span, reason, True, finding.organ))
            findings.append(finding)
        findings.sort(key=lambda finding: finding.span.start)
        return with_attributes(self._evidence.text, self._parsed.passages, findings)

    def _against(self, finding: Finding) -> str | None:
        """How the rules read words in which they found nothing, if that rules the finding out."""
        if any(
            denial.span.overlap(finding.span) and are_kin(denial.concepts, finding.concepts)
            for denial in self._ours.denied
        ):
            return "a denial"
        return None if self._parsed.as_corrected([finding]) else "withdrawn by an addendum"

    def _advice(self, findings: list[Finding]) -> Iterator[Recommendation]:
        report, evidence = self._evidence.report, self._evidence
        subjects = Subjects(report.exam, report.text, self._parsed.passages, findings)
        for claim in self._proposed.advice_claims[:MAX_CLAIMS]:
            if not (places := evidence.quotes.find(claim.quote)):
                self._reject(claim.quote, NOT_THERE)
                continue
            span = min(places, key=lambda one: evidence.section_at(one) in ("context", "footer"))
            grader = AdviceGrader(evidence, claim, span, subjects, self._ours.recommendations)
            yield grader.recommendation(self._proposed.method)
            for fault in grader.faults:
                self._reject(claim.quote, fault, kept=True)

    def _left_out(
        self, findings: list[Finding], matched: set[Finding | None], advice: list[Recommendation]
    ) -> Iterator[Unplaced]:
        for ours in self._ours.findings:
            is_news = bool(ours.size_mm) or ours.change in ("new", "worse")
            if ours in matched or (ours.needs_row and not is_news) or any(_covers(f, ours) for f in findings):
                continue
            is_lesion = ours.change != "resolved" and (is_news or is_focal(ours))
            organ = None if ours.is_organ_guessed else ours.organ
            yield self._item(ours.span, _RULES_ALONE.format("a finding"), is_lesion, organ)
        for one in self._ours.recommendations:
            if not any(_is_the_same_advice(theirs, one) for theirs in advice):
                item = self._item(one.evidence[0], _RULES_ALONE.format("advice"), False, one.organ)
                yield item.model_copy(update={"may_be": "advice"})

    def _item(self, span: Span, reason: str, is_lesion: bool, organ: str | None) -> Unplaced:
        """At most a sentence: the first, which names the finding."""
        if sentences := self._evidence.passages_at(span):
            span = Span(start=span.start, end=min(span.end, sentences[0].sentence.end))
        return Unplaced(
            report_id=self._evidence.report.report_id,
            text=self._evidence.text[span.start : span.end],
            evidence=(span,),
            reason=reason,
            may_be="lesion" if is_lesion else None,
            organ=whole_organ(organ) if organ else None,
        )


def _with_a_known_organ(claim: Claim) -> Claim:
    """A server that follows no schema lets a model write any."""
    organ = whole_organ(claim.organ.lower())
    return claim.model_copy(update={"organ": organ if organ in profiles() else ""})


def _may_hide(theirs: Finding, ours: Finding) -> bool:
    """Whether the model takes off the worklist a lesion that the rules have good evidence of."""
    is_there = ours.change != "resolved" and (ours.size_mm or ours.change in ("new", "stable", "worse"))
    return bool((theirs.change == "resolved" or theirs.is_out_of_view) and is_there and is_focal(ours))


def _covers(theirs: Finding, ours: Finding) -> bool:
    """Whether the model's finding holds all that the rules' would add, in the same words or as a repeat."""
    held = theirs.measurement.lengths_mm if theirs.measurement else ()
    if (ours.size_mm and ours.size_mm not in held) or are_opposite(theirs.place.side, ours.place.side):
        return False
    is_kin = are_kin(theirs.concepts, ours.concepts)
    is_of_its_organ = ours.is_organ_guessed or whole_organ(theirs.organ) == whole_organ(ours.organ)
    if theirs.span.overlap(ours.span):
        return not is_focal(ours) or (is_of_its_organ and (is_kin or bool(ours.size_mm) or is_focal(theirs)))
    is_a_repeat = theirs.section != ours.section and ours.change in (None, theirs.change)
    is_there = not ours.place.sites or bool(set(ours.place.sites) & set(theirs.place.sites))
    return is_a_repeat and is_kin and is_of_its_organ and is_there


def _is_the_same_advice(theirs: Recommendation, ours: Recommendation) -> bool:
    if theirs.evidence[0].overlap(ours.evidence[0]):
        return theirs.kind == ours.kind
    return (theirs.kind, theirs.organ, theirs.days) == (ours.kind, ours.organ, ours.days)


def _is_settled(item: Unplaced, findings: Sequence[Finding], advice: Sequence[Recommendation]) -> bool:
    """Whether the model read what the rules could not. Each size needs a finding to hold it."""
    is_advised = any(one.evidence[0].overlap(item.span) for one in advice)
    own = [finding for finding in findings if finding.span.overlap(item.span)]
    if item.may_be != "lesion":
        return is_advised or (item.may_be is None and bool(own))
    held = {length for finding in own if finding.measurement for length in finding.measurement.lengths_mm}
    sizes = [lengths_mm(size.value) for size in tag(item.text).of("size")]
    return bool(own) and (len(own) >= len(sizes) or all(not held.isdisjoint(size) for size in sizes))
