"""Tells quoted guidelines and legends from what a report says of its patient."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from radline.nlp.text.quantities import INTERVAL
from radline.nlp.text.sentences import CATEGORY, Sentence
from radline.nlp.text.tags import Tags, tag
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.patterns import one_of, whole_words

_LIMIT, _RANGE, _OPEN_ENDED, _HINT = (
    one_of("guidelines", name) for name in ("limit", "range", "open-ended", "hint")
)
_SIZE_BAND = re.compile(rf"(?:[<>≤≥]=? ?|\b\d\d? ?(?:-|–|{_RANGE}) ?)\d\d? ?mm:")
_THRESHOLD = re.compile(
    rf"(?:[<>≤≥]=? ?|\b{_LIMIT} |\d ?(?:-|–|{_RANGE}) ?)[\d.]{{1,4}} ?[cm]m|[cm]m {_OPEN_ENDED}",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[cmCM][mM]\b")
_MAY_QUOTE = re.compile(rf"{_HINT}|mm:")
"""For text in lower case, in which it is several times as fast."""
_WAIVED, _TITLE, _RULE = (whole_words("guidelines", name) for name in ("waived", "title", "rule"))
_IN_GENERAL = whole_words("guidelines", "in-general")
_FEWEST_CATEGORIES, _LONGEST_ENTRY = 3, 4
"""Of a legend. An entry is counted in sentences."""


def sets_guideline_aside(text: str, sentence: Sentence) -> bool:
    """As in "Fleischner does not apply here; repeat the CT in 3 months", which is the reader's own advice."""
    waived = _WAIVED.search(text, sentence.start, sentence.end)
    return waived is not None and INTERVAL.search(text, waived.end(), sentence.end) is not None


def quoted(text: str, sentences: Sequence[Sentence]) -> set[int]:
    """The places in `sentences` of those that are not about this patient. Each starts with its label."""
    return {
        *_quotations(text, sentences),
        *_legends(text, sentences),
        *_rules(text, sentences),
        *_maxims(text, sentences),
    }


def _is_placed(tags: Tags) -> bool:
    return bool(tags.among("side", "level", "image"))


def _quotations(text: str, sentences: Sequence[Sentence]) -> Iterator[int]:
    """One that opens a line runs on for as long as its lines read as a guideline's."""
    quoting = False
    for at, sentence in enumerate(sentences) if _MAY_QUOTE.search(text.lower()) else ():
        if quoting and sentence.opens_line:
            quoting = _is_a_rule(text, sentence) or (
                not sentence.opens_paragraph and _goes_on(text, sentence)
            )
        if quoting or _MAY_QUOTE.search(text[sentence.start : sentence.end].lower()):
            is_quote = _quotes(text, sentence, quoting)
            quoting = is_quote and (quoting or sentence.opens_line)
            if is_quote:
                yield at


def _goes_on(text: str, sentence: Sentence) -> bool:
    span = sentence.start, sentence.end
    cues = (_RULE, _THRESHOLD, INTERVAL, CATEGORY, _MAY_QUOTE)
    return any(cue.search(text[slice(*span)].lower()) for cue in cues) or not tag(text, *span).among(
        "finding", "organ"
    )


def _quotes(text: str, sentence: Sentence, was_quoting: bool) -> bool:
    span = sentence.start, sentence.end
    tags = tag(text, *span)
    if _is_placed(tags):
        return False
    if _SIZE_BAND.match(text, *span):
        return True  # a line of a guideline's table
    advice = tag(text, *span, vocabulary("advice"))
    source = next(iter(advice.of("guideline", "source")), None)
    if was_quoting or source is None:
        return was_quoting and not (advice and advice[0].first == 0 and advice[0].is_a("imperative"))
    if sets_guideline_aside(text, sentence):
        return False
    if advice.has("guideline", "definition") or (len(tags.of("size")) > 1 and _THRESHOLD.search(text, *span)):
        return True
    if (
        not sentence.opens_line
        or source.first > 2
        or advice.has_a("advising")
        or _describes_a_lesion(text, sentence)
    ):
        return False
    return not source.is_a("grading-scheme") or _TITLE.search(text, *span) is not None


def _is_a_rule(text: str, sentence: Sentence) -> bool:
    """As in "Solid nodules over 8 mm: consider PET"."""
    span = sentence.start, sentence.end
    if not (limit := _UNIT.search(text, *span) and _THRESHOLD.search(text, *span)):
        return False
    tags = tag(text, *span)
    tags = tags.without(tags.within(*limit.span()).of("trend"))
    is_of_one = _is_placed(tags) or tags.has("trend") or tags[0].kind in ("article", "conjunction")
    return not is_of_one and bool(tag(text, *span, vocabulary("advice")).among("advice", "imaging", "biopsy"))


def _rules(text: str, sentences: Sequence[Sentence]) -> Iterator[int]:
    """Several limits in a row are a guideline, even if none names it."""
    for is_a_rule, places in groupby(range(len(sentences)), lambda at: _is_a_rule(text, sentences[at])):
        run = list(places) if is_a_rule else []
        if sum(len(_THRESHOLD.findall(text, sentences[at].start, sentences[at].end)) for at in run) > 1:
            yield from run


def _maxims(text: str, sentences: Sequence[Sentence]) -> Iterator[int]:
    """Such as "Any suspicious lump should be biopsied", which is said of patients in general."""
    for at, sentence in enumerate(sentences) if _IN_GENERAL.search(text) else ():
        span = sentence.start, sentence.end
        if not (found := _IN_GENERAL.search(text, *span)) or _is_placed(tag(text, *span)):
            continue
        is_its_subject = found.start() == sentence.start and found[0].lower() != "patients"
        if (is_its_subject or _THRESHOLD.search(text, *span)) and tag(text, *span, vocabulary("advice")).has(
            "advice"
        ):
            yield at


def _legends(text: str, sentences: Sequence[Sentence]) -> Iterator[int]:
    """A legend says what each category of a scheme means, one after another."""
    entries = [
        (at, found[0][:2].lower(), found[1].upper())
        for at, sentence in enumerate(sentences)
        if (found := CATEGORY.match(text, sentence.start, sentence.end))
        and not _describes_a_lesion(text, sentence)
    ]
    runs: list[dict[str, int]] = []
    last, its_scheme = 0, None
    for at, scheme, category in entries:
        if scheme != its_scheme or at - last > _LONGEST_ENTRY or _turns_back(runs[-1], category):
            runs.append({})
        runs[-1][category] = last = at
        its_scheme = scheme
    for run in runs:
        if len(run) >= _FEWEST_CATEGORIES:
            end = max(run.values()) + 1
            while end < len(sentences) and not sentences[end].opens_line:
                end += 1
            yield from (
                at for at in range(min(run.values()), end) if not _describes_a_lesion(text, sentences[at])
            )


def _turns_back(run: dict[str, int], category: str) -> bool:
    """The patient's own category may stand just above a legend, which starts again from its first."""
    return category in run or (len(run) == 1 and category[0] in "01" and category < min(run))


def _describes_a_lesion(text: str, sentence: Sentence) -> bool:
    tags = tag(text, sentence.start, sentence.end)
    is_measured = tags.has("size") and not _THRESHOLD.search(text, sentence.start, sentence.end)
    return _is_placed(tags) or is_measured or tags.has("segment")
