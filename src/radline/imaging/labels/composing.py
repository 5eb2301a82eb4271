"""Writes a report from labels, for X-rays that come without one. It invents no side, size or degree."""

from collections.abc import Collection, Sequence
from functools import cache
from random import Random

from radline.domain.images import Pair
from radline.imaging.labels.sentences import NO_FINDING, wording
from radline.imaging.labels.topics import join_neighbours, question_on, topics_of
from radline.nlp.words.lexicon import word_list

_ROUTINE = ("the heart", "consolidation", "pleural effusion", "pneumothorax")
_CHANCE_OF_DENIAL = {True: 0.7, False: 0.08}
"""Radiologists deny a few findings as a routine, and the rest only now and then."""


@cache
def spoken(label: str) -> str:
    """A class's name as a report would put it."""
    name = " ".join(label.replace("_", " ").lower().split())
    return str(word_list("wording", __package__)["spoken"].get(name, name))


@cache
def question_for(label: str) -> str:
    return question_on(topics_of(spoken(label)) or [spoken(label)])


def compose(labels: Collection[str], classes: Sequence[str], random: Random) -> list[Pair]:
    """Every label asserted and some other classes denied, in random words and order."""
    classes = [name for name in classes if name != NO_FINDING]
    said = [(question_for(name), _sentence(name, True, random)) for name in classes if name in labels]
    asked = {question for question, _ in said}
    absent = [name for name in classes if name not in labels and question_for(name) not in asked]
    denied = [name for name in absent if random.random() < _CHANCE_OF_DENIAL[_is_routine(name)]]
    if not said and not denied:
        denied = absent[:1]
    said += [(question_for(name), _sentence(name, False, random)) for name in denied]
    random.shuffle(said)
    return join_neighbours(said)


def _is_routine(label: str) -> bool:
    return question_for(label) in (question_on([topic]) for topic in _ROUTINE)


def _sentence(label: str, is_present: bool, random: Random) -> str:
    name = spoken(label)
    article = "a " if is_present and wording("countable").search(name) else ""
    forms: list[str] = word_list("wording", __package__)["present" if is_present else "absent"]
    sentence = random.choice(forms).format(article + name)
    return sentence[0].upper() + sentence[1:]
