"""The paragraph for a clinic note, what matters most first, and the latest impression."""

import datetime
import re

from radline.domain.answers import Citation, Statement
from radline.history.attention import is_gone, is_nodule, is_quiet
from radline.history.chart import Chart
from radline.history.grid import Cell, Row
from radline.history.narrative import advice_statement, corrections_note, course, seen
from radline.history.overview import Overview
from radline.history.remarks import lung_rads, remarks

_FULLY_TOLD = 4
"""Nodules after these are only named, which keeps the summary to a paragraph."""
_MOST_NAMED = 6
_FIRST_ITEM = re.compile(r"\b1[.)]\s{1,4}$")


def summary(overview: Overview, today: datetime.date | None = None) -> list[Statement]:
    chart = overview.chart
    nodules = [row for row in overview.nodules if row.outcome != "resolved"]
    pressing = [row for row in nodules if not is_quiet(chart, row)][:_FULLY_TOLD]
    lesser = [row for row in nodules if row not in pressing and not is_gone(row)]
    others = [row for row in chart.rows if not is_nodule(row) and not is_gone(row)]
    others.sort(
        key=lambda row: (row.mentioned[-1].exam.date, row.mentioned[-1].change in ("worse", "new")),
        reverse=True,
    )
    gone = [row for row in chart.rows if is_gone(row) and row not in pressing]
    statements = [
        *(_nodule(chart, row) for row in pressing),
        *_category(chart),
        *_named(chart, "Other nodules" if pressing else "Nodules", lesser, len(lesser)),
        *_named(chart, "Other findings" if nodules else "Findings", others, _MOST_NAMED),
        *_named(chart, "Gone", sorted(gone, key=lambda row: not row.is_lesion), _MOST_NAMED // 2),
        *(
            Statement(text=f"The report of {exam.date} could not be read.", citations=(chart.cite(exam),))
            for exam in chart.exams
            if exam.status == "failed"
        ),
    ]
    last = chart.exams[-1]
    nothing = Statement(text=f"No lung finding is reported up to {last.date}.", citations=(chart.cite(last),))
    pending = [advice_statement(chart, item, today) for item in overview.follow_ups if not item.outcome]
    note = corrections_note(chart.timeline)
    return [*(statements or [nothing]), *pending, *([Statement(text=note)] if note else [])]


def _category(chart: Chart) -> list[Statement]:
    """A category holds only until the next chest CT."""
    found = lung_rads(chart, [exam for exam in chart.exams if chart.is_chest_ct(exam)][-1:])
    return (
        [Statement(text=f"{found.text} on {found.citation.date}.", citations=(found.citation,))]
        if found
        else []
    )


def _nodule(chart: Chart, row: Row) -> Statement:
    told, said = course(chart, row), list(remarks(chart, row))
    notes = f"; reported as {', '.join(remark.text for remark in said)}" if said else ""
    citations = dict.fromkeys((*told.citations, *(remark.citation for remark in said)))
    return Statement(text=f"{told.text[:-1]}{notes}.", citations=tuple(citations))


def _latest(row: Row) -> list[Cell]:
    """The last mention, after a remaining nodule's last size if that mention gives none."""
    last = row.mentioned[-1]
    return [last] if last.size or is_gone(row) or not is_nodule(row) else [*row.measured[-1:], last]


def _named(chart: Chart, heading: str, rows: list[Row], most: int) -> list[Statement]:
    told = [(row, _latest(row)) for row in rows[:most]]
    names = [", ".join([row.group.name, *map(seen, cells)]) for row, cells in told]
    if len(rows) > most:
        names.append(f"and {len(rows) - most} more")
    citations = chart.cite_cells(*(cell for _, cells in told for cell in cells))
    return [Statement(text=f"{heading}: {'; '.join(names)}.", citations=citations)] if rows else []


def latest_impression(chart: Chart) -> Citation | None:
    exam = chart.exams[-1]
    closing = [p for p in chart.passages(exam) if p.section in ("impression", "addendum")]
    if not closing:
        return None
    text, start, end = chart.texts[exam.report_id], closing[0].start, closing[-1].sentence.end
    start = item.start() if (item := _FIRST_ITEM.search(text, max(0, start - 8), start)) else start
    end += text.startswith(".", end)
    return Citation(report_id=exam.report_id, date=exam.date, start=start, end=end, quote=text[start:end])
