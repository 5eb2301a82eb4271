"""Answers on the record as a whole: its exams, what matters most in it, and what is worse or better."""

import re
from dataclasses import replace

from radline.agents.chat.rules.advice import advice_meant, advice_told
from radline.agents.chat.rules.asking import Asking, UnsureError, at_most, in_full, said, unread
from radline.agents.chat.rules.treatments import is_an_operation
from radline.agents.chat.rules.trends import trend
from radline.domain.answers import Answer, Statement
from radline.domain.dates import day
from radline.domain.timelines import Exam
from radline.history.overview import Overview
from radline.history.questions.query import Subject
from radline.history.questions.spelling import uses
from radline.history.questions.times import span_of
from radline.history.summary import composing, loose_ends
from radline.history.summary.trends import APPEARED, IMPROVED, WORSENED, Trends
from radline.nlp.layout.exams import named_regions
from radline.nlp.words.patterns import phrases

_MOST_EXAMS, _MOST_ROWS = 10, 6


def summary(asking: Asking) -> Answer:
    return in_full(composing.summary(Overview(asking.chart), asking.tools.today))


def concerns(asking: Asking) -> Answer:
    """What no summary may omit. It has no verdict, since what counts as alarming is for a clinician."""
    chart, today, overview = asking.chart, asking.tools.today, Overview(asking.chart)
    opening = [one for one in composing.summary(overview, today) if one.paragraph == 0]
    told = [*opening, *composing.essentials(overview, today), *loose_ends.caveats(chart, [])]
    return in_full([said("The summary puts these first."), *{one.text: one for one in told}.values()])


def exams(asking: Asking) -> Answer:
    """The newest first. One that is not in the record may have been done elsewhere, so there is no "no"."""
    query = asking.query
    if not (found := _exams_meant(asking)):
        pending = [item for item in advice_meant(asking.of(Subject())) if not item.outcome]
        is_of_a_kind = all(time.exam != "any" for time in query.times)
        named = [item for item in pending if is_of_a_kind and item.advice.test != "imaging"]
        why = said("The reports don't say: there is no such exam in this record.")
        return in_full([why, *advice_told(asking, named)], "unknown")
    found = {"first": found[:1], "last": found[-1:]}.get(query.moment or "", found)
    told = _titles(asking, found)
    count = [said(f"{len(found)} in this record.")] if found[1:] or query.form == "count" else []
    return in_full([*count, *at_most(told, _MOST_EXAMS)], "yes" if query.form == "yes/no" else None)


def _titles(asking: Asking, exams: list[Exam]) -> list[Statement]:
    chart = asking.chart
    return [said(f"{day(e.date)}: {chart.title(e) or 'untitled'}.", chart.cite(e)) for e in reversed(exams)]


def _exams_meant(asking: Asking) -> list[Exam]:
    query, chart = asking.query, asking.chart
    span = span_of(chart, tuple(replace(time, words=()) for time in query.times))
    found = [exam for exam in span.exams if chart.took_place(exam)]
    part = " ".join([asking.subject.text, *(word for time in query.times for word in time.words)])
    part = re.sub(r"\b(?:cta|ctpa|hrct)\b", "", part) + (" chest" if "cxr" in query.text else "")
    if regions := named_regions(part):
        found = [exam for exam in found if regions <= chart.regions(exam)]
    elif organ := Subject(part).organ:
        found = [exam for exam in found if chart.looks_at(exam, organ)]
    elif part.split():
        raise unread(part.split())
    kind = phrases("patterns", "special-exam", package="radline.history.questions").search(query.text)
    titled = [exam for exam in found if not kind or uses(chart.title(exam), kind[0])]
    # A title may name no modality or region, and an exam may show more than its title names.
    is_doubtful = any(chart.modality(exam) == "other" or not chart.regions(exam) for exam in chart.exams)
    is_doubtful |= any(uses(chart.texts[e.report_id], word) for e in span.exams for word in part.split())
    is_adrift = any(time.relation != "at" and not time.period for time in query.times)  # "any scans since?"
    if is_adrift or span.undated or (not titled and (found or is_doubtful)):
        raise UnsureError("The exams' titles do not settle it", *_titles(asking, list(chart.exams)))
    return titled


def moved(asking: Asking) -> Answer:
    """What is worse, better, stable or gone by its latest word, as in the summary, lesion or not."""
    chart, ask = asking.chart, asking.query.ask
    trends = Trends(Overview(chart))
    ways = {"grew": (*WORSENED, *APPEARED), "shrank": IMPROVED, "stable": ("stable",)}.get(ask or "", ())
    rows = [row for row in trends.rows if trends.of.get(row) in ways]
    rows.sort(key=lambda row: trends.of[row] in APPEARED)
    if ask in ("shrank", "resolved"):
        gone = [row for row in trends.overview.ranked if row.outcome == "resolved"]
        rows += [row for row in gone if ask == "resolved" or row.mentioned[-1].exam.date == chart.days[-1]]
    rows = [row for row in rows if row.group.organ != "device" and not is_an_operation(row)]
    if not rows and asking.query.form == "yes/no" and ask in ("grew", "shrank"):
        return trend(Asking(asking.tools, asking.sentences, replace(asking.query, moment="last")))
    if not rows:
        raise UnsureError("I found nothing that is so by its latest report")
    told = at_most([asking.as_seen(row, *row.mentioned[-2:]) for row in rows], _MOST_ROWS)
    is_firm = any(
        not row.mentioned[-1].is_change_unsure and trends.of.get(row) not in APPEARED for row in rows
    )
    return in_full(told, "yes" if asking.query.form == "yes/no" and is_firm else None)
