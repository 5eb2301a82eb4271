"""Lists what a ward round asks for: the lines and tubes that are in, and the incidental findings."""

from collections.abc import Iterator

from radline.agents.chat.rules.asking import Asking, in_full, said, unknown
from radline.domain.answers import Answer, Citation
from radline.history.advice.traces import rows_in
from radline.history.advice.tracking import follow_ups
from radline.history.chart import Chart, wording
from radline.history.grid import is_gone
from radline.history.narrative import seen


def devices(asking: Asking) -> Answer:
    """A misplaced one first. One that the last report passes over is neither in nor out."""
    rows = [row for row in asking.chart.rows if row.group.organ == "device"]
    if not rows:
        return unknown("no report describes a line, a tube or a device")
    left = [row for row in rows if not (is_gone(row) or row.denial)]
    left.sort(key=lambda row: (not row.mentioned[-1].is_malpositioned, len(row.since)))
    told = [
        asking.about(row, seen(last) + (", and not mentioned since" if row.since else ""), last)
        for row in left
        for last in row.mentioned[-1:]
    ]
    if gone := [row for row in rows if row not in left]:
        cited = asking.chart.cite_cells(*(row.denial or row.mentioned[-1] for row in gone))
        names = ", ".join(row.group.name for row in gone)
        told.append(said(f"{'Out' if left else 'All are out'}: {names}.", *cited))
    return in_full(told)


def incidental(asking: Asking) -> Answer:
    """What the reports call so. They leave much of it unlabelled, so what awaits a follow-up comes next."""
    chart = asking.chart
    called = dict.fromkeys(row for cited in _called_incidental(chart) for row in rows_in(chart, cited))
    told = [asking.as_seen(row, row.mentioned[-1]) for row in called]
    pending = (item.rows[0] for item in follow_ups(chart) if item.rows and not item.outcome)
    if advised := [row for row in dict.fromkeys(pending) if row not in called]:
        cited = chart.cite_cells(*(row.mentioned[-1] for row in advised))
        names = ", ".join(row.group.name for row in advised)
        told.append(said(f"Not called incidental, but with advice outstanding: {names}.", *cited))
    if called:
        return in_full(told, "yes")
    return in_full([said("No report calls a finding incidental."), *told], "unknown")


def _called_incidental(chart: Chart) -> Iterator[Citation]:
    """As a heading, the word covers the sentences up to the next heading or blank line."""
    for exam in chart.exams:
        text, is_listed, reached = chart.texts[exam.report_id], False, 0
        for passage in chart.passages(exam) if wording("incidental").search(text) else ():
            start, end = passage.start, passage.sentence.end
            if passage.opens_field or passage.sentence.opens_paragraph:
                is_listed = False
            is_listed = is_listed or bool(wording("incidental-heading").search(text, reached, end))
            reached = end
            if is_listed or wording("incidental").search(text, start, end):
                yield chart.cite(exam, start, end)
