"""Answers the common questions with no model."""

from collections.abc import Callable

from radline.agents.chat.rules import (
    advice,
    devices,
    events,
    features,
    lookup,
    organs,
    outcomes,
    results,
    sizes,
    trends,
    unplaced,
)
from radline.agents.chat.rules.asking import Asking, not_understood, reply, said, unknown
from radline.agents.chat.rules.presence import presence
from radline.domain.answers import Answer, as_text
from radline.history.overview import Overview
from radline.history.questions.other_organs import unmatched
from radline.history.questions.reading import Question
from radline.history.questions.subjects import exams_meant, is_usually_the_lungs
from radline.history.remarks import lung_rads
from radline.history.summary import summary
from radline.nlp.words.lexicon import concepts
from radline.tools.history import HistoryTools

_NEED_NO_SUBJECT = ("summary", "rads", "advice", "plan", "new", "recurred", "changed", "doubling")


def answer_by_rules(tools: HistoryTools, question: Question) -> Answer:
    asking = Asking(tools, question)
    if question.intent == "unplaced":
        return unplaced.listing(asking)
    answer = _from_the_timeline(asking)
    return answer if question.intent == "summary" else unplaced.with_unplaced(asking, answer)


def _from_the_timeline(asking: Asking) -> Answer:
    question, followed = asking.question, asking.chart.timeline.organs
    if followed and asking.organ and asking.organ not in followed and not question.topics:
        return lookup.unfollowed(asking, asking.organ)
    if answer := results.result(asking):
        return answer
    if question.topics:
        return lookup.topic(asking)
    if asking.organ == "device" and (answer := devices.device(asking)):
        return answer
    has_subject = (
        question.has_subject
        or asking.organ not in ("lung", None)
        or question.place.sites
        or question.tags.has("density")
        or question.says("subject-unsaid")
        or (question.intent and question.says("vague-subject"))
    )
    if not has_subject and question.intent not in _NEED_NO_SUBJECT:
        return lookup.unheard_of(asking)
    if not asking.exams and question.intent != "advice":
        is_unimaged = bool(exams_meant(asking.chart, question))
        return unknown("no such exam shows that organ" if is_unimaged else "there is no such exam")
    return _HANDLERS.get(question.intent or "", _plain)(asking)


def _plain(asking: Asking) -> Answer:
    """No word says what is asked, so it is "is it there?" only if nothing else could be meant."""
    question = asking.question
    if (name := question.first_of("feature")) and question.says("feature-of-a-finding"):
        return features.feature(asking, name)
    if _is_beyond_the_lung(asking):
        if not question.is_open:
            return organs.presence(asking)
        is_understood = not question.unknown_words or any(not unmatched(question, row) for row in asking.rows)
        return trends.course_of(asking) if is_understood else lookup.unheard_of(asking)
    if question.unknown_words and (question.is_open or question.says("is-the")):
        return lookup.unheard_of(asking)
    if not question.concepts:
        return not_understood()
    if question.is_open:
        return trends.course_of(asking)
    # An unknown word is harmless if the reports use it of this finding; otherwise it may change the question.
    exams = {cell.exam for row in asking.rows for cell in row.mentioned}
    is_an_event = question.says("complication")
    words = " ".join(
        [f"{exam.exam} {asking.chart.texts[exam.report_id]}" for exam in exams]
        if is_an_event
        else [f.text for row in asking.rows for f in row.group.findings]
    ).lower()
    return (
        not_understood()
        if words and any(w[:5] not in words for w in question.unknown_words)
        else presence(asking)
    )


def _is_beyond_the_lung(asking: Asking) -> bool:
    question = asking.question
    if question.organ == "lung" or is_usually_the_lungs(question):
        return False
    concept = concepts().get(question.concepts[0]) if question.concepts else None
    is_of_the_lung = not question.concepts or (concept is not None and concept.is_of_the_lung)
    return question.is_elsewhere or asking.organ not in ("lung", None) or not is_of_the_lung


def _summary(asking: Asking) -> Answer:
    if asking.question.has_subject:
        return trends.course_of(asking)
    told = summary(Overview(asking.chart), asking.tools.today)
    citations = dict.fromkeys(citation for statement in told for citation in statement.citations)
    return Answer(answer=as_text(told), citations=tuple(citations))


def _category(asking: Asking) -> Answer:
    found = lung_rads(asking.chart, asking.exams[:1] if asking.question.moment == "first" else asking.exams)
    if found is None:
        return unknown("no category is given")
    return reply([said(f"{found.text} on {found.citation.date}.", found.citation)])


def _changed(asking: Asking) -> Answer:
    is_general = not (
        asking.question.has_subject or asking.question.place.sites or asking.question.says("it")
    )
    return events.new(asking) if is_general else trends.trend(asking)


_HANDLERS: dict[str, Callable[[Asking], Answer]] = {
    "summary": _summary,
    "rads": _category,
    "advice": advice.advice,
    "plan": advice.plan,
    "when": events.when,
    "side": events.side,
    "count": events.count,
    "new": events.new,
    "changed": _changed,
    "doubling": sizes.doubling,
    "largest": sizes.largest,
    "size": sizes.size,
    "trend": trends.course_of,
    "avid": features.avidity,
    "nature": features.nature,
    "recurred": outcomes.recurred,
    "resected": outcomes.resected,
    "resolved": outcomes.resolved,
    **dict.fromkeys(("grew", "shrank", "stable"), trends.trend),
}
