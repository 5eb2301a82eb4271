"""The kinds of question that can be answered with no model, and the words that ask for each."""

import re

_FOLLOW_UP = r"(?:follow.?ups?|f/u|repeat|surveillance|re-?scan\w*|\d+.?(?:mo|month|wk|week)s?)"
_TEST = (
    r"(?:(?:ld|hr)?cts?|pet|mri?|mrcp|us|ultrasound|mammogram|cxrs?|x.?rays?|scans?|imaging|films?|biopsy|bx)"
)
_EXAM = r"(?:year|date|month|exam|scan|study|ct|cxr|film|report)"
_FIRST_TO_FIT = {
    "summary": r"summar|overview|recap|\bsynopsis|tell me about (?:this|the) (?:patient|history)",
    "rads": r"lung.?rads",
    "plan": rf"^(?!which).*\b(?:needs?|needed|ask(?:s|ed)? for|wants?|requires?|required|calls? for)\b"
    rf".*\b(?:{_FOLLOW_UP}|{_TEST})"
    rf"|(?:recommend|advis|suggest|request)\w*.*\b(?:another|more|further)\b"
    rf"|\b(?:another|more|further)\b.*(?:recommended|advised|needed|required)"
    rf"|{_FOLLOW_UP}.*\b(?:needed|required)",
    "advice": r"overdue|recommend|\brecs?\b|advis|suggested|requested|pending|outstanding|\bdue\b(?! to)"
    rf"|lost to|(?:{_FOLLOW_UP}|{_TEST})\b.*\b(?:done|performed|obtained|happen|completed|on time)"
    rf"|\b(?:get|got|have|had|back for) (?:the|his|her|an?) .{{0,15}}{_FOLLOW_UP} {_TEST}"
    r"|^what.{0,12}(?:follow.?up|f/u|plan)|\bnext (?:ct|scan|step)",
    "when": rf"^(?:since )?when\b|\bwhen (?:was|did|were)|(?:what|which) {_EXAM}\b|\bdate of"
    rf"|\bwhen\W*$|^(?:first|earliest) {_EXAM}\b.* was (?:seen|noted|reported)|how far back"
    r"|how long (?:has|have) .*(?:there|present|known)"
    r"|^(?!.*(?:size|big|large|since)).{0,40}(?:first|last) (?:seen|mention\w*|noted|reported)\W*$",
    "side": r"(?:which|what) (?:side|lung|lobe|segment)|^where|left or right|right or left"
    r"|\bin which (?!y)\w+\W*$"
    r"|\blocation|laterality|^which (?!\w+ is the (?:larg|bigg)est)",
    "count": r"how many (?![mc]m)|number of|\bcount\b",
    "doubling": r"doubling|\bvdt\b|how (?:fast|quickly|much (?:has|did|have|bigger|larger))|growth rate",
    "largest": r"(?:largest|biggest) (?:\w+ )?(?:nodule|lesion|mass|node|one)(?! size)"
    r"|(?:nodule|lesion|node) is (?:the )?(?:largest|biggest)",
    "size": r"how (?:big|large|thick|deep|small|wide)|(?<!in )(?<!same )\bsizes?\b|measure|dimension|diameter"
    r"|thickness|\bdepth|in [mc]m|how many [mc]m|^(?:biggest|largest)",
    "resected": r"^(?:was|were|has|have)\b.*\b(?:resected|removed|excised|wedged|(?:taken|cut) out)\W*$",
    "avid": r"\bavid|hypermetabolic|\bhot\b|pet.positive|light up",
    "nature": r"(?<!the )(?<!a )\b(?:suspicious|benign|malignant|cancerous|worrisome|concerning)\b"
    r"|^(?:is|was) the .* (?:be|an?|actually|really) (?:real |true |lung )*(?:tumor|cancer|malignancy)",
    "recurred": r"recur|c[oa]me back|return|re-?accum|relaps|regr[oe]w",
    "resolved": r"resolv|resolution|\bclear(?:ed)?\b|\bgone\b|\bgo (?:away|after)|went away|disappear|\bheal"
    r"|\bpass(?:ed)?\b|re-?(?:expand|open|inflat|aerat)",
    "shrank": r"shr[iau]nk|smaller|improv|better|decreas|respon[ds]|regress",
    "grew": r"\bgr[oe]w|bigger|larger|enlarg|increas|progress|worse",
    "stable": r"\bstable|unchanged|stability|stayed|the same|same size",
    "changed": r"\bchang(?:e|es|ed|ing)\b",
    "trend": r"\btrend|over time|course|happened|\bdoing\b|history of the|status of"
    r"|^how (?:is|are|has)|tell me about",
    "new": r"\bnew\b",
}
_INTENTS = {name: re.compile(pattern) for name, pattern in _FIRST_TO_FIT.items()}
_MOMENTS = {
    "nadir": r"smallest (?:size|dimension|diameter|it)|at (?:its |the )?smallest|nadir|\bminimum",
    "peak": r"largest|biggest|\bmax|\bpeak|greatest|worst|how \w+ did .* get",
    "last": r"\b(?:now|latest|last|current\w*|recent|still|today|remain\w*|residual|persist\w*)\b"
    r"|\b(?:final|newest)\b"
    r"|\b(?:any|is) \w+ left\b",
    "first": r"(?<!since )(?<!since the )(?<!since it was )(?<!than at )(?<!than on the )"
    r"\b(?:first(?!.line)|initial\w*|baseline|original\w*|diagnosis|presentation|discovery|earliest|index)\b",
    "ever": r"\bever\b|\bany (?:of|point|time|study|scan|exam|ct|report|screen|film|cxr)",
}
# These say which finding is meant, not what is asked of it.
_DESCRIBES = re.compile(
    r"\bthe (?:growing|enlarging|stable|new|larger|smaller|bigger|recurrent|resected)\b"
    r"|(?:radiation|surgical|operative|fibrotic|cystic|emphysematous|covid|interstitial) changes?"
    r"|enlarged(?= (?:\w+ )?(?:nodes?|heart))|(?<=still )enlarged|re-?expansion"
    r"|\b(?:at|after|before) (?:progression|recurrence|relapse)\b"
    r"|(?:bigger|larger)(?= than \d+ ?[mc]m)"
)


def read_intent(text: str) -> str | None:
    bare = _DESCRIBES.sub("the", text)
    found = [name for name, pattern in _INTENTS.items() if pattern.search(bare)]
    # "Is it growing, and what does it measure?" The trend's answer gives sizes too.
    if "size" in found and "grew" in found and re.match(r"(?:is|has|did)\b", text):
        found.remove("size")
    return found[0] if found else None


def read_moment(text: str) -> str | None:
    found = [name for name, pattern in _MOMENTS.items() if re.search(pattern, text)]
    # "The largest dimension at diagnosis" is one exam's size, not the peak.
    return next((name for name in found if name != "peak" or found[1:2] not in (["last"], ["first"])), None)
