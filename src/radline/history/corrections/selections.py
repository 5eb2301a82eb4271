"""Makes a finding of words that a person selected."""

import textwrap
from collections.abc import Iterable

from radline.domain.findings import Finding, Measurement, Unplaced
from radline.domain.reports import Report, Span
from radline.nlp.measurements import read_measurement
from radline.nlp.organs import field_organ, region_of, settled
from radline.nlp.phrases import concept_in, phrase_organ, phrase_tags, place_in
from radline.nlp.reading import ParsedReport
from radline.nlp.syntax.negated_trends import settle_negated_trends
from radline.nlp.text.quantities import lengths_mm
from radline.nlp.text.tags import tag
from radline.nlp.trends import read_change
from radline.nlp.words.profiles import profiles, whole_organ

_LONGEST_NAME = 60


def finding_at(
    report: Report, span: Span, kind: str | None, size_mm: float | None, organ: str | None = None
) -> Finding | None:
    """The engine reads the organ, place, size and trend. The person's `kind` and size outrank its reading,
    and so does the `organ` of the row that they chose. None when nothing says what the finding is."""
    words = report.text[span.start : span.end]
    organ = organ or organ_at(report, span, kind or "")
    tags = phrase_tags(report.text, span.start, span.end, organ)
    head = (phrase_tags(kind, organ=organ) if kind else tags).first("finding")
    if head and not kind:
        kind = head.value if organ == "lung" else head.text
    if not kind:
        return None
    measurement = Measurement(axes_mm=(size_mm,)) if size_mm else read_measurement(report.text, tags, False)
    place = place_in(organ, words)
    return Finding(
        report_id=report.report_id,
        text=words,
        evidence=(span,),
        type=kind,
        size_mm=measurement.largest_mm if measurement else None,
        change=read_change(settle_negated_trends(tags), measurement),
        method="person",
        organ=organ,
        concepts=(concept_in(organ, head) if head else kind.lower(),),
        place=place if place.sites or place.structures else place_in(organ, kind),
        measurement=measurement,
    )


def finding_of(
    report: Report, item: Unplaced, known: Iterable[Finding], size_mm: float | None, organ: str | None
) -> tuple[Finding | None, str | None]:
    """Unplaced words as a finding. When they do not say what it is, they also give its row's name."""
    beside = [finding for finding in known if finding.span.overlap(item.span)]
    if beside and not size_mm:
        held = {length for f in beside if f.measurement for length in f.measurement.lengths_mm}
        sizes = (lengths_mm(size.value) for size in tag(item.text).of("size"))
        size_mm = next((max(lengths) for lengths in sizes if lengths and held.isdisjoint(lengths)), None)
    organ, name = organ or item.organ, None
    if (finding := finding_at(report, item.span, None, size_mm, organ)) is None:
        kind, name = "lesion" if item.may_be == "lesion" else "finding", shortened(item.text)
        finding = finding_at(report, item.span, kind, size_mm, organ)
    if finding and beside:  # the sentence's trend may be its neighbour's
        finding = finding.model_copy(update={"change": None})
    return finding, name


def shortened(words: str) -> str:
    return textwrap.shorten(words, _LONGEST_NAME, placeholder="…")


def organ_at(report: Report, span: Span, kind: str) -> str:
    """By what the person called it, its words, its clause, its sentence, its heading or its exam."""
    parsed = ParsedReport(report)
    passages = [p for p in parsed.passages if p.start < span.end and span.start < p.sentence.end]
    candidates = [
        phrase_organ(phrase_tags(kind)),
        phrase_organ(phrase_tags(report.text, span.start, span.end)),
        *(c.organ for c in parsed.clauses if c.start < span.end and span.start < c.end),
        *(phrase_organ(phrase_tags(report.text, p.start, p.sentence.end)) for p in passages),
        *(field_organ(p.label) for p in passages),
        region_of(report.exam),
    ]
    organs = (whole_organ(settled(organ)) for organ in candidates if organ)
    return next((organ for organ in organs if organ in profiles()), "lung")
