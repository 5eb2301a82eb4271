"""A history in sentences, each with its citations: a row's course, its growth, and advice."""

import datetime
import textwrap
from collections.abc import Callable, Iterable

from radline.domain.answers import Statement
from radline.domain.corrections import Action, Logged, date_word
from radline.domain.dates import day
from radline.domain.findings import Unplaced
from radline.domain.settings import BUILT_IN
from radline.domain.timelines import Timeline
from radline.history.advice.followups import FollowUp
from radline.history.cells import Cell
from radline.history.chart import Chart
from radline.history.grid import Row, capital
from radline.history.growth import Step, growth
from radline.history.remarks import remarks
from radline.nlp.words.profiles import profiles

UNNAMED_ORGAN = "no organ is named"
MAY_BE = {"lesion": "a lesion", "advice": "advice"}
"""The words for `Unplaced.may_be`."""
_AGAINST_THE_WORDS = (
    *("resize", "dismiss", "add", "trend", "place", "resected", "not-resected"),
    *("move", "split", "merge", "rename", "type", "certainty"),
    *("add-advice", "change-advice", "dismiss-advice"),
)
"""The corrections after which a timeline may say what its quotes do not."""
_MEASURING_ERROR_MM = 2
_MOST_TOLD = 3
_LONGEST_PASSAGE = 200


def seen(cell: Cell) -> str:
    """Such as "9 mm (worse) on 2024-02-06"."""
    if cell.size and cell.change != "resolved":
        notes = ", ".join(filter(None, (cell.word, cell.close_earlier_size)))
        word = f" ({notes})" if cell.state != "present" else ""
        again = f" (remeasured as {cell.remeasured_mm:g} mm)" if cell.remeasured_mm else ""
        return f"{cell.size}{word} on {day(cell.exam.date)}{again}"
    if cell.is_malpositioned and cell.tip:
        return f"{cell.word} (tip {cell.tip}) on {day(cell.exam.date)}"
    # A report says that a thing is gone, seldom when it went.
    return f"{cell.word} {'by' if cell.change == 'resolved' else 'on'} {day(cell.exam.date)}"


def turning_point(sized: list[Cell]) -> list[Cell]:
    """A peak or a nadir, without which the first and the last size would mislead."""
    ends = [cell.size_mm or 0 for cell in sized[:1] + sized[-1:]]

    def beyond(cell: Cell) -> float:
        return max((cell.size_mm or 0) - max(ends), min(ends) - (cell.size_mm or 0))

    return [
        cell
        for cell in sorted(sized[1:-1], key=beyond)[-1:]
        if beyond(cell) >= profiles()[cell.organ].growth_mm
    ]


def course(chart: Chart, row: Row) -> Statement:
    """The first mention, any turning point, the last size and the last mention."""
    told = {
        id(cell)
        for cell in (row.mentioned[0], *turning_point(row.measured), *row.measured[-1:], row.mentioned[-1])
    }
    cells = [cell for cell in row.mentioned if id(cell) in told]
    after = [*filter(None, (ending(chart, row), diagnosis(row)))]
    since = ["not mentioned since"] if row.outcome == "not mentioned" else []
    text = "; ".join([", ".join(map(seen, cells)), *since, *(one.text for one in after)])
    citations = (*chart.cite_cells(*cells), *(citation for one in after for citation in one.citations))
    return Statement(text=f"{capital(row.group.name)}: {text}.", citations=tuple(dict.fromkeys(citations)))


def ending(chart: Chart, row: Row) -> Statement | None:
    """A denial, a merger or a resection, which ends a row without being one of its findings. A phrase."""
    known = row.group.outcome
    if row.outcome == "absent" and row.denial:
        return Statement(text=seen(row.denial), citations=chart.cite_cells(row.denial))
    if row.outcome == "merged" and row.merged_into:
        fused = next(cell for cell in row.mentioned if any(f.is_merged for f in cell.findings))
        text = f"merged with the {row.merged_into.name} by {day(fused.exam.date)}"
        return Statement(text=text, citations=chart.cite_cells(fused))
    if row.outcome == "resected" and row.mentioned[-1].word != "resected" and known and known.resected:
        when = f" by {day(known.resected_by)}" if known.resected_by else ""
        when += f", as {known.corrected_by} recorded" if known.corrected_by else ""
        return Statement(text=f"resected{when}", citations=known.resected.citations)
    return None


def diagnosis(row: Row) -> Statement | None:
    """A phrase, in the pathologist's words."""
    known = row.group.outcome
    if not (known and known.diagnosis):
        return None
    words = " ".join(known.diagnosis.text.split()).rstrip(".")
    return Statement(text=f"pathology: {words}", citations=known.diagnosis.citations)


def outcome_statements(chart: Chart, row: Row) -> list[Statement]:
    """The phrases that go beside a row's name: its diagnosis, with the wait for it, and how it ended."""
    known, found = row.group.outcome, diagnosis(row)
    if found and known and (days := known.days_to_diagnosis):
        wait = f" ({days} day{'s' if days > 1 else ''} from first seen)"
        found = found.model_copy(update={"text": found.text + wait})
    return [*filter(None, (found, ending(chart, row) if row.outcome in ("resected", "merged") else None))]


def lead_note(timeline: Timeline) -> str | None:
    """Who led, when a model had a part."""
    if timeline.led_by != BUILT_IN:
        wrote = " It wrote the summary, which was checked." if timeline.summary_by != BUILT_IN else ""
        return (
            f"{timeline.led_by} led: where the rules read otherwise, its reading is shown and marked.{wrote}"
        )
    return f"The rules led, and checked {' and '.join(timeline.models)}." if timeline.models else None


def organ_names(organs: Iterable[str]) -> str:
    return "; ".join(profiles()[organ].title.lower() for organ in organs)


def growth_statements(chart: Chart, row: Row) -> list[Statement]:
    """What the radiologist stated comes first, then what the sizes give."""
    grown, said = growth(chart, row), list(remarks(chart, row))
    statements = [
        Statement(text=f"Reported as {r.text} on {day(r.citation.date)}.", citations=(r.citation,))
        for r in said
    ]
    if stated := next((cell for cell in reversed(row.mentioned) if cell.change), None):
        source = "As corrected" if stated.corrected_by else "Reported"
        when = "" if stated is row.mentioned[-1] else " earlier"
        statements.insert(
            0, Statement(text=f"{source}{when}: {seen(stated)}.", citations=chart.cite_cells(stated))
        )
    for step in {(id(step.earlier), step.measure): step for step in grown.steps}.values():
        doubt = " The report's trend disagrees." if step is grown.since_last and grown.disagrees else ""
        statements.append(
            Statement(text=step_words(step) + doubt, citations=chart.cite_cells(step.earlier, step.later))
        )
    return statements


def step_words(step: Step) -> str:
    verdict = (
        "growth"
        if step.grew
        else "smaller"
        if step.shrank
        else "less than counts as a change in this organ"
        if abs(step.change_mm) > _MEASURING_ERROR_MM and not step.volumes_mm3
        else "within measuring error"
        if step.change_mm
        else "no change"
    )
    doubling = f", volume doubling in about {step.doubling_days:.0f} days" if step.doubling_days else ""
    again = " (remeasured)" if step.earlier.remeasured_mm else ""
    before, after = step.amounts
    if step.volumes_mm3:
        verdict += f" ({step.volumes_mm3[1] / step.volumes_mm3[0] - 1:+.0%})"
    return (
        f"{capital(step.measure)} {before}{again} on {day(step.earlier.exam.date)} to {after}"
        f" on {day(step.later.exam.date)}: {verdict}{doubling}."
    )


def action_words(action: Action) -> str:
    when = f" {date_word(action.kind)} {day(action.date)}" if action.date else ""
    return f"{action.kind}{when}, as {action.signed.by} recorded on {day(action.signed.at)}"


def corrections_note(timeline: Timeline, bears: Callable[[Logged], bool] = lambda one: True) -> str | None:
    """For wherever a corrected timeline could be taken for the reports' own words."""
    made = [c for c in timeline.corrections if c.kind in _AGAINST_THE_WORDS and c.is_applied and not c.undone]
    made = list(filter(bears, made))
    told = "; ".join(
        f"{c.description[0].lower()}{c.description[1:]} ({c.signed.by})" for c in made[-_MOST_TOLD:]
    )
    more = f"; and {len(made) - _MOST_TOLD} more" if len(made) > _MOST_TOLD else ""
    return f"Corrected by hand: {told}{more}." if made else None


def unplaced_in_order(chart: Chart) -> list[Unplaced]:
    """What is unsettled and then the rest, each with the newest report first."""
    newest_first = (item for own in reversed(chart.unplaced.values()) for item in own)
    return list(dict.fromkeys((*chart.unsettled, *newest_first)))


def unplaced_statement(chart: Chart, item: Unplaced) -> Statement:
    cited = chart.cite_item(item)
    words = textwrap.shorten(item.text, _LONGEST_PASSAGE, placeholder="…")
    return Statement(text=f'Not understood on {day(cited.date)}: "{words}".', citations=(cited,))


def unplaced_note(chart: Chart) -> Statement | None:
    if not (items := unplaced_in_order(chart)):
        return None
    days = {chart.exam(report_id).date for report_id in chart.unplaced}
    when = f"{'up to' if len(days) > 1 else 'of'} {day(max(days))}"
    text = f"Not understood: {len(items)} passage{'s' if items[1:] else ''} {when}"
    if unsettled := chart.unsettled:
        kinds = {item.may_be for item in unsettled}
        feared = " or ".join(words for kind, words in MAY_BE.items() if kind in kinds)
        which = "which" if len(unsettled) == len(items) else f"of which {len(unsettled)}"
        text += f", {which} may be {feared}"
    return Statement(text=f"{text}.", citations=tuple(map(chart.cite_item, items[:_MOST_TOLD])))


def advice_statement(chart: Chart, item: FollowUp, today: datetime.date | None = None) -> Statement:
    """With no day given it says when the advice falls due, and so never goes stale."""
    if item.outcome and item.closed_on:
        is_inferred = item.outcome == "done" and item.advice.kind != "imaging" and item.evidence
        state = f"{item.outcome} {'by' if is_inferred else 'on'} {day(item.closed_on)}"
    elif item.action and (today is None or item.state(today) == item.action.kind):
        state = action_words(item.action)
    elif not item.is_firm:
        state = "not done in these reports"
    else:
        state = f"{'overdue' if today and item.state(today) == 'overdue' else 'pending'}, {item.deadline}"
    citations = (chart.cite_item(item.advice), *filter(None, [item.evidence]))
    return Statement(
        text=f"{capital(item.label)}, {item.origin} {day(item.exam.date)}: {state}.", citations=citations
    )
