"""Cuts a period into the columns of a chart."""

import calendar
import datetime
from collections.abc import Iterator

Column = tuple[str, datetime.date, datetime.date]
"""A label, a first day and a last."""
_MOST = 12


def columns(since: datetime.date, until: datetime.date) -> Iterator[Column]:
    """Months, quarters or years, whichever are few enough. Of too many years, the oldest share one."""
    first, last = (day.year * 12 + day.month - 1 for day in (since, until))
    months = next((n for n in (1, 3) if last // n - first // n < _MOST), 12)
    starts = range(first // months * months, last + 1, months)[-_MOST:]
    for at in starts:
        start = since if at == starts[0] else _day(at, 1)
        end = min(until, _day(at + months - 1, 31))
        if months < 12:
            yield f"{f'{end:%b}' if months == 1 else f'Q{at % 12 // 3 + 1}'} {end.year}", start, end
        else:
            yield f"{'To ' if start.year < end.year else ''}{end.year}", start, end


def _day(month: int, day: int) -> datetime.date:
    """Months are counted from year 0. A day past the month's end gives its last."""
    year, number = month // 12, month % 12 + 1
    return datetime.date(year, number, min(day, calendar.monthrange(year, number)[1]))
