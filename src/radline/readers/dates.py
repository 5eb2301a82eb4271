"""Dates as exports spell them."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache

from dateutil import parser
from dateutil.relativedelta import relativedelta

from radline.domain.dates import day
from radline.domain.documents import DateOrder

FIRST_SHIFTED_YEAR = 2100
"""De-identified sets, such as MIMIC, move their dates past it."""

_NUMERIC = re.compile(
    r"(?:[A-Za-z]{3,9}\.?,? )?(?:\d\d?:\d\d(?::\d\d)?\s?(?:[AaPp][Mm])?,? )?"
    r"(?P<date>(?P<first>\d{1,2})\s?[/.\- ]\s?(?P<second>\d{1,2})\s?[/.\- ]\s?(?:\d{4}|\d{2}))(?!\d)"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d[\dT :.Z+-]{0,24}")
_EXCEL_SERIAL = re.compile(r"[1-6]\d{4}(?:\.\d+)?")
_EXCEL_EPOCH = datetime(1899, 12, 30)
_DOT_NET = re.compile(r"/Date\((-?\d{1,13})([+-][01]\d[0-5]\d)?\)/")
_COLON_BEFORE_TIME = re.compile(r"(?<=\d{4}):(?=\d\d:)")
"""As SAS writes it: 14MAR2023:10:30:00."""
_TIME_WITHOUT_COLONS = re.compile(
    r"^(\d{1,4}[/.-] ?\w{1,3}[/.-] ?\d{1,4})(?:\.?,? +(?:klo?\.? )?|[T-])"
    r"([01]?\d|2[0-3])[.h]([0-5]\d)(?:\.([0-5]\d))?(?!\d)"
)
"""As in 14.10.2024 klo 10.15, 14/10/2024 10h15 and Db2's 2024-10-14-10.15.30."""
_OFFSET = re.compile(r"(?:\d{8}|:\d\d)[\d.]* ?(?:Z|UTC|GMT|(?:UTC|GMT)?([+-])([01]\d):?([0-5]\d)?)$")
_WRITTEN_LIKE_A_DATE = re.compile(r"\d{1,4}([/.-])\w{1,3}\1\d{1,4}|\d{8}\b")
_YEARS = range(1900, 2300)
_STAND_INS = (date(1900, 1, 1), date(1901, 1, 1), date(1970, 1, 1))
"""What systems write when they have no date."""
_CHOOSE = "choose day-first or month-first (--dates)"


def is_ambiguous(text: str) -> bool:
    match = _NUMERIC.match(text)
    first, second = (int(match["first"]), int(match["second"])) if match else (0, 0)
    return first != second and 1 <= first <= 12 and 1 <= second <= 12


@dataclass
class DateStyle:
    """What the dates of one column or folder show about the order of day and month."""

    proofs: dict[DateOrder, str] = field(default_factory=dict)
    """For each order, a date that can be read in no other."""
    has_ambiguous: bool = False
    last_iso_day: int = 0
    """The highest day of the month among its ISO dates."""
    ends: set[tuple[int, int]] = field(default_factory=set)
    """The first and last numbers of its dates that have a year of two digits."""

    def add(self, text: str) -> None:
        if match := _NUMERIC.match(text):
            first, second = int(match["first"]), int(match["second"])
            if not match["date"][-3].isdigit():
                self.ends.add((first, int(match["date"][-2:])))
            if min(first, second) <= 12 < max(first, second) <= 31:
                self.proofs.setdefault("day-first" if first > 12 else "month-first", match["date"])
            self.has_ambiguous = self.has_ambiguous or is_ambiguous(text)
        elif _ISO.fullmatch(text):
            self.last_iso_day = max(self.last_iso_day, int(text[8:10]))

    @property
    def is_half_converted(self) -> bool:
        """Excel converts the dates that fit its own order of day and month, and leaves the rest as text."""
        return len(self.proofs) == 1 and not self.has_ambiguous and 0 < self.last_iso_day <= 12

    @property
    def is_numeric(self) -> bool:
        return self.has_ambiguous or bool(self.proofs)

    @property
    def _may_be_year_first(self) -> bool:
        """The years of an export lie close together, and its days do not."""
        firsts, lasts = ([pair[at] for pair in self.ends] or [0] for at in (0, 1))
        is_a_year = 12 < min(firsts) <= max(firsts) <= date.today().year % 100 and max(lasts) <= 31
        return is_a_year and max(lasts) - min(lasts) > max(firsts) - min(firsts) + 4

    def order(self, otherwise: DateOrder | None = None) -> DateOrder | None:
        return next(iter(self.proofs)) if len(self.proofs) == 1 else otherwise

    def why_unreadable(self, given: DateOrder | None) -> str:
        for order, proof in self.proofs.items():
            if given and order != given:
                return f"its date {proof} is {order}, but {given} was chosen (--dates)"
        if not given and self._may_be_year_first:
            return "its dates may start with a year of two digits; export them with the year in full"
        if given or not self.has_ambiguous or self.order():
            return ""
        if self.proofs:
            return f"its dates mix day-first and month-first, as {' and '.join(self.proofs.values())} do"
        return f"its dates could be read either way; {_CHOOSE}"


@lru_cache(maxsize=8192)
def parse_date(text: str, order: DateOrder | None = None) -> datetime | None:
    """None unless the text gives a year, a month and a day, and it or `order` says which is which."""
    if time := _TIME_WITHOUT_COLONS.match(text):
        text = f"{time[1]} {time[2]:0>2}:{time[3]}:{time[4] or '00'}{text[time.end() :]}"
    if _ISO.fullmatch(text):  # the common case, and a hundred times as fast
        with suppress(ValueError):
            moment = datetime.fromisoformat(text).replace(tzinfo=None)
            return moment if moment.year in _YEARS else None
    if _EXCEL_SERIAL.fullmatch(text):
        return _EXCEL_EPOCH + timedelta(days=float(text))
    if stamp := _DOT_NET.fullmatch(text):
        offset = datetime.strptime(stamp[2] or "+0000", "%z").utcoffset() or timedelta()
        return datetime(1970, 1, 1) + timedelta(milliseconds=int(stamp[1])) + offset
    if (order is None and is_ambiguous(text)) or (len(text) == 6 and text.isdigit()):
        return None
    day_first = order == "day-first" and _NUMERIC.match(text) is not None
    text = _COLON_BEFORE_TIME.sub(" ", text[:64])
    try:
        # dateutil fills what is missing from its default, so two defaults expose a partial date.
        one, other = (
            parser.parse(text, default=datetime(year, month, month), dayfirst=day_first, ignoretz=True)
            for year, month in ((2000, 1), (2004, 3))
        )
    except (ValueError, ArithmeticError):
        return None
    return one if one == other and one.year in _YEARS else None


def with_offset(moment: datetime | None, *stamps: str) -> datetime | None:
    """In the zone of the first stamp that states one, so that times in two zones can be ordered."""
    stated = next(filter(None, map(_OFFSET.search, stamps)), None)
    if moment is None or stated is None:
        return moment
    offset = timedelta(hours=int(stated[2] or 0), minutes=int(stated[3] or 0))
    return moment.replace(tzinfo=timezone(-offset if stated[1] == "-" else offset))


def swapped(text: str) -> datetime | None:
    """An ISO date with its day and month exchanged, if that is another date."""
    if not _ISO.fullmatch(text) or text[5:7] == text[8:10]:
        return None
    return parse_date(f"{text[:5]}{text[8:10]}-{text[5:7]}{text[10:]}")


def why_unparsed(text: str) -> str:
    """Quotes only what looks like a date, since a misplaced cell could hold anything."""
    if written := _WRITTEN_LIKE_A_DATE.match(text):
        return f"the date {written[0]} is not a possible date of an exam"
    return "the date is missing or cannot be read"


def why_impossible(dated: date, birth_date: str, is_shifted: bool) -> str:
    """Of an exam's date. Tomorrow is allowed, since the source may lie in another time zone."""
    if dated in _STAND_INS or dated.year == _YEARS.start:
        return f"the date {day(dated)} is a placeholder"
    if dated > date.today() + timedelta(days=1) and not (is_shifted and dated.year >= FIRST_SHIFTED_YEAR):
        return f"the date {day(dated)} is in the future"
    if _ISO.fullmatch(birth_date) and dated.isoformat() < birth_date[:10]:
        return f"the date {day(dated)} is before the patient's birth"
    return ""


def birth_date(text: str, order: DateOrder | None, exam: datetime | None) -> str:
    """A birth date as `Person` keeps it. Empty for a placeholder, or for what is no date."""
    if not text:
        return ""
    born = parse_date(text, order)
    if born is None:
        return text if is_ambiguous(text) else ""
    latest = exam or datetime.now()
    if born > latest and str(born.year) not in text and not _EXCEL_SERIAL.fullmatch(text):
        born = born - relativedelta(years=100)  # its year has two digits
    is_stand_in = born.date() in _STAND_INS[:2] or born > max(latest, datetime.now())
    return "" if is_stand_in else born.date().isoformat()
