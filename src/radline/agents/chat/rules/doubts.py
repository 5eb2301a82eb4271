"""Checks a row against the reports' own sentences, since the timeline may have split or mixed a finding."""

from itertools import pairwise

from radline.agents.chat.rules.asking import Asking, UnsureError, quoted
from radline.domain.answers import Answer
from radline.domain.findings import Finding
from radline.history.cells import Cell
from radline.history.changes import size_change
from radline.history.grid import Row
from radline.history.narrative import course
from radline.history.questions.kinds import SAME, nearness
from radline.history.questions.mentions import Mention
from radline.history.questions.query import Subject
from radline.history.questions.spelling import uses
from radline.history.questions.subjects import may_be_one
from radline.nlp.text.tags import tag
from radline.nlp.words.kinship import family, is_vague

_LEAP, _LEAP_MM = 2, 10
"""A change by this factor and by this much is too large to go unremarked."""


def strays(asking: Asking, row: Row) -> list[Mention]:
    """Sentences that seem to be on the row, in reports where it has no mention. Oldest first."""
    sentences, subject = asking.sentences, asking.subject
    own = {cell.exam.report_id for cell in row.mentioned}
    others = {other for other in asking.chart.rows if _is_another(row, own, other)}
    is_alone = not any(r.group.organ == row.group.organ and r.is_lesion == row.is_lesion for r in others)
    names = dict.fromkeys([row.group.name.lower(), *([subject.text] if subject.head else [])])
    found = [m for name in names for m in sentences.about(Subject(name), own) if m.is_placed or is_alone]
    if subject.words and subject.head:
        found += [m for m in sentences.having(subject.words) if m.tags.has("size")]
    for cell in row.measured[-1:]:
        found += [m for m in sentences.recalling(cell.size_mm or 0) if m.exam.date > cell.exam.date]
    loose = {m.citation: m for m in found if m.exam.report_id not in own}.values()
    return sorted(
        (m for m in loose if others.isdisjoint(sentences.rows_of(m.citation))), key=lambda m: m.exam.date
    )


def _is_another(row: Row, own: set[str], other: Row) -> bool:
    """It is seen beside the row, or is a lung lesion that a later report calls new."""
    first = other.mentioned[0]
    is_new = first.change == "new" and first.exam.date > row.mentioned[-1].exam.date
    is_beside = any(cell.exam.report_id in own for cell in other.mentioned)
    return other is not row and (is_beside or (is_new and row.is_lesion and row.group.organ == "lung"))


def fragments(asking: Asking, row: Row) -> list[Row]:
    """Rows that may be the same thing under another name, and are never measured beside it."""
    own = {cell.exam.report_id for cell in row.mentioned}
    return [
        other
        for other in asking.chart.rows
        if other.group.organ == row.group.organ != "lung"
        and other.measured
        and not any(cell.exam.report_id in own for cell in other.measured)
        and may_be_one(row, other)
    ]


def check_later(asking: Asking, row: Row, cell: Cell, *kinds: str) -> None:
    """Gives up if a sentence after the cell, with a tag of such a kind if any is given, is not in the row."""
    for stray in reversed(strays(asking, row)):
        is_later = stray.exam.date > cell.exam.date and asking.holds(stray.exam)
        if is_later and stray.state != "denied" and (not kinds or any(t.kind in kinds for t in stray.tags)):
            why = "A later sentence may be on it, and is not in its row"
            raise UnsureError(why, asking.as_seen(row, cell), quoted(stray.citation))
    for other in fragments(asking, row) if cell.change != "resolved" else ():
        if (last := other.mentioned[-1]).exam.date > cell.exam.date and asking.holds(last.exam):
            why = "Another row may be the same finding"
            raise UnsureError(why, asking.as_seen(row, cell), asking.as_seen(other, last))


def check_whole(asking: Asking, answer: Answer) -> None:
    """Gives up on a row that later reports drop or tell more of, when it is also a guess at what is meant."""
    query = asking.query
    if (
        query.moment == "first"
        or query.form in ("place", "which")
        or (answer.verdict and not query.ask and not asking.is_now)
    ):
        return  # what the row lacks would not change these
    is_guessed = "after-a-miss" in query.signs and asking.subject.stand_in
    for row in dict.fromkeys(asking.named):
        is_akin = any(fit.row is row and fit.kind < SAME for fit in asking.fits)
        if (is_guessed or is_akin) and (
            row.outcome == "not mentioned" or any(m.state != "denied" for m in strays(asking, row))
        ):
            raise UnsureError(
                "I am not sure that this row is the whole of what is meant", course(asking.chart, row)
            )


def check_size(asking: Asking, row: Row, cell: Cell) -> None:
    """Gives up on a size that its report contradicts, or gives to another kind of thing."""
    head, shown = asking.subject.head, cell.measured
    if not shown or cell.is_bound:
        return
    own = [
        f for f in cell.findings if f.size_mm and not (f.plural or (f.measurement and f.measurement.is_bound))
    ]
    for other in own:
        small, large = sorted((other.size_mm or 0, shown.size_mm or 0))
        is_amended = other.section == "addendum" != shown.section and small < large
        if is_amended or large > _LEAP * small:
            told = (quoted(asking.chart.cite_item(finding)) for finding in (shown, other))
            raise UnsureError("One report gives it two sizes", *told)
    kinds = [t.value for t in tag(shown.text).of("finding")]
    is_named = kinds and not any(is_vague(kind) or family(kind) == "nodule" for kind in kinds)
    if (
        head
        and is_named
        and not nearness(head, cell.organ, [shown])
        and nearness(head, cell.organ, cell.findings) == SAME
    ):
        raise UnsureError("That size may be of something else", quoted(asking.chart.cite_item(shown)))


def _measures_an_organ(finding: Finding | None) -> bool:
    """As "spleen 11 x 5 x 9 cm" does, which names no lesion."""
    if not (finding and finding.organ != "node" and finding.measurement and finding.measurement.axes_mm[1:]):
        return False
    tags = tag(finding.text)
    return any(t.start == 0 for t in tags.of("organ")) and not tags.has("finding")


def check_course(asking: Asking, row: Row) -> None:
    """Gives up on a row whose size leaps against the stated trend, or twice as far with none stated."""
    head = asking.subject.head
    if head and head.value == "mycetoma" and uses(row.group.name, "cavity"):
        raise UnsureError("Its row follows the cavity that holds it", course(asking.chart, row))
    if row.is_lesion and row.measured and all(_measures_an_organ(cell.measured) for cell in row.measured):
        raise UnsureError("Its sizes may be those of the organ", course(asking.chart, row))
    for before, cell in pairwise(c for c in row.measured if c.change != "resolved"):
        change = size_change(before, cell)
        if change is None or abs(change.mm) <= _LEAP_MM or 1 / _LEAP < change.ratio < _LEAP:
            continue
        is_as_stated = cell.change == ("worse" if change.mm > 0 else "better")
        if not is_as_stated and (cell.change or change.ratio >= 2 * _LEAP):
            raise UnsureError("Its sizes do not fit one finding", asking.as_seen(row, before, cell))
