"""Reads a question: what is asked, of which finding, and about which exams."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from radline.domain.findings import Place
from radline.history.questions.intents import cue, fitting, read_intent, read_moment
from radline.history.questions.periods import DATE, Period, read_periods
from radline.nlp.layout.exams import Modality, modality
from radline.nlp.organs import Around
from radline.nlp.phrases import concept_in, is_outside_the_lung, phrase_organ
from radline.nlp.places import read_place
from radline.nlp.syntax.heads import with_heads
from radline.nlp.text.tags import Tag, Tags, tag
from radline.nlp.words.lexicon import vocabulary, word_list


@dataclass(frozen=True)
class Question:
    text: str
    intent: str | None
    concepts: tuple[str, ...]
    place: Place
    tags: Tags
    organ: str | None
    """The one that it names or implies."""
    is_elsewhere: bool
    """It names an organ or a region other than the lung."""
    subject: str
    """Its words without the `circumstance`."""
    terms: Tags
    """The findings and organs in its `subject`."""
    moment: str | None
    """peak, nadir, last, first or ever."""
    period: Period | None
    """The exams asked about."""
    origin: Period | None
    """When the finding was seen, as in "is the nodule of May 2020 still there?"."""
    modality: Modality | None
    topics: Tags
    """What it asks about besides findings, such as a blood test."""
    unknown_words: tuple[str, ...]
    """Its words that no list has, outside its `circumstance`."""
    circumstance: str
    """The part that only tells when or where, such as " after the biopsy"."""

    def says(self, name: str) -> bool:
        """Whether it has a phrase of that list in cues.toml."""
        return cue(name).search(self.text) is not None

    def first_of(self, table: str) -> str | None:
        """The first list in that table of cues.toml of which it has a phrase."""
        return next(fitting(table, self.text), None)

    @property
    def has_subject(self) -> bool:
        return bool(self.concepts or self.is_elsewhere)

    @property
    def is_open(self) -> bool:
        """It does not take yes or no for an answer."""
        first = cue("follows-on").sub("", cue("second-question").sub("", self.text))
        return bool(cue("open").search(cue("circumstance").sub("", first)))

    @property
    def is_about_one_time(self) -> bool:
        return self.period is not None and (self.period.end - self.period.start).days <= 366


def read_question(words: str, days: Sequence[datetime.date], previous: Question | None = None) -> Question:
    """`days` are the dates of the patient's exams."""
    aliases = word_list("synonyms", __package__)["aliases"]
    text = cue("pneumothorax").sub("pneumothorax", " ".join(words.lower().replace("’", "'").split()))
    text = re.sub(r"(?<![\w'-])[a-z]+\b(?![-/'])", lambda word: aliases.get(word[0], word[0]), text)
    text = cue("clot").sub("pulmonary embolism", text) if not tag(text).has("organ") else text
    text = cue("spread").sub("metastasis", text)
    core = cue("circumstance").sub("", cue("no-place").sub("", text))
    tags, own = tag(cue("no-place").sub("", text)), tag(core)
    intent, own = read_intent(text), _with_signs(core, own)
    unknown_words = _unknown_words(core, own)
    is_bare = not (unknown_words or is_outside_the_lung(own))
    findings = own.of("finding") or (tags.of("finding") if is_bare else Tags())
    named = own if own.among("finding", "organ") or not is_bare else _with_signs(text, tags)
    organ = phrase_organ(named) if named is own or findings else None
    period, origin = _periods(text, days, intent)
    kind = modality(cue("view").sub("", text))
    question = Question(
        text=text,
        intent=intent,
        concepts=tuple(dict.fromkeys(concept_in(organ or "lung", t) for t in findings)),
        place=read_place(own) if read_place(own).sites else read_place(tags),
        tags=tags,
        organ=organ,
        is_elsewhere=organ not in (None, "lung") or is_outside_the_lung(own),
        subject=core,
        terms=Tags([*findings, *own.of("organ")]),
        moment=read_moment(text),
        period=period,
        origin=origin,
        modality=None if kind == "other" or origin else kind,
        topics=_topics(text, core, bool(findings), intent),
        unknown_words=unknown_words,
        circumstance="".join(found[0] for found in cue("circumstance").finditer(text)),
    )
    return _in_context(question, previous) if previous and not question.topics else question


def _with_signs(text: str, tags: Tags) -> Tags:
    """Adds words such as "collection", which name a finding outside the lung, but not those that ask."""
    if tags.has("finding") and not tags.has("organ") and not is_outside_the_lung(tags):
        return tags
    added = with_heads(text, 0, len(text), tags, Around("abdomen")).without(tags)
    is_named = tags.has("finding") or added.has("finding", "lymph node", "device")
    asks = {t for t in added if read_intent(t.text) or read_intent(f"how {t.text}") == "size"}
    is_the_finding = not is_named and bool(cue("enlarged").search(text))
    signs = [t for t in added if t not in asks or (t.value == "enlargement" and is_the_finding)]
    return Tags(sorted([*tags, *signs], key=lambda t: t.start))


def _unknown_words(core: str, tags: Tags) -> tuple[str, ...]:
    known = [*tags, *tag(core, words=vocabulary("questions", package=__package__)).of("plain")]
    spans = [(t.start, t.end) for t in known] + [found.span() for found in DATE.finditer(core)]
    return tuple(
        word[0]
        for word in re.finditer(r"\w*[a-z]\w+", core)
        if not any(start < word.end() and word.start() < end for start, end in spans)
        and not (read_intent(word[0]) or read_moment(word[0]) or modality(word[0]) != "other")
    )


def _topics(text: str, core: str, names_a_finding: bool, intent: str | None) -> Tags:
    asks_of_a_course = intent not in (None, "count", "when")
    found = tag(core if asks_of_a_course else text, words=vocabulary("questions", package=__package__))
    sought = word_list("synonyms", __package__)["sought"]
    found += [Tag("topic", topic, sought[topic], 0, 0, 0, 0) for topic in fitting("topic", text)]
    is_about_a_finding = names_a_finding or asks_of_a_course
    return found.of("topic") or (Tags() if is_about_a_finding else found.of("setting"))


def _periods(
    text: str, days: Sequence[datetime.date], intent: str | None
) -> tuple[Period | None, Period | None]:
    named = list(read_periods(text, days))
    if not named:
        return None, None
    relation, first = named[0]
    whole = Period(min(period.start for _, period in named), max(period.end for _, period in named))
    if len(named) > 1 and not cue("joins-dates").search(text):
        return named[-1][1], first
    if len(named) > 1:
        return whole, None
    is_dated_exam = cue("before-an-exams-date").search(text[: next(DATE.finditer(text)).start()])
    is_an_aside = cue("aside-on-now").search(text[next(DATE.finditer(text)).end() :])
    looks_on = intent in ("resolved", "recurred") or cue("looks-on").search(text)
    if relation == "from" or (relation is None and looks_on and (is_an_aside or not is_dated_exam)):
        return (first, None) if intent in ("advice", "plan") else (None, first)
    if relation in ("before", "until"):
        end = first.start - datetime.timedelta(1) if relation == "before" else first.end
        return Period(datetime.date.min, end), None
    return Period(first.start, datetime.date.max) if relation else first, None


def _in_context(question: Question, previous: Question) -> Question:
    """A bare "and the left one?" keeps the last question; "has it grown?" keeps its subject."""
    follows = question.says("follows-on")
    if follows and not question.intent:
        moment = question.moment or (None if question.period else previous.moment)
        question = replace(question, intent=previous.intent, moment=moment)
    needs_a_subject = question.intent in ("size", "doubling") and not question.place.sites
    if question.concepts or not (follows or needs_a_subject or question.says("refers-back")):
        return question
    if question.is_elsewhere or question.organ:  # "and in the liver?"
        terms = Tags([*previous.terms.of("finding"), *question.terms])
        return replace(question, concepts=previous.concepts, terms=terms) if follows else question
    is_placed = bool(question.place.sites)
    return replace(
        question,
        concepts=previous.concepts,
        place=question.place if is_placed else previous.place,
        tags=question.tags if is_placed else previous.tags,
        organ=previous.organ,
        is_elsewhere=previous.is_elsewhere,
        subject=previous.subject,
        terms=previous.terms,
    )
