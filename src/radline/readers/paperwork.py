"""Tells a report from the papers that are filed beside it, and that name its exam too."""

import re
from typing import Literal

from radline.nlp.layout.sections import read_passages
from radline.nlp.text.quantities import INTERVAL
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import vocabulary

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
_ASKS = re.compile(
    r"(?:^|[,;:] |- |\bplease |\bpls )"
    r"(?:(?:re-?)?(?:evaluate|eval|assess)\b|check for|rule out|r/o)"
    r"|^(?:follow[ -]?up|f/u|surveillance|re-?evaluation) (?:of|for|on) "
)
_TITLE_WITHIN, _OPENING, _LONGEST_REASON = 200, 500, 250
_OBSERVATIONS_OF_A_REPORT = 3
"""After so many, a clerical sentence is only a report's footer."""


def paperwork(text: str) -> Literal["bare", "with findings"] | None:
    """None for a report. A paper with findings may be all that there is of one, so it takes a person."""
    lower = text.lower()
    top = lower[: max(0, lower.rfind("\n", 0, _TITLE_WITHIN))]
    is_titled = any(map(top.__contains__, _TITLE_HINTS)) and _TITLE.search(top)
    has_results = "findings:" in lower or "impression:" in lower or _RESULT_HEADING.search(lower)
    if not has_results and len(text) <= _LONGEST_REASON and _is_a_reason(text):
        return "with findings"
    if not is_titled and (has_results or not _CLERICAL.search(lower, 0, _OPENING)):
        return None
    own = [lower[p.start : p.sentence.end] for p in read_passages(text) if p.section != "context"]
    if not (is_titled or any(map(_CLERICAL.search, own))):
        return None
    observes = [bool(tag(sentence).among("finding", "size") or _NORMAL.search(sentence)) for sentence in own]
    clerical = next((at for at, sentence in enumerate(own) if _CLERICAL.search(sentence)), 0)
    if not is_titled and sum(observes[:clerical]) >= _OBSERVATIONS_OF_A_REPORT:
        return None
    return "with findings" if has_results or any(observes) else "bare"


def _is_a_reason(text: str) -> bool:
    """An order's reason asks about a finding, and tells nothing of how it looks now."""
    passages = read_passages(text)
    own = [text[p.start : p.sentence.end].lower() for p in passages if p.section != "context"]
    asking = [found for sentence in own if (found := _ASKS.search(sentence))]
    if not asking or not _ASKS.search(own[-1]) or len(own) - len(asking) > 1:
        return False
    told = " ".join(
        re.split(r"evaluate|eval\b|assess|check for|please|pls|\?", sentence)[0] for sentence in own
    )
    tags = tag(told)
    is_told = tags.among("verb", "trend", "normal", "same", "image") or re.search(r"\bno\b|:", told)
    is_advice = tag(told, words=vocabulary("advice")).has("advice", "firm", "optional") or INTERVAL.search(
        told
    )
    return not (is_told or is_advice) and (len(own) == len(asking) or not tags.has("size"))
