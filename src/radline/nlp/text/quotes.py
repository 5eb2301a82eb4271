"""Finds a model's quote in its report. Only case, spacing and punctuation may differ."""

import re

from radline.domain.reports import Span

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_MAX_PLACES = 20


class QuoteFinder:
    def __init__(self, text: str) -> None:
        self._tokens = list(_TOKEN.finditer(text))
        self._words = [token[0].lower() for token in self._tokens]
        self.text = text

    def find(self, quote: str) -> list[Span]:
        """Whole words and whole numbers, so that "6 mm" is found in neither "16 mm" nor "2.6 mm"."""
        wanted = [word.lower() for word in _TOKEN.findall(quote)]
        size = len(wanted)
        starts = [
            at
            for at, word in enumerate(self._words)
            if [word] == wanted[:1] and self._words[at : at + size] == wanted
        ]
        return [
            self._span(self._tokens[at].start(), self._tokens[at + size - 1].end())
            for at in starts[:_MAX_PLACES]
        ]

    def _span(self, start: int, end: int) -> Span:
        is_open = self.text.count("(", start, end) > self.text.count(")", start, end)
        return Span(start=start, end=end + 1 if is_open and self.text.startswith(")", end) else end)
