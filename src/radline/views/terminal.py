"""One patient's timeline as a table in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from radline.domain.answers import Answer
from radline.domain.dates import day
from radline.history.cells import Cell
from radline.history.chart import Chart
from radline.history.grid import Row, capital
from radline.history.narrative import lead_note, outcome_statements, unplaced_in_order, unplaced_statement
from radline.history.overview import Overview
from radline.history.summary import latest_impression
from radline.nlp.layout.exams import modality
from radline.views.drafts import draft_lines
from radline.views.sections import Section, scope_notice, sections, sheets, spoken_of, times

_STYLES = {
    "new": "bold yellow",
    "worse": "bold red",
    "better": "green",
    "resolved": "green",
    "failed": "red",
    "silent": "dim",
    "unimaged": "dim",
    "absent": "green",
    "recurrent": "bold yellow",
    "malpositioned": "bold white on red",
}
_SHORT_WORDS = {"silent": "", "unimaged": "", "failed": "failed"}
_SHORT_KINDS = {"ultrasound": "US", "mammography": "mammo", "nuclear medicine": "NM"}
_LEGEND = (
    "+ new  = stable  ▲ worse  ▼ better  ✓ gone  ● present  – no mention  ? doubt\n"
    "↻ recurrent  ∅ absent  · not imaged"
)
_NAME_WIDTH, _EXAM_WIDTH, _GAP = 24, 11, 2
_MOST_UNPLACED, _MOST_EXAMS = 5, 100


def printable(text: str) -> Text:
    """Text from a file, with no markup and nothing that could drive the terminal."""
    return Text("".join(c if c.isprintable() else " " for c in text))


def print_timeline(chart: Chart, console: Console) -> None:
    """The newest exams come last, under the impression, where the prompt leaves them in view."""
    timeline, exams = chart.timeline, chart.exams
    shown = sections(Overview(chart))
    is_wide = any(cell.is_malpositioned for row in chart.rows for cell in row.mentioned)
    width = len("⚠ malpositioned") if is_wide else _EXAM_WIDTH
    per_table = max(1, (console.width - _NAME_WIDTH - 2 * _GAP) // (width + _GAP))
    newest, *earlier = sheets(len(exams), per_table)
    earlier = earlier[: _MOST_EXAMS // per_table]
    if earlier and earlier[-1].start:
        console.print(f"The first {earlier[-1].start} exams are on the patient's page.")
    for span in reversed(earlier):
        _print_table(chart, shown, span, width, console)
    if notice := scope_notice(timeline):
        console.print(printable(notice))
    if impression := latest_impression(chart):
        console.print(
            printable(f"Impression of {day(impression.date)}: {' '.join(impression.quote.split())}")
        )
    _print_table(chart, shown, newest, width, console)
    for section in shown:
        if section.kind == "minor":
            names = "; ".join(row.group.name for row in section.rows)
            console.print(printable(f"{section.title}: {names}."))
    for row in chart.rows:
        if known := "; ".join(statement.text for statement in outcome_statements(chart, row)):
            console.print(printable(f"{capital(row.group.name)}: {known}."))
    if chart.rows:
        console.print(_LEGEND)
    elif not timeline.unplaced and all(exam.status == "ok" for exam in exams):
        console.print(printable(f"{timeline.patient_id}: no findings in {len(exams)} report(s)."))
    _print_disputes(chart, console)
    _print_notes(chart, console)
    _print_unplaced(chart, console)


def _print_unplaced(chart: Chart, console: Console) -> None:
    items = unplaced_in_order(chart)
    for item in items[:_MOST_UNPLACED]:
        console.print(printable(unplaced_statement(chart, item).text))
    if more := len(items[_MOST_UNPLACED:]):
        console.print(f"{more} more not understood; the patient's page lists them.")


def _print_disputes(chart: Chart, console: Console) -> None:
    if lead := lead_note(chart.timeline):
        console.print(printable(lead))
    for row in chart.rows:
        for cell in (cell for cell in row.mentioned if cell.disputes):
            console.print(
                printable(f"? {capital(row.group.name)}, {day(cell.exam.date)}: {'; '.join(cell.disputes)}.")
            )


def _print_notes(chart: Chart, console: Console) -> None:
    timeline, exams = chart.timeline, chart.exams
    for exam in exams:
        if exam.error:
            console.print(printable(f"The report of {day(exam.date)} failed: {exam.error}"))
    if timeline.grouping_note:
        console.print(printable(f"Grouped by the built-in engine, because {timeline.grouping_note}."))
    advised = chart.advice.get(exams[-1].report_id, ())
    for quote in dict.fromkeys(" ".join(advice.text.split()) for advice in advised):
        console.print(printable(f'Advised on {day(exams[-1].date)}: "{quote}"'))


def _print_table(chart: Chart, shown: list[Section], span: slice, width: int, console: Console) -> None:
    """A long history takes many tables; each shows only the rows that its exams speak of."""
    table, at = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0)), times(chart.exams)
    table.add_column(printable(chart.timeline.patient_id), min_width=_NAME_WIDTH)
    for exam in chart.exams[span]:
        kind = _SHORT_KINDS.get(modality(exam.exam), modality(exam.exam))
        table.add_column(
            f"{day(exam.date)}\n{kind} {at.get(exam.report_id, '')}".rstrip(), width=width, overflow="fold"
        )
    for section in shown:
        rows = spoken_of(section.rows, span) if section.kind != "minor" else []
        if rows and len(shown) > 1:
            table.add_row(Text(section.title.upper(), style="bold"))
        for row in rows:
            table.add_row(printable(row.group.name), *(_cell(row, cell) for cell in row.cells[span]))
    if table.row_count:
        console.print(table)


def _cell(row: Row, cell: Cell) -> Text:
    word = _SHORT_WORDS.get(cell.state, cell.word)
    doubt = "?" if cell.needs_a_look else ""
    lines = [
        f"{cell.mark} {cell.size or word}{doubt}",
        *([cell.word] if cell.size and cell.is_change_unsure else []),
        *(printable(one).plain for one in row.attributes(cell)),
    ]
    return Text("\n".join(lines), style=_STYLES.get(cell.state, ""))


def print_answer(answer: Answer) -> None:
    quotes = [f'  {day(c.date)}  "{" ".join(c.quote.split())}"' for c in answer.citations]
    if "\n\n" in answer.answer and quotes:  # a summary, which its many quotes would push off the screen
        days = ", ".join(map(day, sorted({citation.date for citation in answer.citations})))
        quotes = ["", f"  From the reports of {days}. `radline ask --json` gives the quotes."]
    lines = draft_lines(answer.draft) if answer.draft else answer.answer.split("\n")
    for line in [*lines, *quotes, *filter(None, [answer.note])]:
        print(printable(line).plain)
