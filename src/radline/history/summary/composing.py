"""Puts the summary's sentences in order, and picks those that no summary may omit."""

import datetime
from collections.abc import Iterable, Iterator

from radline.domain.answers import Statement
from radline.domain.dates import day
from radline.history.concern import is_recent, is_serious
from radline.history.grid import Row, is_nodule
from radline.history.narrative import organ_names
from radline.history.overview import Overview
from radline.history.response.telling import latest as latest_response
from radline.history.summary import loose_ends
from radline.history.summary.direction import Direction
from radline.history.summary.findings import Teller
from radline.history.summary.phrasing import sentence
from radline.history.summary.trends import APPEARED, IMPROVED, UNANNOUNCED, WORSENED, Trends

_NEWS = (*APPEARED, *WORSENED, *UNANNOUNCED)
_ENDINGS = ("resected", "resolved", "absent", "removed")
_MANY, _SOME, _FEW = 12, 6, 3
"""How many rows a list names before it counts the rest."""


def summary(overview: Overview, today: datetime.date | None = None) -> list[Statement]:
    """Its paragraphs: the direction, the lesions, what is new, the diagnosis, the rest, advice, caveats."""
    chart, trends = overview.chart, Trends(overview)
    teller = Teller(trends)
    direction = Direction(trends, teller.dates)
    left = _Untold(trends, {*trends.urgent, *trends.main, *direction.named})
    advice = [item for item in overview.follow_ups if not item.outcome]
    advice.sort(key=lambda item: (not item.is_firm, item.advice.hours is None, not item.advice.urgent))

    opening = [*loose_ends.unread(chart), *map(teller.urgent, trends.urgent), *direction.statements]
    opening += [*latest_response(chart), *loose_ends.category(chart)]
    lesions = [*_lesions(teller, left)]
    news = [*teller.lists(left.headed((*_NEWS, *IMPROVED), [*trends.lesions, *trends.processes]), _MANY)]
    if not direction.is_of_lesions:  # a lesion's first mention may then matter more than any old one's course
        opening, news = opening + news, []
    findings = [
        opening,
        lesions,
        news,
        [*loose_ends.diagnoses(chart), *loose_ends.markers(chart), *loose_ends.given_history(chart)],
        [*_background(teller, left)],
    ]
    caveats = [*loose_ends.caveats(chart, advice)]
    if not any((opening, lesions, news, findings[-1])):
        opening += _nothing_much(teller)
    plans = [*loose_ends.pending(chart, advice, today), *loose_ends.shortfalls(chart, overview.follow_ups)]
    paragraphs = [*findings, plans, caveats]
    return [
        Statement(text=one.text, citations=one.citations, paragraph=number)
        for number, own in enumerate(filter(None, paragraphs))
        for one in own
    ]


def essentials(overview: Overview, today: datetime.date | None = None) -> list[Statement]:
    """The facts that no summary may omit, whoever writes it.

    They are what is urgent, each new, worse or ominous lesion, the main one, the diagnosis and firm advice.
    """
    chart, trends = overview.chart, Trends(overview)
    teller, main = Teller(trends), trends.main[:1]
    changed = [row for row in trends.lesions if trends.of.get(row) in (*APPEARED, *WORSENED)]
    changed += trends.ominous
    firm = [item for item in overview.follow_ups if item.is_firm and not item.outcome]
    return [
        *map(teller.urgent, trends.urgent),
        *map(teller.course, main),
        *(teller.change(row) for row in changed if row not in main and row not in trends.urgent),
        *loose_ends.diagnoses(chart),
        *loose_ends.pending(chart, firm, today),
    ]


class _Untold:
    """The rows that no sentence has yet, so that each is told once."""

    def __init__(self, trends: Trends, told: set[Row]) -> None:
        self._trends = trends
        self.rows = dict.fromkeys(row for row in trends.rows if row not in told)

    def take(self, rows: Iterable[Row], *states: str) -> list[Row]:
        """Those with one of these trends or, when they are gone, outcomes."""
        taken = [row for row in rows if row in self.rows and self._trends.of.get(row, row.outcome) in states]
        for row in taken:
            del self.rows[row]
        return taken

    def headed(self, trends: Iterable[str], rows: list[Row]) -> list[tuple[str, list[Row]]]:
        return [(trend, self.take(rows, trend)) for trend in trends]


def _lesions(teller: Teller, left: _Untold) -> Iterator[Statement]:
    trends, rows = teller.trends, teller.trends.lesions
    for row in trends.main:
        yield teller.course(row)
        yield from teller.other_measures(row)
    yield from map(teller.merger, left.take(rows, "merged"))
    yield from teller.lists(left.headed((*WORSENED, *IMPROVED), rows), _MANY)
    steady = [("stable", left.take(rows, "stable")), ("also reported", left.take(rows, "present"))]
    yield from teller.lists(steady, _SOME)
    stale = sorted(left.take(rows, "stale"), key=lambda row: not is_nodule(row))
    yield from teller.last_reported("last reported", stale, max(_FEW, min(_SOME, sum(map(is_nodule, stale)))))


def _background(teller: Teller, left: _Untold) -> Iterator[Statement]:
    """What is slight and long past is left to the timeline."""
    chart, trends = teller.chart, teller.trends

    def is_lately(row: Row) -> bool:
        return is_recent(
            chart, (row.denial if row.outcome == "absent" and row.denial else row.mentioned[-1]).exam
        )

    devices = [row for row in left.rows if row.group.organ == "device"]
    in_place = left.take(devices, *_NEWS, *IMPROVED, "stable", "present")
    others = left.take(trends.processes, "stable", "present")
    yield from teller.lists([("other findings", others), ("devices", in_place)], _SOME)
    stale = [row for row in left.take(trends.processes, "stale") if is_serious(row) or is_lately(row)]
    stale.sort(key=lambda row: (is_serious(row), row.mentioned[-1].exam.date), reverse=True)
    yield from teller.last_reported("last reported", stale, _FEW)
    devices = [row for row in devices if trends.is_acute(row.mentioned[-1])]
    yield from teller.last_reported("devices last reported", left.take(devices, "stale"), _FEW)
    gone = [row for row in trends.lesions if is_lately(row) or _was_a_lesion(row)]
    gone.sort(key=lambda row: not is_nodule(row))
    gone += [*filter(is_lately, trends.processes), *devices]
    for outcome in _ENDINGS:
        yield from teller.ended(outcome, left.take(gone, outcome), _FEW)


def _was_a_lesion(row: Row) -> bool:
    """A nodule that a report only denies may still be there."""
    return (row.is_lesion and bool(row.measured)) or (is_nodule(row) and row.outcome == "absent")


def _nothing_much(teller: Teller) -> Iterator[Statement]:
    """When no row earned a sentence. Words that were not understood may hold a finding."""
    chart = teller.chart
    last, organs = chart.exams[-1], chart.timeline.organs
    if rows := [row for row in chart.rows if row.outcome in ("present", "not mentioned")]:
        yield from teller.last_reported("minor or past findings", rows, _SOME)
    elif chart.rows:
        for outcome in _ENDINGS:
            yield from teller.ended(outcome, [row for row in chart.rows if row.outcome == outcome], _SOME)
    elif not chart.timeline.unplaced:
        where = f" ({organ_names(organs)})" if organs else ""
        yield sentence(f"no finding is reported{where} up to {day(last.date)}", [chart.cite(last)])
