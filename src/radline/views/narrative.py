"""A history in sentences, each with its citations: a row's course, its growth, advice, and a summary."""

import datetime

from radline.clinical.history.attention import is_gone, is_nodule
from radline.clinical.history.chart import Chart
from radline.clinical.history.followups import FollowUp
from radline.clinical.history.grid import Cell, GridRow, capital
from radline.clinical.history.growth import Step, growth
from radline.clinical.history.remarks import lung_rads, remarks
from radline.domain.answers import Citation, Statement

_FULLY_TOLD = 4
"""Nodules after these are only named, which keeps the summary to a paragraph."""
_MOST_NAMED = 6


def seen(cell: Cell) -> str:
    """Such as "9 mm, worse, on 2024-02-06"."""
    is_gone = cell.change == "resolved"
    word = "resected" if is_gone and any("resected" in f.traits for f in cell.findings) else cell.word
    if cell.size and not is_gone:
        return f"{cell.size}{f' ({word})' if cell.change else ''} on {cell.exam.date}"
    return f"{word} on {cell.exam.date}"


def course(chart: Chart, row: GridRow) -> Statement:
    """The first mention, the last size and the last mention."""
    told = {id(cell) for cell in (row.mentioned[0], *row.measured[-1:], row.mentioned[-1])}
    cells = [cell for cell in row.mentioned if id(cell) in told]
    since = "; not mentioned since" if row.outcome == "not mentioned" else ""
    text = f"{capital(row.group.name)}: {', '.join(map(seen, cells))}{since}."
    return Statement(text=text, citations=chart.cite_cells(*cells))


def growth_statements(chart: Chart, row: GridRow) -> list[Statement]:
    """What the radiologist stated comes first, then what the sizes give."""
    grown, said = growth(chart, row), list(remarks(chart, row))
    statements = [
        Statement(text=f"Reported as {r.text} on {r.citation.date}.", citations=(r.citation,)) for r in said
    ]
    if stated := next((cell for cell in reversed(row.mentioned) if cell.change), None):
        statements.insert(0, Statement(text=f"Reported: {seen(stated)}.", citations=chart.cite_cells(stated)))
    for step in {(id(step.earlier), step.measure): step for step in grown.steps}.values():
        doubt = " The report's trend disagrees." if step is grown.since_last and grown.disagrees else ""
        statements.append(
            Statement(text=_step(step) + doubt, citations=chart.cite_cells(step.earlier, step.later))
        )
    return statements


def _step(step: Step) -> str:
    verdict = (
        "growth"
        if step.grew
        else "smaller"
        if step.shrank
        else "within measuring error"
        if step.change_mm
        else "no change"
    )
    doubling = f", volume doubling in about {step.doubling_days:.0f} days" if step.doubling_days else ""
    return (
        f"{capital(step.measure)} {step.from_mm:g} mm on {step.earlier.exam.date} to {step.to_mm:g} mm"
        f" on {step.later.exam.date}: {verdict}{doubling}."
    )


def advice_statement(chart: Chart, item: FollowUp, today: datetime.date | None = None) -> Statement:
    """With no day given it says when the advice falls due, and so never goes stale."""
    if item.outcome:
        state = f"{item.outcome} on {item.closed_on}"
    elif not item.is_firm:
        state = "not done in these reports"
    else:
        state = f"{'overdue' if today and item.state(today) == 'overdue' else 'pending'}, {item.deadline}"
    citations = (chart.cite_item(item.advice), *filter(None, [item.evidence]))
    return Statement(
        text=f"{capital(item.label)}, advised on {item.exam.date}: {state}.", citations=citations
    )


def summary(chart: Chart, follow_ups: list[FollowUp]) -> list[Statement]:
    present = [row for row in chart.rows if not is_gone(row)]
    nodules = sorted(filter(is_nodule, present), key=lambda row: _concern(chart, row), reverse=True)
    others = [row for row in present if not is_nodule(row)]
    others.sort(
        key=lambda row: (row.mentioned[-1].exam.date, row.mentioned[-1].change in ("worse", "new")),
        reverse=True,
    )
    gone = sorted(filter(is_gone, chart.rows), key=lambda row: not row.is_lesion)
    statements = [_nodule(chart, row) for row in nodules[:_FULLY_TOLD]]
    statements += _named(chart, "Also", nodules[_FULLY_TOLD:], len(nodules))
    if category := lung_rads(chart):
        statements.append(
            Statement(text=f"{category.text} on {category.citation.date}.", citations=(category.citation,))
        )
    statements += _named(chart, "Other findings" if nodules else "Findings", others, _MOST_NAMED)
    statements += _named(chart, "Gone", gone, _MOST_NAMED // 2)
    for exam in chart.exams:
        if exam.status == "failed":
            statements.append(
                Statement(text=f"The report of {exam.date} could not be read.", citations=(chart.cite(exam),))
            )
    if not statements:
        statements.append(
            Statement(
                text=f"No lung finding is reported up to {chart.exams[-1].date}.",
                citations=(chart.cite(chart.exams[-1]),),
            )
        )
    return statements + [advice_statement(chart, item) for item in follow_ups if not item.outcome]


def _concern(chart: Chart, row: GridRow) -> tuple[int, float]:
    is_changing = row.mentioned[-1].change in ("worse", "new") or any(
        s.grew for s in growth(chart, row).steps
    )
    weight = 3 * is_changing + sum(remark.weight for remark in remarks(chart, row))
    return weight, (row.measured[-1].size_mm or 0) if row.measured else 0


def _nodule(chart: Chart, row: GridRow) -> Statement:
    told, said = course(chart, row), list(remarks(chart, row))
    notes = f"; reported as {', '.join(remark.text for remark in said)}" if said else ""
    citations = dict.fromkeys((*told.citations, *(remark.citation for remark in said)))
    return Statement(text=f"{told.text[:-1]}{notes}.", citations=tuple(citations))


def _named(chart: Chart, heading: str, rows: list[GridRow], most: int) -> list[Statement]:
    names = [f"{row.group.name}, {seen(row.mentioned[-1])}" for row in rows[:most]]
    names += [f"and {len(rows) - most} more"] * (len(rows) > most)
    citations = chart.cite_cells(*(row.mentioned[-1] for row in rows[:most]))
    return [Statement(text=f"{heading}: {'; '.join(names)}.", citations=citations)] if rows else []


def latest_impression(chart: Chart) -> Citation | None:
    exam = chart.exams[-1]
    closing = [p for p in chart.passages(exam) if p.section in ("impression", "addendum")]
    if not closing:
        return None
    start, end = closing[0].start, closing[-1].sentence.end
    return chart.cite(exam, start, end).model_copy(
        update={"end": end, "quote": chart.texts[exam.report_id][start:end]}
    )
