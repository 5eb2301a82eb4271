"""Tells a report from the papers that are filed beside it, and that name its exam too."""

import re
from typing import Literal

from radline.nlp.layout.sections import read_passages
from radline.nlp.text.tags import tag

_RESULT_HEADING = re.compile(r"\b(?:findings?|impression|conclusion|opinion)s?\s*[:\n]")
_TITLE = re.compile(
    r"^[\W_]*(?:[\w/-]+ ){0,3}(?:discharge summary|(?:clinic|progress|consult\w*|visit"
    r"|nursing) (?:note|letter)"
    r"|telephone (?:encounter|note)|(?:referral|appointment|reminder) letter|requisition|invoice"
    r"|(?:order|request|referral|consent) form|(?:imaging|radiology) (?:order|request)"
    r"|(?:mdt|tumou?r board)(?: meeting)? (?:outcome|notes?|summary)|tech(?:nologist)? worksheet)[^\w:\n]*$",
    re.MULTILINE,
)
_TITLE_HINTS = (
    *("summary", "note", "letter", "encounter", "requisition", "invoice", " form", "order", "request"),
    *("outcome", "worksheet"),
)
_CLERICAL = re.compile(
    r"appointment (?:has been|is) (?:made|booked|scheduled|arranged|confirmed|on|for)|your appointment"
    r"|\b(?:you|scan|exam\w*|study|ct(?: \w+)?|mri(?: \w+)?) (?:is|are|has been"
    r"|have been) (?:scheduled|booked)"
    r"|please (?:arrive|bring)|dear (?:mrs?|ms|miss|patient)\b|\bi (?:consent|agree) to|amount due"
    r"|(?:prior|pre-?) ?authori[sz]ation|(?:order|request) (?:has been|was) (?:placed|received)"
    r"|\bi (?:saw|reviewed|met) [^.]{0,40}\bclinic|pleasure (?:of seeing|to see|to meet)"
)
_NORMAL = re.compile(r"\b(?:normal|clear|unremarkable|negative|stable|unchanged|resolved|no change)\b")
_TITLE_WITHIN, _OPENING = 200, 500


def paperwork(text: str) -> Literal["bare", "with findings"] | None:
    """None for a report. A paper with findings may be all that there is of one, so it takes a person."""
    lower = text.lower()
    top = lower[: max(0, lower.rfind("\n", 0, _TITLE_WITHIN))]
    is_titled = any(map(top.__contains__, _TITLE_HINTS)) and _TITLE.search(top)
    has_results = "findings:" in lower or "impression:" in lower or _RESULT_HEADING.search(lower)
    if not is_titled and (has_results or not _CLERICAL.search(lower, 0, _OPENING)):
        return None
    own = [lower[p.start : p.sentence.end] for p in read_passages(text) if p.section != "context"]
    if not (is_titled or any(map(_CLERICAL.search, own))):
        return None
    observes = (tag(sentence).among("finding", "size") or _NORMAL.search(sentence) for sentence in own)
    return "with findings" if has_results or any(observes) else "bare"
