"""One patient's timeline as a table in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from radline.domain.answers import Answer
from radline.domain.timelines import Timeline
from radline.history.grid import Cell, grid
from radline.nlp.layout.exams import modality
from radline.views.drafts import draft_lines

_STYLES = {
    "new": "bold yellow",
    "worse": "bold red",
    "better": "green",
    "resolved": "green",
    "failed": "red",
    "silent": "dim",
}
_NAME_WIDTH, _EXAM_WIDTH = 24, 13


def printable(text: str) -> Text:
    """Text from a file, with no markup and nothing that could drive the terminal."""
    return Text("".join(c if c.isprintable() else " " for c in text))


def print_timeline(timeline: Timeline, console: Console) -> None:
    rows, exams = grid(timeline), timeline.reports
    if not rows and all(exam.status == "ok" for exam in exams):
        console.print(printable(f"{timeline.patient_id}: no lung findings in {len(exams)} report(s)."))
    per_table = max(1, (console.width - _NAME_WIDTH - 4) // _EXAM_WIDTH)
    for first in range(0, len(exams) if rows else 0, per_table):
        shown = slice(first, first + per_table)
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
        table.add_column(printable(timeline.patient_id), min_width=_NAME_WIDTH)
        for exam in exams[shown]:
            table.add_column(f"{exam.date}\n{modality(exam.exam)}", no_wrap=True)
        for row in rows:
            # A long history takes many tables; each shows only the rows that its exams speak of.
            if any(cell.state != "silent" for cell in row.cells[shown]):
                table.add_row(printable(row.group.name), *map(_cell, row.cells[shown]))
        console.print(table)
    if rows:
        console.print("+ new  = stable  ▲ worse  ▼ better  ✓ gone  ● present  – no mention  ? doubt")
    for exam in exams:
        if exam.error:
            console.print(printable(f"The report of {exam.date} failed: {exam.error}"))
    if timeline.grouping_note:
        console.print(printable(f"Grouped by the built-in engine, because {timeline.grouping_note}."))
    advised = (a for a in (*timeline.followups, *timeline.referrals) if a.report_id == exams[-1].report_id)
    for quote in dict.fromkeys(" ".join(advice.text.split()) for advice in advised):
        console.print(printable(f'Advised on {exams[-1].date}: "{quote}"'))


def _cell(cell: Cell) -> Text:
    word = {"silent": "", "failed": "failed"}.get(cell.state, cell.word)
    doubt = "?" if cell.is_doubtful else ""
    return Text(f"{cell.mark} {cell.size or word}{doubt}", style=_STYLES.get(cell.state, ""))


def print_answer(answer: Answer) -> None:
    quotes = [f'  {c.date}  "{" ".join(c.quote.split())}"' for c in answer.citations]
    lines = draft_lines(answer.draft) if answer.draft else [answer.answer]
    for line in filter(None, [*lines, *quotes, answer.note]):
        print(printable(line).plain)
