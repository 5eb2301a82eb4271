"""Reads a document that is no table: its text, the reports in it, and what their headers say."""

import re
from itertools import pairwise
from typing import NamedTuple

from radline.nlp.layout import header_fields as fields
from radline.nlp.layout.exams import modality
from radline.nlp.layout.header_fields import header_field
from radline.readers.attachments import attachment_text, pdf_text
from radline.readers.cleaning import as_written
from radline.readers.files import Source, decode

_PLAIN = (".txt", ".text")
MARKUP_SUFFIXES = (".html", ".htm", ".xhtml")
TEXT_SUFFIXES = (*_PLAIN, *MARKUP_SUFFIXES, ".pdf", ".docx", ".rtf", ".doc")

_FIELD = re.compile(
    r"[ *|]*(?:patient|pt|name|MRN?|med|hospital|NHS|DOB|birth|age|sex|gender|phone|exam|study|scan"
    r"|procedure|date|DOS|service|performed|acc|status"
    r"|report (?:date|status)|ordering|referring)[^:#\n]{0,24}[:#]",
    re.IGNORECASE,
)
_RULE = re.compile(r"\s*([-=_*#~])\1{2,}|\f")
_OF_ANOTHER_EXAM = re.compile(
    r"[\W_]*(?:comparisons?|priors?|previous|recommend|follow|addend)[\w -]{0,24}\W*$", re.IGNORECASE
)


class Written(NamedTuple):
    """One report of a file."""

    text: str
    line: int | None
    """Where it starts, if the file has several."""

    @property
    def number(self) -> str:
        """Some reports give it only at the foot of the page."""
        found = fields.RECORD_NUMBER.search(self.text)
        return found[1] if found else ""

    @property
    def national_number(self) -> str:
        return header_field(fields.NATIONAL_NUMBER, self.text).replace(" ", "")


def reports_in(source: Source) -> list[Written]:
    data = source.read()
    if source.suffix in _PLAIN:
        text = decode(data)
    elif source.suffix == ".pdf":
        text = pdf_text(data)
    else:
        text = attachment_text(data, "text/html" if source.suffix in MARKUP_SUFFIXES else "")
    lines = re.sub(r"\r\n?", "\n", as_written(text)).split("\n")
    starts = _starts(lines)
    if len(starts) == 1:
        return [Written("\n".join(lines), None)]
    return [Written("\n".join(lines[a:b]).strip(), a + 1) for a, b in pairwise([*starts, len(lines)])]


def _starts(lines: list[str]) -> list[int]:
    """A report starts at a header that differs from the last. Each page of one report repeats the same."""
    starts, end, has_body = [0], 0, False
    current = ["", "", "", ""]
    for first, last in _headers(lines):
        has_body = has_body or any(line.rstrip().endswith(".") or ":" in line for line in lines[end:first])
        header = "\n".join(lines[first:last])
        exam_date = header_field(fields.EXAM_DATE, header)
        stated = [
            exam_date or header_field(fields.ANY_DATE, header),
            *(header_field(p, header) for p in (fields.RECORD_NUMBER, fields.ACCESSION, fields.EXAM)),
        ]
        differs = [bool(old and new and old != new) for old, new in zip(current, stated, strict=True)]
        above = [n for n in range(max(end, first - 4), first) if lines[n].strip() or "\f" in lines[n]]
        rules = [n for n in above if _RULE.match(lines[n])]
        titles = [n for n in above[-1:] if _is_title(lines[n])]
        # A date alone may be a signature's.
        is_dated = exam_date or (stated[0] and (rules or titles or stated[3]))
        is_another = differs[1] or differs[2] or (is_dated and (differs[0] or differs[3]))
        is_cited = any(_OF_ANOTHER_EXAM.match(lines[n]) for n in above[-1:]) and not differs[1]
        if has_body and is_another and not is_cited:
            starts.append((rules or titles or [first])[-1])
            current, has_body = stated, False
        elif not is_cited:
            current = [old or new for old, new in zip(current, stated, strict=True)]
        end = last
    return starts


def _is_title(line: str) -> bool:
    return len(line) < 80 and not re.search(r"[.:]", line) and modality(line) != "other"


def _headers(lines: list[str]) -> list[tuple[int, int]]:
    """The first line of each run of labelled fields, and the line after its last."""
    runs: list[tuple[int, int]] = []
    is_open = False
    for n, line in enumerate(lines):
        if _FIELD.match(line.lstrip("\f")):
            first = runs.pop()[0] if is_open else n
            runs.append((first, n + 1))
            is_open = True
        elif line.strip():
            is_open = False
    return runs
