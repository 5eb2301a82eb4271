"""A response in sentences. Each says whose word it is: the report's, or RECIST's arithmetic."""

from collections.abc import Iterator

from radline.domain.answers import Citation, Statement
from radline.domain.dates import day
from radline.domain.response import Response, TargetSize, TimePoint
from radline.history.chart import Chart
from radline.history.concern import is_recent
from radline.history.response.rules import rules


def size_words(size: TargetSize) -> str:
    """Such as "12 mm" or "5 mm (too small)"."""
    if size.mm is None:
        return size.basis
    return f"{size.mm:g} mm" + ("" if size.basis == "measured" else f" ({size.basis})")


def evidence(point: TimePoint) -> tuple[Citation, ...]:
    cited = [one.citation for one in point.sizes] + [one.citation for one in point.new_lesions]
    return tuple(dict.fromkeys(filter(None, (*cited, point.non_target_progression))))


def arithmetic(point: TimePoint) -> str:
    """The sentence that gives a follow-up's category and its reason."""
    assert point.category
    opening = "By contrast, " if point.disagrees else ""
    gives = rules().categories[point.category]
    return f"{opening}{rules().source}, worked out by Radline, gives {gives}: {point.reason}"


def latest(chart: Chart) -> Iterator[Statement]:
    """For the summary: the newest category, unless it is old, or nothing shows that a treatment is judged."""
    for response in chart.timeline.responses[-1:]:
        point, exam = response.points[-1], chart.exam(response.points[-1].report_id)
        is_told = point.stated or (point.is_treated and point.category != "NE")
        if is_told and is_recent(chart, exam):
            yield Statement(
                text=f"{arithmetic(point)}.{unsure(point)}",
                citations=evidence(point) + evidence(response.points[0]),
            )


def in_full(chart: Chart, response: Response) -> Iterator[Statement]:
    """The baseline, and then each time point, with what its report states first."""
    names = {group.id: group.name for group in chart.timeline.groups}
    for point in response.points:
        sizes = "; ".join(
            f"{names[target.group_id]}{', short axis,' if target.is_node else ''} {size_words(size)}"
            for target, size in zip(response.targets, point.sizes, strict=True)
        )
        if point.stated:
            text = f"{day(point.date)}: the report states {point.stated.words}."
            yield Statement(text=text, citations=(point.stated.citation,))
        if point.category:
            text = f"{day(point.date)}: {arithmetic(point)}. Targets: {sizes}.{unsure(point)}"
        else:
            text = f"{day(point.date)} is a baseline, as {response.baseline_reason}."
            text += f" Targets: {sizes}; sum {point.sum_mm:g} mm."
        yield Statement(text=text, citations=evidence(point))


def unsure(point: TimePoint) -> str:
    return f" Unsure: {'; '.join(point.unknown)}." if point.unknown else ""
