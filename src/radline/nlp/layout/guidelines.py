"""Tells quoted guideline text from what a report says of its patient."""

import re

from radline.nlp.text.quantities import INTERVAL
from radline.nlp.text.sentences import Sentence
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import vocabulary

_SIZE_BAND = re.compile(r"(?:[<>≤≥]=? ?|\b\d\d? ?(?:-|–|to) ?)\d\d? ?mm:")
MAY_QUOTE = re.compile(
    rf"fleisch|rads|guideline|categor|\bbts\b|society|\bacr\b|nccn|{_SIZE_BAND.pattern}", re.IGNORECASE
)
_WAIVED = re.compile(r"\bnot appl(?:y|icable)\b", re.IGNORECASE)


def sets_guideline_aside(text: str, sentence: Sentence) -> bool:
    """As in "Fleischner does not apply here; repeat the CT in 3 months", which is the reader's own advice."""
    waived = _WAIVED.search(text, sentence.start, sentence.end)
    return waived is not None and INTERVAL.search(text, waived.end(), sentence.end) is not None


def quotes_guideline(text: str, sentence: Sentence, was_quoting: bool) -> bool:
    tags = tag(text, sentence.start, sentence.end)
    if tags.among("side", "level", "image"):
        return False
    if _SIZE_BAND.match(text, sentence.start, sentence.end):
        return True  # a line of a guideline's table
    advice = tag(text, sentence.start, sentence.end, vocabulary("advice"))
    source = next(iter(advice.of("guideline", "source")), None)
    if was_quoting or source is None:
        return was_quoting and not (advice and advice[0].first == 0 and advice[0].is_a("imperative"))
    if sets_guideline_aside(text, sentence):
        return False
    if advice.has("guideline", "definition") or len(tags.of("size")) > 1:
        return True
    is_title = sentence.opens_line and source.first <= 2 and not source.is_a("grading-scheme")
    return is_title and not advice.has_a("advising")
