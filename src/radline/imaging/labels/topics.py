"""Turns an X-ray report into questions and answers."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby

from radline.domain.images import Pair
from radline.imaging.labels.comparisons import without_comparison
from radline.imaging.labels.sentences import LabelledSentence, label_sentences, wording
from radline.nlp.text.tags import Tags, tag
from radline.nlp.words.kinship import family
from radline.nlp.words.lexicon import word_list
from radline.nlp.words.schema import Kind

GENERAL = "the chest overall"
_OPENING = "What is seen regarding"
_MOST_TOPICS = 3
_GIVES_AWAY: tuple[Kind, ...] = ("side", "level", "size", "degree", "negation", "count")


def topics_of(words: str) -> list[str]:
    """In a fixed order, and the same whether a finding is asserted or denied."""
    tags = tag(words)
    named = _finding_topics(tags) or {_topics()["organs"].get(t.value) for t in tags.among("organ", "chest")}
    if any(t.value == "device" for t in tags.of("organ")) and not tags.has("finding"):
        return ["support devices"]  # the organs only say where it ends
    found = [topic for topic in word_list("topics", __package__) if topic in named][:_MOST_TOPICS]
    return found or (["the technique"] if wording("view").search(words) else [])


def question_on(topics: Sequence[str]) -> str:
    *others, last = topics or [GENERAL]
    listed = f"{', '.join(others)} and {last}" if others else last
    return f"{_OPENING} {listed}?"


def is_made_by_rule(question: str) -> bool:
    return question.startswith(_OPENING)


def body_sentences(report: str) -> list[LabelledSentence]:
    """The findings, without comparisons. An impression repeats them, so it counts only when alone."""
    sentences = label_sentences(without_comparison(report), "chexpert")
    return [sentence for sentence in sentences if sentence.section == "findings"] or sentences


def report_pairs(report: str) -> list[Pair]:
    """A sentence with no topic of its own, such as "It is calcified", goes on with the one before."""
    asked: list[tuple[str, str]] = []
    for sentence in body_sentences(report):
        topics = topics_of(sentence.text)
        goes_on = asked and not topics and sentence.tags.has("pronoun")
        asked.append((asked[-1][0] if goes_on else question_on(topics), sentence.text))
    return join_neighbours(asked)


def join_neighbours(asked: Iterable[tuple[str, str]]) -> list[Pair]:
    return [
        Pair(question=question, answer=" ".join(answer for _, answer in group))
        for question, group in groupby(asked, key=lambda pair: pair[0])
    ]


def gives_answer_away(question: str) -> bool:
    """A question may name its topic, but no side, level, size, degree or denial."""
    return bool(tag(question).among(*_GIVES_AWAY))


def _finding_topics(tags: Tags) -> set[str | None]:
    return {
        _topics()["concepts"].get(t.value) or _topics()["families"].get(family(t.value))
        for t in tags.of("finding")
    } - {None}


@cache
def _topics() -> dict[str, dict[str, str]]:
    return {
        kind: {
            name: topic
            for topic, entry in word_list("topics", __package__).items()
            for name in entry.get(kind, ())
        }
        for kind in ("concepts", "families", "organs")
    }
