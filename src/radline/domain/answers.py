"""Statements about a history, each tied to the words that it rests on."""

import datetime
from typing import Literal

from radline.domain.images import ImageResult
from radline.domain.reports import Frozen

Verdict = Literal["yes", "no", "unknown", "not_understood"]


class Citation(Frozen):
    report_id: str
    date: datetime.date
    start: int
    end: int
    quote: str


class Statement(Frozen):
    text: str
    citations: tuple[Citation, ...] = ()


class Answer(Frozen):
    answer: str
    verdict: Verdict | None = None
    """None for an open question; `unknown` when the reports don't say."""
    citations: tuple[Citation, ...] = ()
    method: str = "builtin"
    note: str | None = None
    """Why the configured model did not give this answer, or how it and the built-in rules disagree."""
    draft: ImageResult | None = None
    """Set when the answer is an image model's, and so rests on no report."""
