"""How well a row outside the lung fits a question: by organ, structure, side, kind and the report's words."""

import re
from functools import lru_cache
from typing import NamedTuple

from radline.history.chart import wording
from radline.history.grid import Row
from radline.history.questions.intents import cue
from radline.history.questions.reading import Question
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.phrases import concept_in
from radline.nlp.text.tags import Tag, Tags
from radline.nlp.words.anatomy import innermost, kinship_of, read_structures, structure_tags
from radline.nlp.words.kinship import SAME_FAMILY, continuity, family, is_vague
from radline.nlp.words.lexicon import concepts, synonyms

SAME_KIND = 4.0
AKIN = 2.0
"""The least for a row that a person could mean by the word."""
_ANY_LESION = ("lesion", "focus")
_SHORTEST_STEM = 5


class Fit(NamedTuple):
    kind: float
    """SAME_KIND for the very kind, less for a related one, and 0 when the question names none."""
    detail: float
    """What singles it out: the organ, the structure, the side and words that no list has."""
    is_exact: bool
    """It is all that the question says."""


def fit(question: Question, row: Row) -> Fit | None:
    """None when it cannot be what is meant."""
    heads, words = question.terms.of("finding"), row_words(row)
    kinds = [_kind(head, row, words) for head in heads]
    where = _where(question, row, words, is_its_kind=kinds[:1] == [SAME_KIND])
    if where is None or kinds[:1] == [0]:
        return None
    unlisted = set(question.unknown_words) - _naming_parts(question, row)
    shared = sum(uses(words, word) for word in unlisted)
    if not kinds and not (where.is_there and (where.is_named or shared)):
        return None
    is_all_said = all(kind == SAME_KIND for kind in kinds) if kinds else shared == len(unlisted)
    return Fit(
        kind=sum(kind / (1 + position) for position, kind in enumerate(kinds)),
        detail=where.score + 2 * shared,
        is_exact=is_all_said and where.is_there and where.is_its_own,
    )


class _Where(NamedTuple):
    score: float
    is_named: bool
    """The question names its organ or its structure."""
    is_there: bool
    """It is in the structure asked about, if one is."""
    is_its_own: bool
    """The organ asked about, if one is, is the row's, and no mere word in its sentences."""


def _where(question: Question, row: Row, words: str, is_its_kind: bool) -> _Where | None:
    """A row of another organ may fit by its words: a "mediastinal mass" is often a node."""
    heads, parts = {t.start for t in question.terms.of("finding")}, parts_asked(question, row)
    places = [t.text for t in question.terms.of("organ") if t.start not in heads]
    is_its_organ = question.organ == row.group.organ
    is_worded = bool(places) and all(uses(words, place) for place in places)
    is_only_implied = not places and is_its_kind and question.organ != "device"
    is_in_its_region = bool(parts) and not question.organ
    if question.is_elsewhere and not (is_its_organ or is_worded or is_only_implied or is_in_its_region):
        return None
    own = [f for f in row.group.findings if not f.plural] or row.group.findings
    nearness = kinship_of(innermost(t.value for t in parts), [s for f in own for s in f.place.structures])
    sides = {f.place.side for f in own} - {None}
    if nearness < 0 or (sides and all(are_opposite(question.place.side, side) for side in sides)):
        return None
    is_there = nearness > 0 or all(uses(words, t.text) for t in parts)
    score = (2 if is_its_organ else is_worded) + nearness + (question.place.side in sides)
    if parts and not nearness:
        score += 1 if is_there else -1
    return _Where(
        score=score,
        is_named=is_its_organ or is_worded or nearness > 0,
        is_there=is_there,
        is_its_own=is_its_organ or all(uses(row.group.name, place) for place in places),
    )


def unmatched(question: Question, row: Row) -> list[str]:
    """The question's unlisted words that are neither the row's nor the name of a structure."""
    named, words = _naming_parts(question, row), row_words(row)
    return [word for word in question.unknown_words if word not in named and not uses(words, word)]


def qualifiers(question: Question, row: Row) -> list[str]:
    """The words that say more of the row than what it is, as "migrate" does in "did the stent migrate?"."""
    others = [t for t in question.terms.of("organ") if t.value != row.group.organ]
    others += [t for t in question.tags.among("part", "plain", "density") if t.text in question.subject]
    phrases, named = [*question.unknown_words, *(t.text for t in others)], _naming_parts(question, row)
    return [p for p in phrases if not named.issuperset(p.split()) and not uses(row.group.name, p)]


def parts_asked(question: Question, row: Row) -> Tags:
    """The structures that the question names, if it is about the row's organ."""
    return structure_tags(row.group.organ, question.subject, 0, len(question.subject))


def _naming_parts(question: Question, row: Row) -> set[str]:
    return {word for part in parts_asked(question, row) for word in part.text.split()}


def row_words(row: Row) -> str:
    return " ".join([row.group.name, *(f"{f.type} {f.text}" for f in row.group.findings)])


def uses(text: str, phrase: str) -> bool:
    """Whether the text has each word of the phrase, whatever its ending and in either English spelling."""
    return all(word_pattern(word).search(text) for word in re.findall(r"\w+", phrase.lower()))


@lru_cache(maxsize=1024)
def word_pattern(word: str) -> re.Pattern[str]:
    plain = re.sub(r"[ao]e(?=\w)", "e", word).replace("our", "or")
    stem = re.sub(r"(?<=\w{5})(?:[ie]s|ing|ed|ic|a?e|al|um|[asy])$", "", plain)
    spelled = re.escape(stem).replace("e", "[ao]?e").replace("or", "ou?r")
    return re.compile(rf"\b{spelled}" + ("" if len(stem) >= _SHORTEST_STEM else r"(?:e?s)?\b"), re.IGNORECASE)


def _kind(head: Tag, row: Row, words: str) -> float:
    asked, is_worded = concept_in(row.group.organ, head), uses(words, head.text)
    stated = {concept for finding in row.group.findings for concept in finding.concepts}
    families = set(map(family, stated))
    if row.group.organ == "node" and family(head.value) != "node":  # a node may be called a mass
        return SAME_KIND if is_worded else AKIN if family(head.value) == "nodule" else 0
    if asked == "device" and not (read_structures(asked, head.text) or is_worded):
        return SAME_KIND if cue("any-device").fullmatch(head.text) and asked in stated else 0
    if asked in ("metastasis", "tumor") and asked not in stated and wording("benign").search(row.group.name):
        return 0
    if (
        (asked in stated and (is_worded or stands_for_all(head, asked)))
        or any(uses(finding.type, head.text) for finding in row.group.findings)
        or (asked in _ANY_LESION and not families.isdisjoint(("nodule", "cyst")))
        or (family(asked) == "node" and "node" in families)
    ):
        return SAME_KIND
    if family(asked) in families:
        return SAME_FAMILY + is_worded / 2 if is_worded or stands_for_all(head, asked) else 1.0
    if is_worded:
        return AKIN
    is_kin = any(continuity(family(asked), other, is_lung=False) >= 1.5 for other in families)
    return 0.5 if is_kin or (is_vague(asked) and bool(row.measured)) else 0


def stands_for_all(head: Tag, concept: str) -> bool:
    """The word "clot" asks after any thrombus, but "haemangioma" after only one of the neoplasms."""
    if concept in ("device", "lymph node") or concept not in concepts():
        return True
    return concepts()[concept].is_of_the_lung or head.text in synonyms(concept) or head.text == concept
