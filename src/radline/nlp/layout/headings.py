"""Finds a report's headings, and the findings that stand under the wrong one."""

import re
from collections.abc import Iterator
from dataclasses import replace

from radline.nlp.text.sentences import OPEN_ENDED, Sentence, split_sentences
from radline.nlp.text.tags import WHERE, tag
from radline.nlp.words.lexicon import WORD, is_a, vocabulary
from radline.nlp.words.patterns import one_of, whole_words

ASIDE = re.compile(r"\([^()]*\)|[\d/.#:-]{2,}|\d")
"""The parts of a label that do not name it: brackets, dates and numbers."""

_FINDINGS, _BODY, _CLOSING = (one_of("sections", name) for name in ("findings", "body", "closing"))
_SHOUTED = "|".join(words.upper() for words in (_FINDINGS, _CLOSING))
BARE_HEADING = re.compile(rf"({_SHOUTED}) (?=[A-Z][a-z]|\d)")
"""In capitals and before a sentence, it needs no colon."""
_FINDINGS_HEADING = re.compile(
    rf"(?:^|\.\s)[\W_]{{0,8}}{_FINDINGS}[*_ ]{{0,4}}(?::|$)", re.IGNORECASE | re.MULTILINE
)
_BODY_HEADING = re.compile(rf"(?:{_FINDINGS}|{_BODY}):|{_FINDINGS} (?-i:(?=[A-Z][a-z]))", re.IGNORECASE)
_HEADING_END = re.compile(rf":(?!\d)|{BARE_HEADING.pattern}")
_CAPITALISED = re.compile(r"(?<=\s)[A-Z]")
_SEES, _RECALLS, _METHOD = (whole_words("observation", name) for name in ("sees", "recalls", "method"))
_ADDENDUM = re.compile(
    rf"(?:^|(?<=\. ))[^\w\n]{{0,80}}{one_of('addenda', 'heading')}"
    rf"(?:[^a-z\n:]{{0,80}}|[^a-z\n:]{{1,30}}{one_of('addenda', 'byline')}\b[^\n]{{0,80}}?)(?::|$)",
    re.IGNORECASE | re.MULTILINE,
)
_ORIGINAL = re.compile(
    rf"^[^\w\n]{{0,80}}{one_of('addenda', 'original')}[^a-z\n:]{{0,80}}(?::|$)", re.IGNORECASE | re.MULTILINE
)
_OF_THE_ORIGINAL = re.compile(
    rf"(?:^|(?<=\. ))[^\w\n]{{0,8}}(?:{_FINDINGS}|{_CLOSING})[* ]{{0,4}}(?::|$)", re.IGNORECASE | re.MULTILINE
)
_LONGEST_HEADING, _SHORTEST_SENTENCE = 40, 5
"""In characters, and in words."""


def heading_of(label: str) -> str | None:
    """Its key under `[section]` in words/headings.toml."""
    words = tuple(re.findall(WORD, ASIDE.sub(" ", label).lower()))
    if "addendum" in words[:3] and not any(is_a(word, "cross-reference") for word in words[:2]):
        words = ("addendum",)
    return dict(vocabulary("headings").meanings.get(words, ())).get("section")


def findings_start(text: str) -> int | None:
    """Where the findings' own heading is. All that comes before it is a preamble."""
    heading = _FINDINGS_HEADING.search(text)
    return heading and heading.start()


def run_on_findings_start(text: str) -> int | None:
    """The same for a report on one line, where only a heading can end a history."""
    parts = (part for sentence in split_sentences(text) for part in at_inline_headings(text, sentence))
    return next((part.start for part in parts if _BODY_HEADING.match(text, part.start, part.end)), None)


def addendum_spans(text: str) -> list[tuple[int, int]]:
    """Many systems print an addendum above its report, and some both above and below."""
    if "addendum" not in text.lower() or not (heading := _ADDENDUM.search(text)):
        return []
    original = _ORIGINAL.search(text, heading.end())
    if not (original or _OF_THE_ORIGINAL.search(text, 0, heading.start())):
        original = _OF_THE_ORIGINAL.search(text, heading.end())
    if original is None:
        return [(heading.start(), len(text))]
    later = _ADDENDUM.search(text, original.end())
    return [(heading.start(), original.start()), *([(later.start(), len(text))] if later else [])]


def at_inline_headings(text: str, sentence: Sentence) -> Iterator[Sentence]:
    """Cuts a report that lost its line breaks: "HISTORY: cough FINDINGS: no effusion"."""
    start, is_labelled = sentence.start, False
    for end in _HEADING_END.finditer(text, sentence.start, sentence.end):
        is_in_prose = is_labelled or len(text[start : end.start()].split()) > _SHORTEST_SENTENCE
        at = (
            end.start()
            if end[0] != ":"
            else _heading_before(text, start, end.start())
            if is_in_prose
            else None
        )
        if at is not None and (before := text[sentence.start : at].rstrip(" \t\n,;")):
            yield replace(sentence, end=sentence.start + len(before))
            sentence = Sentence(at, sentence.end)
        start, is_labelled = end.end(), True
    yield sentence


def _heading_before(text: str, start: int, colon: int) -> int | None:
    for word in _CAPITALISED.finditer(text, max(start, colon - _LONGEST_HEADING), colon):
        before, label = text[start : word.start()].strip(), text[word.start() : colon]
        if not before or OPEN_ENDED.search(before[-8:].rstrip(",")):
            continue
        if heading_of(label):
            return word.start()
        last = before.rsplit(None, 1)[-1]
        is_set_off = last.isalpha() and (last.islower() or label.isupper() != last.isupper())
        if (
            is_set_off
            and " " not in label
            and tag(label).among("organ", "chest")
            and not tag(last).among(*WHERE)
        ):
            return word.start()
    return None


def observes(text: str, sentence: Sentence, needs_a_verb: bool) -> bool:
    """Whether the sentence says what the exam shows, whatever heading it stands under."""
    span = sentence.start, sentence.end
    sees = _SEES.search(text, *span)
    if (needs_a_verb and not sees) or _RECALLS.search(text, *span):
        return False
    tags = tag(text, *span)
    tags = tags.up_to(tags.first("purpose", "symptom", "general"))
    if not tags.has("finding"):
        return bool(sees and tags.has("normal") and tags.among("organ", "chest"))
    is_placed = tags.among(*WHERE) or (tags.has("size") and tags.has("organ"))
    return bool(sees and is_placed) or (bool(sees or is_placed) and not _METHOD.search(text, *span))
