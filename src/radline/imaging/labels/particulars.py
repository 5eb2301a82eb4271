"""Takes out of a sentence what could only be true of the patient that it was written about."""

import re

from radline.nlp.text.quantities import INTERVAL, QUANTITY

_QUANTITY = re.compile(QUANTITY, re.IGNORECASE | re.VERBOSE)
_MARKS = {"size": "[size]", "volume": "[size]", "date": "[date]", "image": "[image]"}
_NUMBER = re.compile(r"(?<!\S)(?!\W?(?:covid|sars.cov))\S*\d(?:\S*[^\s.,;)])?", re.IGNORECASE)


def without_particulars(text: str) -> str:
    """Sizes, dates and intervals become marks. So does any word with a digit: it may be one, misspelt."""
    text = _QUANTITY.sub(lambda match: _MARKS[match.lastgroup or ""], text)
    return _NUMBER.sub("[number]", INTERVAL.sub("[interval]", text))
