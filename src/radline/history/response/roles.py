"""Which lesions the radiologist names as targets, in their own sentence or in the heading of their list."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from radline.domain.reports import Span
from radline.history.response.rules import is_asserted, words
from radline.nlp.text.sentences import split_sentences

Role = Literal["target", "index", "non-target"]
"""An index lesion stands for its organ, and so does not rule out targets elsewhere."""
_HEADING = re.compile(r"(?:[^.:;\n]|(?<=\d)\.(?=\d)){0,60}(?::[ \t*]*|(?=\r?\n))")
_LIST_ENDS = re.compile(
    r"\n\s*\n(?!\s*(?:[-*•]|\d+[.)]))|\n[A-Z][A-Za-z ]{3,20}:\s*\n|\n(?i:impression|conclusion)"
)
_LINE_END = re.compile(r"\r?\n|$")


def role_of(text: str, span: Span) -> Role | None:
    """Target or non-target, by the last such label before the span's end, if it covers the span."""
    before = [scope for scope in _scopes(text) if scope[0] < span.end]
    return before[-1][2] if before and span.start < before[-1][1] else None


@lru_cache(maxsize=128)
def _scopes(text: str) -> list[tuple[int, int, Role]]:
    return list(_find_scopes(text))


def _find_scopes(text: str) -> Iterator[tuple[int, int, Role]]:
    for sentence in split_sentences(text) if words("role").search(text) else ():
        for found in words("role").finditer(text, sentence.start, sentence.end):
            if is_asserted(found, sentence.start, sentence.end):
                role: Role = "non-target" if found["other"] else "index" if found["index"] else "target"
                # In "A and B are the targets", the word comes last.
                is_last = words("named-last").search(
                    text, max(sentence.start, found.start() - 24), found.start()
                )
                yield (
                    sentence.start if is_last else found.start(),
                    max(sentence.end, _list_end(found, role)),
                    role,
                )


def _list_end(found: re.Match[str], role: Role) -> int:
    """A heading on its own line reaches down its list. Targets that follow a colon may fill the line."""
    text = found.string
    heading = _HEADING.match(text, found.end())
    if not heading or (re.search(r"\d\s?[cm]m", heading[0]) or text[heading.end() - 1] == "."):
        return 0
    line_end = _LINE_END.search(text, heading.end())
    assert line_end
    if line_end.start() > heading.end():
        return line_end.start() if role == "target" else 0
    first_item = len(text) - len(text[line_end.end() :].lstrip())
    ending = _LIST_ENDS.search(text, first_item)
    return ending.start() if ending else len(text)
