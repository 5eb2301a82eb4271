"""Statements about a history, each tied to the words that it rests on."""

from collections.abc import Iterable
from itertools import groupby
from typing import Literal

from radline.domain.images import ImageResult
from radline.domain.reports import Citation as Citation
from radline.domain.reports import Frozen

Verdict = Literal["yes", "no", "unknown", "not_understood"]


class Statement(Frozen):
    text: str
    citations: tuple[Citation, ...] = ()
    paragraph: int = 0
    """Neighbours that share this number make one paragraph."""


def paragraphs(statements: Iterable[Statement]) -> list[list[Statement]]:
    return [list(own) for _, own in groupby(statements, key=lambda statement: statement.paragraph)]


def as_text(statements: Iterable[Statement]) -> str:
    """With a blank line between paragraphs."""
    return "\n\n".join(" ".join(one.text for one in own) for own in paragraphs(statements))


class Answer(Frozen):
    answer: str
    verdict: Verdict | None = None
    """None for an open question; `unknown` when the reports don't say."""
    citations: tuple[Citation, ...] = ()
    method: str = "builtin"
    note: str | None = None
    """Why the configured model did not give this answer, or how it and the built-in rules disagree."""
    draft: ImageResult | None = None
    """Set when the answer is an image model's, and so rests on no report. Its comparison has citations."""
