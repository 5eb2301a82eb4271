"""Checks the numbers, dates and sides of a sentence against what it cites. Right arithmetic passes."""

import datetime
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, permutations

from dateutil.relativedelta import relativedelta

from radline.domain.answers import Citation
from radline.domain.reports import Span
from radline.history.changes import DAYS_IN_A_MONTH, SizeChange
from radline.history.chart import Chart
from radline.nlp.places import read_place
from radline.nlp.text.numbers import possible_lengths
from radline.nlp.text.quantities import INTERVAL, MONTH, interval, lengths_mm, month_number
from radline.nlp.text.tags import tag

_DAY = r"\d\d?(?!\d)(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\b(?:(?P<lead>{_DAY})\s)?(?P<month>{MONTH})\.?\s(?:(?P<day>{_DAY}),?\s)?(?P<year>(?:19|20)\d\d)\b"
    rf"|\b(?P<bare>{_DAY}\s{MONTH}|{MONTH}\s{_DAY})\b(?!\s?[mc]m)"
    r"|\b\d\d?[/.]\d\d?[/.]\d{2,4}\b|\b(?:19|20)\d\d(?:-\d\d){0,2}\b(?!\s?(?:[mc]m|ml|days))",
    re.IGNORECASE,
)
_IN_DIGITS = re.compile(r"\b(\d\d?)[/.](\d\d?)[/.](\d{4}|\d\d)\b")
_NUMBER = re.compile(r"(?<![\d.])\d+(?:,\d{3})*(?:\.\d+)?")
_UNIT = re.compile(r"[\s-]?(%|percent|times|x\b|fold|day|week|month|year)", re.IGNORECASE)
_DAYS_IN = {"day": 1, "week": 7, "month": DAYS_IN_A_MONTH, "year": 365.25}
_MOST_COUNTED = 12
"""A bare whole number up to this may be a count, which only a reader can check."""
_MOST_SIZES = 12
_SLACK = 0.05


class Figures:
    def __init__(self, chart: Chart, cited: Sequence[Citation], known: str) -> None:
        """`known` has the question, and what the tools said of these sentences."""
        self._chart, self._cited = chart, cited
        self._support = " \n".join([known, *(citation.quote for citation in cited)])
        self._sizes = sorted({size for citation in cited for size in self._sizes_in(citation)})
        days = [citation.date for citation in cited] or chart.days
        self._dates = {*map(str, days), *dates_in(self._support), *_either_way(self._support)}
        self._implied = {
            str(day) for citation in cited for day in (*_due_dates(citation), *_last_months(citation))
        }

    def fault(self, sentence: str) -> str | None:
        for claimed in dates_in(sentence):
            if not any(claimed in date for date in (*self._dates, *self._implied)):
                return f"what it cites has no date of {claimed.strip('-')}"
        for side in sides_in(sentence) - self._sides():
            return f"what it cites does not say {side}"
        words = _without_dates(sentence)
        for size in tag(words).of("size"):
            if not all(map(self._gives_length, lengths_mm(size.value))):
                return f"what it cites does not give {size.text}"
            words = f"{words[: size.start]}{' ' * (size.end - size.start)}{words[size.end :]}"
        wrong = next((found for found in _NUMBER.finditer(words) if not self._gives_number(found)), None)
        return wrong and f"what it cites does not give the figure {wrong[0]}"

    def _sizes_in(self, citation: Citation) -> set[float]:
        span = Span(start=citation.start, end=citation.end)
        return possible_lengths(self._chart.texts[citation.report_id], span, span) - {0}

    def _sides(self) -> set[str]:
        """A sentence under a heading, or about a known lesion, need not name its side."""
        spans = [
            (citation.report_id, Span(start=citation.start, end=citation.end)) for citation in self._cited
        ]
        rows = (
            group.name
            for group in self._chart.timeline.groups
            if any(f.report_id == one and f.span.overlap(span) for f in group.findings for one, span in spans)
        )
        titles = (exam.exam for exam in self._chart.exams if exam.report_id in dict(spans))
        words = " \n".join([self._support, *rows, *titles])
        return {"left", "right"} if tag(words).has("side", "both") else sides_in(words, implied=True)

    def _gives_length(self, mm: float) -> bool:
        stated = (
            length
            for size in tag(_without_dates(self._support)).of("size")
            for length in lengths_mm(size.value)
        )
        pairs = combinations(self._sizes, 2)
        worked = [sum(self._sizes), *(one for low, high in pairs for one in (high - low, high + low))]
        return any(abs(mm - one) < _SLACK for one in (*self._sizes, *stated, *worked))

    def _gives_number(self, found: re.Match[str]) -> bool:
        value, unit = _value(found[0]), _UNIT.match(found.string, found.end())
        if value in {_value(one) for one in _NUMBER.findall(_without_dates(self._support))}:
            return True
        if unit is None:
            return (value.is_integer() and value <= _MOST_COUNTED) or self._gives_length(value)
        rounding = 10.0 ** -len(found[0].partition(".")[2])
        return any(
            abs(value - one) < max(rounding, _SLACK * one) for one in self._worked_out(unit[1].lower())
        )

    def _worked_out(self, unit: str) -> Iterator[float]:
        days = sorted({day for one in self._dates if (day := _day(one))})
        gaps = [(later - earlier).days for earlier, later in combinations(days, 2)]
        for sizes in permutations(self._sizes[-_MOST_SIZES:], 2):
            change = SizeChange(*sizes, days=0)
            if unit in ("%", "percent"):
                yield abs(change.percent)
            elif unit not in _DAYS_IN:
                yield change.ratio
            else:
                doublings = (SizeChange(*sizes, days=gap).doubling_days for gap in gaps)
                yield from (one / _DAYS_IN[unit] for one in doublings if one)
        yield from (gap / _DAYS_IN[unit] for gap in gaps if unit in _DAYS_IN)


def sizes_in(text: str) -> set[float]:
    return {mm for size in tag(_without_dates(text)).of("size") for mm in lengths_mm(size.value)}


def _either_way(text: str) -> Iterator[str]:
    """A date such as 9/4/2020, with the day first and with the month first."""
    for one, other, year in _IN_DIGITS.findall(text):
        century = year if len(year) == 4 else f"20{year}"
        yield from (f"{century}-{int(a):02}-{int(b):02}" for a, b in ((one, other), (other, one)))


def _last_months(citation: Citation) -> Iterator[str]:
    """A report's bare "in February" is the last February."""
    for month in (month_number(name) for name in re.findall(rf"\b{MONTH}\b", citation.quote, re.IGNORECASE)):
        yield f"{citation.date.year - (month > citation.date.month)}-{month:02}"


def _due_dates(citation: Citation) -> Iterator[datetime.date]:
    """Of "CT in 6 months", by days or by the calendar."""
    for found in INTERVAL.finditer(citation.quote):
        earliest, days, months = interval(found)
        yield from (citation.date + datetime.timedelta(one) for one in (earliest, days) if one)
        if months:
            yield citation.date + relativedelta(months=round(months))


def _day(date: str) -> datetime.date | None:
    with suppress(ValueError):
        return datetime.date.fromisoformat(date)
    return None


def _value(number: str) -> float:
    return float(number.replace(",", ""))


def _without_dates(text: str) -> str:
    """So that "from 7 mm on 2020-01-26 to 9 mm" holds two sizes, and no range."""
    return _DATE.sub(lambda found: "(date)", text)


def sides_in(text: str, implied: bool = False) -> set[str]:
    tags = tag(text)
    sides = {side.value for side in tags.of("side", "left", "right")}
    return sides | {str(site.side) for site in read_place(tags).sites} if implied else sides


def dates_in(text: str) -> set[str]:
    """As much of YYYY-MM-DD as each date gives. One in digits and slashes must be quoted as it is."""
    found = set()
    for date in _DATE.finditer(text):
        if words := date["month"] or date["bare"]:
            month = re.search(MONTH, words, re.IGNORECASE)
            day = re.search(r"\d+", date["lead"] or date["day"] or date["bare"] or "")
            dated = f"-{int(day[0]):02}" if day else ""
            found.add(f"{date['year'] or ''}-{month_number(month[0]) if month else 0:02}{dated}")
        else:
            found.add(date[0])
    return found
