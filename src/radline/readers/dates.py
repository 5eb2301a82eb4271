"""Dates as exports spell them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache

from dateutil import parser

from radline.domain.documents import DateOrder
from radline.domain.errors import InputError

_NUMERIC = re.compile(r"(\d{1,2})\s?[/.\- ]\s?(\d{1,2})\s?[/.\- ]\s?(?:\d{4}|\d{2})(?!\d)")
_ISO = re.compile(r"\d{4}-\d\d-\d\d[\dT :.Z+-]{0,24}")
_EXCEL_SERIAL = re.compile(r"[2-6]\d{4}(?:\.\d+)?")
_EXCEL_EPOCH = datetime(1899, 12, 30)
_YEARS = range(1900, 2300)
"""De-identified exports shift dates centuries ahead."""


def is_ambiguous(text: str) -> bool:
    match = _NUMERIC.match(text)
    return bool(match and int(match[1]) != int(match[2]) and max(int(match[1]), int(match[2])) <= 12)


def decide_order(
    column: Iterable[str],
    given: DateOrder | None,
    source: str,
    otherwise: Callable[[], DateOrder] | None = None,
) -> DateOrder:
    """The order that the user gave, or else the only one that the column's dates allow."""
    if given:
        return given
    orders: set[DateOrder] = set()
    for match in filter(None, map(_NUMERIC.match, column)):
        first, second = int(match[1]), int(match[2])
        if min(first, second) <= 12 < max(first, second) <= 31:
            orders.add("day-first" if first > 12 else "month-first")
    if len(orders) == 1:
        return orders.pop()
    if otherwise:
        return otherwise()
    raise InputError(f"{source}: its dates could be day-first or month-first; say which with --dates.")


@lru_cache(maxsize=8192)
def parse_date(text: str, order: DateOrder | None = None) -> datetime | None:
    """None unless the text gives a year, a month and a day."""
    if _ISO.fullmatch(text):  # the common case, and a hundred times as fast
        with suppress(ValueError):
            moment = datetime.fromisoformat(text).replace(tzinfo=None)
            return moment if moment.year in _YEARS else None
    if _EXCEL_SERIAL.fullmatch(text):
        return _EXCEL_EPOCH + timedelta(days=float(text))
    day_first = order == "day-first" and _NUMERIC.match(text) is not None
    try:
        # dateutil fills what is missing from its default, so two defaults expose a partial date.
        one, other = (
            parser.parse(text[:64], default=datetime(year, month, month), dayfirst=day_first, ignoretz=True)
            for year, month in ((2000, 1), (2004, 3))
        )
    except (ValueError, OverflowError):
        return None
    return one if one == other and one.year in _YEARS else None
