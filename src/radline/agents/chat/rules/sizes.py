"""Answers on size: how big, by how much, how fast, and how it compares."""

import operator
from itertools import pairwise

from radline.agents.chat.rules.asking import (
    MORE,
    MOST_DATES,
    Asking,
    UnsureError,
    each_of,
    quoted,
    reply,
    said,
    unknown,
    unread,
)
from radline.agents.chat.rules.doubts import check_course, check_size, fragments, strays
from radline.domain.answers import Answer, Statement
from radline.domain.dates import day
from radline.history.cells import Cell
from radline.history.changes import SizeChange
from radline.history.descriptions import feature
from radline.history.grid import Row
from radline.history.growth import Step, growth, solid_mm, volume_mm3
from radline.history.narrative import course, growth_statements, seen, turning_point
from radline.history.questions.kinds import AKIN
from radline.history.questions.query import MEASURES, Subject
from radline.history.questions.spelling import uses
from radline.history.questions.subjects import fits
from radline.nlp.text.quantities import lengths_mm
from radline.nlp.text.tags import tag
from radline.nlp.words.kinship import family

_COMPARATORS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_ROUGHLY = 0.1
"""How far from a factor a ratio may be and still be called that."""


def _mm(asking: Asking, cell: Cell) -> float:
    """The cell's size: in millimetres, or in cubic ones when the question is about a volume."""
    picks = asking.subject.picks
    return (
        volume_mm3(cell) if "volume" in picks else solid_mm(cell) if "solid-part" in picks else cell.size_mm
    ) or 0


def _unit(asking: Asking) -> str:
    return "mm³" if "volume" in asking.subject.picks else "mm"


def _measure(asking: Asking) -> str:
    picks = asking.subject.picks
    return "volume " if "volume" in picks else "solid component " if "solid-part" in picks else ""


def _sized(asking: Asking, row: Row) -> list[Cell]:
    cells = [cell for cell in asking.cells(row) if _mm(asking, cell) and cell.change != "resolved"]
    own = [cell for cell in cells if not cell.is_bound]
    return (
        own
        if own
        and not all(f.plural for f in row.group.findings)
        and not asking.span.relation
        and own[-1] is cells[-1]
        else cells
    )


def size_words(asking: Asking, cell: Cell) -> str:
    measured = cell.measured.measurement if cell.measured else None
    if asking.subject.picks & MEASURES:
        return f"{_measure(asking)}{_mm(asking, cell):g} {_unit(asking)} on {day(cell.exam.date)}"
    size = cell.size
    if measured and len(measured.axes_mm) > 1 and not measured.is_bound:
        size = " x ".join(f"{axis:g}" for axis in measured.axes_mm) + " mm"
    return f"{size} on {day(cell.exam.date)}"


def size(asking: Asking) -> Answer:
    subject = asking.subject
    if not any(fit.kind >= AKIN and not fit.missing for fit in asking.fits) and (
        answer := _by_sentences(asking)
    ):
        return answer
    rows = extreme(asking) if subject.picks & {"largest", "smallest"} and not subject.row_ids else asking.rows
    if any(_is_beside(asking, row) for row in rows):
        raise UnsureError(f"I found no size for “{subject.text}”")
    if told := [_size_of(asking, row, cells) for row in rows if (cells := _sized(asking, row))]:
        return each_of(told)
    if not (subject.head or subject.row_ids) and (answer := _by_sentences(asking)):
        return answer
    last = [(row, cell) for row in rows for cell in asking.cells(row)[-1:]]
    cited = asking.chart.cite_cells(*(cell for _, cell in last))
    if asking.query.ask == "how-much" and len(last) == 1 and tag(cited[0].quote).has("degree"):
        return reply([asking.as_seen(*last[0]), quoted(cited[0])])  # "moderate ascites"
    raise UnsureError(f"I found no size for the {rows[0].group.name} there", *map(quoted, cited))


def _is_beside(asking: Asking, row: Row) -> bool:
    """A lesion's size is not that of "the main duct", or of "the pleura over the cavity"."""
    subject = asking.subject
    thing = Subject(subject.text.partition(" in ")[0])
    if thing.head or subject.stand_in or subject.row_ids or not row.is_lesion:
        return False
    is_a_thing = bool(thing.sites or subject.head)
    return is_a_thing and not any(uses(row.group.name, word) for word in thing.text.split())


def _by_sentences(asking: Asking) -> Answer | None:
    """For what has no row, such as a duct of normal width: the few sentences that name and measure it."""
    subject, moment = asking.subject, asking.query.moment
    if not subject.text or subject.picks - {"volume"} or subject.not_ids:
        return None
    found = asking.mentions or asking.sentences.naming(subject)
    found = [m for m in found if asking.holds(m.exam) and m.is_placed and m.state != "denied"]
    sized = [m for m in found if m.tags.has("volume" if subject.picks else "size")]
    meant = {"first": found[:1], "last": found[-1:]}.get(moment or "", sized)
    chosen = [m for m in sized if any(m.exam is one.exam for one in meant)]
    if moment == "last" and len({m.exam.date for m in found}) == 1 and found[0].exam is not asking.exams[-1]:
        return None  # later reports may call it something else
    answer = reply(quoted(m.citation) for m in chosen)
    return answer if chosen and not answer.answer.endswith(MORE) else None


def _size_of(asking: Asking, row: Row, cells: list[Cell]) -> Statement:
    moment, span = asking.query.moment, asking.span
    peak, nadir = (pick(cells, key=lambda cell: _mm(asking, cell)) for pick in (max, min))
    if span.undated or span.is_by_event:
        chosen = _around_the_event(asking, row, cells)
    elif moment in ("peak", "nadir"):
        is_a_narrowing = any(
            {"stenosis", "narrowing"} & {*f.concepts, *map(family, f.concepts)} for f in row.group.findings
        )  # worst when least
        chosen = [peak, nadir] if is_a_narrowing else [peak if moment == "peak" else nadir]
    elif "compared" in asking.query.signs:
        chosen = cells[-2:]
    elif "two-times" in asking.query.signs and not (moment or span.relation):
        chosen = _at_two_times(asking, row, cells)
    elif moment in ("first", "last", "still"):
        chosen = cells[:1] if moment == "first" else cells[-1:]
    else:
        is_all_asked = span.relation or "course" in asking.query.signs
        chosen = (
            cells
            if len(cells) <= MOST_DATES and is_all_asked
            else [cells[0], peak, *turning_point(cells), cells[-1]]
        )
    _check(asking, row, cells, chosen)
    chosen = [cell for cell in row.mentioned if any(cell is one for one in chosen)]
    last = row.mentioned[-1]
    doubt = "; its link to this row is doubtful" if chosen[-1].is_doubtful else ""
    since = f"; {seen(last)}" if moment in ("last", None) and last.change == "resolved" else ""
    return asking.about(row, ", ".join(size_words(asking, cell) for cell in chosen) + since + doubt, *chosen)


def _at_two_times(asking: Asking, row: Row, cells: list[Cell]) -> list[Cell]:
    """The first and the last, if those are meant. Otherwise all of a few sizes, with their dates."""
    is_both_ends = "both-ends" in asking.query.signs
    if not cells[1:] or (cells[MOST_DATES:] and not is_both_ends):
        raise UnsureError("I cannot tell which two sizes are meant", course(asking.chart, row))
    return [cells[0], cells[-1]] if is_both_ends else cells


def _around_the_event(asking: Asking, row: Row, cells: list[Cell]) -> list[Cell]:
    """Reports seldom date an event, so the sizes on either side of it are given, with their dates."""
    every = [cell for cell in row.mentioned if _mm(asking, cell) and cell.change != "resolved"]
    is_before = [time.relation == "before" and "surgery" in time.events for time in asking.query.times]
    if any(is_before) and row.outcome == "resected" and asking.query.moment != "first":
        return every[-1:]
    is_counted = any(time.step or "".join(time.words).isdigit() for time in asking.query.times)
    if len(every) <= MOST_DATES and not is_counted:
        return every
    if asking.query.moment in ("peak", "nadir"):
        return [(max if asking.query.moment == "peak" else min)(every, key=lambda cell: _mm(asking, cell))]
    asking.need_dates()
    at = len(cells) if asking.span.relation == "before" else len(every) - len(cells)
    start = max(0, min(at - (2 if asking.span.relation == "before" else 1), len(every) - MOST_DATES))
    return every[start : start + MOST_DATES]


def _check(asking: Asking, row: Row, cells: list[Cell], chosen: list[Cell]) -> None:
    """Gives up where the reports have a size that the row lacks, at a time that could be the one meant."""
    moment = asking.query.moment
    lacking = [
        m.citation
        for m in strays(asking, row)
        if m.state != "denied" and m.tags.has("size") and asking.holds(m.exam)
    ]
    if not asking.subject.picks & MEASURES:
        unsized = (c for c in asking.cells(row) if not c.size_mm and c.change != "resolved")
        lacking += [
            cited for c in unsized for cited in asking.chart.cite_cells(c) if tag(cited.quote).has("size")
        ]
    others = [
        c
        for other in fragments(asking, row)
        if other not in asking.rows
        for c in asking.cells(other)
        if c.size_mm
    ]
    if moment == "peak":
        others = [cell for cell in others if _mm(asking, cell) > _mm(asking, chosen[0])]
    lacking += [
        cited
        for cited in asking.chart.cite_cells(*others)
        if row.mentioned[0].change != "new" or cited.date > cells[0].exam.date
    ]
    if moment == "first":
        lacking = [cited for cited in lacking if cited.date < chosen[0].exam.date]
    elif moment in ("last", "still") or not moment:
        lacking = [cited for cited in lacking if cited.date > cells[-1].exam.date]
    _check_gaps(asking, row, chosen)
    if moment == "peak":
        lacking = [
            cited
            for cited in lacking
            if max(lengths_mm(" ".join(t.text for t in tag(cited.quote).of("size"))), default=0)
            > _mm(asking, chosen[0])
        ]
    if lacking:
        raise UnsureError(
            "A report has a size that its row lacks", asking.as_seen(row, *chosen), quoted(lacking[-1])
        )


def _check_gaps(asking: Asking, row: Row, chosen: list[Cell]) -> None:
    """Gives up where the row itself shows that it may lack the latest size, or the largest."""
    moment, cells = asking.query.moment, asking.cells(row)
    check_course(asking, row)
    for cell in chosen:
        check_size(asking, row, cell)
    is_at_an_end = moment in ("first", "last", "peak", "nadir") and chosen[-1].exam is not asking.exams[-1]
    if row.group.organ != "lung" and is_at_an_end and all(cell.is_doubtful for cell in chosen):
        raise UnsureError("Its link to this row is doubtful", asking.as_seen(row, *chosen))
    is_late = chosen[0].exam is not asking.chart.exams[0]
    is_late = is_late and (chosen[0] is row.mentioned[0] or not asking.span.relation)
    if moment == "first" and is_late and chosen[0].change in ("worse", "better", "stable"):
        raise UnsureError(
            "Its first size is a comparison, so it was known before", asking.as_seen(row, *chosen)
        )
    if "compared" in asking.query.signs and chosen[1:] and chosen[-1].is_doubtful:
        raise UnsureError("Its link to this row is doubtful", asking.as_seen(row, *chosen))
    if moment not in ("last", "still", "peak") or asking.span.undated or asking.span.is_by_event:
        return
    later = [cell for cell in cells if cell.exam.date > chosen[-1].exam.date and not cell.size_mm]
    grown = [
        cell for cell in later if cell.change == "worse" or (cell.change == "better" and moment != "peak")
    ]
    silent = [cell.exam for cell in row.since if row.outcome == "not mentioned" and asking.holds(cell.exam)]
    is_dropped = any(asking.chart.can_judge(exam, row.group.organ) for exam in silent)
    if (
        grown
        or (is_dropped and row.group.organ != "lung")
        or (moment == "peak" and chosen[0].change == "better")
    ):
        raise UnsureError("Its row may lack the size that is meant", asking.as_seen(row, *chosen, *grown[:1]))


def extreme(asking: Asking) -> list[Row]:
    """The largest or the smallest of those that fit, at the time meant."""
    query = asking.query
    rows = (
        asking.exact
        or [fit.row for fit in asking.fits if fit.kind >= AKIN and not fit.missing]
        or asking.rows
    )
    sized = [(row, cell) for row in rows for cell in _sized(asking, row)]
    if not sized:
        raise UnsureError("No such finding is measured")
    if query.moment not in ("ever", "peak") and (
        query.moment or (query.tense is None and "get" not in query.signs) or query.tense == "present"
    ):
        date = (min if query.moment == "first" else max)(cell.exam.date for _, cell in sized)
        sized = [(row, cell) for row, cell in sized if cell.exam.date == date]
        if rows[1:] and not (sized[1:] or query.moment) and asking.subject.stand_in == "one":
            told = (asking.as_seen(row, row.mentioned[-1]) for row in rows)
            raise UnsureError("Only one of them is measured at the end", *told)
    pick = min if "smallest" in asking.subject.picks else max
    return [pick(sized, key=lambda pair: _mm(asking, pair[1]))[0]]


def _step(asking: Asking, row: Row) -> Step:
    """From the first size to the last, within the time meant."""
    cells = _sized(asking, row)
    asking.need_dates(is_telling=True)
    if asking.span.relation in ("at", "after") and cells and asking.span.exams:
        cells = [c for c in row.measured if c.exam.date < cells[0].exam.date][-1:] + cells
    cells = cells[-2:] if "compared" in asking.query.signs else cells
    if len(cells) < 2:
        raise UnsureError(f"The {row.group.name} does not have two sizes there")
    _check(asking, row, cells, cells[-1:])
    return _between(asking, cells[0], cells[-1])


def _between(asking: Asking, earlier: Cell, later: Cell) -> Step:
    return Step(earlier, later, "size", _mm(asking, earlier), _mm(asking, later))


def _step_words(asking: Asking, step: Step) -> str:
    change, unit = SizeChange(step.from_mm, step.to_mm, step.days), _unit(asking)
    return (
        f"{_measure(asking)}{step.from_mm:g} {unit} on {day(step.earlier.exam.date)} to {step.to_mm:g} {unit}"
        f" on {day(step.later.exam.date)}, a change of {change.mm:+g} {unit} ({change.percent:+.0f}%)"
    )


def difference(asking: Asking) -> Answer:
    told = []
    for row in asking.rows:
        step, cells = _step(asking, row), _sized(asking, row)
        words, cited = _step_words(asking, step), [step.earlier, step.later]
        if turn := turning_point(cells) if step.earlier is cells[0] and not _measure(asking) else []:
            legs = (_between(asking, *pair) for pair in pairwise([step.earlier, *turn, step.later]))
            words, cited = "; then ".join(_step_words(asking, leg) for leg in legs), [*cited, *turn]
            words += f"; {step.change_mm:+g} mm in all"
        elif cells[2:] and step.earlier is cells[0] and _mm(asking, cells[-2]) != step.from_mm:
            lately = step.to_mm - _mm(asking, cells[-2])
            words += f"; {lately:+g} {_unit(asking)} from {size_words(asking, cells[-2])}"
            cited.append(cells[-2])
        told.append(asking.about(row, words, *cited))
    return each_of(told)


def multiplied(asking: Asking) -> Answer:
    """Answers "has it doubled?", by diameter unless the question says by volume."""
    query, judged = asking.query, []
    factor = query.factor or 1
    for row in asking.rows:
        step = _step(asking, row)
        told, ratio = (
            asking.about(row, _step_words(asking, step), step.earlier, step.later),
            SizeChange(step.from_mm, step.to_mm, step.days).ratio,
        )
        sizes = [_mm(asking, cell) for cell in _sized(asking, row)]
        share, most = (
            (ratio / factor, max(sizes) / min(sizes) / factor) if factor > 1 else (factor / ratio, 0)
        )
        if 1 - _ROUGHLY < share < 1 or share < 1 <= most:
            raise UnsureError("That depends on which sizes are compared", told)
        judged.append((_COMPARATORS[query.comparator or ">="](share, 1), told))
    return asking.agreed(judged)


def bounded(asking: Asking) -> Answer:
    """As in "any nodule over 2 cm?" and "has it reached 3 cm?"."""
    query = asking.query
    if "volume" in asking.subject.picks:
        raise unread(["volume"])
    rows = asking.rows if asking.subject.is_definite else asking.exact
    asking.need_dates()
    judged = []
    for row in rows:
        cells = _sized(asking, row)
        if not cells:
            raise UnsureError(f"The {row.group.name} has no size there")
        _check(asking, row, cells, cells[-1:])
        cells = cells[-1:] if asking.is_now else cells[:1] if query.moment == "first" else cells
        meeting = [
            c for c in cells if _COMPARATORS[query.comparator or ">="](_mm(asking, c), query.size_mm or 0)
        ]
        shown = meeting[-1] if meeting else max(cells, key=lambda cell: _mm(asking, cell))
        judged.append((bool(meeting), asking.about(row, size_words(asking, shown), shown)))
    if not judged:
        raise UnsureError(f"I found no finding that is “{asking.subject.text}”")
    return asking.agreed(judged)


def compared(asking: Asking) -> Answer:
    """Two findings, on one exam that measures both."""
    query, rival = asking.query, asking.query.rival
    assert rival is not None
    others = asking.rows_for(rival, [fit for fit in fits(asking.chart, rival) if fit.row not in asking.rows])
    if asking.rows[1:] or others[1:] or query.ask not in ("grew", "shrank", "difference"):
        raise UnsureError("I cannot tell which two findings are compared")
    asking.need_dates()
    pairs = [
        (a, b) for a in _sized(asking, asking.rows[0]) for b in _sized(asking, others[0]) if a.exam is b.exam
    ]
    if not pairs:
        raise UnsureError("No one exam measures both")
    own, other = pairs[0 if query.moment == "first" else -1]
    gap = round(_mm(asking, own) - _mm(asking, other), 2)
    told = [
        asking.about(asking.rows[0], size_words(asking, own), own),
        said(f"The {others[0].group.name}: {size_words(asking, other)}.", *asking.chart.cite_cells(other)),
    ]
    told.append(said(f"They differ by {abs(gap):g} {_unit(asking)}."))
    if query.form != "yes/no":
        return reply(told)
    return reply(told, "yes" if (gap > 0 if query.ask == "grew" else gap < 0) else "no")


def rate(asking: Asking) -> Answer:
    """A rate that the radiologist stated comes before one that the sizes give."""
    if asking.rows[1:]:
        raise UnsureError(
            "Several findings fit; name one", *(asking.as_seen(r, r.mentioned[-1]) for r in asking.rows)
        )
    row = asking.rows[0]
    stated = list(asking.chart.find(feature("doubling"), (cell.exam for cell in row.mentioned), False))
    told = growth_statements(asking.chart, row)
    if stated and not any(s.text.startswith("Reported as doubling") for s in told):
        told.insert(0, quoted(stated[-1]))
    if not (rates := [s for s in told if feature("doubling").search(s.text) or "doubling" in s.text] or told):
        return unknown("no two like sizes are given")
    asking.named.append(row)
    if (step := growth(asking.chart, row).since_last) and not _measure(asking):
        words = f"{_step_words(asking, step)} in {step.days} days."
        rates.insert(bool(stated), said(words, *asking.chart.cite_cells(step.earlier, step.later)))
    return reply([said(f"For the {row.group.name}:"), *rates])
