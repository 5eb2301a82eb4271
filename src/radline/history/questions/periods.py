"""The dates that a question names, which may lack a day, a month or a year."""

import calendar
import datetime
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from radline.nlp.text.quantities import MONTH, month_number

_YEAR = r"(?:19|20)\d\d"
_BEFORE_A_MONTH = ("in ", "the ", "since ", "by ", "from ")
DATE = re.compile(
    r"\b(?:"
    rf"(?P<iso>{_YEAR}-\d\d(?:-\d\d)?)"
    rf"|(?P<slashed>\d\d?/(?:\d\d?/)?{_YEAR}|\d\d?/\d\d?/\d\d"
    r"|\d\d?/\d\d?\b(?!/))"
    rf"|(?:(?P<lead>\d\d?)(?:st|nd|rd|th)? )?(?P<month>{MONTH})\b\.?(?: (?P<day>\d\d?)(?:st|nd|rd|th)?\b,?)?"
    rf"(?: (?:of )?(?P<its_year>{_YEAR}))?"
    rf"|(?P<year>{_YEAR})"
    r"|(?P<yesterday>yesterday(?: morning| afternoon| evening)?)"
    r")(?!\d| ?[mc]m)"
)


class Period(NamedTuple):
    start: datetime.date
    end: datetime.date

    def holds(self, day: datetime.date) -> bool:
        return self.start <= day <= self.end


class _Named(NamedTuple):
    year: int = 0
    month: int = 0
    day: int = 0

    def fits(self, day: datetime.date) -> bool:
        return all(own in (0, other) for own, other in zip(self, day.timetuple(), strict=False))

    def period(self, year: int) -> Period:
        year, last_month = self.year or year, self.month or 12
        last_day = calendar.monthrange(year, last_month)[1]
        return Period(
            datetime.date(year, self.month or 1, min(self.day or 1, last_day if self.month else 31)),
            datetime.date(year, last_month, min(self.day or last_day, last_day)),
        )


def read_periods(text: str, days: Sequence[datetime.date]) -> Iterator[tuple[re.Match[str], Period]]:
    """Each date's words and days. The exams' `days` settle a missing year, and the order of 3/4.

    "Today" is the day of the last exam, so "yesterday" is the one before it.
    """
    for found in DATE.finditer(text):
        if found["yesterday"]:
            yield found, Period(*[days[-1] - datetime.timedelta(1)] * 2)
            continue
        readings = [named for named in _readings(found) if named.month <= 12 and named.day <= 31]
        is_a_verb = found[0] == "may" and not text[: found.start()].endswith(_BEFORE_A_MONTH)
        if readings and not is_a_verb:
            dated = ((named, day.year) for named in readings for day in reversed(days) if named.fits(day))
            named, year = next(dated, (readings[0], days[-1].year))
            yield found, named.period(year)


def _readings(found: re.Match[str]) -> list[_Named]:
    if found["iso"] or found["year"]:
        return [_Named(*map(int, (found["iso"] or found["year"]).split("-")))]
    if found["month"]:
        day = int(found["lead"] or found["day"] or 0)
        month, year = month_number(found["month"]), int(found["its_year"] or 0)
        is_short_year = found["day"] and not year  # "Dec 23"
        return [_Named(year, month, day), *([_Named(2000 + day, month)] if is_short_year else [])]
    first, second, *rest = map(int, found["slashed"].split("/"))
    if second > 99:
        return [_Named(second, first)]
    year = (rest[0] if rest[0] > 99 else 2000 + rest[0]) if rest else 0
    return [_Named(year, first, second), _Named(year, second, first)]
