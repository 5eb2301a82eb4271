"""Gathers what speaks for and against a subject being there, from the rows and from the sentences."""

from collections.abc import Iterator
from typing import NamedTuple

from radline.agents.chat.rules.asking import Asking
from radline.domain.answers import Citation
from radline.domain.timelines import Exam
from radline.history.cells import Cell
from radline.history.chart import wording
from radline.history.grid import Row
from radline.history.questions.kinds import AKIN, SAME, nearness
from radline.history.questions.mentions import Mention, State, overlap
from radline.history.questions.spelling import affirms, uses
from radline.history.questions.subjects import is_harmless, row_words
from radline.nlp.words.kinship import family

_NO_DISEASE = ("operation", "surgery", "measurement")


class Evidence(NamedTuple):
    exam: Exam
    state: State
    citation: Citation
    row: Row | None = None
    cell: Cell | None = None

    @property
    def is_an_ending(self) -> bool:
        """It is the row's own mention, as resolved or removed."""
        return self.state == "denied" and bool(self.cell and self.cell.findings)


def gather(asking: Asking) -> list[Evidence]:
    """Oldest first."""
    rows = _rows(asking)
    found = sorted([*_of_rows(asking, rows), *_of_sentences(asking, rows)], key=lambda e: e.exam.date)
    if asking.subject.is_definite:
        return found
    # A row may carry a kind that its sentence denies, and a report may both raise a thing and deny it.
    denials = [m for m in asking.mentions if m.state == "denied"]
    flat = {m.exam.report_id for m in denials if all(t.kind in ("finding", "negation") for t in m.tags)}
    kept = (
        e for e in found if e.state == "denied" or not any(overlap(e.citation, m.citation) for m in denials)
    )
    return [
        e._replace(state="hedged") if e.state == "asserted" and _is_weak(asking, e, flat) else e for e in kept
    ]


def _is_weak(asking: Asking, found: Evidence, denying: set[str]) -> bool:
    """Its report also denies the thing, only cannot exclude it, or offers it for a harmless finding."""
    own = [m for m in asking.mentions if overlap(m.citation, found.citation)]
    is_offered = [m.state for m in own] == ["hedged"] and (
        own[0].tags.of("hedge").has_a("not-excluded") or bool(found.row and is_harmless(found.row))
    )
    is_vouched_for = found.cell and any(f.is_certainty_corrected for f in found.cell.findings)
    return found.exam.report_id in denying or (is_offered and not is_vouched_for)


def _rows(asking: Asking) -> list[Row]:
    """ "The nodule" is a known row, whatever it has turned into; "a nodule" is anything called one."""
    subject, exact = asking.subject, asking.exact
    if subject.article == "the" and any(fit.kind >= AKIN for fit in asking.fits):
        return asking.rows
    if (head := subject.head) and head.value == "device":  # "a Blake" is not just any drain
        return [row for row in exact if uses(row_words(row), head.text)] or exact
    if head or subject.row_ids:
        return exact
    if not subject.stand_in or (subject.words and subject.article == "any"):
        return []
    return [
        row for row in exact if not any(family(c) in _NO_DISEASE for c in row.group.findings[0].concepts[:1])
    ]


def _of_rows(asking: Asking, rows: list[Row]) -> Iterator[Evidence]:
    for row in rows:
        words = (
            [] if asking.subject.is_definite else [w for w in asking.subject.words if uses(row_words(row), w)]
        )
        for cell in row.cells:
            if (cell.absence or cell.findings) and (state := _state(asking, cell, words)):
                yield Evidence(cell.exam, state, asking.chart.cite_cells(cell)[0], row, cell)


def _state(asking: Asking, cell: Cell, words: list[str]) -> State | None:
    subject, text = (
        asking.subject,
        " ".join(f"{f.naming} {f.text}" if f.is_type_corrected else f.text for f in cell.findings),
    )
    if cell.absence or cell.change == "resolved":
        return "denied"
    kind = nearness(subject.head, cell.organ, cell.findings) if subject.head and not subject.row_ids else SAME
    if kind < SAME and not subject.is_definite:
        return None
    is_firm = kind >= AKIN and all(affirms(text, word) for word in words) and not cell.is_uncertain
    return "asserted" if is_firm and not wording("closed").search(text) else "hedged"


def _of_sentences(asking: Asking, rows: list[Row]) -> Iterator[Evidence]:
    """Evidence from sentences that name the subject and belong to none of these rows."""
    head, is_definite = asking.subject.head, asking.subject.is_definite
    kinds = {row: head and nearness(head, row.group.organ, row.group.findings) for row in asking.chart.rows}
    for mention in asking.mentions:
        owners = asking.sentences.rows_of(mention.citation)
        is_a_rows = not owners.isdisjoint(rows)
        if mention.state == "denied":
            if not (is_a_rows and is_definite):
                yield Evidence(mention.exam, "denied", mention.citation)
        elif not (
            is_a_rows or (owners and rows and is_definite) or any(kinds[row] == SAME for row in owners)
        ):
            is_overruled = any(f.is_type_corrected for row in owners for f in row.group.findings)
            is_firm = not (rows or is_overruled) and _stands_alone(asking, mention)
            yield Evidence(mention.exam, mention.state if is_firm else "hedged", mention.citation)


def _stands_alone(asking: Asking, mention: Mention) -> bool:
    """Whether a sentence with no row behind it can carry a yes."""
    unplaced = map(asking.chart.cite_item, asking.chart.unplaced.get(mention.exam.report_id, ()))
    is_two_sided = asking.subject.place.side and len({t.value for t in mention.tags.of("side")}) > 1
    return not is_two_sided and not any(overlap(mention.citation, cited) for cited in unplaced)
