"""Masks what identifies someone by its shape alone, whether or not their record holds it."""

import re
from collections.abc import Callable
from functools import partial

from radline.nlp.text.tags import tag
from radline.nlp.words.patterns import one_of

_words = partial(one_of, "identifiers")
_CAPITAL = "[" + "".join(filter(str.isupper, map(chr, range(0x530)))) + "]"
"""Latin, Greek and Cyrillic."""
_REST = r"(?:\.|[^\W\d_]*(?:(?:-|['’](?![sS]\b))[^\W\d_]+)*(?!\w))(?!:)"
_WORD = rf"(?:\[name\]|{_CAPITAL}{_REST})"
_PARTICLES = rf"(?:{one_of('header', 'particle')} ){{0,2}}"
_NAME = rf"(?P<name>{_PARTICLES}{_WORD}(?: {_PARTICLES}{_WORD}){{0,3}})"
_VERB = rf"(?i:['’]s\b| {_words('verb')}\b)"
_FULL_NAME = rf"(?P<name>{_WORD},?(?: {_PARTICLES}{_WORD}){{1,3}})"
_AGE = r"\d{1,3}[ -]?(?i:y(?:ea)?rs?[ -]old|y\.?/?o\b)"
_TITLE = rf"\b{_words('title')}(?:\.? {{1,3}}|\.|\n)"
_TITLED = re.compile(_TITLE + _NAME)
_MAY_BE_AN_ABBREVIATION = ("Mr ", "Ms ", "Master ")
_SUBJECT = rf"(?P<name>[^\W\d_]{_REST}(?: [^\W\d_]{_REST}){{0,2}}?)(?={_VERB})"
_LABELLED = re.compile(rf"\b(?i:{_words('name-label')})(?: ?[,:=–-])? (?!{_TITLE}){_FULL_NAME}")
_INTRODUCED = (
    re.compile(rf"\b(?i:{_words('relative')})[,:]? (?!{_TITLE}){_NAME}"),
    re.compile(
        rf"\b(?!{_TITLE}){_NAME}(?=(?:,| (?i:is|was)) (?i:an? )?{_AGE}|, (?i:born|aged?)\b|,? \(?DOB\b)"
    ),
)
_MAY_BE_INTRODUCED = (
    # A title in capitals or in lower case is as often an abbreviation, and case no longer shows a name's end.
    re.compile(rf"\b(?i:{_words('title')})\.? {_SUBJECT}"),
    re.compile(rf"\b(?i:{_words('lead-in')}),? (?=[^a-z]{{4}})(?!{_TITLE}){_SUBJECT}"),
    re.compile(
        rf"\b(?i:{_words('lead-in')})(?: ?[,=–-])? (?!{_TITLE}|[^a-z]{{4}}){_FULL_NAME}(?!,? {_CAPITAL})"
    ),
    re.compile(rf"\b(?i:re:|patient [=–-]) (?!{_TITLE}){_FULL_NAME}"),
    re.compile(rf"\b(?!{_TITLE}){_FULL_NAME}(?=,? \(?(?:MRN\b|\d\d ?[MF]\b))"),
)
_NO_NAME = re.compile(rf"(?i:{_words('no-name')}|{_words('relative')})")
_NUMBER_LABEL = rf"(?i:\b{_words('number')}(?: ?{one_of('header', 'number')})?[ :#]{{1,3}})"
_PHONE = (
    r"\+\d(?:[ ().-]{0,2}\d){8,13}|0\d{2,4} \d{3,4} ?\d{3,4}"
    r"|(?:\+?1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
)
_STREET = rf"\d{{1,5}}[A-Za-z]? (?:{_WORD} ){{1,3}}{_words('street')}\b"
_TOWN = rf",(?: {_WORD},?){{1,3}} (?:\d{{5}}(?:-\d{{4}})?|[A-Z]{{1,2}}\d\w? \d[A-Z]{{2}})\b"
_SHAPES = (
    (re.compile(rf"({_NUMBER_LABEL})[A-Z]{{0,3}}\d(?:[ -]?\d|[A-Z]){{5,14}}"), r"\1[number]"),
    (re.compile(r"(?<![\w.-])\d{3}-\d\d-\d{4}(?![\w-])"), "[number]"),
    (re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[A-Za-z][\w-]+)+"), "[email]"),
    (re.compile(rf"(?<![\w.+-])(?:{_PHONE})(?!\w| [cm]m)"), "[phone]"),
    (re.compile(rf"(?<![\w./:-]){_STREET}(?:{_TOWN})?"), "[address]"),
)
_TOKEN = re.compile(r"[^\s,]+")
_A_VERB = re.compile(_VERB)
_Span = tuple[int, int] | None


def without_numbers_and_addresses(text: str) -> str:
    for pattern, mask in _SHAPES:
        text = pattern.sub(mask, text)
    return text


def without_introduced_names(text: str) -> tuple[str, list[str]]:
    """Those beside a title, a label, a relative or an age. Also gives those that the first two mark."""
    names: list[str] = []

    def mask(span_of: Callable[[re.Match[str]], _Span], found: re.Match[str]) -> str:
        if not (span := span_of(found)):
            return found[0]
        names.append(found.string[slice(*span)].replace("[name]", ""))
        return f"{found.string[found.start() : span[0]]}[name]{found.string[span[1] : found.end()]}"

    text = _LABELLED.sub(partial(mask, _unknown), _TITLED.sub(partial(mask, _titled), text))
    for pattern in _MAY_BE_INTRODUCED:
        text = pattern.sub(partial(mask, _if_all_unknown), text)
    marked = [*names]
    for pattern in _INTRODUCED:
        text = pattern.sub(partial(mask, _unknown), text)
    return text, marked


def unknown_words(text: str, start: int = 0, end: int | None = None) -> list[re.Match[str]]:
    """Capitals prove little: "Patient is a 72 year old" and "Mother: Breast Cancer" name nobody."""
    end = len(text) if end is None else end
    known = [one for one in tag(text, start, end) if one.kind not in ("bracket", "conjunction")]
    return [
        word
        for word in _TOKEN.finditer(text, start, end)
        if not _NO_NAME.fullmatch(word[0])
        and not any(one.start < word.end() and word.start() < one.end for one in known)
    ]


def _titled(found: re.Match[str]) -> _Span:
    """In an export that capitalises each word, "Mr Cervical Spine" is an exam."""
    start, end = found.span("name")
    may_be_an_exam = found[0].startswith(_MAY_BE_AN_ABBREVIATION) and not _A_VERB.match(found.string, end)
    if may_be_an_exam and any(t.start == start for t in tag(found.string, start, end)):
        return None
    return start, end


def _unknown(found: re.Match[str]) -> _Span:
    words = unknown_words(found.string, *found.span("name"))
    return (words[0].start(), words[-1].end()) if words else None


def _if_all_unknown(found: re.Match[str]) -> _Span:
    words = unknown_words(found.string, *found.span("name"))
    return found.span("name") if len(words) == len(_TOKEN.findall(found["name"])) else None
