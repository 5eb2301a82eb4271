"""Sentences on what is not a row: the diagnosis, pending advice, and what a reader should check."""

import datetime
from collections.abc import Iterator

from radline.domain.answers import Statement
from radline.domain.corrections import date_word
from radline.domain.dates import day
from radline.history.advice.followups import FollowUp
from radline.history.cancer import cancer_history
from radline.history.chart import Chart
from radline.history.narrative import MAY_BE, UNNAMED_ORGAN, corrections_note, organ_names, unplaced_in_order
from radline.history.remarks import lung_rads
from radline.history.summary.phrasing import counted, joined, name, noted, quoted, sentence
from radline.history.worklist.lesions import lesions
from radline.history.worklist.verdicts import verdict
from radline.nlp.words.profiles import whole_organ

_LONGEST_ADVICE = 110
_MOST_CITED = 3
_OF_ANY_ORGAN = ("CT", "MRI", "ultrasound", "X-ray", "imaging", "biopsy", "referral")
"""Tests whose name does not say what they are for."""


def diagnoses(chart: Chart) -> Iterator[Statement]:
    """In the pathologist's words: each row's, then those that are tied to no row."""
    for row in chart.rows:
        if found := row.group.outcome and row.group.outcome.diagnosis:
            when = f" on {day(found.citations[0].date)}" if found.citations else ""
            yield sentence(f"pathology of the {name(row)}{when}: {_plain(found.text)}", found.citations)
    for report in chart.timeline.pathology:
        loose = [one for one in report.specimens if one.diagnosis and one.citations and not one.group_id]
        parts = [noted(_plain(one.diagnosis or ""), [one.organ]) for one in loose]
        if parts:
            cited = (citation for one in loose for citation in one.citations)
            yield sentence(f"pathology on {day(report.date)}: {'; '.join(dict.fromkeys(parts))}", cited)


def markers(chart: Chart) -> Iterator[Statement]:
    """Those that no diagnosis above has quoted."""
    told = [cited for one in diagnoses(chart) for cited in one.citations]
    for report in chart.timeline.pathology:
        if own := [one for one in report.markers if not any(one.quote in cited.quote for cited in told)]:
            words = "; ".join(dict.fromkeys(_plain(one.quote) for one in own))
            yield sentence(f"biomarkers on {day(report.date)}: {words}", own)


def _plain(words: str) -> str:
    return " ".join(words.split()).rstrip(".")


def given_history(chart: Chart) -> Iterator[Statement]:
    """Where no pathology names the cancer, the request may."""
    specimens = (one for report in chart.timeline.pathology for one in report.specimens)
    if chart.timeline.organs or any(one.result == "malignant" for one in specimens):
        return
    if found := cancer_history(chart):
        yield sentence(f"the history given on {day(found.date)} is {quoted(found.quote)}", [found])


def category(chart: Chart) -> Iterator[Statement]:
    """A category holds only until the next chest CT."""
    last = next((exam for exam in reversed(chart.exams) if chart.is_chest_ct(exam)), None)
    if found := last and lung_rads(chart, [last]):
        yield sentence(f"{found.text} was given on {day(found.citation.date)}", [found.citation])


def pending(chart: Chart, items: list[FollowUp], today: datetime.date | None = None) -> list[Statement]:
    """One sentence of a report may advise two things, and is quoted once."""
    told = (_pending(chart, item, today) for item in items)
    return [*{statement.text: statement for statement in told}.values()]


def _pending(chart: Chart, item: FollowUp, today: datetime.date | None) -> Statement:
    """With no day given it says when the advice falls due, and so never goes stale."""
    advice, action = item.advice, item.action
    what = item.tests
    if (
        (advice.kind != "imaging" or advice.test == "imaging")
        and not (item.guideline or advice.corrected_by)
        and len(advice.text) <= _LONGEST_ADVICE
    ):
        what = quoted(advice.text)  # only its words say to whom, or of what
    elif advice.known_organ is None:
        what += f" ({UNNAMED_ORGAN})"
    elif (organ := whole_organ(advice.organ)) != "lung" and advice.test in _OF_ANY_ORGAN:
        what += f" ({organ_names([organ])})"
    parts = [what, f"{item.origin} {day(item.exam.date)}"]
    if item.urges:
        parts[-1] += f" and first on {day(item.urges.exam.date)}"
    if action and (today is None or item.state(today) == action.kind):
        when = f" {date_word(action.kind)} {day(action.date)}" if action.date else ""
        heading = action.kind + when
        parts.append(f"as {action.signed.by} recorded on {day(action.signed.at.date())}")
    elif not item.is_firm:
        heading = "conditional" if advice.condition else "optional"
        if (condition := _plain(advice.condition or "")) not in what:
            parts.append(condition[0].lower() + condition[1:] if condition[1:2].islower() else condition)
    else:
        heading = "overdue" if today and item.state(today) == "overdue" else "pending"
        if (item.urges.advice if item.urges else advice).days is not None:
            parts.append(f"due {item.due_words}")
        elif heading == "overdue":
            parts.append("with no interval given")
    return sentence(f"{heading}: {', '.join(parts)}", [chart.cite_item(advice)])


def shortfalls(chart: Chart, follow_ups: list[FollowUp]) -> Iterator[Statement]:
    """Advice that is missing, or later than a guideline gives, where the worklist says so too."""
    if not any(one.agreement in ("later", "missing") for one in chart.timeline.assessments):
        return
    for lesion in lesions(chart, follow_ups):
        if lesion.decides and (found := verdict(lesion)).is_by_guideline:
            words = f"worked out by Radline for the {name(lesion.row)}: {found.reason}"
            yield sentence(words, [found.citation])


def unread(chart: Chart) -> Iterator[Statement]:
    for exam in chart.exams:
        if exam.status == "failed":
            yield sentence(f"the report of {day(exam.date)} could not be read", [chart.cite(exam)])
    if doubted := list(filter(chart.is_doubted, chart.exams)):
        which = f"{len(doubted)} reports up to" if doubted[1:] else "the report of"
        words = f"{which} {day(doubted[-1].date)} {'are' if doubted[1:] else 'is'} in doubt"
        yield sentence(words, map(chart.cite, doubted[-_MOST_CITED:]))


def caveats(chart: Chart, advice: list[FollowUp]) -> Iterator[Statement]:
    if items := unplaced_in_order(chart):
        days = {chart.exam(report_id).date for report_id in chart.unplaced}
        where = f"{'reports up to' if len(days) > 1 else 'the report of'} {day(max(days))}"
        words = f"{counted(len(items), 'passage')} in {where} {'were' if items[1:] else 'was'} not understood"
        if unsettled := chart.unsettled:
            feared = " or ".join(MAY_BE[kind] for kind in MAY_BE if any(u.may_be == kind for u in unsettled))
            which = "and" if len(unsettled) == len(items) else f"of which {len(unsettled)}"
            words += f", {which} may be {feared}"
        yield sentence(words, map(chart.cite_item, items[:_MOST_CITED]))
    disputed = {
        f"the {name(row)}": chart.cite_cells(*cells)
        for row in chart.rows
        if (cells := [cell for cell in row.mentioned if cell.disputes])
    }
    for own in (item.advice for item in advice if item.advice.disputes):
        disputed[f"the advice of {own.test}"] = (chart.cite_item(own),)
    if disputed:
        names = [*disputed][:_MOST_CITED]
        if more := len(disputed) - len(names):
            names.append(f"{more} more")
        words = f"the model and the rules read the reports differently on {joined(names)}"
        yield sentence(words, (citation for cited in disputed.values() for citation in cited))
    if note := corrections_note(chart.timeline):
        yield Statement(text=note)
