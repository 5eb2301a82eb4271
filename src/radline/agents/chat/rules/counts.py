"""Answers how many there are."""

from itertools import combinations

from radline.agents.chat.rules.asking import Asking, UnsureError, reply, said
from radline.domain.answers import Answer
from radline.domain.dates import day
from radline.history.grid import Row, is_gone
from radline.nlp.linking.geometry import agreement, are_opposite


def count(asking: Asking) -> Answer:
    if not (asking.subject.head and asking.exact):
        raise UnsureError("I cannot tell what is to be counted")
    asking.need_dates()
    cells = [(row, cell) for row in asking.exact for cell in asking.cells(row)]
    if asking.query.moment == "first" and cells:
        first = min(cell.exam.date for _, cell in cells)
        cells = [(row, cell) for row, cell in cells if cell.exam.date == first]
    last = dict(cells)
    if asking.query.moment != "ever":
        last = {row: cell for row, cell in last.items() if cell.change != "resolved"}
    if asking.is_now:
        last = {row: cell for row, cell in last.items() if not is_gone(row)}
    last = {row: cell for row, cell in last.items() if not _heads_a_list(row, asking.exact)}
    if not last:
        return reply([said("None is described as present.", asking.chart.cite(asking.span.exams[-1]))])
    numbers = [_number(row) for row in last]
    least = sum(number or 2 for number in numbers)  # a plural with no count is two or more
    total = f"At least {least}" if None in numbers else f"{least}"
    told = [asking.as_seen(row, cell) for row, cell in last.items()]
    if pair := next((pair for pair in combinations(last, 2) if _may_be_one(asking, *pair)), None):
        names = " and the ".join(row.group.name for row in pair)
        raise UnsureError(f"{total} on the timeline, but the {names} may be one: no report has both", *told)
    newest = max(cell.exam.date for cell in last.values())
    if earlier := sum(
        n or 2 for n, cell in zip(numbers, last.values(), strict=True) if cell.exam.date < newest
    ):
        total += f", of which {earlier} {'is' if earlier == 1 else 'are'} not in the report of {day(newest)}"
    return reply([said(f"{total}."), *told])


def _heads_a_list(row: Row, rows: list[Row]) -> bool:
    """As "multiple metastases" does, once later reports follow its members and no longer speak of it."""
    members = [one for one in rows if one.group.organ == row.group.organ and one.measured]
    first = row.mentioned[0].exam
    is_passed_over = row.outcome == "not mentioned" and len(row.since) > 1
    return (
        _number(row) is None and is_passed_over and sum(one.measured[0].exam is first for one in members) > 1
    )


def _number(row: Row) -> int | None:
    """A row with a mention in the singular is one lesion, whatever was said of it along with others."""
    findings = row.group.findings
    return (
        next((f.count for f in reversed(findings) if f.count), None) if all(f.plural for f in findings) else 1
    )


def _may_be_one(asking: Asking, one: Row, other: Row) -> bool:
    """No report has both, no person has parted them, and the later is not new, nor plainly elsewhere."""
    if any(a.findings and b.findings for a, b in zip(one.cells, other.cells, strict=True)):
        return False
    if any(
        made.kind in ("split", "move") and {one.group.id, other.group.id} <= {*made.row_ids}
        for made in asking.chart.timeline.corrections
        if made.is_applied
    ):
        return False
    first = max(one.mentioned[0], other.mentioned[0], key=lambda cell: cell.exam.date)
    if first.change:
        return first.change != "new"  # what is compared was seen before, perhaps with its side misstated
    places = [(a.place, b.place) for a in one.group.findings for b in other.group.findings]
    return not all(are_opposite(a.side, b.side) or agreement(a.sites, b.sites) < 0 for a, b in places)
