"""Answers when, where and which, and what is new."""

from itertools import pairwise

from radline.agents.chat.rules import results
from radline.agents.chat.rules.asking import (
    Asking,
    UnsureError,
    each_of,
    quoted,
    reply,
    said,
    unknown,
    unread,
)
from radline.agents.chat.rules.doubts import check_later, strays
from radline.agents.chat.rules.features import cells_with
from radline.agents.chat.rules.outcomes import removal, returns
from radline.agents.chat.rules.sizes import extreme, size_words
from radline.agents.chat.rules.treatments import is_an_operation
from radline.domain.answers import Answer, Statement
from radline.domain.dates import day
from radline.history.cells import Cell
from radline.history.changes import interval_words
from radline.history.concern import ALARMING, is_emergency
from radline.history.grid import Row
from radline.history.narrative import seen
from radline.history.questions.kinds import AKIN, SAME, nearness
from radline.history.questions.query import Subject
from radline.history.questions.spelling import affirms, uses
from radline.history.questions.subjects import is_harmless, is_picked
from radline.nlp.phrases import concept_in
from radline.nlp.places import read_place
from radline.nlp.text.tags import Tag
from radline.nlp.words.anatomy import is_paired
from radline.nlp.words.kinship import family
from radline.nlp.words.profiles import profiles

_CHANGES = {"grew": "worse", "shrank": "better", "resolved": "resolved", "removed": "resolved"}


def when(asking: Asking) -> Answer:
    subject, is_last = asking.subject, asking.query.moment == "last"
    asking.need_dates()
    rows = asking.rows if subject.is_definite or not (subject and asking.exact) else asking.exact
    events = [(row, cell) for row in rows for cell in _events(asking, row)]
    if not events:
        raise UnsureError(
            "I found no report that first says so", *(asking.as_seen(r, r.mentioned[0]) for r in rows)
        )
    row, cell = (max if is_last else min)(events, key=lambda pair: pair[1].exam.date)
    told = asking.about(
        row, f'{seen(cell)}, as "{cell.findings[0].type}"' if cell.findings else seen(cell), cell
    )
    if asking.query.ask in ("resolved", "clear") and (pairs := returns(row)):
        ends = [one for _, one in events if one.exam.date > pairs[-1][1].exam.date]
        told = asking.as_seen(row, cell, pairs[-1][1], *ends[:1])
    if (
        asking.query.ask in (None, "new")
        and asking.query.quality is None
        and (is_last or cell.change != "new")
    ):
        if (
            cell.change in ("worse", "better", "stable")
            and not is_last
            and cell.exam is not asking.chart.exams[0]
            and cell is row.mentioned[0]
        ):
            raise UnsureError("Its row starts with a comparison, so it was known before", told)
        others = [
            m
            for m in strays(asking, row)
            if m.state != "denied" and (m.exam.date > cell.exam.date) == is_last
        ]
        first = asking.cells(row)[0]
        if first is not cell and not is_last:
            earlier = (m for m in asking.mentions if first.exam.date <= m.exam.date < cell.exam.date)
            others += [m for m in earlier if m.state != "denied" and not row.is_lesion]
        if others:
            raise UnsureError("Another report may speak of it", told, quoted(others[0].citation))
        if first is not cell and not is_last and row.is_lesion:  # it had another name then
            return reply([asking.about(row, f'{seen(first)}, as "{first.findings[0].type}"', first), told])
    return reply([told])


def _events(asking: Asking, row: Row) -> list[Cell]:
    query, subject, cells = asking.query, asking.subject, asking.cells(row)
    if query.ask in ("resolved", "clear"):
        return [
            c for c in row.spoken.values() if asking.holds(c.exam) and (c.absence or c.change == "resolved")
        ]
    if query.ask in _CHANGES:
        return [cell for cell in cells if cell.change == _CHANGES[query.ask]]
    if query.ask == "recurred":
        return [after for _, after in returns(row)]
    if query.quality is not None or "solid-part" in subject.picks:
        return cells_with(
            asking, row, Subject(picks=subject.picks) if query.quality is None else query.quality, "asserted"
        )
    cells = [cell for cell in cells if cell.change != "resolved"]
    worded = [c for c in cells if all(any(uses(f.text, w) for f in c.findings) for w in subject.words)]
    head = subject.head
    if (
        head is None
        or (subject.row_ids and row.group.organ != "lung")
        or (row.is_lesion and family(head.value) == "nodule")
    ):
        return worded or cells
    named = _naming(head, row, worded or cells)
    if row.group.organ == "lung":  # a row's kinds include those that a report only offered, or denied
        stating = {m.exam.report_id for m in asking.mentions if m.state != "denied"}
        return [cell for cell in named if cell.exam.report_id in stating] or named
    return named


def _naming(head: Tag, row: Row, cells: list[Cell]) -> list[Cell]:
    """Those that call it by the very word, or else by a word for its kind."""
    named = [
        c
        for c in cells
        if any(
            concept_in(row.group.organ, head) in f.concepts or affirms(f.text, head.text) for f in c.findings
        )
    ]
    if row.group.organ != "lung" and cells and nearness(head, row.group.organ, cells[0].findings) >= AKIN:
        return cells  # such rows keep their kind, whatever each report calls it
    return named or [c for c in cells if nearness(head, row.group.organ, c.findings) == SAME] or cells


def which(asking: Asking) -> Answer:
    """Which finding, or on which side: the row's name tells either."""
    query, subject = asking.query, asking.subject
    if asking.organ == "device" and query.text.startswith("where"):
        return results.tip(asking)
    if query.quality is not None:
        raise unread([query.quality.text])
    if subject.picks & {"largest", "smallest"} and not subject.row_ids:
        return _extreme(asking)
    if not query.ask and not any(fit.kind >= AKIN and not fit.missing for fit in asking.fits):
        return _side_by_sentences(asking) or _side_by_rows(asking)
    return _side_by_rows(asking)


def _extreme(asking: Asking) -> Answer:
    row = extreme(asking)[0]
    cells = [cell for cell in asking.cells(row) if cell.size_mm]
    check_later(asking, row, cells[-1])
    if asking.query.is_now and (cells[-1] is not asking.cells(row)[-1] or row.outcome != "present"):
        raise UnsureError("The last report does not measure them")
    words = f"the {min(asking.subject.picks)}, {size_words(asking, cells[-1])}"
    words += f", from {size_words(asking, cells[0])}" if cells[1:] else ""
    return reply([asking.about(row, words, cells[0], cells[-1])])


def _side_by_rows(asking: Asking) -> Answer:
    head, rows, told = asking.subject.head, _rows(asking), []
    for row in rows:
        cells = row.mentioned if asking.span.is_by_event else asking.cells(row)
        cells = [cell for cell in cells if cell.change != "resolved"] or cells
        cells = _naming(head, row, cells) if head and row.group.organ == "lung" else cells
        sides = [f.place.side for cell in cells for f in cell.findings if f.place.side]
        sides = sides or [f.place.side for f in row.group.findings if f.place.side]
        sides = [side for side in sides if side != "both"] or sides
        is_plain = set(sides) in ({"left"}, {"right"}) or (sides and row.group.organ == "lung")
        if not cells or not (is_plain or _is_named_by_part(asking, row)):
            if answer := _side_by_sentences(asking):
                asking.named.append(row)
                return answer
            raise UnsureError("No side is given for it there", asking.as_seen(row, row.mentioned[-1]))
        most = max(sides, key=sides.count, default=None)
        where = "" if most is None else "on both sides, " if most == "both" else f"on the {most}, "
        cited = [*asking.cells(row)[:1], *cells[: 0 if rows[1:] else 2]]
        told.append(asking.about(row, where + seen(cells[-1]), *cited, cells[-1]))
    if asking.query.ask == "removed":
        told += [removal(asking, row) for row in rows if row.outcome == "resected"]
    if not (most or rows[1:]):  # its sentence may say more than its name
        return reply([*told, *map(quoted, asking.sentences.of(cells[0]))])
    return each_of([said("More than one finding fits."), *told] if rows[1:] else told)


def _is_named_by_part(asking: Asking, row: Row) -> bool:
    """As "splenic vein thrombus" answers "which vein?", with no side."""
    if asking.query.form == "which" and not asking.query.ask:
        return (
            row.group.organ != "lung"
            and not is_paired(row.group.organ, [s for f in row.group.findings for s in f.place.structures])
            and not uses(asking.subject.text, row.group.name)
        )
    return bool(asking.query.ask) or any(
        uses(asking.query.text, word) for word in ("where", "segment", "level", "part")
    )


def _side_by_sentences(asking: Asking) -> Answer | None:
    """Every sentence that names it with a side must give the same one."""
    stating = [m for m in asking.mentions if m.state != "denied" and asking.holds(m.exam)]
    sided = [(m.citation, side) for m in stating if (side := read_place(m.tags).side)]
    if {side for _, side in sided} not in ({"left"}, {"right"}):
        return None
    return reply(
        [said(f"“{asking.subject.text}” is on the {sided[0][1]}.", sided[-1][0]), quoted(sided[0][0])]
    )


def _rows(asking: Asking) -> list[Row]:
    query = asking.query
    if query.ask and query.ask != "involved":
        rows = [row for row in asking.exact or asking.rows if _has_changed(asking, row, query.ask)]
        if asking.is_now and query.ask in _CHANGES:
            rows = [
                row for row in rows if [c.change for c in asking.cells(row)[-1:]] == [_CHANGES[query.ask]]
            ]
    elif query.is_now:
        rows = asking.exact or asking.rows
        present = {
            row: cells[-1]
            for row in rows
            if (cells := [c for c in asking.cells(row) if c.change != "resolved"])
        }
        latest = max((cell.exam.date for cell in present.values()), default=None)
        rows = [row for row, cell in present.items() if cell.exam.date == latest]
    else:
        rows = asking.rows
    if (
        query.ask is None
        and asking.subject.head
        and (named := [r for r in rows if uses(r.group.name, asking.subject.head.text)])
    ):
        rows = named
    if not rows or not (asking.subject or query.ask) or asking.subject.text in ("lung", "lungs"):
        raise UnsureError("I cannot tell which finding is meant")
    return rows


def _has_changed(asking: Asking, row: Row, ask: str) -> bool:
    """Whether the row did what is asked. An operation's own row counts as "removed"."""
    return is_picked(asking.chart, row, ask) or (ask == "removed" and is_an_operation(row))


def interval(asking: Asking) -> Answer:
    exams = [
        [e for e in asking.chart.exams if t.period.holds(e.date)] for t in asking.query.times if t.period
    ]
    if [len({exam.date for exam in own}) for own in exams] != [1, 1]:
        raise UnsureError("I cannot tell which two exams are meant")
    first, last = exams[0][0], exams[1][0]
    text = f"{day(first.date)} to {day(last.date)}: {interval_words(first.date, last.date)}."
    return reply([said(text, asking.chart.cite(first), asking.chart.cite(last))])


def new(asking: Asking) -> Answer:
    query, subject = asking.query, asking.subject
    asking.need_dates()
    exams = (
        asking.exams
        if (asking.span.relation and not query.is_now) or query.moment == "ever"
        else asking.exams[-1:]
    )
    is_later = exams and any(time.period and time.period.end < exams[0].date for time in query.times)
    exams = exams[1:] if asking.span.relation == "since" and not is_later else exams
    if not exams:
        raise UnsureError("No report is of that time")
    if failed := [exam for exam in exams if exam.status == "failed"]:
        return unknown(f"the report of {day(failed[-1].date)} could not be read")
    if subject.is_definite:
        return asking.agreed([_is_new(asking, row) for row in asking.rows])
    if subject.words and not asking.exact:
        raise unread(subject.words)
    words = ("new", "worse", "better", "resolved") if query.ask == "changed" else ("new",)
    rows = asking.exact if subject else asking.chart.rows
    news = [
        (row, cell)
        for row in rows
        for cell in row.mentioned
        if cell.exam in exams
        and (cell.change in words or cell.state == "recurrent" or _appears(row, cell) or _slips(row, cell))
    ]
    news.sort(
        key=lambda pair: (
            not pair[1].is_malpositioned,
            not is_emergency(pair[0]),
            pair[1].state not in ALARMING,
        )
    )
    told = [
        asking.about(
            row, f"first mentioned on {day(cell.exam.date)}" if cell.state == "present" else seen(cell), cell
        )
        for row, cell in news
    ]
    if not told and subject:
        like = [
            fit.row
            for fit in asking.fits
            for c in fit.row.mentioned
            if c.exam in exams and (c.change == "new" or _appears(fit.row, c))
        ]
        earlier = [
            row
            for row in rows
            if not (query.times or query.moment) and any(c.change == "new" for c in row.mentioned)
        ]
        if like or earlier:
            raise UnsureError(
                "Something like it was new", *(asking.as_seen(r, r.mentioned[0]) for r in like or earlier)
            )
    what = f"{subject.text or 'finding'} as {query.ask}"
    nothing = said(f"The report of {day(exams[-1].date)} describes no {what}.", asking.chart.cite(exams[-1]))
    titles = ", ".join(profiles()[organ].title.lower() for organ in asking.chart.timeline.organs or ())
    scope = [said(f"This covers only: {titles}.")] if titles and not subject else []
    return reply([*(told or [nothing]), *scope], None if query.form == "open" else "yes" if told else "no")


def _slips(row: Row, cell: Cell) -> bool:
    """A tube is misplaced, and its last report did not say so."""
    pairs = pairwise(row.mentioned)
    return cell.is_malpositioned and not any(was.is_malpositioned for was, now in pairs if now is cell)


def _is_new(asking: Asking, row: Row) -> tuple[bool, Statement]:
    first, cells = row.mentioned[0], asking.cells(row)
    if not cells or (cells[0] is first and first.change != "new" and not cells[1:]):
        raise UnsureError("No report says whether it is new", asking.as_seen(row, first))
    if first.change == "new" and cells[0] is first and cells[1:] and not asking.span.relation:
        raise UnsureError("It was new earlier", asking.as_seen(row, first, cells[-1]))
    return cells[0].change == "new", asking.as_seen(row, first, cells[0], cells[-1])


def _appears(row: Row, cell: Cell) -> bool:
    """What the first exam of an organ shows is not new for that."""
    is_first = cell is row.mentioned[0] and (not cell.change or any(f.change == "new" for f in cell.findings))
    return is_first and not is_harmless(row) and next(one for one in row.cells if one.is_imaged) is not cell
