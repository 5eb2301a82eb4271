"""What was not understood: it is listed on request, and no answer is sure where it could hold the answer."""

from collections.abc import Iterator

from radline.agents.chat.rules.asking import HELP, Asking, reply, said, unknown
from radline.domain.answers import Answer, Citation
from radline.domain.dates import day
from radline.domain.findings import Unplaced
from radline.domain.timelines import Exam
from radline.history.chart import wording
from radline.history.grid import Row, is_gone
from radline.history.narrative import unplaced_in_order, unplaced_note, unplaced_statement
from radline.history.questions.mentions import overlap
from radline.history.questions.query import OF_ADVICE, Query
from radline.history.questions.spelling import uses
from radline.nlp.linking.geometry import agreement
from radline.nlp.phrases import concept_in, phrase_tags
from radline.nlp.places import read_place
from radline.nlp.syntax.negation import denied
from radline.nlp.text.tags import Tags, tag
from radline.nlp.words.kinship import family, has_habit
from radline.nlp.words.profiles import whole_organ

_COURSE = ("changed", "grew", "shrank", "stable", "course", "difference", "rate", "how-much")
_PRESENCE = (None, "new", "recurred")


def listing(asking: Asking) -> Answer:
    chart, organ = asking.chart, asking.subject.organ
    exams = asking.span.exams
    exams = exams[-1:] if asking.query.moment == "last" else exams
    items = [item for item in unplaced_in_order(chart) if chart.exam(item.report_id) in exams]
    told = [said(f"The report of {day(e.date)} could not be read.") for e in exams if e.status == "failed"]
    told += [said(f"The report of {day(e.date)} is in doubt.") for e in exams if chart.is_doubted(e)]
    told += [
        unplaced_statement(chart, item) for item in items if organ is None or item.organ in (organ, None)
    ]
    if told:
        return reply(told)
    return reply([unplaced_note(chart) or said("Every report was read whole.")])


def with_unplaced(asking: Asking, answer: Answer) -> Answer:
    """Quotes the newest passage that bears on the question. An answer that reassures loses its verdict."""
    chart, query = asking.chart, asking.query
    if not chart.unplaced or (item := next(_bearing(asking, answer), None)) is None:
        return answer
    told = unplaced_statement(chart, item)
    if answer.method != "builtin" and any(item.text in citation.quote for citation in answer.citations):
        return answer  # the model has read it
    is_reassuring = answer.verdict == _reassuring(query)
    is_unsure = answer.verdict == "not_understood"
    if is_unsure and (answer.method != "builtin" or answer.answer.endswith(HELP)):
        return reply([said(answer.answer.partition(". ")[0].rstrip(".") + "."), told], "not_understood")
    if not is_unsure and (
        is_reassuring or (query.ask in _COURSE and not _is_news(query)) or query.form == "amount"
    ):
        return reply([said("I cannot tell from the timeline."), told], "not_understood")
    citations = tuple(dict.fromkeys((*answer.citations, *told.citations)))
    return answer.model_copy(update={"answer": f"{answer.answer} {told.text}", "citations": citations})


def with_doubted(asking: Asking, answer: Answer) -> Answer:
    """An answer that reassures may rest on the words of a report in doubt, but not on its silence."""
    chart, query = asking.chart, asking.query
    if answer.verdict != _reassuring(query) or not any(map(chart.is_doubted, chart.exams)):
        return answer
    words = [one for one in answer.citations if not _is_a_stand_in(asking, one)]
    is_of_any_report = query.ask in _PRESENCE and query.quality is None
    since = min(chart.days) if is_of_any_report or not words else max(one.date for one in words)
    silent = [
        exam
        for exam in _exams(asking)
        if chart.is_doubted(exam) and exam.date >= since and (exam in asking.exams or not exam.covers)
        if all(one.report_id != exam.report_id for one in words)
    ]
    if not silent:
        return answer
    why = f"the report of {day(silent[-1].date)} is in doubt, so its silence proves nothing"
    return unknown(why, chart.cite(silent[-1]))


def _bearing(asking: Asking, answer: Answer) -> Iterator[Unplaced]:
    """The passages that could change the answer."""
    chart, query, exams = asking.chart, asking.query, _exams(asking)
    is_news = _is_news(query)
    if answer.verdict == "yes" and _reassuring(query) != "yes" and not is_news:
        return
    for item in unplaced_in_order(chart):
        if chart.exam(item.report_id) not in exams or not _may_share_a_place(asking, item):
            continue
        if query.topics:
            bears = all(uses(item.text, topic) for topic in query.topics)
        elif query.ask in OF_ADVICE:
            bears = _may_be_that_advice(asking, item)
        elif is_news:
            bears = _may_be_news(asking, item, answer)
        elif query.ask in _COURSE or query.form == "amount":
            bears = _may_be_its_size_or_trend(asking, item)
        elif query.ask in ("recurred", "resolved"):
            bears = _is_after_its_last_mention(asking, item) and _may_be_it(asking, item, answer)
        else:
            is_answered = answer.verdict is None and query.form != "count"
            bears = not is_answered and _may_be_it(asking, item, answer)
        if bears:
            yield item


def _reassuring(query: Query) -> str:
    """The verdict that would stop a reader from looking further, and so must not be given in doubt."""
    return "yes" if query.ask in ("stable", "shrank", "resolved") else "no"


def _is_news(query: Query) -> bool:
    return query.ask == "new" or (query.ask == "changed" and not query.subject)


def _exams(asking: Asking) -> list[Exam]:
    """The exams asked about. For the present, the last that shows the organ and any after it."""
    query = asking.query
    exams = asking.span.exams
    is_now = not (asking.span.relation or query.moment == "ever") if _is_news(query) else asking.is_now
    if is_now and asking.exams and query.ask not in OF_ADVICE:
        return [exam for exam in exams if exam.date >= asking.exams[-1].date]
    return asking.exams[:1] if query.moment == "first" else exams


def _may_share_a_place(asking: Asking, item: Unplaced) -> bool:
    """An item's organ is only a guess, so the question's own words in it outweigh that."""
    if agreement(asking.subject.place.sites, read_place(tag(item.text)).sites) < 0:
        return False
    if asking.organ is None or _names_it(asking, item):
        return True
    if item.organ:
        return whole_organ(item.organ) == asking.organ
    return asking.chart.exam(item.report_id) in asking.exams


def _names_it(asking: Asking, item: Unplaced) -> bool:
    """Whether it has the question's unknown words, or asserts the kind of finding that is asked about."""
    subject, organ = asking.subject, item.organ or asking.organ or "lung"
    words = (*subject.words, *(asking.query.quality.words if asking.query.quality else ()))
    if words and all(uses(item.text, word) for word in words):
        return True
    if not subject.head or asking.organ not in (None, whole_organ(organ)):
        return False
    tags = phrase_tags(item.text, organ=organ)
    return any(concept_in(organ, t) == subject.head.value for t in tags.of("finding").without(denied(tags)))


def _may_be_it(asking: Asking, item: Unplaced, answer: Answer) -> bool:
    """An unknown lesion may be any lesion, unless its report or a later one denies that. Unknown words on an
    organ may be anything in it, when only the reports' silence speaks against that."""
    query, head = asking.query, asking.subject.head
    if _names_it(asking, item):
        return True
    if answer.verdict != "no" or query.ask not in _PRESENCE or query.quality is not None:
        return False
    # An exam that is silent on it is cited by its impression's first line, which denies something else.
    said_of_it = (c for c in answer.citations if c.quote != item.text and not _is_a_stand_in(asking, c))
    denials = [c.date for c in said_of_it if _is_a_denial(c.quote)]
    if item.may_be == "lesion":
        is_focal = not head or has_habit("focal", [family(head.value)])
        return is_focal and all(date < asking.chart.exam(item.report_id).date for date in denials)
    tags = tag(item.text)
    is_nameless = item.may_be is None and item.organ is not None and not tags.has("finding")
    return is_nameless and not denials and not _is_no_worse(tags)


def _is_a_stand_in(asking: Asking, cited: Citation) -> bool:
    is_first_line = cited == asking.chart.cite(asking.chart.exam(cited.report_id))
    return is_first_line and not any(overlap(cited, mention.citation) for mention in asking.mentions)


def _is_a_denial(words: str) -> bool:
    tags = tag(words)
    return bool(tags.among("negation", "normal")) or tags.has("trend", "resolved")


def _is_no_worse(tags: Tags) -> bool:
    return tags.has("trend", "stable", "better", "resolved") and not tags.has("trend", "new", "worse")


def _may_be_news(asking: Asking, item: Unplaced, answer: Answer) -> bool:
    if item.may_be == "advice" or _is_no_worse(tag(item.text)):
        return False
    if asking.subject.head:
        return _may_be_it(asking, item, answer)
    return answer.verdict != "yes" or item.may_be == "lesion"


def _may_be_its_size_or_trend(asking: Asking, item: Unplaced) -> bool:
    is_of_it = _names_it(asking, item) or (
        item.may_be == "lesion" and all(row.is_lesion and not is_gone(row) for row in _rows(asking))
    )
    return (
        is_of_it and bool(tag(item.text).among("size", "trend")) and _is_after_its_last_mention(asking, item)
    )


def _rows(asking: Asking) -> list[Row]:
    return asking.named[:1] or [fit.row for fit in asking.fits[:1]]


def _is_after_its_last_mention(asking: Asking, item: Unplaced) -> bool:
    """The last with a size or a trend, since the sentence that was not understood may also name it."""
    told = (cell for row in _rows(asking) for cell in asking.cells(row) if cell.size_mm or cell.change)
    return all(cell.exam.date < asking.chart.exam(item.report_id).date for cell in told)


def _may_be_that_advice(asking: Asking, item: Unplaced) -> bool:
    """Whether known advice was followed does not depend on it."""
    query = asking.query
    if (
        item.may_be != "advice"
        or wording("discharge").search(item.text)
        or (query.ask == "done" and asking.tools.follow_ups)
    ):
        return False
    is_of_now = query.ask in ("needed", "pending", "overdue")
    return item in asking.chart.unsettled or not is_of_now
