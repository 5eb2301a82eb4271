"""The labelled fields at the head of a report: whose it is, and which exam."""

import datetime
import re
from functools import partial

from radline.nlp.text.tags import tag
from radline.nlp.words.patterns import entries, one_of, whole_words

HEADER_CHARACTERS = 1500

_words = partial(one_of, "header")
_DATE = (
    r"\d{1,4}[/.-]\w{1,9}[/.-]\d{2,4}|(?:\d\d?\w{0,2} )?[A-Z][a-z]{2,8}\.?,? (?:\d\d?\w{0,2},? )?\d{4}|\d{8}"
)
_TIME = re.compile(
    r"(?:T|[ \t,@|-]{1,12}(?:at |(?:exam |study )?time ?:[ \t]{0,8})?"
    r"|\s{1,4}(?:exam |study )?time ?:[ \t]{0,8})"
    r"(?P<hour>[01]?\d|2[0-3])[:h](?P<minute>[0-5]\d)(?::[0-5]\d)?(?!\d)(?: ?(?P<half>[ap])\.?m\b)?",
    re.IGNORECASE,
)
_NUMBER = r"[\w-]{0,20}\d[\w-]{0,20}"
_NO = _words("number")
_OPENS_A_FIELD = r"(?:^|\t|  |\|)[ *]{0,8}"
_ANYWHERE = r"(?<![^\W_])"
_GAP = r"(?:[ *]{0,4}|[\s*|]{1,40}(?=:))"
"""A form lines its colons up, with spaces or in cells of their own."""
_NOT_OF_ANOTHER_EXAM = "".join(f"(?<!{word} )" for word in entries("header", "another-exam"))
_NEXT_LABEL = rf"{_words('next-label')}\b|[\w/]+ ?[:#]"
_NAME_WORD = rf"(?!{_NEXT_LABEL})[^\W\d_](?:\.|[^\W\d_]*(?:['’^-][^\W\d_]+)*)(?!\w)"
_PARTICLE = rf"{_words('particle')}\b"
# On one line with the report, a name ends where a sentence starts.
_NAME = (
    rf"(?-i:(?=[a-z])){_NAME_WORD}(?:(?:, ?| ){_NAME_WORD}){{0,2}}"
    rf"|{_NAME_WORD}(?:(?:, ?| )(?:(?-i:(?![a-z]))|(?={_PARTICLE})){_NAME_WORD}){{0,5}}"
)
_CAPITALISED = rf"(?-i:(?![a-z]|[^\W\d_]+ (?!{_words('particle-start')})[a-z]))"
"""After a bare "Patient:" may come a description."""
_PHONE = r"[+(]{0,2}\d[\d ().-]{5,18}\d"


def _labelled(labels: str, value: str, start: str = _OPENS_A_FIELD, mark: str = "[:#]") -> re.Pattern[str]:
    return re.compile(
        rf"{start}(?:{labels}){_GAP}{mark}[\s*|]{{0,40}}({value})", re.IGNORECASE | re.MULTILINE
    )


EXAM_DATE = _labelled(
    _words("exam-date"),
    _DATE,
    _ANYWHERE + _NOT_OF_ANOTHER_EXAM,
)
ANY_DATE = _labelled(_words("any-date"), _DATE)
EXAM = _labelled(_words("exam"), r"\S(?:(?!(?:  |\t|\|) ?\w[\w ./]{0,20}[:#])[^\n]){0,100}")
ACCESSION = _labelled(
    rf"{_words('accession')}(?: ?{_NO})?|{_words('accession-number')} ?{_NO}",
    _NUMBER,
    _ANYWHERE + _NOT_OF_ANOTHER_EXAM,
    "(?:[:#]|(?<=#))",
)
STATUS = _labelled(_words("status"), _words("statuses"))
RECORD_NUMBER = _labelled(
    rf"{_words('record')}(?: ?{_NO})?"
    rf"|{_words('record-number')} ?{_NO}|{_words('chart-number')} ?{_NO}(?=\W{{0,4}}\w?\d{{4}})",
    _NUMBER,
    _ANYWHERE,
    r"(?:#?[:#=]|(?<=#)|(?=\w{0,4}\d{3}))",
)
NATIONAL_NUMBER = _labelled(
    rf"{_words('national')}(?: ?{_NO})?", rf"\d{{3}} \d{{3}} \d{{4}}|{_NUMBER}", _ANYWHERE
)
_BARE_PATIENT = rf"{_ANYWHERE}{_words('patient')}(?=[ \t*]{{0,40}}+:[ \t*|]{{0,40}}+{_CAPITALISED})"
NAME = _labelled(
    rf"{_ANYWHERE}{_words('patient-name')}|{_words('name-of-patient')}"
    rf"|(?:{_OPENS_A_FIELD}|(?<=\d )|(?<=[,;] )){_words('name')}"
    rf"|{_BARE_PATIENT}",
    _NAME,
    "",
    ":",
)
_PATIENTS_NAME = _labelled(
    rf"{_ANYWHERE}{_words('patient-name')}|{_words('name-of-patient')}|{_BARE_PATIENT}", _NAME, "", ":"
)
HIDDEN_NAME = re.compile(r"\d|xx|anon|redact|patient|name|unknown|\bdoe\b|male\b", re.IGNORECASE)
_FAMILY_NAME = _labelled(_words("family-name"), _NAME, _ANYWHERE, ":")
_GIVEN_NAME = _labelled(_words("given-name"), _NAME, _ANYWHERE, ":")
BIRTH_DATE = _labelled(_words("birth-date"), _DATE, _ANYWHERE, ":?")
SEX = _labelled(
    _words("sex"),
    rf"(?:\d{{1,3}} ?[a-z]{{0,5}} ?/ ?)?{_words('sexes')}\b",
    _ANYWHERE,
    ":",
)
PHONE = _labelled(rf"{_words('phone')}\.?(?: ?{_NO})?", _PHONE, _ANYWHERE, ":?")
CLINICIAN = _labelled(
    _words("clinician"),
    rf"(?:{_words('doctor')} )?(?:{_NAME})",
    _ANYWHERE,
    ":",
)
_OF_SOMEONE_ELSE = whole_words("header", "someone-else")
_MASKS = {
    **dict.fromkeys((NAME, _FAMILY_NAME, _GIVEN_NAME), "[name]"),
    BIRTH_DATE: "[birth date]",
    SEX: "[sex]",
    PHONE: "[phone]",
}


def header_field(pattern: re.Pattern[str], text: str) -> str:
    match = pattern.search(text, 0, HEADER_CHARACTERS)
    return match[1].strip() if match else ""


def exam_time(text: str) -> datetime.time | None:
    """Only beside the exam's own date, since a bare "Date" may give the time of signing."""
    date = EXAM_DATE.search(text, 0, HEADER_CHARACTERS)
    if not (found := date and _TIME.match(text, date.end())):
        return None
    hour, half = int(found["hour"]), (found["half"] or "").lower()
    return datetime.time(hour % 12 + 12 * (half == "p") if half else hour, int(found["minute"]))


def patient_name(text: str) -> str:
    parts = (header_field(label, text) for label in (_FAMILY_NAME, _GIVEN_NAME))
    return header_field(NAME, text) or ", ".join(filter(None, parts))


def labelled_as_the_patient(text: str) -> str:
    """Anywhere in the text. After a bare "Patient:" it takes two words, of which none is radiology's."""
    lower = text.lower()
    found = ("patient" in lower or "pt" in lower) and _PATIENTS_NAME.search(text)
    if not found or HIDDEN_NAME.search(name := found[1]):
        return ""
    is_plain = "name" in found[0].lower() or (len(name.split()) > 1 and not tag(name.replace(",", " ")))
    return name if is_plain else ""


def labelled_names(text: str) -> list[str]:
    return [found[1] for label in (NAME, _FAMILY_NAME, _GIVEN_NAME) for found in label.finditer(text)]


def patient_phone(text: str) -> str:
    """A header also gives the numbers of the hospital and of the doctor."""
    details = [
        m.end() for p in (NAME, RECORD_NUMBER, BIRTH_DATE) if (m := p.search(text, 0, HEADER_CHARACTERS))
    ]
    for phone in PHONE.finditer(text, 0, HEADER_CHARACTERS):
        after = max((end for end in details if end <= phone.start()), default=None)
        if after and phone.start() - after < 200 and not _OF_SOMEONE_ELSE.search(text, after, phone.start()):
            return phone[1]
    return ""


def without_personal_details(text: str) -> str:
    """The text with a mask for each labelled name, birth date, sex and phone number, on any of its pages."""
    for pattern, mask in _MASKS.items():
        text = pattern.sub(partial(_masked, mask), text)
    return text


def _masked(mask: str, field: re.Match[str]) -> str:
    return field.string[field.start() : field.start(1)] + mask
