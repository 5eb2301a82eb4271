"""How well a row outside the lung fits a question: by organ, structure, side, kind and the report's words."""

import re
from functools import lru_cache
from typing import NamedTuple

from radline.history.grid import Row
from radline.history.questions.reading import Question
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.phrases import concept_in
from radline.nlp.text.tags import Tag
from radline.nlp.words.anatomy import innermost, kinship_of, read_structures, structure_tags
from radline.nlp.words.kinship import continuity, family, is_vague
from radline.nlp.words.lexicon import concepts, synonyms

BENIGN = re.compile(
    r"\bbenign|hamartoma|granulom|rounded atelectasis|pseudotumou?r"
    r"|ha?emangioma\b|\badenoma|simple cyst|lipoma|bone island",
    re.IGNORECASE,
)
SAME_KIND = 4.0
_ANY_LESION = ("lesion", "focus")
_ANY_DEVICE = ("catheter", "catheters", "device", "devices", "hardware", "tubes", "lines and tubes")
_SOLID = ("nodule", "mass")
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
    organ, words = row.group.organ, row_words(row)
    heads, parts = (
        question.terms.of("finding"),
        structure_tags(organ, question.subject, 0, len(question.subject)),
    )
    kinds = [_kind(head, row, words) for head in heads]
    places = [t for t in question.terms.of("organ") if not any(t.start == head.start for head in heads)]
    is_worded = bool(places) and all(uses(words, t.text) for t in places)
    is_its_organ = question.organ == organ
    is_implied = not places and kinds[:1] == [SAME_KIND] and question.organ != "device"
    if question.is_elsewhere and not (
        is_its_organ or is_worded or is_implied or (parts and not question.organ)
    ):
        return None
    own = [f for f in row.group.findings if not f.plural] or row.group.findings
    nearness = kinship_of(innermost(t.value for t in parts), [s for f in own for s in f.place.structures])
    sides = {f.place.side for f in own} - {None}
    if nearness < 0 or (sides and all(are_opposite(question.place.side, side) for side in sides)):
        return None
    is_there = nearness > 0 or all(uses(words, t.text) for t in parts)
    unlisted = [word for word in question.unknown_words if not any(word in t.text.split() for t in parts)]
    shared = sum(uses(words, word) for word in unlisted)
    if not (kinds[0] if kinds else is_its_organ or is_worded or nearness or shared):
        return None
    if not kinds and not is_there:
        return None
    detail = (
        (2 if is_its_organ else is_worded) + (nearness or (1 if is_there else -1) * bool(parts)) + 2 * shared
    )
    detail += question.place.side in sides
    is_placed = is_there and (is_its_organ or not places or all(uses(row.group.name, t.text) for t in places))
    return Fit(
        kind=sum(kind / (1 + position) for position, kind in enumerate(kinds)),
        detail=detail,
        is_exact=is_placed
        and all(kind == SAME_KIND for kind in kinds)
        and (bool(kinds) or shared == len(unlisted)),
    )


def unmatched(question: Question, row: Row) -> list[str]:
    """The question's unlisted words that are neither the row's nor the name of a structure."""
    parts = structure_tags(row.group.organ, question.subject, 0, len(question.subject))
    named = {word for part in parts for word in part.text.split()}
    return [word for word in question.unknown_words if word not in named and not uses(row_words(row), word)]


def qualifiers(question: Question, row: Row) -> list[str]:
    """The words that say more of the row than what it is, as "migrate" does in "did the stent migrate?"."""
    parts = structure_tags(row.group.organ, question.subject, 0, len(question.subject))
    others = [t for t in question.terms.of("organ") if t.value != row.group.organ]
    others += [t for t in question.tags.among("part", "plain", "density") if t.text in question.subject]
    phrases = [*question.unknown_words, *(t.text for t in others)]
    named = {word for part in parts for word in part.text.split()}
    return [p for p in phrases if not named.issuperset(p.split()) and not uses(row.group.name, p)]


def structures_asked(question: Question, organ: str) -> tuple[str, ...]:
    return read_structures(organ, question.subject)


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
    asked = concept_in(row.group.organ, head)
    stated = {concept for finding in row.group.findings for concept in finding.concepts}
    families = set(map(family, stated))
    if asked in ("metastasis", "tumor") and asked not in stated and BENIGN.search(row.group.name):
        return 0
    if (
        row.group.organ == "node"
        and head.value not in (*_ANY_LESION, *_SOLID)
        and family(head.value) != "node"
    ):
        return SAME_KIND if uses(words, head.text) else 2.0 if family(head.value) == "nodule" else 0
    if asked == "device" and not (read_structures(asked, head.text) or uses(words, head.text)):
        return SAME_KIND if head.text in _ANY_DEVICE and asked in stated else 0
    if asked in stated and (stands_for_all(head, asked) or uses(words, head.text)):
        return SAME_KIND
    if any(uses(finding.type, head.text) for finding in row.group.findings):
        return SAME_KIND
    if (asked in _ANY_LESION and families & {"nodule", "cyst"}) or (
        asked == "lymph node" and "node" in families
    ):
        return SAME_KIND
    if family(asked) in families:
        return (
            3.5 if uses(words, head.text) else 3.0 if asked in _SOLID or stands_for_all(head, asked) else 1.0
        )
    if uses(words, head.text):
        return 2.0
    is_kin = any(continuity(family(asked), other, is_lung=False) >= 1.5 for other in families)
    return 0.5 if is_kin or (is_vague(asked) and bool(row.measured)) else 0


def stands_for_all(head: Tag, concept: str) -> bool:
    """ "Clot" asks after any thrombus, but "haemangioma" after only one of the neoplasms."""
    if concept in ("device", "lymph node") or concept not in concepts():
        return True
    return concepts()[concept].is_of_the_lung or head.text in synonyms(concept) or head.text == concept
