"""Masks what identifies someone by its shape alone, whether or not their record holds it."""

import re

from radline.nlp.text.tags import tag
from radline.nlp.words.patterns import one_of

_WORD = r"(?:\[name\]|[A-ZÀ-ÖØ-Þ](?:\.|[^\W\d_]*(?:(?:-|['’](?!s\b))[^\W\d_]+)*(?!\w))(?!:))"
_NAME = rf"(?P<name>{_WORD}(?: (?:{one_of('header', 'particle')} )?{_WORD}){{0,3}})"
_AGE = r"\d{1,3}[ -]?(?i:y(?:ea)?rs?[ -]old|y\.?/?o\b)"
_TITLE = rf"\b{one_of('identifiers', 'title')}\.? "
_TITLED = re.compile(_TITLE + _NAME)
_MAY_BE_AN_ABBREVIATION = ("Mr ", "Ms ")
_INTRODUCED = (
    re.compile(rf"\b(?i:{one_of('identifiers', 'relative')})[,:]? (?!{_TITLE}){_NAME}"),
    re.compile(rf"\b(?!{_TITLE}){_NAME}(?=(?:,| (?i:is|was)) (?i:an? )?{_AGE}|, (?i:born|DOB|aged?)\b)"),
)
_NO_NAME = re.compile(rf"(?i:{one_of('identifiers', 'no-name')}|{one_of('identifiers', 'relative')})")
_NUMBER_LABEL = rf"(?i:\b{one_of('identifiers', 'number')}(?: ?{one_of('header', 'number')})?[ :#]{{1,3}})"
_PHONE = (
    r"\+\d(?:[ ().-]{0,2}\d){8,13}|0\d{2,4} \d{3,4} ?\d{3,4}"
    r"|(?:\+?1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
)
_STREET = rf"\d{{1,5}}[A-Za-z]? (?:{_WORD} ){{1,3}}{one_of('identifiers', 'street')}\b"
_TOWN = rf",(?: {_WORD},?){{1,3}} (?:\d{{5}}(?:-\d{{4}})?|[A-Z]{{1,2}}\d\w? \d[A-Z]{{2}})\b"
_SHAPES = (
    (re.compile(rf"({_NUMBER_LABEL})[A-Z]{{0,3}}\d(?:[ -]?\d|[A-Z]){{5,14}}"), r"\1[number]"),
    (re.compile(r"(?<![\w.-])\d{3}-\d\d-\d{4}(?![\w-])"), "[number]"),
    (re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[A-Za-z][\w-]+)+"), "[email]"),
    (re.compile(rf"(?<![\w.+-])(?:{_PHONE})(?!\w| [cm]m)"), "[phone]"),
    (re.compile(rf"(?<![\w./:-]){_STREET}(?:{_TOWN})?"), "[address]"),
)
_TOKEN = re.compile(r"\S+")


def without_numbers_and_addresses(text: str) -> str:
    for pattern, mask in _SHAPES:
        text = pattern.sub(mask, text)
    return text


def without_introduced_names(text: str) -> str:
    """Masks the names that follow a title or a relative, or come before an age."""
    text = _TITLED.sub(_without_the_titled, text)
    for pattern in _INTRODUCED:
        text = pattern.sub(_without_the_introduced, text)
    return text


def _without_the_titled(found: re.Match[str]) -> str:
    """In an export that capitalises each word, "Mr Cervical Spine" is an exam."""
    start, end = found.span("name")
    if found[0].startswith(_MAY_BE_AN_ABBREVIATION) and any(
        t.start == start for t in tag(found.string, start, end)
    ):
        return found[0]
    return f"{found.string[found.start() : start]}[name]"


def _without_the_introduced(found: re.Match[str]) -> str:
    """Capitals prove little: "Patient is a 72 year old" and "Mother: Breast Cancer" name nobody."""
    text, (start, end) = found.string, found.span("name")
    known = [one for one in tag(text, start, end) if one.kind != "bracket"]
    words = [
        word
        for word in _TOKEN.finditer(text, start, end)
        if not _NO_NAME.fullmatch(word[0])
        and not any(one.start < word.end() and word.start() < one.end for one in known)
    ]
    if not words:
        return found[0]
    return f"{text[found.start() : words[0].start()]}[name]{text[words[-1].end() : found.end()]}"
