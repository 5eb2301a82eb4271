"""Has a model turn a question into a filter, and checks that every word of it is accounted for."""

import datetime
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

from langchain_core.messages import HumanMessage, SystemMessage

from radline.agents.prompting import fenced
from radline.domain.cohorts import Density, Filter, Trend
from radline.domain.errors import InputError
from radline.domain.findings import ShortName, Words
from radline.domain.reports import Frozen
from radline.domain.worklists import Status
from radline.models.llm import Llm
from radline.nlp.text.tags import Tag, tag
from radline.nlp.words.lexicon import expand, word_list
from radline.nlp.words.profiles import profiles
from radline.prompts import prompt

_MOST_CONDITIONS = 20
_MOST_UNLISTED = 2
"""The words that may state a value in a way that the lists lack, as "ballooned" does."""
_STRICT = {"over_mm": ("min_mm", 0.01), "under_mm": ("max_mm", -0.01)}
_LISTS = ("organ", "type", "density", "growth", "category", "diagnosis", "follow_up")
_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|[<>≤≥]")
_SPECIFIC = ("organ", "side", "level", "zone", "segment", "trait", "density", "finding")
"""The kinds of tag that narrow a question, so that no other condition may swallow one."""


class Condition(Frozen):
    words: Words
    field: Literal[
        "organ", "type", "side", "density", "min_mm", "max_mm", "over_mm", "under_mm", "growth", "category",
        "diagnosis", "follow_up", "since", "until", "mention", "include_gone",
    ]  # fmt: skip
    value: ShortName

    @property
    def kind(self) -> str:
        is_a_date = self.field in ("since", "until")
        return "size" if self.field.endswith("_mm") else "dates" if is_a_date else self.field


class Conditions(Frozen):
    conditions: tuple[Condition, ...] = ()
    cannot: tuple[Words, ...] = ()


class _Placed(NamedTuple):
    """A condition, and the positions of its words among the question's."""

    at: range
    condition: Condition


def to_filter(question: str, llm: Llm, today: datetime.date) -> Filter:
    """Only the question is sent. A part that the filter cannot express is an `InputError` that names it."""
    choices = {"densities": Density, "trends": Trend, "statuses": Status}
    listed = {name: ", ".join(get_args(values)) for name, values in choices.items()}
    messages = [
        SystemMessage(prompt("find").format(organs=", ".join(profiles()), **listed)),
        HumanMessage(f"Today is {today}.\n{fenced('question', question)}"),
    ]
    reply = llm.ask(messages, Conditions, most_items=_MOST_CONDITIONS)
    if parts := left_out(question, reply):
        named = ", ".join(f"“{part}”" for part in parts)
        raise InputError(f"The filter cannot express {named}, so nothing was searched. Ask without it.")
    if not reply.conditions:
        raise InputError("The question sets no condition, such as an organ, a type or a size.")
    return _as_filter(reply.conditions)


def _as_filter(conditions: Sequence[Condition]) -> Filter:
    values: dict[str, list[object]] = {}
    for one in conditions:
        field, margin = _STRICT.get(one.field, (one.field, 0))
        value = round(float(one.value) + margin, 2) if one.kind == "size" else one.value
        values.setdefault(field, []).append(value)
    for field, own in values.items():
        if field not in _LISTS and len(set(own)) > 1:
            raise InputError(f"The filter takes one {field}, so nothing was searched. Ask for each in turn.")
    return Filter.of(**{field: own if field in _LISTS else own[0] for field, own in values.items()})


def left_out(question: str, reply: Conditions) -> list[str]:
    """The stretches of the question that no condition rightly stands for, whatever the model says."""
    words = list(_WORD.finditer(question))
    spelled, tags = [word[0].lower() for word in words], tag(question)
    placed = sorted(_placed(spelled, reply.conditions), key=lambda one: one.at.start)
    covered: set[int] = set()
    for at, condition in placed:
        meanings = {n: [t for t in tags if t.start <= words[n].start() < t.end] for n in at}
        covered.update(_accounted_for(condition, {n: spelled[n] for n in at}, meanings))
    for before, after in pairwise(placed):
        if before.condition.field == after.condition.field and before.condition.field in _LISTS:
            covered.update(n for n in range(before.at.stop, after.at.start) if spelled[n] == "or")
    # In "overdue for follow-up", the status says all that the other words do.
    is_of_advice = any(one.condition.field == "follow_up" for one in placed)
    harmless = _listed("filler") | (_listed("follow_up") if is_of_advice else frozenset())
    loose = {n for n, word in enumerate(spelled) if n not in covered and word not in harmless}
    loose.update(_second_findings(placed, spelled))
    for part in reply.cannot:
        loose.update(next(_occurrences(spelled, part), ()))
    runs = [[n for n in sorted(loose) if n - step not in loose] for step in (1, -1)]
    parts = [question[words[first].start() : words[last].end()] for first, last in zip(*runs, strict=True)]
    return parts or [" ".join(part.split()) for part in reply.cannot if part.strip()]


def _occurrences(spelled: list[str], quote: str) -> Iterator[range]:
    own = [word.lower() for word in _WORD.findall(quote)]
    starts = (at for at in range(len(spelled)) if own and spelled[at : at + len(own)] == own)
    return (range(at, at + len(own)) for at in starts)


def _placed(spelled: list[str], conditions: Sequence[Condition]) -> Iterator[_Placed]:
    for one in conditions:
        if not (found := list(_occurrences(spelled, one.words))):
            raise InputError(
                f"The model added a condition on {one.field} that the question lacks; reword it."
            )
        yield from (_Placed(at, one) for at in found)


def _second_findings(placed: list[_Placed], spelled: list[str]) -> Iterator[int]:
    """Two values of a field mean either, so "a nodule and an effusion" is beyond the filter."""
    for field in _LISTS:
        own = [one for one in placed if one.condition.field == field]
        if len({one.condition.value for one in own}) > 1 and len({one.at for one in own}) > 1:
            between = spelled[own[0].at.start : own[-1].at.stop]
            if "or" not in between or "and" in between:
                yield from range(own[0].at.stop, own[-1].at.stop)


def _accounted_for(condition: Condition, words: dict[int, str], tags: dict[int, list[Tag]]) -> set[int]:
    """The words that a condition really expresses: of the quote "right upper lobe", only the side."""
    if condition.kind == "size" and not _has_the_size(condition):
        return set()
    beside = _listed(condition.kind) | _listed(f"{condition.kind} {condition.value}")
    value = _WORD.findall(condition.value.lower())
    is_numeric = condition.kind in ("size", "dates", "category")
    known = {
        at
        for at, word in words.items()
        if word in beside
        or word.removesuffix("s") in (own.removesuffix("s") for own in value)
        or (is_numeric and not word.isalpha())
        or any(_means(one, condition) for one in tags[at])
    }
    others = {at: word for at, word in words.items() if at not in known and word not in _listed("filler")}
    is_plain = not any(
        word in _listed("denials") or any(one.kind in _SPECIFIC for one in tags[at])
        for at, word in others.items()
    )
    return set(words) if not known and is_plain and len(others) <= _MOST_UNLISTED else known


def _means(found: Tag, condition: Condition) -> bool:
    kind = "finding" if condition.field == "type" else condition.field
    is_a_part = kind == "organ" and found.text in _parts(found.value)
    return (found.kind, found.value.lower()) == (kind, condition.value.lower()) and not is_a_part


def _has_the_size(condition: Condition) -> bool:
    """Words with no digits, such as "subcentimetre", are left to the model."""
    try:
        mm = float(condition.value)
    except ValueError:
        return False
    stated = [float(word) for word in _WORD.findall(condition.words) if word[0].isdigit()]
    units = re.findall(r"(?<![a-z])(cm|centim|mm|millim)", condition.words.lower())
    scales = {10 if unit.startswith("c") else 1 for unit in units} or {1, 10}
    return not stated or any(round(number * scale, 2) == mm for number in stated for scale in scales)


@cache
def _parts(organ: str) -> frozenset[str]:
    """The words that are narrower than the organ, as "thyroid" is than the neck."""
    entry = word_list("organs").get(organ, {})
    parts = (words for name, words in entry.get("parts", {}).items() if name != entry.get("noun"))
    return frozenset(name for words in parts for pattern in words for name in expand(pattern))


@cache
def _listed(name: str) -> frozenset[str]:
    lists = word_list("words", __package__)
    return frozenset((lists.get(name) or lists["beside"].get(name, "")).split())
