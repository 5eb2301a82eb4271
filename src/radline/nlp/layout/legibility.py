"""Tells a report that can be read from one in another language, a placeholder or a missed exam.

The engine would find nothing in those, and that would pass for a normal exam.
"""

import re
from functools import partial

from radline.nlp.layout.sections import read_passages
from radline.nlp.text.tags import tag
from radline.nlp.words.patterns import entries, one_of, word_set

_JUDGED_CHARACTERS = 1500
_LONGEST_PLACEHOLDER = 600
_WORD = re.compile(r"[^\W\d_]+")
_ENGLISH, _FOREIGN = word_set("language", "english"), word_set("language", "foreign")
_LATIN = re.compile(f".*{one_of('language', 'latin-ending')}")

_placeholder, _not_done = partial(one_of, "placeholder"), partial(one_of, "not-done")
_NOTHING = re.compile(
    rf"[\W\d_]*+{_placeholder('nothing')}?[\W_]*"
    rf"|\S*(?:://\S+|\.{_placeholder('file-ending')})|[A-Za-z\d+/=]{{60,}}",
    re.IGNORECASE,
)
_REPORT_IS_ELSEWHERE = re.compile(_placeholder("is-elsewhere"), re.IGNORECASE)
_GIVES_A_RESULT = re.compile(rf"\b{_placeholder('gives-a-result')}\b", re.IGNORECASE)
_DEFERS = re.compile(rf"\b{_placeholder('defers')}\b", re.IGNORECASE)
_CLERICAL = word_set("placeholder", "clerical")
_FIELD = re.compile(
    rf"^[\W_]*{_placeholder('field')}\b[^:\n]{{0,20}}:[^:\n.]*\.?$", re.IGNORECASE | re.MULTILINE
)
_HEADING = re.compile(rf"\b{_placeholder('heading')}\s*:", re.IGNORECASE)

_LONGEST_NOTICE = 2000
_NOT_DONE = re.compile(rf"\b{_not_done('notice')}")
_NOT_DONE_HINTS = entries("not-done", "hints")
_REBOOKING = re.compile(_not_done("rebooking"))
_OBSERVES = re.compile(rf"\b{_not_done('observes')}\b")


def was_not_done(text: str, is_marked_missed: bool = False) -> bool:
    """Whether it, or its status, says that the exam did not take place, and it observes nothing."""
    if len(text) > _LONGEST_NOTICE:
        return False
    lower = text.lower()
    if not (is_marked_missed or (any(map(lower.__contains__, _NOT_DONE_HINTS)) and _NOT_DONE.search(lower))):
        return False
    if _OBSERVES.search(lower.partition("findings:")[2].partition("impression")[0]):  # spares the parsing
        return False
    own = (passage for passage in read_passages(text) if passage.section not in ("context", "footer"))
    return not any(_observes(text[passage.start : passage.sentence.end]) for passage in own)


def _observes(sentence: str) -> bool:
    """A notice may name a finding as the reason for the exam: "Did not attend for nodule follow-up"."""
    lower = sentence.lower()
    is_clerical = _NOT_DONE.search(lower) or _REBOOKING.search(lower)
    tags = tag(sentence)
    return bool(
        _OBSERVES.search(lower) or tags.has("size") or (tags.among("finding", "organ") and not is_clerical)
    )


def why_illegible(text: str) -> str:
    """The reason that the text cannot be read as a report, or nothing if it can."""
    if _is_placeholder(text):
        return "it holds a placeholder, not a report"
    return "the report is not in English" if _is_foreign(text) else ""


def _is_placeholder(text: str) -> bool:
    if len(text) > _LONGEST_PLACEHOLDER:
        return False
    if _NOTHING.fullmatch(text.strip()):
        return True
    body = _HEADING.sub(" ", _FIELD.sub("", text))
    words = _WORD.findall(body.lower())
    if not words:  # a template that nobody filled in
        return bool(_HEADING.search(text))
    if len(words) < 25 and _REPORT_IS_ELSEWHERE.search(body) and not _GIVES_A_RESULT.search(body):
        return not tag(body).among("finding", "size", "side")
    return _CLERICAL.issuperset(words) and bool(_DEFERS.search(body))


def _is_foreign(text: str) -> bool:
    """It takes evidence of another language. Terse English has few of the common words, too."""
    opening = text[:_JUDGED_CHARACTERS]
    if opening.isascii():  # most reports, for which a rough split is several times as fast
        rough = opening.lower().split()
        if sum(map(_ENGLISH.__contains__, rough)) * 6 > len(rough):
            return False
    words = _WORD.findall(opening.lower())
    english = sum(map(_ENGLISH.__contains__, words))
    if english * 6 > len(words):
        return False
    foreign = len(_FOREIGN.intersection(words)) + sum(len(w) > 1 and min(w) > "\x7f" for w in words)
    if english:
        return foreign > 2 * english
    return foreign >= min(2, len(words) / 4) > 0 or _is_unlisted_language(opening, words)


def _is_unlisted_language(text: str, words: list[str]) -> bool:
    long_words = [word for word in words if len(word) > 3]
    if len(long_words) < 6 or sum(bool(_LATIN.fullmatch(word)) for word in long_words) * 3 > len(long_words):
        return False
    if tag(text).among("finding", "organ", "chest"):
        return False
    import chardet

    return chardet.detect(text.encode(errors="replace"))["language"] not in ("en", None)
