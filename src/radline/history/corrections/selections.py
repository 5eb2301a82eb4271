"""Makes a finding of words that a person selected."""

from radline.domain.findings import Finding, Measurement
from radline.domain.reports import Report, Span
from radline.nlp.measurements import read_measurement
from radline.nlp.places import read_place
from radline.nlp.syntax.negation import settle_negated_trends
from radline.nlp.text.tags import tag
from radline.nlp.trends import read_change


def finding_at(report: Report, span: Span, kind: str | None, size_mm: float | None) -> Finding | None:
    """The engine reads the place, size and trend, and the person's `kind` and size outrank its reading.
    None when nothing says what the finding is."""
    tags = tag(report.text, span.start, span.end)
    named = [t.value for t in (tag(kind) if kind else tags).of("finding")]
    if not (kind := kind or next(iter(named), None)):
        return None
    measurement = Measurement(axes_mm=(size_mm,)) if size_mm else read_measurement(report.text, tags, False)
    return Finding(
        report_id=report.report_id,
        text=report.text[span.start : span.end],
        evidence=(span,),
        type=kind,
        size_mm=measurement.largest_mm if measurement else None,
        change=read_change(settle_negated_trends(tags), measurement),
        method="person",
        concepts=(named[0] if named else kind.lower(),),
        place=read_place(tags),
        measurement=measurement,
    )
