"""Reads when a sentence of advice wants its test."""

import calendar
import datetime
import re
from functools import cached_property, partial
from typing import NamedTuple

from radline.domain.reports import Report
from radline.nlp.text.quantities import INTERVAL, MONTH, interval, interval_hours, month_number
from radline.nlp.text.tags import Tag
from radline.nlp.words.patterns import one_of, whole_words

_words = partial(one_of, "timing")
_LOOKS_BACK, _LOOKS_AHEAD, _DEADLINE = (
    re.compile(rf"\b{_words(name)}\s$", re.IGNORECASE) for name in ("looks-back", "looks-ahead", "deadline")
)
_FROM_NOW = re.compile(rf"{_words('from-now')}\b", re.IGNORECASE)
_SAME_DAY, _ENDS_AN_ORDER = (whole_words("timing", name) for name in ("same-day", "ends-an-order"))
_SAME_DAY_BEFORE = re.compile(rf"\b{_words('same-day-before')}\s(?:[\w-]+\s){{0,3}}$", re.IGNORECASE)
_SERIES = re.compile(
    rf"\b{_words('opens-a-series')}\s(\d\d?)(?:,\s?\d\d?){{0,4}},?\s{_words('series')}\s$", re.IGNORECASE
)
_NAMED_MONTH = re.compile(
    rf"\b{_words('before-a-month')},?\s({MONTH})[a-z]{{0,6}}\.?\s(?:{_words('before-a-year')}\s)?(20\d\d)\b",
    re.IGNORECASE,
)
_REST_OF_A_SERIES = re.compile(
    rf"\b\d\d?(?:,\s?|\s{_words('series')}\s)(\d\d?\b[^.;]{{0,20}}?)(months|years|weeks)", re.IGNORECASE
)
_NEXT_STEP = re.compile(rf"\b(?:{one_of('advice', 'next-step')}|{_words('again')})\b", re.IGNORECASE)
_LASTING = re.compile(rf"\b{_words('lasting')}\s$", re.IGNORECASE)
REGION_FIELD = rf"\s{{1,12}}{_words('region-key')}:[^\n.]{{1,40}}"
_FIELD = re.compile(rf"(?:{REGION_FIELD})?[.\s]{{1,12}}{_words('time-key')}:[^\n.]{{1,40}}", re.IGNORECASE)
_TYPED_DATE = re.compile(
    rf"""(?:(?:due|by|in|on|before|the|end|of)\s)*
         (?:(?P<iso>\d{{4}}-\d\d-\d\d)
           |(?:(?P<day>\d\d?)(?:st|nd|rd|th)?[\s-](?:of\s)?)?(?P<month>{MONTH})[.,]?[\s-]
            (?(day)|(?:(?P<day_after>\d\d?)(?:st|nd|rd|th)?,?\s)?)(?P<year>\d{{4}}))\.?""",
    re.IGNORECASE | re.VERBOSE,
)


class Wait(NamedTuple):
    """The fields of a recommendation that say when."""

    earliest_days: int | None = None
    days: int | None = None
    months: float | None = None
    hours: float | None = None


class Timing:
    def __init__(self, report: Report, start: int, end: int) -> None:
        """A form gives the time in a field of its own, so `end` may come to lie past the sentence."""
        field = _FIELD.match(report.text, end)
        self.text, self.written = report.text, report.date
        self.start, self.end = start, field.end() if field else end

    @cached_property
    def intervals(self) -> list[re.Match[str]]:
        found = INTERVAL.finditer(self.text, self.start, self.end)
        return [m for m in found if not self._follows(_LOOKS_BACK, m) or self._is_from_now(m)]

    @cached_property
    def ahead(self) -> list[re.Match[str]]:
        """Such as "in 6 months", which makes advice of a test with no verb."""
        return [m for m in self.intervals if self._follows(_LOOKS_AHEAD, m) or self._is_from_now(m)]

    @cached_property
    def days_to_named_month(self) -> int | None:
        """To the end of a month still to come, as in "due in September 2024"."""
        if not (named := _NAMED_MONTH.search(self.text, self.start, self.end)):
            return None
        year, month = int(named[2]), month_number(named[1])
        is_ahead = (year, month) > (self.written.year, self.written.month)
        return (_last_day(year, month) - self.written).days if is_ahead else None

    def of(self, test: Tag, start: int, end: int) -> Wait:
        """From the part of the sentence that is this test's.

        Of "annual CT, next in 6 months", the number counts.
        """
        if (at_once := self.same_day(test, start, end)).days:
            return at_once
        own = [m for m in self.intervals if start <= m.start() < end]
        numbered = [m for m in own if not m["named"]] or own
        deadlines = [m for m in numbered if self._follows(_DEADLINE, m)]
        beside = [m for m in numbered if m.end() > test.start - 25]
        if found := deadlines or beside or numbered[-1:]:
            first = self._first_of_series(found[0])
            return Wait(*interval(first), interval_hours(first))
        days = self.days_to_named_month
        return Wait(None, days, max(1, round(days / 30.4 - 0.5)) if days else None)

    def same_day(self, test: Tag, start: int, end: int) -> Wait:
        """As in "MRI of the spine today", and not in "MRI of the mass that was found today"."""
        end = min([end, *(m.start() for m in self.intervals if m.start() >= test.end)])
        found = _SAME_DAY.search(self.text, test.end, end)
        is_after = found and not (
            _ENDS_AN_ORDER.search(self.text, test.end, found.start())
            or re.search("[,;(]", self.text[test.end : found.start()])
        )
        is_before = _SAME_DAY_BEFORE.search(self.text, start, test.start)
        return Wait(days=1, hours=0) if is_after or is_before else Wait()

    def _first_of_series(self, last: re.Match[str]) -> re.Match[str]:
        """Of "at 3, 9 and 24 months", the first is what is due."""
        series = last["unit"] and _SERIES.search(self.text, max(self.start, last.start() - 30), last.start())
        return (series and INTERVAL.match(f"{series[1]} {last['unit']}")) or last

    def _is_from_now(self, found: re.Match[str]) -> bool:
        return _FROM_NOW.match(self.text, found.end()) is not None

    def _follows(self, words: re.Pattern[str], found: re.Match[str]) -> bool:
        return words.search(self.text, max(self.start, found.start() - 30), found.start()) is not None


def next_step(advice: str, days: int) -> tuple[re.Match[str], int] | None:
    """The interval after `days` in "CT at 6 months, then at 18 to 24", and where its step's words begin."""
    intervals = [*INTERVAL.finditer(advice)]
    first = next((found for found in intervals if interval(found)[1] == days), None)
    if first is None:  # "at 3, 12 and 24 months"
        if not (series := _REST_OF_A_SERIES.search(advice)):
            return None
        rest = (INTERVAL.match(f"{number} {series[2]}") for number in re.findall(r"\d+", series[1]))
        return next(((one, series.start()) for one in rest if one and (interval(one)[1] or 0) > days), None)
    if cue := _NEXT_STEP.search(advice, first.end()):
        for found in intervals:
            if found.start() >= cue.end() and not _LASTING.search(advice, cue.end(), found.start()):
                return found, cue.start()
    return None


def typed_date(words: str) -> datetime.date | None:
    """A month stands for its last day, as in a report. 4/5/2026 is not read, as it can mean two days."""
    if not (found := _TYPED_DATE.fullmatch(" ".join(words.split()))):
        return None
    try:
        if found["iso"]:
            return datetime.date.fromisoformat(found["iso"])
        last = _last_day(int(found["year"]), month_number(found["month"]))
        return last.replace(day=int(found["day"] or found["day_after"] or last.day))
    except ValueError:
        return None


def months_until(due: datetime.date, written: datetime.date) -> int | None:
    """None for a wait so short that it is better told in days or weeks."""
    days = (due - written).days
    return round(days / 30.4) if days >= 28 else None


def _last_day(year: int, month: int) -> datetime.date:
    return datetime.date(year, month, calendar.monthrange(year, month)[1])
