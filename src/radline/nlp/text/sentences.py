"""Cuts a report into sentences, across hard-wrapped lines and through lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from radline.nlp.text.dictation import Piece, is_dictation, statements
from radline.nlp.words.patterns import one_of

MAX_SENTENCE = 1000
"""Longer runs are cut, which keeps the work per sentence, and so per report, bounded."""

_BULLET = re.compile(r"""(?:[-–*•·>"]|\(?(?:\#?\d{1,2}|[a-hA-H])[.)](?!\d|[a-z]\.)|\#\d{1,2}:?)\s{0,8}""")
_NUMBER = re.compile(r"\d{1,2}\.")
_TIGHT_ITEM = re.compile(r"(?:[A-Za-z ]{1,20}:\s{0,3}(?=1\.[A-Za-z]))?(\d{1,2})\.\w")
_LABEL = re.compile(r"[A-Z][A-Za-z /&,-]{1,50}(?:\s\#?\d{1,2})?(?:\s?\([^()\n]{1,30}\))?:(?!\d)")
_STOP = re.compile(
    r"""(?=[.!?]|\s["•(2-9])(?:"""  # this look ahead spares most characters the rest
    r"""[.!](?=["')”]?(?:\s|$))|(?<=[a-z)]{2})\.(?=[A-Z])|(?<=\w)\?(?=\s+[A-Z"•])(?!\s(?i:no|none|yes)[.\s]*(?:\.|$))"""
    r"""|\s["•](?=\s?[A-Z\d])"""
    r"|(?<=[A-Za-z)]{2})\.(?=\d\d?[.)])|\s(?=\(?[2-9]\)\s?[A-Za-z\d]))"
)
_INSIDE_A_SIZE = re.compile(
    rf"[mc]m\.[^\S\n]{{1,2}}(?:{one_of('sentences', 'inside-a-size')}(?![a-z])|[-–]\s?[\d.]{{1,4}}\s?[mc]m)"
)
_ABBREVIATION = re.compile(rf"\b{one_of('sentences', 'abbreviation')}$", re.IGNORECASE)
_AFTER_A_SIDE = re.compile(
    rf"{one_of('sentences', 'side')}\.\s+{one_of('sentences', 'opener')}\b", re.IGNORECASE
)
_CIRCA = re.compile(rf"\b(?i:{one_of('sentences', 'circa')})\.(?!\s+[A-Z])")
"""Before a capital it is a cancer, and ends its sentence."""
OPEN_ENDED = re.compile(rf"(?:,|\b{one_of('sentences', 'open-ended')})$", re.IGNORECASE)
_ANSWERS_A_LABEL = re.compile(rf":\s*{one_of('sentences', 'answer')}$", re.IGNORECASE)
CATEGORY = re.compile(
    rf"{one_of('guidelines', 'scheme')}[ -]{{0,2}}(\d[ABCX]?|(?-i:[IV]{{1,3}}F?|M|TIV|NC))\b", re.IGNORECASE
)
"""As in "BI-RADS 3", which may open a line of a legend."""
_TABLE_ROW = re.compile(r"[^\s.:](?: {3}|\t|\s?\||\s?\.{4})")
_OPENS_A_LIST = re.compile(r"(?:^|[:.])\s{0,8}\(?1\)")
_NUMBERED_ROW = re.compile(r"\d{1,2} +[A-Z][a-z]")
_ENDS_MEASURED = re.compile(r"\d\s?[mc]m(?:[^()\n]{0,16}[)\]]|\s\([^()\n]{1,16}\))?$")
_OPENS_A_LINE = re.compile(r"[A-Z][a-z]{2}")
_SIZED = re.compile(r"\s*[\d.]{1,4}\s?[mc]m\s")
_TARGET_ROW = re.compile(r"\s*(?:N?TL?|Target )\d\d?\b")
_NARROWEST_WRAP, _WIDEST_WRAP = 36, 120


@dataclass(slots=True)
class Sentence:
    start: int
    end: int
    opens_line: bool = False
    opens_paragraph: bool = False
    is_item: bool = False
    is_guessed: bool = False
    """No punctuation says where it starts and ends."""


def split_sentences(text: str) -> Iterator[Sentence]:
    next_number = None
    for line in _unwrapped_lines(text):
        is_first = True
        for start, end, is_heading, is_guessed in _pieces(text, line):
            piece = text[start:end]
            start += len(piece) - len(piece.lstrip())
            bullet = _BULLET.match(text, start, min(end + 1, len(text)))
            if not bullet and next_number and text.startswith(next_number, start):
                bullet = _NUMBER.match(text, start)  # after "1.No embolism", "2.5 mm" is 5 mm
            if tight := _TIGHT_ITEM.match(text, start, end):
                next_number = f"{int(tight[1]) + 1}." if bullet or tight.start(1) > start else next_number
            elif bullet:
                next_number = None
            start = bullet.end() if bullet else start
            end = start + len(text[start:end].rstrip(' \t\r\n."'))
            if start < end:
                is_item = bool(bullet) or (is_first and line.is_item)
                opens_paragraph = is_first and line.opens_paragraph
                yield Sentence(start, end, is_first or is_heading, opens_paragraph, is_item, is_guessed)
                is_first = False


def _pieces(text: str, line: Sentence) -> Iterator[tuple[int, int, bool, bool]]:
    """The start and the end of each, whether it is a spoken heading, and whether it is guessed."""
    for start, end in _cut(text, line.start, line.end):
        is_spoken = (start, end) == (line.start, line.end) and is_dictation(text[start:end])
        for piece in statements(text, start, end) if is_spoken else [Piece(start, end)]:
            for part in _bounded(text, piece.start, piece.end):
                yield *part, piece.is_heading, is_spoken


def _unwrapped_lines(text: str) -> list[Sentence]:
    """Lines as their writer meant them: a break that only wraps the text is no break."""
    rows = list(re.finditer(r"^[^\S\n]*+(\S[^\n]*)", text, re.MULTILINE))
    width = max((len(row[0].rstrip()) for row in rows), default=0)
    lines: list[Sentence] = []
    for above, row in zip([None, *rows], rows, strict=False):
        after_blank = above is None or row.start() - above.end() > 1
        if above and not after_blank and _wraps(above[0].rstrip(), row[1], width):
            lines[-1].end = row.end()
        else:
            is_item = _BULLET.match(row[1]) is not None
            lines.append(Sentence(row.start(1), row.end(), True, after_blank, is_item))
    return lines


def _wraps(above: str, below: str, width: int) -> bool:
    if _TABLE_ROW.search(above) or _TABLE_ROW.search(below):
        return False
    if _TARGET_ROW.match(above) and _TARGET_ROW.match(below):
        return False
    if len(above) < _NARROWEST_WRAP and len(below) > _WIDEST_WRAP and below[0].isupper():
        return False  # nothing wrapped this text, though a line may end as "FLU A" does
    if OPEN_ENDED.search(above[-8:]) and not _LABEL.match(below) and below[0] not in "-*•":
        return not _ANSWERS_A_LABEL.search(above[-8:])
    if _BULLET.match(below) or _LABEL.match(below) or above.endswith(":"):
        return False
    if above.endswith(".") or _NUMBERED_ROW.match(below) or (below[0].isupper() and CATEGORY.match(below)):
        return False
    if _ENDS_MEASURED.search(above) and (
        _OPENS_A_LINE.match(below) or (_SIZED.match(above) and _SIZED.match(below))
    ):
        return False
    if below[0].islower() or below[0] == "(" or (below[0].isdigit() and len(above) >= _NARROWEST_WRAP):
        return True
    # In capitals only the line's length tells: the next word would not have fitted.
    room = min(width, 72) * 0.85 - len(above)
    starts_sentence = below[:1].isupper() and below[1:2].islower() and width > 100
    return len(above) >= _NARROWEST_WRAP and len(below.split()[0]) >= room and not starts_sentence


def _cut(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    opening = start
    for stop in _STOP.finditer(text, start, end):
        if stop[0].isspace() and not _is_in_a_list(
            text[max(opening, stop.start() - MAX_SENTENCE) : stop.start()]
        ):
            continue
        if _INSIDE_A_SIZE.match(text, at := max(start, stop.start() - 2)) or _CIRCA.match(text, at):
            continue
        short = stop[0] == "." and _ABBREVIATION.search(text[max(start, stop.start() - 8) : stop.start()])
        if short and not _AFTER_A_SIDE.match(text, stop.start() - len(short[0]), end):
            continue
        yield start, stop.start() + (stop[0] == "?")
        start = stop.end()
    yield start, end


def _is_in_a_list(before: str) -> bool:
    """Whether a "2)" after this text numbers an item, and does not close a bracket."""
    return _OPENS_A_LIST.search(before) is not None and before.rfind("(") < before.rfind(")")


def _bounded(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > MAX_SENTENCE:
        window = start + MAX_SENTENCE // 2, start + MAX_SENTENCE
        breaks = (text.rfind(mark, *window) for mark in (";", ",", " "))
        cut = next((at + 1 for at in breaks if at > 0), window[1])
        yield start, cut
        start = cut
    yield start, end
