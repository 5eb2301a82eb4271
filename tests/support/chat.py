"""A short history, and a scripted model that chats about it."""

import re

from support.servers import Raw

HISTORY = [
    (
        "2020-01-26",
        "CT CHEST",
        "7 mm solid nodule in the right upper lobe. 4 mm left lower lobe nodule. Small left pleural effusion."
        " No pneumothorax. Recommend CT in 6 months.",
    ),
    (
        "2020-07-20",
        "CT CHEST",
        "The right upper lobe nodule has grown to 10 mm. Unchanged 4 mm left lower lobe nodule."
        " The left effusion has resolved. Gallstones. Recommend CT in 3 months.",
    ),
]
"""Its sentences have the numbers 1 to 5, and 6 to 10."""
GREW = "Yes. The right upper lobe nodule grew from 7 mm to 10 mm [1, 6]."


def chatting(*replies, false=(), omitted=()):
    """Gives these replies in turn, and then the last again. As judge, it fails claims with `false` words."""
    remaining = list(replies)

    def script(request):
        if request.step == "Judgement":
            claims = re.findall(
                r"^(\d+)\. (.*)", request.prompt.split("<claims>")[1].split("</claims>")[0], re.M
            )
            judged = [
                {
                    "claim": int(n),
                    "reason": "No report says so.",
                    "supported": not any(w in text for w in false),
                }
                for n, text in claims
            ]
            return {"claims": judged, "omitted": list(omitted)}
        reply = remaining.pop(0) if remaining[1:] else remaining[0]
        return (
            Raw(reply)
            if isinstance(reply, str)
            else Raw(calls=[reply])
            if isinstance(reply, tuple)
            else reply
        )

    return script
