"""Answers the common questions with no model."""

from collections.abc import Callable

from radline.agents.chat.rules import advice, events, features, lookup, outcomes, sizes, trends
from radline.agents.chat.rules.asking import Asking, not_understood, reply, said, unknown
from radline.agents.chat.rules.presence import presence
from radline.domain.answers import Answer
from radline.history.overview import Overview
from radline.history.questions.reading import Question
from radline.history.remarks import lung_rads
from radline.history.summary import summary
from radline.tools.history import HistoryTools

_NEED_NO_SUBJECT = ("summary", "rads", "advice", "plan", "new", "recurred", "changed", "doubling")


def answer_by_rules(tools: HistoryTools, question: Question) -> Answer:
    asking = Asking(tools, question)
    if question.topics:
        return lookup.topic(asking)
    if organ := question.other_organ:
        return lookup.other_organ(asking, organ)
    has_subject = (
        question.concepts
        or question.place.sites
        or question.tags.has("density")
        or question.says(r"^any solid comp|progression")
        or (
            question.intent and question.says(r"\b(?:it|anything|things|pleural|the disease|solid comp\w+)\b")
        )
    )
    if not has_subject and question.intent not in _NEED_NO_SUBJECT:
        return lookup.unheard_of(asking)
    if not asking.exams and question.intent != "advice":
        return unknown("there is no such exam")
    return _HANDLERS.get(question.intent or "", _plain)(asking)


def _plain(asking: Asking) -> Answer:
    """No word says what is asked, so it is "is it there?" only if nothing else could be meant."""
    question = asking.question
    if (name := features.feature_asked(question)) and question.says(r"^\w+ (?:the|it)\b|^any solid"):
        return features.feature(asking, name)
    if question.unknown_words and (question.is_open or question.says(r"^(?:is|was) the\b")):
        return lookup.unheard_of(asking)
    if not question.concepts:
        return not_understood()
    if question.is_open:
        return trends.course_of(asking)
    # An unknown word is harmless if the reports use it of this finding; otherwise it may change the question.
    exams = {cell.exam for row in asking.rows for cell in row.mentioned}
    is_an_event = question.says(r"complicat|\bcause")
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


def _summary(asking: Asking) -> Answer:
    if asking.question.concepts:
        return trends.course_of(asking)
    told = summary(Overview(asking.chart), asking.tools.today)
    citations = dict.fromkeys(citation for statement in told for citation in statement.citations)
    return Answer(answer=" ".join(statement.text for statement in told), citations=tuple(citations))


def _category(asking: Asking) -> Answer:
    found = lung_rads(asking.chart, asking.exams[:1] if asking.question.moment == "first" else asking.exams)
    if found is None:
        return unknown("no category is given")
    return reply([said(f"{found.text} on {found.citation.date}.", found.citation)])


def _changed(asking: Asking) -> Answer:
    is_general = not (
        asking.question.concepts or asking.question.place.sites or asking.question.says(r"\bit\b")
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
