"""Reads what a model calls a finding, and compares that with what the rules call it."""

from collections.abc import Sequence

from radline.nlp.kinds import concepts_of
from radline.nlp.phrases import phrase_tags
from radline.nlp.syntax.clauses import Clause
from radline.nlp.text.tags import tag
from radline.nlp.words.kinship import continuity, family, is_vague
from radline.nlp.words.lexicon import concepts

CANCERS = ("tumor", "metastasis")


def concepts_named(words: str, organ: str) -> tuple[str, ...]:
    tags = phrase_tags(words, organ=organ)
    heads = tags.of("finding")
    return concepts_of(Clause(heads, 0, len(words), tags=tags, organ=organ)) if heads else ()


def are_kin(these: Sequence[str], those: Sequence[str]) -> bool:
    return not set(map(family, these)).isdisjoint(map(family, those))


def uncapitalised(name: str) -> str:
    """A name stands in the middle of sentences. "PICC" and "T11" keep their capitals."""
    return f"{name[0].lower()}{name[1:]}" if name[1:2].islower() else name


def names_a_cancer(text: str) -> bool:
    return tag(text).has("finding", *CANCERS)


def are_two_things(these: Sequence[str], those: Sequence[str], organ: str) -> bool:
    """As a nodule and an effusion are. A vague word, or one that the lists lack, could be anything."""
    if not all(
        name in concepts() and not is_vague(name) and name != "measurement" for name in (these[0], those[0])
    ):
        return False
    return not any(continuity(family(a), family(b), organ == "lung") for a in these for b in those)
