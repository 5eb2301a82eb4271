"""The entities of a sentence, present or absent, as the absent-finding filters need them."""

from typing import NamedTuple

from radline.nlp.syntax.negation import denied, settle_negated_trends
from radline.nlp.text.tags import tag


class Entity(NamedTuple):
    is_core: bool
    """A finding, as against the anatomy that places it."""
    is_absent: bool


def parse_entities(sentence: str) -> list[Entity]:
    """As in RadGraph's scheme, anatomy is present even in a denial."""
    tags = settle_negated_trends(tag(sentence))
    scope = denied(tags)
    cue = next(iter(tags.of("negation", "before")), None)
    # In "a fibrous web, without effusion", something that we have no word for is present.
    unnamed = [Entity(True, False)] if cue and tags.up_to(cue).among("article", "size", "degree") else []
    return unnamed + [
        Entity(t.kind == "finding", t.kind == "finding" and t in scope)
        for t in tags.among("finding", "chest", "unit", "zone")
    ]


def is_only_absence(entities: list[Entity], aggressive: bool) -> bool:
    """The weak filter needs every entity absent; the aggressive one, every core entity."""
    judged = [entity for entity in entities if entity.is_core or not aggressive]
    return bool(judged) and all(entity.is_absent for entity in judged)
