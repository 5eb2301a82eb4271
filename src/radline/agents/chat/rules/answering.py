"""Evaluates a query against the chart, and gives no verdict where it cannot."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from radline.agents.chat.rules import (
    advice,
    counts,
    events,
    features,
    guidelines,
    lookup,
    needs,
    outcomes,
    quoting,
    record,
    results,
    rounds,
    sizes,
    trends,
    unplaced,
    worries,
)
from radline.agents.chat.rules.asking import (
    HELP,
    Asking,
    UnsureError,
    listed,
    quoted,
    reply,
    said,
    unknown,
    unread,
)
from radline.agents.chat.rules.doubts import check_whole
from radline.agents.chat.rules.presence import presence
from radline.agents.chat.rules.response import response
from radline.domain.answers import Answer
from radline.domain.dates import day
from radline.history.questions.query import Subject, Time

Handler = Callable[[Asking], Answer]
_MOST_QUOTES = 2
_OF_ADVICE: dict[str | None, Handler] = {
    "advice": needs.advised,
    "done": advice.done,
    "result": advice.result,
    "needed": needs.needed,
    "pending": advice.outstanding,
    "overdue": advice.outstanding,
}
_LISTS: dict[str | None, Handler] = {
    "devices": rounds.devices,
    "incidental": rounds.incidental,
    "summary": record.summary,
    "concerns": record.concerns,
}
_OF_ANY_EXAM: dict[str | None, Handler] = {"pathology": results.pathology, "interval": events.interval}


def answer_by_rules(asking: Asking) -> Answer:
    query = asking.query
    if query.ask == "unplaced":
        return unplaced.listing(asking)
    if query.ask in _LISTS and not query.subject:
        return _LISTS[query.ask](asking)
    try:
        answer = _evaluated(asking)
        if answer.verdict != "unknown" and not query.guideline:
            check_whole(asking, answer)
    except UnsureError as unsure:
        answer = _not_understood(asking, unsure)
    answer = unplaced.with_unplaced(asking, worries.with_worries(asking, answer))
    answer = unplaced.with_doubted(asking, answer)
    if answer.verdict in ("not_understood", "unknown"):
        return answer
    opening = "Taken without the negative: " if "not" in query.signs and answer.verdict else ""
    words = [*asking.left_out, *asking.span.undated]
    closing = f" I left out {listed(words)}." if words else ""
    return answer.model_copy(update={"answer": opening + answer.answer + closing})


def _evaluated(asking: Asking) -> Answer:
    query, followed = asking.query, asking.chart.timeline.organs
    if answer := lookup.beyond_imaging(asking):
        return answer
    if query.left_over:
        raise unread(query.left_over)
    if query.ask == "exams" or _is_of_an_exam_never_advised(asking):
        return record.exams(asking)
    if followed and asking.organ and asking.organ not in followed:
        return lookup.unfollowed(asking, asking.organ)
    if query.guideline:
        return response(asking) if query.guideline in ("recist", "targets") else guidelines.assessed(asking)
    if query.ask in _OF_ADVICE and query.form in ("yes/no", "open", "date", "which"):
        return _OF_ADVICE[query.ask](asking)
    if handler := results.score if query.score else _OF_ANY_EXAM.get(query.ask):
        return handler(asking)
    if _is_after_the_reports(asking):
        return unknown(f"no report is later than {day(asking.chart.days[-1])}")
    if not asking.exams:
        return _unimaged(asking)
    if query.alternative:
        return _either(asking, query.alternative)
    answer = _handler(asking)(asking)
    if answer.verdict is None and query.form == "yes/no" and query.tense and query.ask in ("tip", "suv"):
        raise UnsureError("I can only tell what is stated", said(answer.answer, *answer.citations))
    return answer


def _is_of_an_exam_never_advised(asking: Asking) -> bool:
    """ "Was the MRI done?" is then asked of the record."""
    query = asking.query
    is_plain = len(query.times) == 1 and query.times[0] == Time(exam=query.times[0].exam or "any")
    is_closed = (query.form, query.ask) == ("yes/no", "done") and not (
        query.subject or "follow-up" in query.signs
    )
    return is_plain and is_closed and query.times[0].exam != "any" and not advice.advice_meant(asking)


def _is_after_the_reports(asking: Asking) -> bool:
    last, span = asking.chart.days[-1], asking.span
    if span.relation == "since" and any(time.period for time in asking.query.times):
        is_news = asking.query.ask in ("new", "changed") and not asking.subject  # one report can tell that
        if not (is_news and all(time.period.end < last for time in asking.query.times if time.period)):
            return {exam.date for exam in span.exams} <= {last}
    return any(
        time.period and (time.period.start > last or (time.relation == "after" and not span.exams))
        for time in asking.query.times
        if time.relation not in ("before", "until")
    )


def _unimaged(asking: Asking) -> Answer:
    query, subject = asking.query, asking.subject
    if (
        not asking.span.exams
        and not any(time.period or time.words for time in query.times)
        and (
            query.form == "open"
            or not (
                subject.words
                or (any(t.exam in ("any", "MRI") for t in query.times) and asking.organ == "device")
            )
        )
        and not any(time.events for time in query.times)
    ):
        return unknown("there is no such exam")
    is_plain = subject.sites and not subject.words and not any(time.words for time in query.times)
    if asking.span.exams and is_plain and not any(asking.holds(m.exam) for m in asking.mentions):
        return unknown("no such exam shows that organ")
    raise UnsureError("I found no such exam that shows it")


def _either(asking: Asking, alternative: Subject) -> Answer:
    subject = asking.subject
    if alternative.head and not subject.head and not subject.stand_in:  # "nodal or bone mets"
        subject = replace(subject, text=f"{subject.text} {alternative.head.text}")
    both = (subject, alternative)
    is_of_sites = asking.query.ask == "involved" and all(s.sites for s in both)
    is_a_choice = asking.query.form is None and not (
        alternative.head or alternative.sites
    )  # "tumour or bland"
    if (
        is_a_choice
        or asking.query.form not in (None, "yes/no")
        or not (is_of_sites or all(s.head or s.words for s in both))
    ):
        raise unread(["or"])
    answers = [_evaluated(asking.of(subject)) for subject in both]
    if found := [answer for answer in answers if answer.verdict != "no"]:
        return next((answer for answer in found if answer.verdict == "yes"), found[0])
    return reply([said(a.answer.removeprefix("No. "), *a.citations[-2:]) for a in answers], "no")


def _handler(asking: Asking) -> Handler:
    query = asking.query
    form = query.form or "yes/no"
    if query.rival is not None:
        return sizes.compared
    if query.comparator and not query.factor and form == "yes/no" and query.ask is None:
        return sizes.bounded
    if query.comparator and not query.factor:
        raise unread([query.comparator])
    if query.factor:
        return sizes.multiplied
    subject = asking.subject
    is_of_an_organ = subject.stand_in == "anything" and subject.sites and not (subject.words or asking.exact)
    if is_of_an_organ and (form, query.ask, query.quality) == ("yes/no", None, None):
        return _HANDLERS[form, "involved"]
    if _is_of_all_findings(asking):
        return record.moved
    if (form, query.ask) == ("yes/no", "clear") and not (subject.head or subject.stand_in):
        return features.normal  # "lungs clear?"
    if query.quality is not None and form == "yes/no":
        return features.quality
    if handler := _HANDLERS.get((form, query.ask)):
        return handler
    raise UnsureError("I did not understand what is asked")


def _is_of_all_findings(asking: Asking) -> bool:
    """As "anything worse?" and "what has resolved?" are. "Any progression?" is of the lesions."""
    query, subject = asking.query, asking.subject
    is_of_any = subject.stand_in == "anything" if query.form == "yes/no" else query.form in ("open", "which")
    is_of_now = query.moment in (None, "last") and query.tense != "past" and not query.times
    is_of_disease = any(word in query.text for word in ("disease", "dz", "progress", "respon", "everything"))
    is_plain = not (subject or subject.picks or is_of_disease) and subject.stand_in in (None, "anything")
    is_of_all = query.ask == "stable" and query.form == "yes/no" and "anything" not in query.text
    return (
        query.ask in ("grew", "shrank", "stable", "resolved")
        and not is_of_all
        and is_of_any
        and is_of_now
        and is_plain
    )


def _described(asking: Asking) -> Answer:
    """A finding by its course, and an exam, an organ or anything else by the reports' words."""
    subject = asking.subject
    is_a_row = (subject.head or subject.row_ids or subject.stand_in == "one") and asking.fits
    is_its_course = (is_a_row or not subject) and not asking.query.times
    return trends.course_of(asking) if is_its_course else quoting.told(asking)


def _not_understood(asking: Asking, unsure: UnsureError) -> Answer:
    words = " ".join(one.text for one in (asking.subject, asking.query.quality) if one)
    closest = asking.tools.search_reports(words)[:_MOST_QUOTES] if words and not unsure.told else ()
    told = reply([said(f"{unsure.why}."), *unsure.told, *(quoted(one.citations[0]) for one in closest)])
    text = told.answer if unsure.told else f"{told.answer} {HELP}"
    return Answer(answer=text, verdict="not_understood", citations=told.citations)


_MOVES = ("grew", "shrank", "stable", "changed")
_HANDLERS: dict[tuple[str, str | None], Handler] = {
    ("yes/no", None): presence,
    ("yes/no", "new"): events.new,
    ("yes/no", "resolved"): outcomes.resolved,
    ("yes/no", "reopened"): outcomes.reopened,
    ("yes/no", "clear"): outcomes.resolved,
    ("yes/no", "normal"): features.normal,
    ("yes/no", "involved"): partial(features.normal, is_involved=True),
    ("yes/no", "recurred"): outcomes.recurred,
    ("yes/no", "removed"): outcomes.removed,
    ("yes/no", "avid"): features.avidity,
    ("yes/no", "placed"): results.position,
    ("yes/no", "misplaced"): results.position,
    **{("yes/no", ask): features.nature for ask in ("benign", "suspicious", "malignant")},
    **{("yes/no", ask): trends.trend for ask in _MOVES},
    **{(form, ask): trends.course_of for form in ("yes/no", "open") for ask in ("course", "summary")},
    **{(form, "suv"): results.suv for form in ("yes/no", "open", "amount")},
    **{(form, "tip"): results.tip for form in ("yes/no", "open", "place")},
    ("amount", None): sizes.size,
    ("amount", "how-much"): sizes.size,
    ("amount", "difference"): sizes.difference,
    ("amount", "rate"): sizes.rate,
    ("open", None): _described,
    ("open", "told"): quoting.told,
    ("open", "cause"): quoting.told,
    ("open", "treated"): quoting.treatment,
    ("open", "new"): events.new,
    ("open", "changed"): trends.trend,
    ("count", None): counts.count,
    **{
        ("date", ask): events.when
        for ask in (None, "new", "grew", "shrank", "resolved", "clear", "recurred", "removed", "involved")
    },
    **{
        (form, ask): events.which
        for form in ("place", "which")
        for ask in (None, "new", "grew", "shrank", "resolved", "removed", "avid", "suspicious", "involved")
    },
}
