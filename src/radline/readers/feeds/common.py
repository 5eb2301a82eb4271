"""What the standards share: coded findings, several forms of one text, and exams with no result yet."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from radline.domain.documents import Problem
from radline.readers.dates import parse_date
from radline.readers.items import Entry

AT_AN_ADDRESS = "its text is at an address, which Radline does not fetch"
SOCIAL_SECURITY_NUMBER = re.compile(r"\d{3}-\d\d-\d{4}")
LENGTH_UNITS = {"mm": "mm", "millimeter": "mm", "cm": "cm", "centimeter": "cm"}
_STATES_A_RESULT = re.compile(
    r"\d ?[cm]m\b|\b(?:lungs|lobes?|nodules?|mass|lesions?|effusions?|opacit\w+|pneumo\w+|normal|unremarkable"
    r"|no acute|recommend\w*|advised|suspicious)\b",
    re.IGNORECASE,
)
_RESULT_HEADING = re.compile(
    r"\b(?:findings|impression|conclusion|addendum|recommendations?)\s*:", re.IGNORECASE
)
_POINTS_ELSEWHERE = re.compile(r"attach|enclos|\b(?:see|refer|view|pdf|link|scanned)\b", re.IGNORECASE)
_LONGEST_PLACEHOLDER = 300
_SENTENCE_END = re.compile(r"(?<=[.:])\s+")


@dataclass
class Finding:
    """One that a source gives in codes and numbers."""

    words: str
    site: str = ""
    lengths: list[tuple[str, str, str]] = field(default_factory=list)
    """The name, number and unit of each."""

    def sentence(self) -> str:
        """As a radiologist would put it: "Nodule in the right upper lobe, measuring 9 x 7 mm."."""
        place = f" in the {self.site.lower()}" if self.site else ""
        if not self.lengths:
            return f"{self.words.rstrip('. ')}{place}."
        if len({unit for _, _, unit in self.lengths}) == 1:
            size = f"{' x '.join(number for _, number, _ in self.lengths)} {self.lengths[0][2]}"
        else:
            size = " x ".join(f"{number} {unit}" for _, number, unit in self.lengths)
        if len(self.lengths) == 1 and "short" in self.lengths[0][0].lower():
            size += " in short axis"
        return f"{self.words.rstrip('. ')}{place}, measuring {size}."


def states_a_result(text: str) -> bool:
    """Whether it is more than a title or a pointer to the report."""
    return bool(_STATES_A_RESULT.search(text))


def reads_as_a_report(text: str) -> bool:
    return bool(_RESULT_HEADING.search(text)) and states_a_result(text)


def is_a_pointer(text: str) -> bool:
    """Whether it says no more than "See the attached report", so that the report is elsewhere."""
    return not text.strip() or (bool(_POINTS_ELSEWHERE.search(text)) and not states_a_result(text))


def unused(entry: Entry, reason: str, *, is_sound: bool) -> Problem:
    return entry.unused(reason, "set aside" if is_sound else "skipped")


def without_result(entry: Entry) -> Problem:
    """For a status that says "no result yet". Sites misuse those, so real text is never just set aside."""
    if len(entry.text) > _LONGEST_PLACEHOLDER or states_a_result(entry.text):
        return unused(entry, "its status says that there is no result yet, but it holds text", is_sound=False)
    return unused(entry, "an exam with no result yet", is_sound=True)


def combine(forms: Iterable[str]) -> str:
    """One text from forms that may be copies of a report, or its parts. Nothing is lost, or said twice."""
    whole = ""
    for form in forms:
        if not whole:
            whole = form
            continue
        new, lacking = unsaid(form, whole), unsaid(whole, form)
        if 2 * len(lacking) <= len(whole) and len(form) > len(whole):
            # A printed copy adds a letterhead, which is no reason to prefer it.
            whole = (
                f"{form}\n\n{lacking}".rstrip() if states_a_result(new) or 2 * len(new) > len(form) else whole
            )
        else:
            whole = f"{whole}\n\n{new if 2 * len(new) <= len(form) else form}".rstrip()
    return whole


def person_name(family: str, given: str) -> str:
    return ", ".join(filter(None, (family.strip(), given.strip())))


def iso_date(digits: str) -> str:
    """From the YYYYMMDD of HL7 and DICOM."""
    found = re.match(r"(\d{4})-?(\d\d)-?(\d\d)", digits)
    return "-".join(found.groups()) if found else ""


def unsaid(text: str, elsewhere: str) -> str:
    """The sentences of the text that are not elsewhere."""
    said = _letters(elsewhere)
    return " ".join(sentence for sentence in _SENTENCE_END.split(text) if _letters(sentence) not in said)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def parse_stamp(stamp: str) -> datetime | None:
    """HL7's DTM and DICOM's DT: YYYYMMDD, then as much of the time as is known."""
    found = re.match(r"(\d{8})((?:\d\d){0,3})", stamp)
    if not found:
        return parse_date(stamp) if iso_date(stamp) else None
    return parse_date(f"{iso_date(found[1])}T{found[2].ljust(6, '0')}") or parse_date(iso_date(found[1]))
