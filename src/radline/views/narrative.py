"""A history in sentences, each with its citations: a row's course, its growth, and advice."""

import datetime

from radline.clinical.history.chart import Chart
from radline.clinical.history.followups import FollowUp
from radline.clinical.history.grid import Cell, GridRow, capital
from radline.clinical.history.growth import Step, growth
from radline.clinical.history.remarks import remarks
from radline.domain.answers import Statement


def seen(cell: Cell) -> str:
    """Such as "9 mm (worse) on 2024-02-06"."""
    if cell.size and cell.change != "resolved":
        return f"{cell.size}{f' ({cell.word})' if cell.change else ''} on {cell.exam.date}"
    return f"{cell.word} on {cell.exam.date}"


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
