"""Answers questions on anything but a finding, by quoting a sentence when there is one."""

import re

from radline.agents.chat.rules.asking import Asking, not_understood, quoted, reply, said, unknown
from radline.domain.answers import Answer
from radline.history.chart import wording
from radline.history.questions.mentions import mentions_elsewhere
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.places import read_place
from radline.nlp.text.tags import tag
from radline.nlp.words.profiles import profiles


def topic(asking: Asking) -> Answer:
    asked = asking.question.topics[0]
    words = r"\W{0,2}".join(map(re.escape, ["suv"] if asked.value == "uptake" else asked.text.split()))
    valued = re.compile(rf"\b{words}(?:max)?\b[^.\n]{{0,15}}?{wording('value').pattern}", re.IGNORECASE)
    hits = list(
        asking.chart.find(wording("diagnosis") if asked.value == "tissue" else valued, asking.exams, False)
    )
    hits = [hit for hit in hits if all(word[:5] in hit.quote.lower() for word in _qualifiers(asking))]
    side = asking.question.place.side
    hits = [hit for hit in hits if not are_opposite(side, read_place(tag(hit.quote)).side)]
    if not hits or asked.kind == "setting" or asked.value == "drugs":
        return unknown("I found no sentence that gives it")
    hit = hits[0] if asked.value == "uptake" and asking.question.moment != "last" else hits[-1]
    return reply([quoted(hit)])


def _qualifiers(asking: Asking) -> list[str]:
    """A blood pressure does not answer for a pulmonary artery pressure."""
    return [
        t.text for t in asking.question.topics[1:] if t.value == asking.question.topics[0].value == "function"
    ]


def unfollowed(asking: Asking, organ: str) -> Answer:
    """The timeline leaves the organ out, so the latest sentence on it is all that can be given."""
    head = asking.question.terms.first("finding")
    found = mentions_elsewhere(asking.chart, asking.chart.exams, organ, head, ()) if head else ([], [])
    latest = sorted((*found[0], *found[1]), key=lambda citation: citation.date)[-1:]
    why = said(f"This timeline leaves out “{profiles()[organ].title}”, so it cannot say.")
    return reply([why, *map(quoted, latest)], "unknown")


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{4})(?:ing|ed|s)$", "", word)[:6]


def unheard_of(asking: Asking) -> Answer:
    """For a question in words that the lists lack: says so if no report has them either."""
    question = asking.question
    text = " ".join(asking.chart.texts.values()).lower()
    absent = [word for word in question.unknown_words if not re.search(rf"\b{re.escape(_stem(word))}", text)]
    is_clinical = question.says("patient") or question.concepts or question.tags.among("chest", "organ")
    if absent and (is_clinical or question.says("what-it-showed")):
        return unknown(f'none has the word "{max(absent, key=len)}"')
    return not_understood()
