"""The questions that a model was trained on, and how a user's question maps to them."""

import re
from collections.abc import Sequence

from radline.domain.reports import Frozen
from radline.imaging.labels.composing import spoken
from radline.imaging.labels.sentences import NO_FINDING
from radline.imaging.labels.topics import question_on, topics_of
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import word_list

CLASS_TEMPLATES = ("Any {}?", "Is there {}?", "Does it show {}?")
"""Training draws from all of them. Probabilities always come from the first."""

_FILLER = frozenset(word_list("wording", "radline.imaging.labels")["filler"])


def class_question(name: str, template: str = CLASS_TEMPLATES[0]) -> str:
    return template.format(spoken(name))


def tidy(question: str) -> str:
    """So that case, spacing and a forgotten question mark make no difference."""
    return " ".join(question.split()).rstrip("?. ").capitalize() + "?"


def content_words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower())) - _FILLER


def class_asked(question: str, classes: Sequence[str]) -> str | None:
    """The class whose presence is all that the question asks. "Is it on the left?" asks more."""
    asked = _gist(re.sub(r"yes(?:/| or )no", "", question, flags=re.IGNORECASE))
    return next((n for n in classes if n != NO_FINDING and asked in (_gist(n), _gist(spoken(n)))), None)


def _gist(text: str) -> set[str]:
    """Its words, with each finding under one name whatever the wording."""
    findings = tag(text).of("finding")
    rest = content_words(text) - {word for finding in findings for word in content_words(finding.text)}
    return {finding.value for finding in findings} | rest - {"lung", "lungs", "pulmonary"}


class Repertoire(Frozen):
    """What a model can be asked. A small decoder answers anything fluently, so others must not reach it."""

    questions: frozenset[str]
    """The training questions that were made by rule."""
    words: frozenset[str]
    """The content words of the training questions that people or an LLM wrote."""

    def nearest(self, question: str) -> list[str]:
        """The question itself, or else the ones on its topics that the model knows."""
        question, words = tidy(question), content_words(question)
        terms = {w for t in tag(question).among("finding", "organ") for w in content_words(t.text)}
        if question in self.questions or (terms <= self.words and 2 * len(words & self.words) > len(words)):
            return [question]
        on_topics = (question_on([topic]) for topic in topics_of(question))
        return [known for known in on_topics if known in self.questions]
