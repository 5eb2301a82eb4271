"""Answers on a cancer's response. What the report states comes first, and then RECIST's arithmetic."""

from radline.agents.chat.rules.asking import Asking, UnsureError, quoted, reply, said
from radline.domain.answers import Answer, Statement
from radline.domain.dates import day
from radline.domain.response import Response, TimePoint
from radline.history.response.telling import arithmetic, evidence, size_words, unsure

_CATEGORIES: dict[str | None, set[str]] = {"grew": {"PD"}, "shrank": {"CR", "PR"}, "stable": {"SD"}}
_BEST_FIRST = ("CR", "PR", "SD", "PD", "NE", None)


def response(asking: Asking) -> Answer:
    """At the last time point of those meant, or else at the first or the best."""
    query, subject = asking.query, asking.subject
    is_of_sizes = query.guideline == "targets"
    if (
        (subject.words and not subject.stand_in)
        or (subject.head and not subject.stand_in)
        or query.ask not in (None, "told", *_CATEGORIES)
    ):
        raise UnsureError("I can only tell the response of the whole disease, and its targets")
    asking.need_dates()
    points = [
        (course, point)
        for course in asking.chart.timeline.responses
        for point in course.points
        if asking.holds(asking.chart.exam(point.report_id)) and (point.category or is_of_sizes)
    ]
    if not points:
        raise UnsureError("Radline worked out no response for that time")
    if query.moment == "nadir":
        points.sort(key=lambda p: p[1].sum_mm or 1e9 if is_of_sizes else _BEST_FIRST.index(p[1].category))
    course, point = points[0 if query.moment in ("first", "nadir") else -1]
    wanted = {query.response} if query.response else _CATEGORIES.get(query.ask, set())
    if query.form in (None, "open", "amount", "which") and not query.comparator:
        return reply([_targets(asking, course, point)] if is_of_sizes else _told(point))
    if is_of_sizes or not wanted or query.form not in ("yes/no", "date"):
        raise UnsureError("I did not understand what is asked", *_told(point))
    if query.form == "date" or query.moment == "ever" or (query.tense == "past" and not query.moment):
        point = next((one for _, one in points if wanted & {one.category, _stated(one)}), point)
    return _judged(point, wanted, query.form == "date")


def _judged(point: TimePoint, wanted: set[str], is_dated: bool) -> Answer:
    """Arithmetic that rests on an assumption gives no verdict, unless the report states the same."""
    is_sure = point.category != "NE" and (
        _stated(point) == point.category or not (point.stated or point.unknown)
    )
    if not is_sure or (is_dated and point.category not in wanted):
        raise UnsureError("The reports and the arithmetic do not settle it", *_told(point))
    return reply(_told(point), None if is_dated else "yes" if point.category in wanted else "no")


def _stated(point: TimePoint) -> str | None:
    return point.stated.category if point.stated else None


def _told(point: TimePoint) -> list[Statement]:
    stated = f"{quoted(point.stated.citation).text} " if point.stated else f"For {day(point.date)}, "
    cited = [*([point.stated.citation] if point.stated else []), *evidence(point)]
    return [said(f"{stated}{arithmetic(point)}.{unsure(point)}", *cited)] if point.category else []


def _targets(asking: Asking, course: Response, point: TimePoint) -> Statement:
    names = {group.id: group.name for group in asking.chart.timeline.groups}
    sizes = "; ".join(
        f"{names[t.group_id]} {size_words(s)}" for t, s in zip(course.targets, point.sizes, strict=True)
    )
    total = "no sum" if point.sum_mm is None else f"a sum of {point.sum_mm:g} mm"
    return said(
        f"Worked out by Radline, the targets on {day(point.date)} have {total}: {sizes}.{unsure(point)}",
        *evidence(point),
    )
