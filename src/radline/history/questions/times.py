"""Finds the exams that a question's times mean."""

from dataclasses import dataclass, replace

from radline.domain.timelines import Exam
from radline.history.chart import Chart, wording
from radline.history.questions.periods import Period
from radline.history.questions.query import Time
from radline.history.questions.spelling import uses
from radline.nlp.layout.exams import modalities
from radline.nlp.words.patterns import phrases
from radline.nlp.words.screening import Phrases

_ABOUT = 0.3
_OPENING = 400
"""The characters of a report that hold its title and history."""


@dataclass(frozen=True)
class Span:
    exams: list[Exam]
    relation: str | None = None
    """at, since, after, before or between. None when the question gives no time."""
    undated: tuple[str, ...] = ()
    """Words that no report dates. The exams are then not narrowed by them."""
    is_by_event: bool = False
    """It is bounded by the first report to tell of an event, which may have been well before that report."""


def trace_of(event: str) -> Phrases:
    """The phrases by which a report tells of an event, such as chemotherapy."""
    return phrases("topics", "trace", event, package=__package__)


def span_of(chart: Chart, times: tuple[Time, ...]) -> Span:
    span, times = Span(list(chart.exams)), tuple(_stepped(chart, time) for time in times)
    ends = [
        time
        for time in times
        if time.period or (time.moment and time.relation in ("from", "between", "than"))
    ]
    ends = (
        ends
        if any(time.relation not in ("after", "before", "during") for time in ends[1:]) or not ends[1:]
        else []
    )
    if len(ends) > 1 or (ends and ends[0].relation == "between"):
        days = sorted(named[-1].date for time in ends if (named := _named(chart, time)[0]))
        exams = [e for e in chart.exams if len(days) == len(ends) and days[0] <= e.date <= days[-1]]
        if ends[-1].relation == "than" and days and _named(chart, ends[-1])[0][-1:] == exams[-1:]:
            return Span(exams, "between", ("than",))  # "bigger in 2020 than in 2021" runs backwards
        return Span(exams, "between", () if len(ends) > 1 else ("between",))
    if any(time.period and time.relation == "at" for time in times):  # "the staging CT in January" is dated
        times = tuple(replace(time, words=()) if time.exam else time for time in times)
    for time in sorted(times, key=lambda time: time.relation == "at"):
        span = _narrowed(chart, span, time)
    return span


def _stepped(chart: Chart, time: Time) -> Time:
    """Dates "a week later", if just one exam is about that far from the dates last spoken of."""
    if time.step is None:
        return time
    anchors = time.anchors[-1:] if time.step < 0 else time.anchors
    days = {d for d in chart.days for anchor in anchors if abs((d - anchor).days / time.step - 1) <= _ABOUT}
    if len(days) != 1:
        return replace(time, exam="any", words=("later" if time.step > 0 else "earlier", "that"))
    return replace(time, period=Period(*days, *days))


def _narrowed(chart: Chart, span: Span, time: Time) -> Span:
    named, undated = _named(chart, time)
    is_an_event = bool(time.events or (time.words and not time.exam)) and not time.period
    if is_an_event:
        return _by_event(chart, span, time)
    span = replace(span, undated=(*span.undated, *undated))
    if time.relation in ("at", "during"):
        is_narrowed = time.period or len(named) < len(chart.exams)
        exams = [exam for exam in span.exams if exam in named]
        return replace(span, exams=exams, relation=span.relation or ("at" if is_narrowed else None))
    if not (time.period or time.moment or time.exam):  # "has it grown since?"
        return replace(span, undated=(*span.undated, time.relation)) if time.relation == "before" else span
    if time.moment == "last":
        named = named[-1:]
    if not (named or time.period):
        return replace(span, exams=[])
    start, end = time.period or (named[0].date, named[0].date)
    if time.relation in ("before", "until"):
        exams = [e for e in span.exams if (e.date < start if time.relation == "before" else e.date <= end)]
        return replace(span, exams=exams, relation="before")
    if time.relation == "after":  # "after the May biopsy" may be in May
        exams = [e for e in span.exams if (e.date >= start if time.events or time.words else e.date > end)]
        return replace(span, exams=exams, relation="after")
    return replace(span, exams=[e for e in span.exams if e.date >= start], relation="since")


def _named(chart: Chart, time: Time) -> tuple[list[Exam], tuple[str, ...]]:
    """The exams of that date, kind and description, and the words that described none."""
    exams = dated = [exam for exam in chart.exams if not time.period or time.period.holds(exam.date)]
    if time.exam not in (None, "any"):
        exams = [exam for exam in exams if time.exam in _kinds(chart, exam)]
    if time.exam and not exams:  # a title may be in words that give no modality
        exams = [e for e in dated if chart.modality(e) == "other"]
        if exams and time.exam != "any" and not time.period and len(exams) < len(dated):
            return exams, (time.exam,)
    if time.moment == "first" and time.relation != "at":
        return exams[:1], ()
    if not time.words:
        return exams, ()
    titled = [exam for exam in exams if all(_has(chart.title(exam), word) for word in time.words)]
    opening = [e for e in exams if all(_has(chart.texts[e.report_id][:_OPENING], w) for w in time.words)]
    if titled or opening:
        return titled or opening, ()
    if time.words == ("follow up",) and (later := [e for e in exams if e.date > chart.days[0]]):
        return later, ()
    return exams, () if time.period or time.moment or len(exams) == 1 or time.words in (
        ("hrct",),
        ("admission",),
        ("chest",),
    ) else time.words


def _has(text: str, word: str) -> bool:
    if word in ("cta", "ctpa"):
        return bool(trace_of("angiogram").search(text))
    return uses(text, word) or (len(word) > 3 and f" {word}" in text.lower())  # "vori" for voriconazole


def _kinds(chart: Chart, exam: Exam) -> set[str]:
    """A title such as "mammogram and ultrasound" has two."""
    return {chart.modality(exam), *(modalities(chart.title(exam)) - {"CT", "X-ray"})}


def _by_event(chart: Chart, span: Span, time: Time) -> Span:
    first = next((exam for exam in chart.exams if _tells_of(chart, exam, time)), None)
    relation = "before" if time.relation in ("before", "until") else "after"
    exams = [e for e in span.exams if first and (e.date < first.date) == (relation == "before")]
    if not exams:
        return replace(span, undated=(*span.undated, *time.events, *time.words))
    return replace(span, exams=exams, relation=relation, is_by_event=True)


def _tells_of(chart: Chart, exam: Exam, time: Time) -> bool:
    text = chart.texts[exam.report_id]
    traces = [trace_of(event) for event in time.events]

    def fits(words: str) -> bool:
        return any(t.search(words) for t in traces) if traces else all(_has(words, w) for w in time.words)

    if not fits(f"{exam.exam} {text}"):
        return False
    sentences = [exam.exam, *(text[p.start : p.sentence.end] for p in chart.passages(exam))]
    return any(
        fits(s) and not (wording("in-prospect").search(s) or wording("not-yet").search(s)) for s in sentences
    )
