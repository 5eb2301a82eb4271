"""Answers whether a finding resolved, was removed or came back."""

from itertools import pairwise

from radline.agents.chat.rules.asking import Asking, UnsureError, in_full, quoted, reply, said, unknown
from radline.agents.chat.rules.doubts import check_course, check_later, strays
from radline.agents.chat.rules.treatments import operations_after
from radline.domain.answers import Answer, Statement
from radline.domain.dates import day
from radline.history.cells import Cell
from radline.history.chart import wording
from radline.history.grid import Row
from radline.history.narrative import course, seen
from radline.history.questions.mentions import Mention, state_of
from radline.history.questions.query import Subject
from radline.nlp.phrases import phrase_organ
from radline.nlp.text.tags import tag
from radline.nlp.words.kinship import family

_SHUT = {"atelectasis", "pneumothorax", "thrombus", "stenosis", "aeration"}
_SCARS = {"scar", "scar-tissue", "pleural thickening"}
_TREATED = ("surgery", "radiation", "operation")


def resolved(asking: Asking) -> Answer:
    subject = asking.subject
    if not (subject.head or subject.is_definite or subject.words):
        raise UnsureError("I cannot tell which finding is meant")
    return _all_gone(asking, asking.exact if asking.is_of_any and asking.exact else asking.rows)


def reopened(asking: Asking) -> Answer:
    """A lobe or a vessel opens again when what shut it resolves."""
    rows = [fit.row for fit in asking.fits if not fit.missing and _kinds(fit.row.mentioned[0]) & _SHUT]
    if len(rows) != 1:
        raise UnsureError("I cannot tell which finding is meant")
    return _all_gone(asking, rows)


def _kinds(cell: Cell) -> set[str]:
    return {family(concept) for finding in cell.findings for concept in finding.concepts[:1]}


def _all_gone(asking: Asking, rows: list[Row]) -> Answer:
    judged, latest = [], asking.chart.exams[-1]
    for row in rows:
        cells = asking.cells(row) or row.mentioned
        last = cells[-1]
        if ending := _ending(asking, row) or _scarred(asking, row, cells):
            judged.append((True, ending))
            continue
        if len(row.mentioned) == 1 and last.exam is latest and last.change in (None, "new"):
            return unknown(f"no report is later than {day(latest.date)}", asking.chart.cite(latest))
        is_dropped = row.outcome != "present" and last is row.mentioned[-1] and asking.span.relation != "at"
        is_by_film = {asking.chart.modality(c.exam) for c in row.since} <= {"X-ray"}
        is_unseen = row.is_lesion and row.group.organ != "device" and cells[1:] and is_by_film
        if is_dropped and not is_unseen:
            if rows[1:]:
                raise UnsureError(
                    "The findings that fit differ", *(course(asking.chart, one) for one in rows)
                )
            return not_mentioned(asking, row, last)
        _check_it_stands(asking, row, last)
        judged.append((False, asking.as_seen(row, *cells[:1], *cells[-2:])))
    return asking.agreed(judged)


def _check_it_stands(asking: Asking, row: Row, last: Cell) -> None:
    is_unmeasured = row.is_lesion and last.change == "better" and not last.size_mm
    is_fading = any(wording("all-but-gone").search(finding.text) for finding in last.findings)
    cited = asking.chart.cite_cells(last)[0]
    if not last.size_mm and any(tag(s.quote).has("negation", "after") for s in asking.sentences.of(last)):
        raise UnsureError("The reports do not say so plainly", quoted(cited))
    if is_unmeasured or is_fading or _has_scarred(row, last):
        raise UnsureError("Little may be left of it", quoted(cited))
    if last is row.mentioned[0] and last.change in (None, "new"):
        raise UnsureError("It is mentioned only once", asking.as_seen(row, last))
    if last.change == row.mentioned[-2:][0].change == "new":
        raise UnsureError("Its row calls it new twice", quoted(cited))
    check_later(asking, row, last)
    check_course(asking, row)
    later = (m for m in asking.mentions if m.is_placed and m.exam.date > row.mentioned[0].exam.date)
    if not (asking.rows[1:] or asking.exact[1:]) and any(m.tags.has("trend", "resolved") for m in later):
        raise UnsureError("A report calls something like it resolved", course(asking.chart, row))


def _scarred(asking: Asking, row: Row, cells: list[Cell]) -> Statement | None:
    """A pneumonia that leaves a scar is gone. A nodule may be the scar."""
    head, last = asking.subject.head, cells[-1]
    if not _has_scarred(row, last) or (
        head and family(head.value) in ("nodule", "scar", "fibrosis", "radiation")
    ):
        return None
    return asking.about(
        row, f"only {last.findings[0].type} is described on {day(last.exam.date)}", *cells[-2:]
    )


def _has_scarred(row: Row, last: Cell) -> bool:
    return _kinds(row.mentioned[0]).isdisjoint(_kinds(last)) and bool(_kinds(last) & _SCARS)


def not_mentioned(asking: Asking, row: Row, last: Cell) -> Answer:
    """The reports stop naming it. They don't say, unless a later one could see it or may speak of it."""
    is_device = row.group.organ == "device"
    later = [
        m for m in strays(asking, row) if m.exam.date > last.exam.date and (is_device or m.state != "denied")
    ]
    is_unread = any(cell.exam.report_id in asking.chart.unplaced for cell in row.since)
    kinds = {asking.chart.modality(cell.exam) for cell in row.since}
    if later or is_unread or kinds != {"X-ray"} or row not in asking.exact:
        why = "No later report plainly says that it is there or gone"
        shown = later or _called_normal(asking, row, last)
        raise UnsureError(why, asking.as_seen(row, last), *(quoted(m.citation) for m in shown[-1:]))
    why = f"the {row.group.name} was {seen(last)}, and no later report mentions it"
    return unknown(why, *asking.chart.cite_cells(last))


def _called_normal(asking: Asking, row: Row, last: Cell) -> list[Mention]:
    """Later sentences that call its organ so, which may or may not end it."""
    named = asking.sentences.naming(Subject(row.group.organ))
    return [m for m in named if m.exam.date > last.exam.date and m.tags.has("normal")]


def _ending(asking: Asking, row: Row) -> Statement | None:
    """What shows that it is gone by the end of the time meant."""
    start, end = asking.subject.seen_in, asking.span.exams[-1].date
    cells = [c for c in row.spoken.values() if c.exam.date <= end]
    if not (cells := [c for c in cells if not start or c.exam.date >= start.start] or cells):
        raise UnsureError("No report of that time mentions it")
    if not (endings := [cell for cell in cells if cell.absence or cell.change == "resolved"]):
        return removal(asking, row) if row.outcome == "resected" else _denied_later(asking, row, cells[-1])
    if endings[-1] is not cells[-1]:
        if start or asking.query.moment == "ever":
            return asking.as_seen(row, endings[0], cells[-1])
        if asking.query.tense == "past" or not asking.query.is_now:
            raise UnsureError("It went and came back", asking.as_seen(row, endings[-1], cells[-1]))
        return None
    present = [cell for cell in cells if cell.findings and cell.change != "resolved"][-1:]
    first = next(cell for cell in endings if not present or cell.exam.date >= present[0].exam.date)
    if first.absence and row.is_lesion and row.measured and asking.chart.modality(cells[-1].exam) == "X-ray":
        raise UnsureError("Only an X-ray denies it", asking.as_seen(row, *present, first))
    if not row.is_lesion or row.group.organ != "lung":
        check_later(asking, row, first)
    return asking.as_seen(row, *present, first, cells[-1])


def _denied_later(asking: Asking, row: Row, last: Cell) -> Statement | None:
    """A denial of the finding after its last cell, in sentences that were not linked to its row."""
    later = [m for m in strays(asking, row) if last.exam.date < m.exam.date <= asking.span.exams[-1].date]
    if {m.state for m in later} != {"denied"} or (
        row.is_lesion and asking.chart.modality(later[-1].exam) == "X-ray"
    ):
        return None
    told = asking.about(
        row, f"{seen(last)}; the report of {day(later[0].exam.date)} states that there is none", last
    )
    return said(told.text, *told.citations, later[0].citation, later[-1].citation)


def removed(asking: Asking) -> Answer:
    judged = []
    for row in asking.rows:
        last = row.mentioned[-1]
        if row.outcome in ("resected", "removed") or (
            row.group.organ == "device" and row.outcome == "absent"
        ):
            judged.append((True, removal(asking, row)))
        elif _kinds(last) & {"operation", "surgery"} or not (asking.subject.head or asking.subject.stand_in):
            raise UnsureError("I cannot tell what was removed", asking.as_seen(row, last))
        elif row.outcome == "present":
            if row.group.organ != "device" and len(row.mentioned) == 1:
                raise UnsureError("No later report tells of it", asking.as_seen(row, last))
            judged.append((False, asking.as_seen(row, *row.mentioned[-3:])))
        elif row.group.organ == "device" and not asking.rows[1:]:
            return not_mentioned(asking, row, last)
        elif operations := operations_after(asking, last.exam):
            why = said(f"No report says that the {row.group.name} was removed, but an operation followed.")
            return in_full([why, *map(quoted, operations[:3]), course(asking.chart, row)], "not_understood")
        else:
            raise UnsureError("No report says that it was removed", course(asking.chart, row))
    if asking.span.relation:
        asking.need_dates()
        if not all(asking.cells(row)[-1:] == row.mentioned[-1:] for row in asking.rows):
            raise UnsureError("It is mentioned at other times", *(statement for _, statement in judged))
    return asking.agreed(judged)


def removal(asking: Asking, row: Row) -> Statement:
    """Its own last mention, and the operation where only that says that it is gone."""
    last = asking.as_seen(row, row.mentioned[-1], *([row.denial] if row.denial else []))
    operation = row.group.outcome and row.group.outcome.resected
    if not operation or row.mentioned[-1].change == "resolved":
        return last
    return said(f"{last.text} {operation.text}", *last.citations, *operation.citations)


def recurred(asking: Asking) -> Answer:
    """A tumour recurs by the reports' word, and anything else by its row. A scar only says where to look."""
    subject, head = asking.subject, asking.subject.head
    is_a_place = not subject.row_ids and (not head or family(head.value) in _TREATED)
    if not is_a_place and (told := _called_recurrent(asking)):
        return reply(told, "yes")
    if is_a_place or (head and head.value == "tumor"):
        return _recurrence(asking)
    if head and family(head.value) not in ("nodule", "node", *_TREATED):
        return _came_back(asking, asking.exact or asking.rows)
    is_no_tumour = subject.row_ids and all(
        row.outcome != "resected" and not row.is_lesion for row in asking.rows
    )
    return (
        _came_back(asking, asking.rows)
        if is_no_tumour or any(map(returns, asking.exact))
        else _recurrence(asking)
    )


def _called_recurrent(asking: Asking) -> list[Statement]:
    """The one row that is meant, where a later sentence of its own says that it is back."""
    if (
        len(asking.exact) != 1
        or asking.query.is_now
        or asking.span.undated
        or asking.span.relation == "since"
    ):
        return []
    row = asking.exact[0]
    for cell in asking.cells(row):
        for finding in cell.findings if cell is not row.mentioned[0] and cell.change != "resolved" else ():
            found = wording("recurrence").search(finding.text)
            if found and not finding.uncertain and state_of(finding.text, [found.span()]) == "asserted":
                return [asking.as_seen(row, cell), quoted(asking.chart.cite_item(finding))]
    return []


def _came_back(asking: Asking, rows: list[Row]) -> Answer:
    pairs = [(row, pair) for row in rows for pair in returns(row) if asking.holds(pair[1].exam)]
    if pairs:
        asking.need_dates(is_telling=True)
        return reply([asking.as_seen(row, *pair) for row, pair in pairs], "yes")
    ended = [_ending(asking, row) for row in rows]
    if (
        rows[1:]
        or not all(ended)
        or any(wording("recurrence").search(f.text) for f in rows[0].group.findings)
    ):
        raise UnsureError("No report says that it came back", *(course(asking.chart, row) for row in rows))
    latest, since = asking.span.exams[-1], rows[0].mentioned[-1].exam.date
    like = Subject(asking.subject.head.text if asking.subject.head else rows[0].group.findings[0].type)
    if again := [m for m in asking.sentences.about(like) if m.exam.date > since and m.state == "asserted"]:
        raise UnsureError("A later report has something like it", quoted(again[-1].citation))
    quiet = said(f"No report up to {day(latest.date)} describes it again.", asking.chart.cite(latest))
    return reply([*filter(None, ended), quiet], "no")


def _recurrence(asking: Asking) -> Answer:
    """Whether a tumour has recurred, going only by sentences that speak of recurrence."""
    chart, subject = asking.chart, asking.subject
    spoken = [
        (cited, state_of(cited.quote, [found.span()]))
        for exam in (asking.exams[-1:] if asking.query.is_now else asking.exams)
        for cited in chart.statements(exam)
        if (found := wording("recurrence").search(cited.quote))
        and (not subject.is_elsewhere or phrase_organ(tag(cited.quote)) in (None, subject.organ))
    ]
    states = {state for _, state in spoken}
    if spoken and "asserted" not in states and spoken[-1][1] == "denied":
        cited = [cited for cited, _ in spoken]
        return reply([said(quoted(cited[-1]).text, *cited[-3:])], "no")
    is_placed = bool(subject.sites or subject.place.sites or subject.words)
    if spoken and subject.is_elsewhere:
        is_placed = phrase_organ(tag(spoken[-1][0].quote)) != subject.organ
    if spoken and spoken[-1][1] == "asserted" and not is_placed:
        return reply([quoted(spoken[-1][0])], "yes")
    raise UnsureError("The reports do not say so plainly", *(quoted(cited) for cited, _ in spoken[-1:]))


def returns(row: Row) -> list[tuple[Cell, Cell]]:
    return [
        (before, after)
        for before, after in pairwise(row.mentioned)
        if after.state == "recurrent"
        or (before.change == "resolved" and after.change != "resolved")
        or (before.change == "better" and after.change in ("worse", "new") and not row.is_lesion)
    ]
