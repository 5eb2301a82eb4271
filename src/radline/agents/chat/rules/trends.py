"""Answers whether a finding grew, shrank or stayed the same."""

from itertools import pairwise, starmap

from radline.agents.chat.rules import events
from radline.agents.chat.rules.asking import Asking, UnsureError, reply, said
from radline.agents.chat.rules.doubts import check_course, check_later
from radline.domain.answers import Answer, Statement
from radline.history.cells import Cell
from radline.history.grid import Row
from radline.history.growth import Step, compare, compare_solid, compare_volume, growth, solid_mm, volume_mm3
from radline.history.narrative import course, step_words, turning_point
from radline.history.questions.query import MEASURES
from radline.nlp.text.tags import tag

_LITTLE, _MUCH = 0.1, 0.2
"""Shares of a size: a change that is surely none, and one that contradicts a stated trend."""
_IN_DOUBT, _AT_ODDS = "The report leaves it in doubt", "The sizes and the stated trend do not settle it"
_WAYS = {
    "grew": {"worse"},
    "shrank": {"better"},
    "stable": {"worse", "better"},
    "changed": {"worse", "better"},
}


def course_of(asking: Asking) -> Answer:
    """How the finding has changed; or, given a time, what the reports of that time say of it."""
    if asking.query.quality or "value" in asking.query.signs:
        raise UnsureError("I did not understand what is asked")
    if asking.span.relation != "at":
        for row in asking.rows:
            check_later(asking, row, row.mentioned[-1])
        asking.named += asking.rows
        return reply(course(asking.chart, row) for row in asking.rows)
    asking.need_dates()
    rows = asking.rows if asking.subject.head or asking.subject.row_ids else asking.exact
    if not (told := [asking.as_seen(row, *cells[-2:]) for row in rows if (cells := asking.cells(row))]):
        raise UnsureError("No report of that time mentions it")
    return reply(told)


def trend(asking: Asking) -> Answer:
    query, subject = asking.query, asking.subject
    is_general = (
        not subject.row_ids
        and not subject.head
        and not subject.words
        and subject.stand_in in (None, "anything")
    )
    if query.form == "open":
        return events.new(asking) if is_general and not subject else course_of(asking)
    if (
        query.ask == "changed"
        and is_general
        and not subject
        and ("yesterday" in query.text or "compared" in query.signs)
    ):
        return events.new(asking)
    if is_general and (not subject or subject.stand_in == "anything" or asking.exact[1:]):
        return _of_the_disease(asking)
    is_plural = (
        subject.head is not None
        and subject.head.text.endswith(("s", "ae"))
        and not subject.head.text.endswith(("is", "ss", "us"))
    )
    rows = asking.exact if (asking.is_of_any or is_plural) and asking.exact else asking.rows
    judged = [one for row in rows if (one := _judged(asking, row))]
    if not judged:
        raise UnsureError("There is nothing to compare", *(course(asking.chart, row) for row in rows))
    return asking.agreed(judged)


def _of_the_disease(asking: Asking) -> Answer:
    """Disease that is stable in the lung and new in the liver has progressed."""
    rows = [f.row for f in asking.fits if (f.row.is_lesion or asking.subject) and not f.missing]
    rows = [row for row in rows if row.group.organ != "device"]
    exams = (
        asking.exams[-1:] if asking.is_now else asking.exams[asking.span.relation in ("since", "between") :]
    )
    worse = [
        asking.as_seen(row, cell)
        for row in rows
        for cell in row.mentioned
        if cell.exam in exams
        and (
            (cell.change == "worse" and not cell.is_change_unsure)
            or (
                cell.change == "new"
                and any("metastasis" in f.concepts or "lesion" in f.concepts for f in cell.findings)
            )
        )
    ]
    if worse and asking.query.ask != "shrank":
        asking.need_dates()
        return reply(worse, "no" if asking.query.ask == "stable" else "yes")
    judged = [one for row in rows if (one := _judged(asking, row))]
    if not judged or any(
        cell.change == "new" and cell.exam in exams for row in rows for cell in row.mentioned
    ):
        raise UnsureError("I cannot tell which finding is meant")
    return asking.agreed(judged)


def _judged(asking: Asking, row: Row) -> tuple[bool, Statement] | None:
    """None when no report compares it."""
    query, span = asking.query, asking.span
    moves = _moves(asking, row)
    if span.relation in ("since", "between"):  # what the first exam says is a change from before it
        moves = [(cell, way) for cell, way in moves if cell.exam.date > span.exams[0].date]
    moves = [(cell, way) for cell, way in moves if asking.holds(cell.exam)]
    if query.moment == "last" and query.times and moves and moves[-1][0].exam.date < asking.exams[-1].date:
        return None
    if not moves:
        return None
    _check(asking, row, moves[-1][0])
    is_left_behind = moves[-1][0] is row.mentioned[0] and moves[-1][0].exam.date < span.exams[-1].date
    if is_left_behind and row.outcome == "not mentioned":
        raise UnsureError("Only its first mention compares it", course(asking.chart, row))
    ways, wanted = [way for _, way in moves], _WAYS[query.ask or ""]
    turns = [cell for cell, way in moves if way in wanted]
    told = _told(asking, row, turns[-1] if turns else moves[-1][0])
    if turns and row.is_lesion and all(cell.is_doubtful for cell in turns):
        raise UnsureError("Only a doubtful link shows the change", told)
    is_lately, is_ever = ways[-1] in wanted, bool(turns)
    doubts = {f"{way}?" for way in wanted}
    if doubts.intersection(ways[-1:] if query.moment == "last" else ways if not is_ever else ()):
        raise UnsureError(_IN_DOUBT if moves[-1][0].is_change_unsure else _AT_ODDS, told)
    if query.moment == "first":
        is_so = ways[0] in wanted
    elif is_lately == is_ever or query.is_now:
        is_so = is_lately
    else:
        is_so = _was_earlier(asking, row, ways, told)
    if span.is_by_event and not is_ever and any(way in wanted for _, way in _moves(asking, row)):
        raise UnsureError("It changed so, and I cannot tell on which side of that", told)
    if span.undated and len(set(ways) & {"worse", "better"}) > 1 and query.moment != "ever":
        asking.need_dates()
    is_reversed = is_so and query.tense == "perfect" and not span.relation and _is_undone(asking, row)
    if is_reversed and not query.is_now:
        raise UnsureError("It has changed both ways", told)
    return is_so != (query.ask == "stable"), told


def _check(asking: Asking, row: Row, last: Cell) -> None:
    query, undated = asking.query, asking.span.undated
    check_later(asking, row, last, "size", "trend")
    check_course(asking, row)
    if "next" in undated:
        asking.need_dates()
    if query.moment == "still" and row.outcome != "present":
        raise UnsureError("The last report does not describe it as present", course(asking.chart, row))
    # "Was it smaller at baseline?" looks back from a later size, and a trend looks forward.
    if "than" in undated or ("comparative" in query.signs and query.moment == "first"):
        raise UnsureError("I cannot tell which way the sizes are compared", _told(asking, row, last))


def _was_earlier(asking: Asking, row: Row, ways: list[str], told: Statement) -> bool:
    """It changed as asked, but not at the last comparison. The tense decides, if anything does."""
    query = asking.query
    is_opposed = {"worse", "better"} <= set(ways)
    is_since = asking.span.relation in ("since", "between")
    if (
        query.moment == "ever"
        or query.tense == "past"
        or ((query.tense != "present" or is_since) and not is_opposed)
    ):
        return True
    if query.tense == "present" and ((is_opposed and ways[-1] != "stable") or ways[-2:] == ["stable"] * 2):
        return False
    raise UnsureError("It changed earlier, and not at the last comparison", told)


def _is_undone(asking: Asking, row: Row) -> bool:
    step = growth(asking.chart, row).since_first
    return step is not None and {"grew": step.shrank, "shrank": step.grew}.get(asking.query.ask or "", False)


def _moves(asking: Asking, row: Row) -> list[tuple[Cell, str]]:
    """Each mention that compares with an earlier one: worse, better or stable, with "?" if in doubt."""
    chart = asking.chart
    if asking.subject.picks & MEASURES:
        return [(step.later, _way(step)) for step in _steps(asking, row)]
    sized = [c for c in row.measured if c.change != "resolved"]
    moves = []
    for cell in row.mentioned:
        kind = chart.modality(cell.exam)
        earlier = [
            c
            for c in sized
            if c.exam.date < cell.exam.date and (chart.modality(c.exam) == "X-ray") == (kind == "X-ray")
        ]
        step = compare(earlier[-1], cell) if earlier and any(cell is c for c in sized) else None
        if way := _stated(row, cell, step):
            moves.append((cell, way))
    whole = growth(chart, row)
    if not any(way in ("worse", "better") for _, way in moves):
        # Steps that are each within measuring error may add up, or show in another measure.
        for step in filter(None, (whole.since_first if moves else None, whole.solid, whole.volume)):
            if step.is_real and not asking.span.relation:
                is_denied = step.later.change == "stable" and not step.later.close_earlier_size
                return [*moves, (step.later, _way(step) + ("?" if is_denied else ""))]
    return moves


def _steps(asking: Asking, row: Row) -> list[Step]:
    """Of the volume or of the solid component, whichever is asked about."""
    if "volume" in asking.subject.picks:
        steps = starmap(compare_volume, pairwise(filter(volume_mm3, row.mentioned)))
    else:
        cells = (
            c for c in row.mentioned if solid_mm(c) or any(f.density == "ground-glass" for f in c.findings)
        )
        steps = starmap(compare_solid, pairwise(cells))
    return [step for step in steps if step]


def _stated(row: Row, cell: Cell, step: Step | None) -> str | None:
    """The radiologist's word comes first, unless the sizes contradict it."""
    measured, stated = _way(step) if step else None, cell.change
    if stated == "resolved":
        return None if row.outcome in ("resected", "removed") else "better"
    if stated in (None, "new"):
        return measured if stated is None or measured != "stable" else None
    if cell.is_change_unsure and measured != stated:
        return f"{stated}?"
    is_shared = all(f.plural or (f.link and f.link.doubtful) for f in cell.findings if f.change == stated)
    if (
        step
        and stated != "stable"
        and not step.change_mm
        and (is_shared or (row.is_lesion and step.to_mm < 6))
    ):
        return "stable"
    if step and step.is_real and measured != stated and abs(step.change_mm) >= _MUCH * step.from_mm:
        return f"{measured}?"
    trends = {t.value for f in cell.findings for t in tag(f.text).of("trend", "worse", "better")}
    is_mixed = len(trends) > 1 and not any(f.is_change_corrected for f in cell.findings)
    return f"{stated}?" if is_mixed and measured != stated and stated != "stable" else stated


def _way(step: Step) -> str:
    if step.is_real:
        return "worse" if step.grew else "better"
    if step.volumes_mm3 or abs(step.change_mm) <= max(1, _LITTLE * step.from_mm):
        return "stable"
    return "worse?" if step.change_mm > 0 else "better?"


def _told(asking: Asking, row: Row, turn: Cell) -> Statement:
    if asking.subject.picks & MEASURES:
        step = next(step for step in _steps(asking, row) if step.later is turn)
        words = step_words(step).rstrip(".")
        return asking.about(row, words[0].lower() + words[1:], step.earlier, step.later)
    cells = asking.cells(row)
    sized = [cell for cell in cells if cell.size_mm and cell.change != "resolved"]
    stated = [cell for cell in cells if cell.change][::-1]
    shown = [turn, *sized[-1:], *(sized[:1] or cells[:1]), *turning_point(sized), cells[-1], *stated]
    told = asking.as_seen(row, *list({id(cell): cell for cell in shown}.values())[:4])
    whole = growth(asking.chart, row)
    others = () if whole.since_first and whole.since_first.is_real else (whole.volume, whole.solid)
    for step in filter(None, others):
        if step.is_real and asking.holds(step.later.exam):
            told = said(f"{told.text} {step_words(step)}", *told.citations)
    if whole.disagrees:
        return said(f"{told.text} The sizes and the stated trend disagree.", *told.citations)
    return told
