"""Signs in a report's own text that it is not what its source says: whole, standing, and of one exam.

Whatever format or fault brought it, the report is read and the doubt is named.
"""

import re
from collections.abc import Iterator
from datetime import date

from radline.domain.documents import Document
from radline.nlp.layout import header_fields as fields
from radline.nlp.layout.exams import modalities, named_regions
from radline.nlp.text.tags import tag
from radline.readers.attachments import unread_parts
from radline.readers.dates import parse_date
from radline.readers.pieces import has_a_broken_size

_SIGNED_WITHIN_DAYS = 14
"""Some exports date a report by its signing."""
_DATE = re.compile(
    r"\b(?:\d{1,4}(?P<mark>[/.-])\w{1,3}(?P=mark)\d{2,4}|(?:\d\d? [a-z]{3,9}|[a-z]{3,9} \d\d?),? \d{4})\b",
    re.IGNORECASE,
)
_DATED_TITLE = re.compile(
    rf"(?![^\n]*(?:compar|prior|previous|since|history|indication|from|follow))[^\n:.\d]{{2,60}}"
    rf"(?P<date>{_DATE.pattern})[^\w\n]*\n"
)
_OF_AN_EARLIER_EXAM = re.compile(
    rf"(?:second (?:opinion|read)|over-?read|interpretation of (?:the |an )?outside)[^\n.]{{0,60}}?"
    rf"(?P<date>{_DATE.pattern})"
)
_UNFILLED = re.compile(r"impression:\s*(?:\*\*\*|\[[ .]*\])\s*$")
_FINDINGS = re.compile(r"findings?\s*[:\n]")
_IMPRESSION = re.compile(r"(?:impress[il1][o0]n|c[o0]nc[l1]us[il1][o0]n|opinion)s?\s*[:\n]")
"""Also as a scanner misreads it."""
_OF_NO_EXAM = re.compile(
    r"compar|\bsince|signed|dictat|transcri|verif|approv|author|report(?:ed| date)|print|dob|birth|born"
    r"|discuss|communicat|notif|\bdue\b|\bby\b|history|indication|recommend"
)
_OF_AN_EXAM = re.compile(r"\b(?:date|dos|exam\w*|study|report)\b")
_COMPARISON = re.compile(r"comparisons?\s*:[^\n:]{0,80}")
_RETRACTS = re.compile(
    r"(?:wrong|incorrect|another|different) (?:patient|chart|mrn)\b"
    r"|(?:entered|filed|dictated|signed|created|issued|sent|attached) in error"
    r"|disregard (?:this|the (?:above|\w+ )?report)"
    r"|(?:report|result) (?:is |was |has been )?(?:now )?(?:retracted|withdrawn|void|cancell?ed|deleted)"
    r"|^\W*(?:retracted|withdrawn|void(?:ed)?|cancell?ed|deleted)(?: report)?\W*$",
    re.MULTILINE,
)
_RETRACTION_HINTS = (
    *("wrong", "incorrect", "another pat", "different pat", "in error", "disregard"),
    *("retracted", "withdrawn", "void", "cancel", "deleted"),
)
"""Most reports have none, and looking for these is much quicker than the pattern."""
_CANCELLED_TITLE = re.compile(r"cancel|in error|voided|wrong patient", re.IGNORECASE)
_MARKED_AS_CUT = re.compile(
    r"(?:\w ?(?:\.\.\.|…)|\[\.\.\.\]|[\[(<]\W*(?:text )?(?:truncated|more|continued|cont'?d)[^\n]{0,30}"
    r"|truncated\W*|(?:read|show|see) more\W*|\bcontinued on (?:the )?next page\W*)\Z"
)
_DANGLING = re.compile(
    r"\b(?:the|an|of|and|(?:with|is)(?: a)?|are|in|for|to|(?:in|measur(?:es|ing)) [\d.]+|measur\w*)\Z"
)
_UNFINISHED = re.compile(r"\.\s+[A-Z][^.:\n]* [a-z\d]+\Z|\nIMP[A-Z]*:?\Z")
_COMMON_RESULT = re.compile(
    r"findings|nodule|lung|normal|clear|unremarkable|negative|stable|change|no acute"
    r"|\b(?:nad|wnl|nil)\b|intact|satisfactory|position|recommend|rads"
)
_HEADER_FIELD = re.compile(
    r"^\W*(?:exam|study|procedure|indication|history|reason|clinical)\b.*", re.MULTILINE
)
_REDACTED_SIZE = re.compile(
    r"(?:\*\*\]|[\[<](?:redacted|removed|number|date|phi)[\]>]|___|xxx|\*\*\*|█)(?: ?x ?[\d.]+)*[ -]?[cm]m\b"
)
_REDACTION_HINTS = ("]", ">", "___", "xxx", "***", "█")
_PAGE = re.compile(r"page:? ?(\d{1,3}) ?(?:of|/) ?(\d{1,3})\b")
_LAST_FAX_PAGE = re.compile(r"\bpg?\.? ?0*(\d{1,3}) ?(?:of|/) ?0*\1\b")
_OPENING = _ENDING = 150


def why_no_exam(document: Document) -> str:
    """Why it may not be a standing report of the exam that it is filed as."""
    if document.held or document.status in ("cancelled", "superseded"):
        return ""
    lower = document.text.lower()
    if _holds_several(lower):
        return "its text seems to hold the reports of several exams or patients"
    if reason := _other_exam(document, lower):
        return reason
    may_retract = any(map(lower.__contains__, _RETRACTION_HINTS))
    if (may_retract and _RETRACTS.search(lower)) or _CANCELLED_TITLE.search(document.exam):
        return "its text says that a report was withdrawn or is someone else's"
    if document.status != "addendum" and _says_nothing(lower):
        return "nothing in its text reads as a finding or as a normal result"
    return ""


def gaps(document: Document) -> Iterator[str]:
    """Why some of it may be missing."""
    if unread := unread_parts(document.text):
        yield unread
    if document.held or document.status in ("cancelled", "superseded"):
        return
    lower = document.text.lower()
    if any(map(lower.__contains__, _REDACTION_HINTS)) and _REDACTED_SIZE.search(lower):
        yield "a size in its text is redacted or left blank"
    if has_a_broken_size(lower):
        yield "a line break seems to fall inside a size or an interval"
    if _breaks_off(document.text, lower) or _lacks_pages(lower):
        yield "its text seems cut short"


def date_in_title(text: str) -> str:
    """As written, where the first line is like "CT ABDOMEN 4 March 2025"."""
    title = _DATED_TITLE.match(text[:_OPENING].lower())
    return title["date"] if title and modalities(title[0]) else ""


def _holds_several(lower: str) -> bool:
    """After one report's impression come another's date or record number, and then its findings."""
    may_be_numbered = lower.count("mrn") > 1 or lower.count("impression") > 1
    if not may_be_numbered and lower.count("findings") < 2:
        return False
    numbers = {one.lstrip("0") for one in fields.RECORD_NUMBER.findall(lower)} if may_be_numbered else set()
    if len({len(number) for number in numbers}) < len(numbers):
        return True
    first = _IMPRESSION.search(lower)
    again = first and (_FINDINGS.search(lower, first.end()) or _IMPRESSION.search(lower, first.end()))
    if not (first and again) or "addend" in lower[: again.start()]:
        return False
    lines = re.split(r"\n|\. ", lower[first.end() : again.start()])[1:]
    own = _COMPARISON.sub("", lower[: first.start()])
    return any(
        found[0] not in own for line in filter(_may_head_a_report, lines) for found in _DATE.finditer(line)
    )


def _may_head_a_report(line: str) -> bool:
    names_an_exam = modalities(line) or _OF_AN_EXAM.search(line) or _DATE.fullmatch(line.strip(" -=*:[]"))
    return bool(names_an_exam) and not _OF_NO_EXAM.search(line)


def _other_exam(document: Document, lower: str) -> str:
    """How the report's header contradicts the date or title that it came with."""
    end = _FINDINGS.search(lower) or _IMPRESSION.search(lower)
    header = document.text[: min(end.start() if end else 300, fields.HEADER_CHARACTERS)]
    if document.status == "addendum" or "addend" in lower[: len(header)]:
        return ""
    top = lower[: min(_OPENING, len(header))]
    is_reread = "second" in top or "over" in top or "outside" in top
    opening = _DATED_TITLE.match(top) or (_OF_AN_EARLIER_EXAM.search(top) if is_reread else None)
    if opening and modalities(opening[0]) and _is_another_day(opening["date"], document.date):
        return "the report opens with another exam date than it is filed under"
    compared = _COMPARISON.search(lower, 0, len(header))
    own, lower = header[: compared.start() if compared else None], lower[: len(header)]
    stated = fields.header_field(fields.EXAM_DATE, own) if "date" in lower or "dos" in lower else ""
    if _is_another_day(stated, document.date):
        return "the report's own header states another exam date than it is filed under"
    if "exam" in lower or "study" in lower or "procedure" in lower:
        title = fields.header_field(fields.EXAM, own).partition(". ")[0]
        if _disagree(modalities(title), modalities(document.exam)) or _disagree(
            named_regions(title), named_regions(document.exam)
        ):
            return "the report's own header states another exam than it is filed under"
    return ""


def _disagree(one: frozenset[str], other: frozenset[str]) -> bool:
    return bool(one and other) and one.isdisjoint(other)


def _is_another_day(written: str, day: date) -> bool:
    """In either order of day and month."""
    moments = (parse_date(written, "day-first"), parse_date(written, "month-first")) if written else ()
    days = [(moment.date() - day).days for moment in moments if moment]
    return bool(days) and not any(-_SIGNED_WITHIN_DAYS <= one <= 1 for one in days)


def _says_nothing(lower: str) -> bool:
    """Whether it has no finding and no normal result, as an error message or a cover sheet."""
    if "impression" in lower or _COMMON_RESULT.search(lower):
        return False
    body = _HEADER_FIELD.sub("", lower)
    return not tag(body).among("finding", "size", "organ", "structure", "level", "trend")


def _breaks_off(text: str, lower: str) -> bool:
    """People often leave out a last full stop, so that counts only where more is missing."""
    ending = text[-_ENDING:].rstrip("\0 \r\n")
    if ending.endswith(".") and not ending.endswith(".."):
        return False
    if _MARKED_AS_CUT.search(ending.lower()) or _UNFILLED.search(ending.lower()):
        return True
    if "findings:" not in lower:
        return False
    is_unconcluded = len(text) > _ENDING and not _IMPRESSION.search(lower[: len(lower.rstrip()) - 1])
    is_unfinished = _UNFINISHED.search(ending) and (is_unconcluded or _awaits_a_noun(ending))
    return bool(_DANGLING.search(ending) or is_unfinished)


def _awaits_a_noun(ending: str) -> bool:
    """Whether the last sentence stops after a place, as in "partly seen left renal"."""
    tags = tag(ending, ending.rfind(". ") + 1)
    if not tags or tags[-1].end < len(ending) or tags.among("finding", "normal", "negation"):
        return False
    return tags[-1].kind == "level" or (tags[-1].kind == "organ" and tags[-1].is_a("organ-adjective"))


def _lacks_pages(lower: str) -> bool:
    """Its last page number is short of the count, and no impression has come. Mending drops the numbers."""
    numbers = _PAGE.findall(lower) if "page" in lower else []
    if not numbers or int(numbers[-1][0]) >= int(numbers[-1][1]):
        return False
    return not (_IMPRESSION.search(lower) or _LAST_FAX_PAGE.search(lower, lower.rfind("page")))
