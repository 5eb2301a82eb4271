"""Finds the rows and the exams that a question means."""

import re

from radline.domain.findings import Finding, Site
from radline.domain.timelines import Exam
from radline.history.chart import Chart
from radline.history.grid import Row
from radline.history.growth import growth
from radline.history.questions.intents import cue
from radline.history.questions.other_organs import (
    SAME_KIND,
    Fit,
    fit,
    parts_asked,
    row_words,
    unmatched,
    uses,
)
from radline.history.questions.reading import Question, read_question
from radline.nlp.layout.exams import Modality, modalities
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.text.quantities import lengths_mm
from radline.nlp.words.kinship import SAME_FAMILY, continuity, family, has_habit, is_vague
from radline.nlp.words.lexicon import concepts, word_list
from radline.nlp.words.profiles import CHEST

_TIE = 0.3
_SUBSOLID = {"ground-glass", "part-solid", "subsolid"}


def exams_meant(chart: Chart, question: Question) -> list[Exam]:
    exams = [exam for exam in chart.exams if not question.period or question.period.holds(exam.date)]
    if question.modality:
        exact = [exam for exam in exams if question.modality in (chart.modality(exam), *_also(chart, exam))]
        whole = [exam for exam in exact if question.modality != "CT" or chart.is_chest_ct(exam)]
        whole = [] if question.is_elsewhere else whole
        exams = _by_title(chart, question, exact) or whole or exact
    return exams


def _also(chart: Chart, exam: Exam) -> frozenset[Modality]:
    """The second half of a title such as "mammogram and ultrasound"."""
    return modalities(chart.title(exam)) - {"CT", "X-ray"}


def _by_title(chart: Chart, question: Question, exams: list[Exam]) -> list[Exam]:
    """As in "on the stone CT" or "on the c-spine CT"."""
    found = cue("kind-of-ct").search(question.text)
    word = found and (found["before"] or found["after"])
    return [exam for exam in exams if word and word[:5] in chart.title(exam).lower()]


def rows_meant(chart: Chart, question: Question, strictly: bool = False) -> list[Row]:
    """The best fits. With `strictly`, every row of the very kind asked for, and no related kind."""
    lung = [] if question.is_elsewhere else _scored_in_the_lung(chart, question, strictly)
    is_the_lungs = question.organ == "lung" or (strictly and is_usually_the_lungs(question))
    fits = {row: fit(question, row) for row in chart.rows if row.group.organ != "lung" and not is_the_lungs}
    others = {row: found for row, found in fits.items() if found and (found.is_exact or not strictly)}
    elsewhere = [(_weigh(chart, question, row, found), row) for row, found in others.items()]
    for scored in (lung, elsewhere):
        scored.sort(key=lambda pair: -pair[0])
    if strictly:
        return [row for _, row in (*lung, *elsewhere)]
    ranked = lung
    if lung and elsewhere:  # with no organ named the lung is meant, unless another row fits the words better
        ranked = [pair for pair in elsewhere if _outranks(question, others[pair[1]], pair[1], lung[0][1])]
    ranked = ranked or lung or elsewhere
    return [row for score, row in ranked if score >= ranked[0][0] - _TIE]


def _weigh(chart: Chart, question: Question, row: Row, found: Fit) -> float:
    """A lesion and the remarks on it may have a row each, and only the measured one can answer on size."""
    is_useful = question.intent in ("size", "grew", "shrank", "stable") and bool(row.measured)
    return found.kind + found.detail + is_useful + _described(chart, question, row) + _salience(question, row)


def is_usually_the_lungs(question: Question) -> bool:
    """As "a nodule" and "an effusion" are, when no organ is named."""
    concept = concepts().get(question.concepts[0]) if question.concepts else None
    return not question.is_elsewhere and concept is not None and concept.organ in ("usually", "pleural")


def _scored_in_the_lung(chart: Chart, question: Question, strictly: bool) -> list[tuple[float, Row]]:
    if strictly and not question.concepts:
        return []
    scores = (
        (_score(chart, question, row, strictly), row) for row in chart.rows if row.group.organ == "lung"
    )
    return [(score, row) for score, row in scores if score is not None]


def _outranks(question: Question, found: Fit, row: Row, lung: Row) -> bool:
    words = row_words(lung)
    lacking = {word for word in question.unknown_words if not uses(words, word)}
    # "S6" is a segment of the lung as well as of the liver.
    parts = [t for t in parts_asked(question, row) if t.text.replace(" ", "") not in words.lower().split()]
    is_singled_out = found.detail >= 2 and bool(parts or lacking.difference(unmatched(question, row)))
    if is_singled_out or is_usually_the_lungs(question) or not question.concepts:
        return is_singled_out
    # A nodule is soon called the mass or the tumour, but a consolidation is never called the haematoma.
    enough = SAME_FAMILY if family(question.concepts[0]) == "nodule" else SAME_KIND
    return (_kind(question, lung) or 0) < min(found.kind, enough)


def is_of_kind(question: Question, finding: Finding) -> bool:
    """By the first concept: "a fungus ball in the cavity" asks after the fungus ball."""
    asked = question.concepts[0]
    if finding.organ not in CHEST:
        return True  # its row has been judged as a whole
    if asked == "cavity" and "cavitary" in finding.traits:
        return True
    return asked in finding.concepts or (
        _is_general(asked) and family(asked) in map(family, finding.concepts)
    )


def _is_general(concept: str) -> bool:
    return concept in word_list("kinship")["asked"]["for_their_family"]


def _own(row: Row) -> list[Finding]:
    return [f for f in row.group.findings if not f.plural] or list(row.group.findings)


def _score(chart: Chart, question: Question, row: Row, strictly: bool) -> float | None:
    kind, place = _kind(question, row), _place(question, row)
    if kind is None or place is None:
        return None
    if strictly and not any(is_of_kind(question, f) for f in row.group.findings):
        return None
    score, own = kind + place, _own(row)
    has = {f.density for f in own} - {None}
    for density in question.tags.of("density"):
        fits = density.value in has or (density.value == "subsolid" and bool(has & _SUBSOLID))
        if strictly and not fits:
            return None
        score += 2 if fits else -1 if has else 0
    score += sum(1.5 for t in question.tags.of("trait") if any(t.value in f.traits for f in own))
    text = " ".join(f.text.lower() for f in own)
    stems = {word[:6] for word in re.findall(r"[a-z]{6,}", cue("common").sub("", question.text))}
    score += 0.4 * sum(stem in text for stem in stems) + sum(
        word[:6] in text for word in question.unknown_words
    )
    return score + _described(chart, question, row) + _salience(question, row)


def _described(chart: Chart, question: Question, row: Row) -> float:
    changes, sizes = [cell.change for cell in row.mentioned], [cell.size_mm for cell in row.mentioned]
    largest = max(size or 0 for size in sizes)
    score = 1.0 if question.intent in ("size", "doubling") and largest > 0 else 0.0
    score += sum(3 for size in question.tags.of("size") if max(lengths_mm(size.text), default=0) in sizes)
    if question.says("the-growing"):
        score += 2 if "worse" in changes or any(step.grew for step in growth(chart, row).steps) else 0
    if question.says("the-new"):
        score += 1 if "new" in changes else 0
    if question.says("the-small"):
        score += 2 / (1 + largest / 5)
    if question.says("the-large"):
        score += min(largest, 40) / 15
    if question.origin:
        score += 2 if any(question.origin.holds(cell.exam.date) for cell in row.mentioned) else 0
        score += 1 if question.origin.holds(row.mentioned[0].exam.date) else 0
    elif question.period:
        score += 2 if any(question.period.holds(cell.exam.date) for cell in row.mentioned) else 0
    return score


def _salience(question: Question, row: Row) -> float:
    """People ask about what was followed, and seldom about an old granuloma."""
    is_inert = any(f.density == "calcified" or "granuloma" in f.concepts[:1] for f in _own(row))
    return min(len(row.mentioned), 5) / 20 - (0.5 if is_inert and not question.says("the-calcified") else 0)


def _kind(question: Question, row: Row) -> float | None:
    if not question.concepts:
        if question.says("re-expanded"):
            return 1.0 if _families(row) & {"atelectasis", "pneumothorax"} else None
        if question.tags.has("chest", "pleura"):
            return 1.0 if any(f.organ == "pleura" for f in row.group.findings) else None
        return float(row.is_lesion and question.intent in ("size", "grew", "largest", "doubling"))
    fits = [_fit(asked, row) for asked in question.concepts]
    return sum(one / (1 + position) for position, one in enumerate(fits)) if any(fits) else None


def _families(row: Row) -> set[str]:
    return {family(concept) for finding in row.group.findings for concept in finding.concepts}


def _fit(asked: str, row: Row) -> float:
    findings, kin = row.group.findings, family(asked)
    is_headed = any(kin == family(f.concepts[0]) for f in findings if f.concepts)
    if any(asked in f.concepts for f in findings) or (_is_general(asked) and kin in _families(row)):
        return 4.0 if is_headed else 3.0
    if kin in _families(row):
        return 3.0 if is_headed else 2.0
    if (is_vague(asked) and kin in ("nodule", "airspace")) or any(
        continuity(kin, other) >= 1.5 for other in _families(row)
    ):
        return 1.5 if row.is_lesion and has_habit("focal", [kin]) else 0.5
    return 0


def _place(question: Question, row: Row) -> float | None:
    """Averaged over the row's mentions, so that one stray word does not move it to another lobe."""
    asked, placed = question.place, [f.place for f in _own(row) if f.place.sites]
    fits = [max(_site_fit(a, site) for a in asked.sites for site in p.sites) for p in placed if asked.sites]
    sides = {place.side for place in placed} - {None}
    if (fits and max(fits) <= -2) or (sides and all(are_opposite(asked.side, side) for side in sides)):
        return None
    segments, wanted = {part for f in _own(row) for part in f.place.segment}, set(asked.segment)
    if not wanted:
        detail = -0.4 if "lingular" in segments else 0
    else:
        detail = 2 * len(wanted & segments) / len(wanted) - bool(segments and not wanted & segments)
    return sum(fits) / max(len(fits), 1) + detail


def _site_fit(asked: Site, site: Site) -> float:
    is_elsewhere = asked.level and site.level and asked.level != site.level
    if are_opposite(asked.side, site.side) or (is_elsewhere and asked.is_lobe and site.is_lobe):
        return -2
    return (asked.side == site.side) + (-1 if is_elsewhere else 1.5 if asked.level and site.level else 0)


def rows_named(chart: Chart, words: str) -> list[Row]:
    """The rows that a few words stand for, such as "the RUL nodule" or "liver"."""
    question = read_question(words, chart.days)
    if question.concepts:
        return rows_meant(chart, question)
    rows = rows_meant(chart, question, strictly=True) if question.is_elsewhere else []
    return rows or [row for row in chart.rows if row.group.organ == question.organ]
