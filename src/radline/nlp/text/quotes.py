"""Finds a model's quote in its report. Only case, spacing and punctuation may differ."""

import re

from radline.domain.reports import Span

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_MASK = re.compile(r"\[(?:name|birth date|sex|phone|number|email|address)\]")
"""What a model was shown in place of a patient's details."""
_MAX_PLACES, _MOST_MASKED_WORDS = 20, 8


class QuoteFinder:
    def __init__(self, text: str) -> None:
        self._tokens = list(_TOKEN.finditer(text))
        self._words = [token[0].lower() for token in self._tokens]
        self.text = text

    def find(self, quote: str, within: Span | None = None) -> list[Span]:
        """Whole words and whole numbers, so that "6 mm" is found in neither "16 mm" nor "2.6 mm"."""
        runs = ([word.lower() for word in _TOKEN.findall(part)] for part in _MASK.split(quote))
        wanted = [run for run in runs if run]
        places = [
            (at, end)
            for at, word in enumerate(self._words if wanted else ())
            if word == wanted[0][0] and (end := self._end_of(wanted, at))
            if within is None or within.start <= self._tokens[at].start() < within.end
        ]
        return [
            self._span(self._tokens[at].start(), self._tokens[end - 1].end())
            for at, end in places[:_MAX_PLACES]
        ]

    def _end_of(self, runs: list[list[str]], at: int) -> int:
        """Where these runs of words end if they start here, or 0. A mask hid the few words between two."""
        starts = range(at, at + 1)
        for run in runs:
            end = next((n + len(run) for n in starts if self._words[n : n + len(run)] == run), 0)
            if not end:
                return 0
            starts = range(end + 1, end + 1 + _MOST_MASKED_WORDS)
        return end

    def _span(self, start: int, end: int) -> Span:
        is_open = self.text.count("(", start, end) > self.text.count(")", start, end)
        return Span(start=start, end=end + 1 if is_open and self.text.startswith(")", end) else end)
