"""What a question comes to: a subject, what is asked of it, and when."""

import datetime
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from radline.domain.findings import Place
from radline.history.questions.periods import Period
from radline.nlp.organs import NEIGHBOURS, Around
from radline.nlp.phrases import is_outside_the_lung, phrase_organ
from radline.nlp.places import read_place
from radline.nlp.syntax.heads import with_heads
from radline.nlp.text.tags import Tag, Tags, tag, untagged_words
from radline.nlp.words.lexicon import concepts

Form = Literal["yes/no", "amount", "date", "place", "count", "which", "open"]
NAMING = ("finding", "organ", "side", "level", "zone", "unit", "segment", "density", "chest")
"""The kinds of tag that say what or where a finding is."""
OF_ADVICE = ("result", "done", "overdue", "pending", "needed", "advice")
"""What can be asked of advice. The first that a question has is its own."""
MEASURES = frozenset({"solid-part", "volume"})
"""The picks that say what to measure, and not which finding."""
UNNAMED = ""
"""What is left over of a question that leans on a finding which was not identified."""
_JOINING = ("in", "segment")


@dataclass(frozen=True)
class Subject:
    """The words that say which finding is meant, such as "left renal mass"."""

    text: str = ""
    picks: frozenset[str] = frozenset()
    """What singles it out: a name under [pick] in words.toml, or the change that it showed."""
    stand_in: str | None = None
    """A name under [stand-in], for "it" or "the left one"."""
    article: str | None = None
    epithets: tuple[str, ...] = ()
    size_mm: float | None = None
    seen_in: Period | None = None
    """As in "the nodule of May 2020"."""
    row_ids: tuple[str, ...] = ()
    """The rows that the conversation, or a name that a person gave, has settled on."""
    near_ids: tuple[str, ...] = ()
    near_organ: str | None = None
    """The rows and the organ just spoken of, which are the likelier."""
    not_ids: tuple[str, ...] = ()
    """The rows that "the other one" is not."""

    def __bool__(self) -> bool:
        return bool(self.text or self.row_ids)

    def without(self, words: Collection[str]) -> "Subject":
        return replace(self, text=" ".join(word for word in self.text.split() if word not in words))

    @cached_property
    def tags(self) -> Tags:
        tags = tag(self.text)
        if not tags.has("finding") or tags.has("organ") or is_outside_the_lung(tags):
            tags = with_heads(self.text, 0, len(self.text), tags, Around("abdomen"))
        return Tags(t for t in tags if t.kind in NAMING)

    @cached_property
    def heads(self) -> Tags:
        """The kinds of finding that it names."""
        return self.tags.of("finding")

    @cached_property
    def head(self) -> Tag | None:
        """The thrombus in "tumor thrombus", and the fungus ball in "fungus ball in the cavity"."""
        opening = self.heads.within(0, len(self.text.partition(" in ")[0]))
        own = [t for t in opening if t.value in ("device", "lymph node")] or opening
        return own[-1] if own else self.heads.first("finding")

    @cached_property
    def sites(self) -> list[Tag]:
        """The organs and structures that it names, apart from its heads."""
        starts = {head.start for head in self.heads}
        return list({t.start: t for t in self.tags.of("organ") if t.start not in starts}.values())

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Those that name no kind and no place. Only the reports can explain them."""
        found = untagged_words(self.text, 0, len(self.text), self.tags)
        numbers = [
            n
            for n in re.finditer(r"\d+", self.text)
            if not any(t.start <= n.start() < t.end for t in self.tags)
        ]
        return (
            *(word.text for word in found if word.text not in _JOINING),
            *(number[0] for number in numbers),
        )

    @cached_property
    def traits(self) -> Tags:
        """Such as "perifissural"."""
        return Tags(t for t in tag(self.text).of("trait") if not self.heads.within(t.start, t.end))

    @cached_property
    def organ(self) -> str | None:
        return phrase_organ(self.tags)

    @cached_property
    def place(self) -> Place:
        return read_place(self.tags)

    @property
    def is_elsewhere(self) -> bool:
        """It names an organ or a region other than the lung."""
        return self.organ != "lung" and bool(self.organ or any(t.value not in NEIGHBOURS for t in self.sites))

    @property
    def is_of_the_lung(self) -> bool:
        """As "a nodule" and "an effusion" are, when no organ is named."""
        concept = concepts().get(self.head.value) if self.head else None
        is_usually = concept is not None and concept.organ in ("usually", "pleural")
        is_usually = is_usually and self.text not in ("collection", "collections")  # as often the abdomen's
        return self.organ == "lung" or (is_usually and not self.is_elsewhere)

    @property
    def is_definite(self) -> bool:
        return self.article == "the" or bool(self.row_ids) or self.stand_in in ("it", "one", "whole")


@dataclass(frozen=True)
class Time:
    """One phrase that tells when, such as "on the May 2020 CT" or "before surgery"."""

    relation: str = "at"
    """at, from, or a name under [relation] in words.toml."""
    period: Period | None = None
    moment: str | None = None
    exam: str | None = None
    """A modality, or "any"."""
    events: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    """What else it has, which only the reports can date: "the trauma CT", "after FOLFOX"."""
    step: float | None = None
    """The days from one of the `anchors`, as in "a week later". Negative for "the year before"."""
    anchors: tuple[datetime.date, ...] = ()


@dataclass(frozen=True)
class Query:
    text: str
    form: Form | None = None
    """None only in a fragment that leans on the question before."""
    ask: str | None = None
    """What is asked of the subject: a name under [ask] in words.toml. None asks whether it is there."""
    subject: Subject = field(default_factory=Subject)
    rival: Subject | None = None
    """The second subject of a comparison."""
    alternative: Subject | None = None
    """The second subject of "any fibrosis or honeycombing?"."""
    quality: Subject | None = None
    """What the subject may be or have, as in "is the nodule cavitary?"."""
    comparator: str | None = None
    size_mm: float | None = None
    factor: float | None = None
    times: tuple[Time, ...] = ()
    moment: str | None = None
    tense: str | None = None
    months: float | None = None
    """The interval of the advice that is meant."""
    topics: tuple[str, ...] = ()
    """The question's words for things that imaging does not show, such as drugs or blood tests."""
    treatment: str | None = None
    """A name under [event] in topics.toml, where that is all its subject."""
    score: str | None = None
    """The scheme whose category is asked for, such as LI-RADS."""
    guideline: str | None = None
    """A name under [guideline] in words.toml, when the question is what that gives."""
    response: str | None = None
    """The RECIST category that it asks after."""
    signs: frozenset[str] = frozenset()
    """Names under [sign], [verb] and [follow-up] in words.toml, and those that parsing.py adds. With "not",
    the verdict is still that of the positive question."""
    left_over: tuple[str, ...] = ()

    @property
    def is_now(self) -> bool:
        return self.moment in ("last", "still")
