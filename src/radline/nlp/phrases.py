"""Reads a few words that stand alone, such as a row's name, a question or a person's selection."""

from radline.domain.findings import Place, Site
from radline.nlp.organs import NEIGHBOURS, UNSURE, Around, concept_elsewhere, named_organ, organ_of
from radline.nlp.places import read_place
from radline.nlp.syntax.heads import is_about_another_organ, with_heads
from radline.nlp.text.tags import Tag, Tags, tag
from radline.nlp.words.anatomy import is_paired, read_structures
from radline.nlp.words.profiles import CHEST, profiles, whole_organ


def phrase_tags(text: str, start: int = 0, end: int | None = None, organ: str | None = None) -> Tags:
    """With the words that name a finding only outside the lung, if the phrase or `organ` lies there."""
    end = len(text) if end is None else end
    tags = tag(text, start, end)
    return (
        with_heads(text, start, end, tags, Around(organ))
        if is_about_another_organ(tags, Around(organ))
        else tags
    )


def phrase_organ(tags: Tags) -> str | None:
    """The organ that the words name, or imply as "ascites" does. A bare "nodule" has none."""
    heads = tags.of("finding")
    head = next((t for t in heads if t.value in ("device", "lymph node")), heads.first("finding"))
    implied = organ_of(head, tags, Around(UNSURE, UNSURE, UNSURE, UNSURE)) if head else None
    organs = (whole_organ(o) for o in (implied, named_organ(tags)) if o)
    return next((organ for organ in organs if organ in profiles()), None)


def is_outside_the_lung(tags: Tags) -> bool:
    """Also true of a region, such as the abdomen, that is no one organ."""
    if organ := phrase_organ(tags):
        return organ != "lung"
    return any(t.value not in NEIGHBOURS for t in tags.of("organ"))


def concept_in(organ: str, head: Tag) -> str:
    """An effusion is one thing in the pleura and another in a knee."""
    return head.value if organ in CHEST else concept_elsewhere(head, organ)


def place_in(organ: str, words: str) -> Place:
    place = read_place(tag(words))
    if organ in CHEST:
        return place
    structures = read_structures(organ, words)
    has_side = place.side and is_paired(organ, structures)
    return Place(sites=(Site(side=place.side),) if has_side else (), structures=structures)
