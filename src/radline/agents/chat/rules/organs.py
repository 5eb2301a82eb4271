"""Answers whether something is there outside the lung. Here silence seldom means no."""

from radline.agents.chat.rules.asking import Asking, not_understood, quoted, reply, said, unknown
from radline.agents.chat.rules.presence import last_word, least_mm
from radline.domain.answers import Answer, Citation
from radline.domain.timelines import Exam
from radline.history.chart import wording
from radline.history.grid import Cell, Row
from radline.history.narrative import seen
from radline.history.questions.mentions import Mentions, mentions_elsewhere
from radline.history.questions.other_organs import AKIN, fit, qualifiers, row_words, word_pattern
from radline.history.questions.subjects import rows_meant
from radline.nlp.words.anatomy import read_structures
from radline.nlp.words.lexicon import concepts
from radline.nlp.words.profiles import profiles


def presence(asking: Asking) -> Answer:
    question, chosen = asking.question, asking.chosen
    if not (question.concepts or question.unknown_words or question.says("anything")):
        return not_understood()
    rows = rows_meant(asking.chart, question, strictly=True)
    if not rows and question.says("known") and not question.concepts[1:]:
        rows = _akin(asking)
    if rows and all(qualifiers(question, row) for row in rows):
        return _qualified(asking, rows)
    rows = [row for row in rows if not qualifiers(question, row)]
    shown = [(row, cells) for row in rows if (cells := _showing(asking, row, chosen))]
    if shown:
        firm = [(row, _best_evidence(asking, cells)) for row, cells in shown]
        return reply((asking.as_seen(row, cells[0], cells[-1]) for row, cells in firm), "yes")
    if question.concepts[1:] or not question.concepts:
        return not_understood()
    found = sentences(asking, chosen)
    if rows and asking.is_now:
        denials = [denial for row in rows for denial in denial_of(asking, row)]
        return last_word(asking, rows, True, denials or found.denied, chosen[0])
    return absence(asking, chosen, found)


def _best_evidence(asking: Asking, cells: list[Cell]) -> list[Cell]:
    """Those that name the very thing asked about, and do not doubt it."""
    asked = set(asking.question.concepts[:1])
    named = [cell for cell in cells if any(asked.intersection(f.concepts) for f in cell.findings)] or cells
    return [cell for cell in named if not cell.is_uncertain] or named


def _akin(asking: Asking) -> list[Row]:
    """The rows of the kind asked for, or of its family."""
    return [row for row in asking.rows if (found := fit(asking.question, row)) and found.kind >= AKIN]


def _qualified(asking: Asking, rows: list[Row]) -> Answer:
    """As in "was the tumour viable?", where the row's own sentences must assert or deny the word."""
    chart = asking.chart
    asserted: list[Citation] = []
    denied: list[Citation] = []
    for row in rows:
        patterns = [word_pattern(phrase.split()[-1]) for phrase in qualifiers(asking.question, row)]
        for cell in _showing(asking, row, asking.chosen):
            if found := [c for pattern in patterns for c in chart.denied_in(pattern, cell)]:
                denied.append(found[0])
            elif all(hits := [next(chart.find_in(pattern, cell), None) for pattern in patterns]):
                asserted += [hit for hit in hits[:1] if hit and not wording("in-prospect").search(hit.quote)]
    if asserted and not denied:
        return reply([quoted(asserted[0])], "yes")
    return reply([quoted(denied[-1])], "no") if denied and not asserted else not_understood()


def _showing(asking: Asking, row: Row, exams: list[Exam]) -> list[Cell]:
    cells = (cell for cell in row.mentioned if cell.exam in exams and cell.change != "resolved")
    return [cell for cell in cells if (cell.size_mm or 0) >= (least_mm(asking) or 0)]


def denial_of(asking: Asking, row: Row) -> list[Citation]:
    """The report that denies the row after its last mention, if one does."""
    return list(asking.chart.cite_cells(row.denial)) if row.denial else []


def sentences(asking: Asking, exams: list[Exam]) -> Mentions:
    question = asking.question
    if (head := question.terms.first("finding")) is None:
        return Mentions([], [])
    # "No PE" names no artery, and yet denies a pulmonary embolism. A device is known only by its structure.
    words = question.subject if head.value == "device" else question.subject.replace(head.text, "")
    structures = read_structures(question.organ or "", words)
    return mentions_elsewhere(asking.chart, exams, question.organ, head, structures)


def absence(asking: Asking, exams: list[Exam], found: Mentions) -> Answer:
    """No row shows it. That is a no only where a report denies it, or shows the whole organ and is silent."""
    question, organ = asking.question, asking.question.organ
    if failed := [exam for exam in exams if exam.status == "failed"]:
        return unknown(f"the report of {failed[-1].date} could not be read")
    denied_on = max((citation.date for citation in found.denied), default=None)
    if found.asserted and not least_mm(asking) and (denied_on is None or found.asserted[-1].date > denied_on):
        return reply([said("I cannot tell from the timeline."), quoted(found.asserted[-1])], "not_understood")
    if like := _like_it(asking, exams):
        row, cell = like[-1]
        if denied_on is None or denied_on < cell.exam.date:
            why = f"the {row.group.name} was {seen(cell)}, but no report calls it that"
            return unknown(why, *asking.chart.cite_cells(cell))
    if question.unknown_words and not any(
        word in citation.quote.lower() for citation in found.denied for word in question.unknown_words
    ):
        return not_understood()
    if found.denied:
        cited = {citation.date: citation for citation in (found.denied[0], *found.denied[-2:])}
        return reply([said(f"It is stated to be absent on {denied_on}.", *cited.values())], "no")
    covering = [exam for exam in exams if organ and _shows_whole(asking, exam, organ)]
    if not covering or question.concepts[0] not in concepts():
        return unknown("no report describes it or denies it")
    text = f"No report describes it, and the exam of {covering[-1].date} covers that organ."
    return reply([said(text, asking.chart.cite(covering[-1]))], "no")


def _like_it(asking: Asking, exams: list[Exam]) -> list[tuple[Row, Cell]]:
    """Such as a liver lesion of no stated nature, when the question is about a liver metastasis."""
    if least_mm(asking):
        return []
    unexplained = (row for row in _akin(asking) if not wording("benign").search(row_words(row)))
    cells = [(row, cell) for row in unexplained for cell in _showing(asking, row, exams)]
    return sorted(cells, key=lambda pair: pair[1].exam.date)


def _shows_whole(asking: Asking, exam: Exam, organ: str) -> bool:
    """No one exam shows all the bones or all the vessels."""
    is_covered = organ in (exam.covers or ()) and asking.chart.can_judge(exam, organ)
    return is_covered and not profiles()[organ].is_scattered
