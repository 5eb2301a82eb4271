"""Ties a correction to words of a report, and finds those words again."""

from collections.abc import Sequence

from radline.domain.corrections import Anchor
from radline.domain.findings import Finding
from radline.domain.hashing import digest
from radline.domain.reports import Report, Span
from radline.domain.timelines import Group
from radline.nlp.phrases import concept_in, phrase_organ, phrase_tags
from radline.nlp.text.quotes import QuoteFinder
from radline.nlp.words.kinship import family
from radline.nlp.words.profiles import CHEST

_LEAST_OVERLAP = 0.5
"""Of the shorter span: one method quotes a few words where another quotes the clause."""


class Anchors:
    def __init__(self, reports: Sequence[Report]) -> None:
        self._texts = {report.report_id: report.text for report in reports}
        self._order = {report.report_id: position for position, report in enumerate(reports)}

    def anchor_of(self, finding: Finding, groups: Sequence[Group] = (), own: Group | None = None) -> Anchor:
        anchor = Anchor(finding=finding, version=self._version(finding.report_id))
        rows = sorted(groups, key=lambda group: self.row_order(group.findings))
        placed = [
            (group, other)
            for group in rows
            for other in group.findings
            if other.report_id == finding.report_id
        ]
        twins = [placed[at][0] for at in self.best_matches(anchor, [other for _, other in placed])]
        if own is None or own not in twins or len(twins) < 2:
            return anchor
        return anchor.model_copy(update={"twin": twins.index(own), "row_id": own.id})

    def is_current(self, anchor: Anchor) -> bool:
        return anchor.version == self._version(anchor.finding.report_id)

    def relocated(self, anchor: Anchor) -> Anchor | None:
        """Where its words are now, if they still stand. Of several places, the nearest."""
        if self.is_current(anchor):
            return anchor
        finding = anchor.finding
        text = self._texts.get(finding.report_id, "")
        places = QuoteFinder(text).find(finding.text)
        if not places:
            return None
        span = min(places, key=lambda place: abs(place.start - finding.span.start))
        moved = finding.model_copy(update={"evidence": (span,), "text": text[span.start : span.end]})
        return anchor.model_copy(update={"finding": moved})

    def renewed(self, anchor: Anchor) -> Anchor | None:
        found = self.relocated(anchor)
        return found and found.model_copy(update={"version": self._version(anchor.finding.report_id)})

    def best_matches(self, anchor: Anchor, findings: Sequence[Finding]) -> list[int]:
        """The positions of the findings of its report that fit it best. More than one are twins."""
        fits = {at: fit for at, finding in enumerate(findings) if (fit := _fit(anchor.finding, finding))}
        return [at for at, fit in fits.items() if fit == max(fits.values())]

    def row_order(self, findings: Sequence[Finding]) -> list[tuple[int, int]]:
        return [(self._order[finding.report_id], finding.span.start) for finding in findings]

    def _version(self, report_id: str) -> str:
        return digest(self._texts.get(report_id), length=12)


def are_the_same_words(one: Span, other: Span) -> bool:
    return one.overlap(other) >= _LEAST_OVERLAP * min(_length(one), _length(other))


def _fit(wanted: Finding, found: Finding) -> tuple[bool, bool, float, bool, bool] | None:
    """Another kind of finding in the same words, such as the effusion beside a nodule, is not it."""
    shared, lengths = wanted.span.overlap(found.span), (_length(wanted.span), _length(found.span))
    are_opposite = {wanted.place.side, found.place.side} == {"left", "right"}
    if not are_the_same_words(wanted.span, found.span) or are_opposite:
        return None
    is_akin = not {*map(family, wanted.concepts)}.isdisjoint(map(family, found.concepts))
    is_retyped = wanted.span == found.span and (wanted.is_type_corrected or found.is_type_corrected)
    if not (is_akin or is_retyped or _is_read_elsewhere(wanted, found)):
        return None
    is_same_kind = wanted.concepts[:1] == found.concepts[:1]
    return (
        is_same_kind,
        is_akin,
        shared / sum(lengths),
        wanted.organ == found.organ,
        wanted.place == found.place,
    )


def _is_read_elsewhere(wanted: Finding, found: Finding) -> bool:
    """An anchor from a timeline of the lung alone has the lung's concepts, so its words decide."""
    if wanted.organ not in CHEST or found.organ in CHEST:
        return False
    tags = phrase_tags(wanted.type, organ=found.organ)
    kinds = {family(concept_in(found.organ, head)) for head in tags.of("finding")}
    return (
        phrase_organ(tags) == found.organ
        or not kinds.isdisjoint(map(family, found.concepts))
        or wanted.type.lower() in found.text.lower()
    )


def _length(span: Span) -> int:
    return span.end - span.start
