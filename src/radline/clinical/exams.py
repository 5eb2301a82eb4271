"""What kind of exam a report is of."""

import re
from typing import Literal

Modality = Literal["CT", "PET/CT", "X-ray", "other"]

_MODALITIES: tuple[tuple[Modality, re.Pattern[str]], ...] = (
    ("PET/CT", re.compile(r"\bPET", re.IGNORECASE)),
    ("CT", re.compile(r"\b(?:(?:LD|HR|CE|NC)?CT|CTA|CTPA|CAT|computed tomogra\w*)\b", re.IGNORECASE)),
    (
        "X-ray",
        re.compile(r"\b(?:C?XR|CR|DX|x.?ray|radiograph\w*|portable|views?|film|PA|AP)\b", re.IGNORECASE),
    ),
)


def modality(exam: str) -> Modality:
    return next((name for name, pattern in _MODALITIES if pattern.search(exam)), "other")
