"""Answers whether a test is needed. That is a clinician's judgement, so only a report's word settles it."""

from collections.abc import Iterator

from radline.agents.chat.rules import advice
from radline.agents.chat.rules.advice import advice_meant, advice_told
from radline.agents.chat.rules.asking import Asking, UnsureError, at_most, in_full, quoted, reply, said
from radline.domain.answers import Answer, Citation, Statement
from radline.domain.dates import day
from radline.history.advice.followups import FollowUp
from radline.history.advice.traces import discharge, rows_in, waiver
from radline.history.chart import wording
from radline.history.guidelines import telling
from radline.history.questions.mentions import overlap
from radline.history.questions.parsing import parse
from radline.history.questions.query import Query
from radline.history.questions.times import trace_of
from radline.history.sightings import latest
from radline.history.worklist.attention import agenda
from radline.history.worklist.lesions import lesions
from radline.history.worklist.verdicts import verdict, verdict_statement
from radline.nlp.aims import modality_of_test
from radline.nlp.words.patterns import phrases

_MOST_TOLD, _MOST_GUIDELINES = 4, 2
_ANY_TEST = "further test"


def advised(asking: Asking) -> Answer:
    is_of_more = "more" in asking.query.signs and asking.query.form == "yes/no"
    return needed(asking) if is_of_more else advice.advised(asking)


def needed(asking: Asking) -> Answer:
    """Answers "is a PET needed?", and "was any more advised?", to which silence is an answer."""
    query, chart = asking.query, asking.chart
    is_of_a_test = query.times or query.signs & {"follow-up", "more"} or asking.subject.words
    if query.form == "open" and not (is_of_a_test or asking.subject):  # "what needs doing?"
        return in_full([*_outstanding(asking)] or [said("I found nothing outstanding."), *_last_word(asking)])
    if (
        not is_of_a_test
        or any(set(t.words) - {"repeat"} or t.events for t in query.times)
        or query.form == "which"
    ):
        raise UnsureError("I did not understand what is needed")
    is_dated, test = any(time.period for time in query.times), _test(query)
    items = [item for item in advice_meant(asking) if is_dated or not item.outcome]
    items = [item for item in items if not (asking.subject and item.is_screening)]
    is_closed = query.form == "yes/no"
    if firm := [item for item in items if item.is_firm and _asks_for(item, test)]:
        if all(item.due < chart.days[-1] for item in firm) and not is_dated:
            return _unsettled(asking, said("Later reports pass over this advice."))
        return reply(advice_told(asking, items), "yes" if is_closed else None)
    if items or any(test in _tests_offered(item) for item in asking.tools.follow_ups if not item.outcome):
        return _unsettled(asking, said(f"No firm advice of {_named(test)} is pending."), *_last_word(asking))
    exam, waived = (asking.exams or chart.exams)[-1], _waiver(asking, test)
    if waived and not _is_contradicted(asking):
        seen = chart.cite_cells(*(row.mentioned[-1] for row in asking.exact[:1] if asking.subject))
        return reply(
            [said(quoted(waived).text, waived, *seen, chart.cite(exam))], "no" if is_closed else None
        )
    last_word = [quoted(waived)] if waived else _last_word(asking)
    if query.ask == "advice" and (waived or not last_word):
        text = f"The report of {day(exam.date)} does not recommend {_named(test)}."
        return in_full([said(text, chart.cite(exam)), *last_word, *_outstanding(asking)], "no")
    is_ever_advised = any(test in (_ANY_TEST, *_tests_offered(item)) for item in asking.tools.follow_ups)
    why = f"No report advises {_named(test)}"
    if is_ever_advised or chart.unplaced or last_word:
        why = f"I found no pending advice of {_named(test)}"
    return _unsettled(asking, said(f"{why}; whether it is needed is a clinical judgement."), *last_word)


def _test(query: Query) -> str:
    """A modality, "biopsy", or any test."""
    undated = (t.exam for t in query.times if not (t.period or t.moment) and t.relation == "at")
    return query.treatment or next((exam for exam in undated if exam and exam != "any"), _ANY_TEST)


def _named(test: str) -> str:
    return f"{'an' if test.startswith(('MRI', 'X', 'u')) else 'a'} {test}"


def _tests_offered(item: FollowUp) -> set[str | None]:
    own = [one.advice for one in (item, *item.others)]
    return {modality_of_test(test) or one.kind for one in own for test in (one.test, *one.alternatives)}


def _asks_for(item: FollowUp, test: str) -> bool:
    """Plain "follow-up imaging" may be a CT, and is no request for a PET."""
    return item.advice.test != "imaging" or test in (_ANY_TEST, "CT")


def _waiver(asking: Asking, test: str) -> Citation | None:
    """A report's words that this test is not needed, for this finding or organ."""
    chart, rows = asking.chart, asking.exact if asking.subject.head or asking.subject.row_ids else []
    last = (asking.exams or chart.exams)[-1]
    waives = phrases("patterns", "no-need", package="radline.history.questions")
    exams = dict.fromkeys((last, *(row.mentioned[-1].exam for row in rows)))
    found = [
        cited
        for exam in exams
        for cited in reversed(chart.statements(exam))
        if (wording("discharge").search(cited.quote) or waives.search(cited.quote))
        and not wording("no-discharge").search(cited.quote)
        and _is_of_the_subject(asking, cited)
    ]
    found += filter(None, (waiver(latest(chart, row)) for row in rows if not rows[1:]))
    return next((cited for cited in found if _is_of_the_test(asking, cited.quote, test)), None)


def _is_of_the_subject(asking: Asking, cited: Citation) -> bool:
    chart, organ = asking.chart, asking.organ
    if organ is None:
        return True
    if asking.exact and (own := rows_in(chart, cited)):
        return set(own) >= ({row for row in asking.exact if row.outcome == "present"} or set(asking.exact))
    exam = chart.exam(cited.report_id)
    is_of_the_organ = next(chart.subjects(exam).likeliest(cited.start, cited.end, cited.start)) == organ
    return is_of_the_organ or discharge(chart, exam, organ, can_judge=True) == cited


def _is_of_the_test(asking: Asking, sentence: str, test: str) -> bool:
    """Whether a waiver covers the test. "No follow-up" waives no biopsy, and "no PET" no CT."""
    if asking.query.treatment:
        return trace_of(test).search(sentence) is not None
    ends = wording("discharge").search(sentence)
    named = {time.exam for time in parse(ends[0] if ends else sentence, asking.chart.days).times}
    named -= {None, "any"}
    return test in named or bool(ends and (test == _ANY_TEST or not named))


def _is_contradicted(asking: Asking) -> bool:
    return any(
        _is_within(asking, item.organ) and not (asking.subject and item.kind == "screening")
        for item in agenda(asking.chart, asking.tools.follow_ups).items
    )


def _is_within(asking: Asking, organ: str | None) -> bool:
    return asking.organ is None or organ in (None, asking.organ)


def _last_word(asking: Asking) -> list[Statement]:
    """The last report's words on follow-up, where no advice was read in them."""
    chart = asking.chart
    exam = (asking.exams or chart.exams)[-1]
    advised = [chart.cite_item(item.advice) for item in asking.tools.follow_ups if item.exam is exam]
    found = (c for c in chart.statements(exam) if wording("more-to-do").search(c.quote))
    return [quoted(c) for c in found if not any(overlap(c, one) for one in advised)][-1:]


def _unsettled(asking: Asking, *opening: Statement) -> Answer:
    return in_full([*opening, *_outstanding(asking)], "not_understood")


def _outstanding(asking: Asking) -> Iterator[Statement]:
    """Pending advice, the lesions that the worklist holds, and then what a guideline gives."""
    chart, follow_ups = asking.chart, asking.tools.follow_ups
    pending = [item for item in follow_ups if not item.outcome and _is_within(asking, item.advice.organ)]
    watched = [one for one in lesions(chart, follow_ups) if _is_within(asking, one.organ)]
    told = advice_told(asking, sorted(pending, key=lambda item: not item.is_firm))
    judged = ((one, verdict(one)) for one in watched)
    told += [
        verdict_statement(one, found) for one, found in judged if found.status and not found.is_by_guideline
    ]
    if told:
        yield said(f"Outstanding: {told[0].text}", *told[0].citations)
        yield from at_most(told[1:], _MOST_TOLD - 1)
    assessed = [(one.row, one.assessment) for one in watched if one.decides and one.assessment]
    assessed.sort(key=lambda pair: (not pair[1].work_up, pair[1].guideline == "incidental"))
    given = [
        said(f"Worked out by Radline, for the {row.group.name}: {telling.verdict(own)}.", *own.citations)
        for row, own in assessed
    ]
    yield from at_most(given, _MOST_GUIDELINES)
