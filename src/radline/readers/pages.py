"""Mends a sentence that a page break cut in two, with a footer and a banner between its halves."""

import re
from collections.abc import Iterable
from itertools import takewhile

from radline.nlp.layout import header_fields as fields
from radline.nlp.text.tags import tag

_MARGIN_LINES = 12
_PAGE_NUMBER = re.compile(
    r"\bpage:? ?\d+(?: ?(?:of|/) ?\d+|\W*$)|^\W*(?:\d+ ?(?:of|/) ?\d+|- ?\d+ ?-)\W*$"
    r"|^\W*(?:report )?continued(?: (?:on|from) \w+ page| overleaf)?\W*$",
    re.IGNORECASE,
)
_OPENS_A_FIELD = re.compile(r"[^:.\d]{1,30}:")
_LABELS = (
    *(fields.RECORD_NUMBER, fields.NATIONAL_NUMBER, fields.NAME),
    *(fields.ACCESSION, fields.EXAM_DATE, fields.ANY_DATE, fields.EXAM),
)
_LONGEST_RUN = 30_000
"""Characters. Each break costs a search of the pages that were run together before it."""


def join_pages(pages: Iterable[str], page_break: str) -> str:
    """Every other break stays as it is, since another report may start there."""
    parts: list[str] = []
    last = ""
    for page in pages:
        if parts and len(parts[-1]) < _LONGEST_RUN and (mended := _mended(parts[-1], last, page)):
            parts[-1] = mended
        else:
            parts.append(page)
        last = page
    return page_break.join(parts)


def _mended(text: str, last_page: str, page: str) -> str:
    """`text`, which ends with `last_page`, run on into `page`; or nothing, if no sentence runs on."""
    before, after = text.splitlines(), page.splitlines()
    before = before[: len(before) - _furniture(reversed(before), page)]
    after = after[_furniture(after, last_page) :]
    if not (before and after) or before[-1].rstrip().endswith((".", "]")) or _OPENS_A_FIELD.match(after[0]):
        return ""
    mended = "\n".join([*before, *after])
    banner = "\n".join(page.splitlines()[:_MARGIN_LINES])
    is_one_report = _stated(banner) <= _stated(text)
    return mended if is_one_report and _stated(last_page) <= _stated(mended) else ""


def _furniture(lines: Iterable[str], other_page: str) -> int:
    """How many of the first lines number the page, or stand in the other page's margins too."""
    others = list(filter(None, map(_plain, other_page.splitlines())))
    margins = {"", *others[:_MARGIN_LINES], *others[-_MARGIN_LINES:]}

    def is_furniture(line: str) -> bool:
        is_marginal = _plain(line) in margins or _PAGE_NUMBER.search(line)
        return bool(is_marginal) and not tag(line).among("finding", "size")

    return len(list(takewhile(is_furniture, lines)))


def _plain(line: str) -> str:
    return " ".join(_PAGE_NUMBER.sub("", line).split())


def _stated(text: str) -> set[str]:
    """The values of the header fields that identify a report's patient and exam."""
    return {_plain(found[1]) for label in _LABELS for found in label.finditer(text)}
