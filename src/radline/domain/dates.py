"""How a date is written for people. Machine fields stay ISO."""

import datetime

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
"""Not `%b`, which follows the locale of whatever program imports Radline."""


def day(date: datetime.date | str) -> str:
    """Such as "4 Mar 2024". Text that is no ISO date, such as a birth date of 01/02/1950, stays as it is."""
    if isinstance(date, str):
        try:
            date = datetime.date.fromisoformat(date)
        except ValueError:
            return str(date)
    return f"{date.day} {month(date)}"


def month(date: datetime.date) -> str:
    return f"{_MONTHS[date.month - 1]} {date.year}"


def minute(moment: datetime.datetime) -> str:
    return f"{day(moment)} {moment:%H:%M}"
