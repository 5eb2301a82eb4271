"""Answers whether and when a treatment was given, by what people recorded and by the reports' words."""

from radline.agents.chat.rules.asking import Asking, UnsureError, quoted, reply, unknown
from radline.domain.answers import Answer, Citation
from radline.domain.timelines import Exam
from radline.history.chart import wording
from radline.history.grid import Row
from radline.history.narrative import ending
from radline.history.questions.kinds import AKIN
from radline.history.questions.periods import read_periods
from radline.history.questions.times import trace_of
from radline.nlp.linking.groups import main_family

_ANY_SURGERY = ("surgery", "op", "operation", "resection")
"""A resection that a person recorded is each of these, and may be no lobectomy."""


def given(asking: Asking) -> Answer | None:
    """None for any other question. A report seldom dates a treatment, so most are only quoted."""
    query, chart, words = asking.query, asking.chart, asking.subject.text
    is_of_when = query.form == "date" and not any(fit.kind >= AKIN for fit in asking.fits)
    if not query.treatment or query.ask or not (query.form == "yes/no" or is_of_when):
        return None
    told = [cited for cited in asking.tools.sentences if trace_of(query.treatment).search(cited.quote)]
    dated = [c for c in told if _took_place(c) and any(read_periods(c.quote.lower(), chart.days))]
    recorded = [
        asking.about(row, ended.text, row.mentioned[-1])
        for row in chart.rows
        if words in _ANY_SURGERY and not query.times
        if row.outcome == "resected" and row.group.outcome and row.group.outcome.corrected_by
        if (ended := ending(chart, row))
    ]
    if recorded and (is_of_when or query.tense != "present"):
        return reply([*recorded, *map(quoted, dated[:1])], None if is_of_when else "yes")
    is_of_any = words in _ANY_SURGERY and query.form == "yes/no" and query.tense != "present"
    if is_of_any and not query.times and (done := operations(asking)):
        if "after-a-finding" in query.signs:
            raise UnsureError("I cannot tell whether one was for that finding", *map(quoted, done))
        return reply(map(quoted, done), "yes")
    if not told and query.treatment == "surgery" and not is_of_when:  # operations have too many names
        raise UnsureError(f"I found no “{words}”", *map(quoted, operations(asking)))
    if not told:
        return None if is_of_when else unknown(f"none tells of “{words}”")
    closest = dict.fromkeys([*dated, *told] if is_of_when else told[::-1])
    raise UnsureError(f"I can only quote what is said of “{words}”", *map(quoted, closest))


def is_an_operation(row: Row) -> bool:
    return main_family(row.group.findings[0]) in ("operation", "surgery")


def operations(asking: Asking) -> list[Citation]:
    """The first sentence on each that has a row, which finds it under any name."""
    chart = asking.chart
    firsts = (row.mentioned[0] for row in chart.rows if is_an_operation(row) and asking.cells(row))
    found = (
        cited
        for cell in firsts
        for cited in asking.sentences.of(cell)[:1]
        if not (cell.is_uncertain or _is_intended(cited.quote, cell.findings[0].type))
    )
    return sorted({*filter(_took_place, found)}, key=lambda cited: (cited.date, cited.start))


def _is_intended(sentence: str, name: str) -> bool:
    """As in "listed for transplant"."""
    before, found, _ = sentence.lower().partition(name.lower())
    return bool(found and wording("not-given").search(before))


def operations_after(asking: Asking, exam: Exam) -> list[Citation]:
    """The later sentences that tell of one, in a report's history too."""
    later = (cited for cited in asking.tools.sentences if cited.date > exam.date)
    return [cited for cited in later if trace_of("surgery").search(cited.quote) and _took_place(cited)]


def _took_place(cited: Citation) -> bool:
    return not (wording("in-prospect").search(cited.quote) or wording("not-yet").search(cited.quote))
